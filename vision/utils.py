"""The enums that the image ops take."""

from sporeform.core.enums import IntChoice, StrChoice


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
