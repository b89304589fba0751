"""The ``c_transforms`` and ``py_transforms`` spellings of the ops."""
