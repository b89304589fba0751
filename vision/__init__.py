"""Image transforms."""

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
from sporeform.vision._choosing import RandomSelectSubpolicy, UniformAugment
from sporeform.vision._color_spaces import (
    ConvertColor,
    Grayscale,
    HsvToRgb,
    RandomGrayscale,
    RgbToHsv,
)
from sporeform.vision._conversions import ToNumpy, ToPIL, ToType
from sporeform.vision._crops import CenterCrop, RandomCrop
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
from sporeform.vision._flips import RandomHorizontalFlip
from sporeform.vision._formats import ImageReadMode
from sporeform.vision._mixing import CutMixBatch, MixUp, MixUpBatch
from sporeform.vision._numeric import (
    HWC2CHW,
    LinearTransformation,
    Normalize,
    NormalizePad,
    Rescale,
    ToTensor,
)
from sporeform.vision._resizing import RandomCropDecodeResize, RandomResizedCrop, Resize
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
from sporeform.vision.utils import AutoAugmentPolicy, Border, ConvertMode, ImageBatchFormat, Inter

__all__ = [
    "AdjustBrightness",
    "AdjustContrast",
    "AdjustGamma",
    "AdjustHue",
    "AdjustSaturation",
    "AdjustSharpness",
    "AutoAugmentPolicy",
    "AutoContrast",
    "Border",
    "CenterCrop",
    "ConvertColor",
    "ConvertMode",
    "CutMixBatch",
    "CutOut",
    "Decode",
    "Equalize",
    "Erase",
    "GaussianBlur",
    "Grayscale",
    "HWC2CHW",
    "HsvToRgb",
    "ImageBatchFormat",
    "ImageReadMode",
    "ImageTensorOperation",
    "Inter",
    "Invert",
    "LinearTransformation",
    "MixUp",
    "MixUpBatch",
    "Normalize",
    "NormalizePad",
    "Posterize",
    "RandomAdjustSharpness",
    "RandomAutoContrast",
    "RandomColor",
    "RandomColorAdjust",
    "RandomCrop",
    "RandomCropDecodeResize",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomLighting",
    "RandomPosterize",
    "RandomResizedCrop",
    "RandomSelectSubpolicy",
    "RandomSharpness",
    "RandomSolarize",
    "Rescale",
    "Resize",
    "RgbToHsv",
    "Solarize",
    "ToNumpy",
    "ToPIL",
    "ToTensor",
    "ToType",
    "UniformAugment",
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
