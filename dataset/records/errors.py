"""The exceptions that MindSpore's ``mindrecord`` raises and scripts catch."""


class MindRecordException(RuntimeError):
    """Base class of the exceptions below."""


class ParamValueError(MindRecordException, ValueError):
    """An argument has a wrong value."""


class ParamTypeError(MindRecordException, TypeError):
    """An argument has a wrong type."""


class MRMInvalidSchemaError(MindRecordException):
    """A schema describes fields that the format cannot hold."""


class MRMDefineIndexError(MindRecordException):
    """A field cannot be indexed."""
