"""Image transforms."""

from sporeform.core import isa

isa.prefer_variant(__path__)

# ruff: noqa: E402
from sporeform.core.imports import on_demand
from sporeform.transforms import not_random
from sporeform.vision import utils
from sporeform.vision._base import ImageTensorOperation
from sporeform.vision._crops import CenterCrop, RandomCrop
from sporeform.vision._decoding import Decode
from sporeform.vision._files import (
    encode_jpeg,
    encode_png,
    get_image_num_channels,
    get_image_size,
    read_file,
    read_image,
    write_file,
    write_jpeg,
    write_png,
)
from sporeform.vision._flips import RandomHorizontalFlip
from sporeform.vision._formats import ImageReadMode
from sporeform.vision._numeric import HWC2CHW, Normalize, Rescale, ToTensor
from sporeform.vision._resizing import RandomCropDecodeResize, RandomResizedCrop, Resize
from sporeform.vision.utils import Border, Inter

__all__ = [
    "Border",
    "CenterCrop",
    "Decode",
    "HWC2CHW",
    "ImageReadMode",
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
    "encode_jpeg",
    "encode_png",
    "get_image_num_channels",
    "get_image_size",
    "not_random",
    "read_file",
    "read_image",
    "utils",
    "write_file",
    "write_jpeg",
    "write_png",
]
__getattr__ = on_demand(globals(), {"transforms": f"{__name__}.transforms"})
