"""The enums that the image ops take, and the functions for image files."""

from sporeform.core.enums import IntChoice, StrChoice
from sporeform.vision._files import encode_jpeg as encode_jpeg
from sporeform.vision._files import encode_png as encode_png
from sporeform.vision._files import get_image_num_channels as get_image_num_channels
from sporeform.vision._files import get_image_size as get_image_size
from sporeform.vision._files import read_file as read_file
from sporeform.vision._files import read_image as read_image
from sporeform.vision._files import write_file as write_file
from sporeform.vision._files import write_jpeg as write_jpeg
from sporeform.vision._files import write_png as write_png
from sporeform.vision._formats import ImageReadMode as ImageReadMode


class Inter(IntChoice):
    """How pixels are interpolated.

    ANTIALIAS (Lanczos) needs a PIL image. AREA and PILCUBIC (Pillow's bicubic) need an array.

    Examples:
        >>> vision.Resize(4, vision.Inter.NEAREST)
        Resize(size=4, interpolation=Inter.NEAREST)
    """

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(StrChoice):
    """What padding holds. The members act as `numpy.pad`'s modes of the same names.

    Examples:
        >>> vision.Border("edge")
        Border.EDGE
    """

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class SliceMode(IntChoice):
    """Whether `SlicePatches` pads an image that does not divide evenly, or drops the remainder.

    Examples:
        >>> vision.SliceMode(1)
        SliceMode.DROP
    """

    PAD = 0
    DROP = 1


class AutoAugmentPolicy(StrChoice):
    """The dataset on which an `AutoAugment` policy was learned.

    Examples:
        >>> vision.AutoAugmentPolicy("svhn")
        AutoAugmentPolicy.SVHN
    """

    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


class ConvertMode(IntChoice):
    """The conversions of `ConvertColor`. They have OpenCV's names and numbers.

    Examples:
        >>> vision.ConvertMode(7)
        ConvertMode.COLOR_RGB2GRAY
    """

    COLOR_BGR2BGRA = COLOR_RGB2RGBA = 0
    COLOR_BGRA2BGR = COLOR_RGBA2RGB = 1
    COLOR_BGR2RGBA = COLOR_RGB2BGRA = 2
    COLOR_RGBA2BGR = COLOR_BGRA2RGB = 3
    COLOR_BGR2RGB = COLOR_RGB2BGR = 4
    COLOR_BGRA2RGBA = COLOR_RGBA2BGRA = 5
    COLOR_BGR2GRAY = 6
    COLOR_RGB2GRAY = 7
    COLOR_GRAY2BGR = COLOR_GRAY2RGB = 8
    COLOR_GRAY2BGRA = COLOR_GRAY2RGBA = 9
    COLOR_BGRA2GRAY = 10
    COLOR_RGBA2GRAY = 11


class ImageBatchFormat(IntChoice):
    """The order of a batch's axes: row, height, width and channel.

    Examples:
        >>> vision.ImageBatchFormat(1)
        ImageBatchFormat.NCHW
    """

    NHWC = 0
    NCHW = 1
