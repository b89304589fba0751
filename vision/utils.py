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
