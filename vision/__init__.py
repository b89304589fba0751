"""Image transforms."""

from typing import TYPE_CHECKING

from sporeform.core import isa

isa.prefer_variant(__path__)

# ruff: noqa: E402
from sporeform.core.imports import on_demand
from sporeform.transforms import not_random
from sporeform.vision import utils
from sporeform.vision._base import ImageTensorOperation
from sporeform.vision._blends import (
    AdjustContrast,
    AdjustHue,
    AdjustSaturation,
    AdjustSharpness,
    RandomAdjustSharpness,
    RandomColor,
    RandomColorAdjust,
    RandomSharpness,
)
from sporeform.vision._blur import GaussianBlur
from sporeform.vision._boxes import (
    BoundingBoxAugment,
    RandomCropWithBBox,
    RandomHorizontalFlipWithBBox,
    RandomResizedCropWithBBox,
    RandomResizeWithBBox,
    RandomVerticalFlipWithBBox,
    ResizeWithBBox,
)
from sporeform.vision._choosing import RandomSelectSubpolicy, UniformAugment
from sporeform.vision._color_spaces import (
    ConvertColor,
    Grayscale,
    HsvToRgb,
    RandomGrayscale,
    RgbToHsv,
)
from sporeform.vision._conversions import ToNumpy, ToPIL, ToType
from sporeform.vision._crops import CenterCrop, Crop, RandomCrop
from sporeform.vision._decoding import Decode
from sporeform.vision._erasing import CutOut, Erase, RandomErasing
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
from sporeform.vision._flips import (
    HorizontalFlip,
    RandomHorizontalFlip,
    RandomVerticalFlip,
    VerticalFlip,
)
from sporeform.vision._formats import ImageReadMode
from sporeform.vision._joint import Joint
from sporeform.vision._mixing import CutMixBatch, MixUp, MixUpBatch
from sporeform.vision._numeric import (
    HWC2CHW,
    LinearTransformation,
    Normalize,
    NormalizePad,
    Rescale,
    ToTensor,
)
from sporeform.vision._padding import Pad, PadToSize
from sporeform.vision._patches import FiveCrop, SlicePatches, TenCrop
from sporeform.vision._policies import AutoAugment, RandAugment, TrivialAugmentWide
from sporeform.vision._resizing import (
    RandomCropDecodeResize,
    RandomResize,
    RandomResizedCrop,
    Resize,
    ResizedCrop,
)
from sporeform.vision._tones import (
    AdjustBrightness,
    AdjustGamma,
    AutoContrast,
    Equalize,
    Invert,
    Posterize,
    RandomAutoContrast,
    RandomEqualize,
    RandomInvert,
    RandomLighting,
    RandomPosterize,
    RandomSolarize,
    Solarize,
)
from sporeform.vision._warping import (
    Affine,
    Perspective,
    RandomAffine,
    RandomPerspective,
    RandomRotation,
    Rotate,
)
from sporeform.vision.utils import (
    AutoAugmentPolicy,
    Border,
    ConvertMode,
    ImageBatchFormat,
    Inter,
    SliceMode,
)

__all__ = [
    "AdjustBrightness",
    "AdjustContrast",
    "AdjustGamma",
    "AdjustHue",
    "AdjustSaturation",
    "AdjustSharpness",
    "Affine",
    "AutoAugment",
    "AutoAugmentPolicy",
    "AutoContrast",
    "Border",
    "BoundingBoxAugment",
    "CenterCrop",
    "ConvertColor",
    "ConvertMode",
    "Crop",
    "CutMixBatch",
    "CutOut",
    "Decode",
    "Equalize",
    "Erase",
    "FiveCrop",
    "GaussianBlur",
    "Grayscale",
    "HWC2CHW",
    "HorizontalFlip",
    "HsvToRgb",
    "ImageBatchFormat",
    "ImageReadMode",
    "ImageTensorOperation",
    "Inter",
    "Invert",
    "Joint",
    "LinearTransformation",
    "MixUp",
    "MixUpBatch",
    "Normalize",
    "NormalizePad",
    "Pad",
    "PadToSize",
    "Perspective",
    "Posterize",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomAutoContrast",
    "RandomColor",
    "RandomColorAdjust",
    "RandomCrop",
    "RandomCropDecodeResize",
    "RandomCropWithBBox",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomHorizontalFlipWithBBox",
    "RandomInvert",
    "RandomLighting",
    "RandomPerspective",
    "RandomPosterize",
    "RandomResize",
    "RandomResizeWithBBox",
    "RandomResizedCrop",
    "RandomResizedCropWithBBox",
    "RandomRotation",
    "RandomSelectSubpolicy",
    "RandomSharpness",
    "RandomSolarize",
    "RandomVerticalFlip",
    "RandomVerticalFlipWithBBox",
    "Rescale",
    "Resize",
    "ResizeWithBBox",
    "ResizedCrop",
    "RgbToHsv",
    "Rotate",
    "SliceMode",
    "SlicePatches",
    "Solarize",
    "TenCrop",
    "ToNumpy",
    "ToPIL",
    "ToTensor",
    "ToType",
    "TrivialAugmentWide",
    "UniformAugment",
    "VerticalFlip",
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
if TYPE_CHECKING:
    from sporeform.legacy import c_vision, py_vision, py_vision_util
    from sporeform.vision import transforms as transforms

    c_transforms = c_vision
    py_transforms = py_vision
    py_transforms_util = py_vision_util
else:
    _MODULES = ("c_transforms", "py_transforms", "py_transforms_util", "transforms")
    __getattr__ = on_demand(globals(), {name: f"{__name__}.{name}" for name in _MODULES})
