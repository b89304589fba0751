"""Write and read MindRecord files. Without MindSpore, this is also ``mindspore.mindrecord``."""

from sporeform.dataset.records.errors import (
    MindRecordException,
    MRMDefineIndexError,
    MRMInvalidSchemaError,
    ParamTypeError,
    ParamValueError,
)
from sporeform.dataset.records.reader import FileReader
from sporeform.dataset.records.writer import FileWriter

__all__ = [
    "FileReader",
    "FileWriter",
    "MRMDefineIndexError",
    "MRMInvalidSchemaError",
    "MindRecordException",
    "ParamTypeError",
    "ParamValueError",
]
