"""The ``c_transforms`` and ``py_transforms`` modules, as adapters on the current classes."""
