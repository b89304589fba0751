"""Image transforms."""

from sporeform.core import isa

isa.prefer_variant(__path__)

# ruff: noqa: E402
from sporeform.vision import utils
from sporeform.vision._base import ImageTensorOperation
from sporeform.vision._crops import CenterCrop, RandomCrop
from sporeform.vision._decoding import Decode
from sporeform.vision._flips import RandomHorizontalFlip
from sporeform.vision._numeric import HWC2CHW, Normalize, Rescale, ToTensor
from sporeform.vision._resizing import RandomCropDecodeResize, RandomResizedCrop, Resize
from sporeform.vision.utils import Border, Inter

__all__ = [
    "Border",
    "CenterCrop",
    "Decode",
    "HWC2CHW",
    "ImageTensorOperation",
    "Inter",
    "Normalize",
    "RandomCrop",
    "RandomCropDecodeResize",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "Rescale",
    "Resize",
    "ToTensor",
    "utils",
]
