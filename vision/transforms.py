"""The image transforms again, under the module name that MindSpore defines them in."""

from sporeform.transforms import PyTensorOperation as PyTensorOperation
from sporeform.transforms import TensorOperation as TensorOperation
from sporeform.transforms import TypeCast as TypeCast
from sporeform.vision import *  # noqa: F403
