"""Audio transforms. Waveforms are ``(..., time)``, and spectrograms ``(..., freq, time)``."""

from sporeform.core import isa

isa.prefer_variant(__path__)

from sporeform.audio import transforms, utils  # noqa: E402
from sporeform.audio.transforms import *  # noqa: E402, F403
from sporeform.audio.utils import *  # noqa: E402, F403

__all__ = sorted({*transforms.__all__, *utils.__all__})
