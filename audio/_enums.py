"""The choices that audio ops take."""

from sporeform.core.enums import StrChoice


class BorderType(StrChoice):
    """How a signal goes on past its ends, as in ``np.pad``.

    Examples:
        >>> audio.BorderType("reflect")
        BorderType.REFLECT
    """

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class DensityFunction(StrChoice):
    """The noise that `Dither` adds: triangular, rectangular or Gaussian.

    Examples:
        >>> audio.DensityFunction("TPDF")
        DensityFunction.TPDF
    """

    TPDF = "TPDF"
    RPDF = "RPDF"
    GPDF = "GPDF"


class FadeShape(StrChoice):
    """The curve of a `Fade`.

    Examples:
        >>> audio.FadeShape("linear")
        FadeShape.LINEAR
    """

    QUARTER_SINE = "quarter_sine"
    HALF_SINE = "half_sine"
    LINEAR = "linear"
    LOGARITHMIC = "logarithmic"
    EXPONENTIAL = "exponential"


class GainType(StrChoice):
    """The unit of the gain in `Vol`.

    Examples:
        >>> audio.GainType("db")
        GainType.DB
    """

    AMPLITUDE = "amplitude"
    POWER = "power"
    DB = "db"


class Interpolation(StrChoice):
    """How `Flanger` reads between samples.

    Examples:
        >>> audio.Interpolation("linear")
        Interpolation.LINEAR
    """

    LINEAR = "linear"
    QUADRATIC = "quadratic"


class MelType(StrChoice):
    """The formula for the mel scale.

    Examples:
        >>> audio.MelType("htk")
        MelType.HTK
    """

    HTK = "htk"
    SLANEY = "slaney"


class Modulation(StrChoice):
    """The shape of the oscillator in `Flanger`.

    Examples:
        >>> audio.Modulation("triangular")
        Modulation.TRIANGULAR
    """

    SINUSOIDAL = "sinusoidal"
    TRIANGULAR = "triangular"


class NormMode(StrChoice):
    """Whether a cosine transform is orthonormal.

    Examples:
        >>> audio.NormMode("ortho")
        NormMode.ORTHO
    """

    ORTHO = "ortho"
    NONE = "none"


class NormType(StrChoice):
    """Whether mel filters have equal area (SLANEY) or equal height.

    Examples:
        >>> audio.NormType("slaney")
        NormType.SLANEY
    """

    SLANEY = "slaney"
    NONE = "none"


class ResampleMethod(StrChoice):
    """The window on the sinc filter in `Resample`: Hann or Kaiser.

    Examples:
        >>> audio.ResampleMethod("kaiser_window")
        ResampleMethod.KAISER_WINDOW
    """

    SINC_INTERPOLATION = "sinc_interpolation"
    KAISER_WINDOW = "kaiser_window"


class ScaleType(StrChoice):
    """What the input of `AmplitudeToDB` measures.

    Examples:
        >>> audio.ScaleType("power")
        ScaleType.POWER
    """

    POWER = "power"
    MAGNITUDE = "magnitude"


class WindowType(StrChoice):
    """The periodic window of a short-time Fourier transform. KAISER has beta 12.

    Examples:
        >>> audio.WindowType("hann")
        WindowType.HANN
    """

    BARTLETT = "bartlett"
    BLACKMAN = "blackman"
    HAMMING = "hamming"
    HANN = "hann"
    KAISER = "kaiser"
