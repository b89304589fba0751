"""Masks over a run of frequencies or of frames. One mask covers all leading axes."""

from typing import Annotated

from sporeform.audio._base import (
    AudioTensorOperation,
    Count,
    NonNegative,
    Number,
    Size,
)
from sporeform.audio._copies import computed, fill_runs
from sporeform.core import rules
from sporeform.core.deferred import Array
from sporeform.core.operation import operation
from sporeform.core.streams import Stream

Axis = Annotated[int, rules.Int(1, 2)]
Extent = Annotated[int, rules.Int(0, rules.FLOAT_EXACT)]

_FREQUENCY, _TIME = 1, 2


class _Mask(AudioTensorOperation):
    mask_value: float

    _axes = ("freq", "time")

    def _extent(self) -> tuple[int, int | None, int]:
        """Return the axis, the start and the width. Without a start, the width is the widest."""
        raise NotImplementedError

    def _draw(self, spectrogram: Array, rng: Stream) -> list[int]:
        axis, start, width = self._extent()
        length = spectrogram.shape[axis - 3]
        if (start or 0) + width > length:
            name = "frames" if axis == _TIME else "frequencies"
            raise self._error(f"a mask of {width} from {start or 0} does not fit {length} {name}")
        if start is None:
            width = rng.integer(0, width)
            start = rng.integer(0, length - width)
        return [axis, start, start + width]

    def _apply(self, spectrogram: Array, mask: list[int]) -> Array:
        axis, start, stop = mask
        step = 1 if axis == _TIME else spectrogram.shape[-1]
        run = spectrogram.shape[axis - 3] * step, start * step, (stop - start) * step
        return computed(fill_runs, spectrogram, *run, self.mask_value)


@operation
class MaskAlongAxis(_Mask):
    """Overwrite a given run of frequencies or frames.

    Args:
        mask_start, mask_width: The first index, and how many.
        mask_value: The value to write.
        axis: 1 for frequency, 2 for time, whatever the number of axes.

    Examples:
        >>> audio.MaskAlongAxis(1, 2, -1, axis=2)(np.ones((1, 4)))
        array([[ 1., -1., -1.,  1.]])
    """

    mask_start: Count
    mask_width: Size
    mask_value: Number
    axis: Axis

    def _extent(self) -> tuple[int, int | None, int]:
        return self.axis, self.mask_start, self.mask_width


@operation
class MaskAlongAxisIID(_Mask):
    """Overwrite a random run of frequencies or frames.

    Args:
        mask_param: The greatest width. The width is drawn from 0 to this, and then the start.
        mask_value: The value to write.
        axis: 1 for frequency, 2 for time, whatever the number of axes.

    Examples:
        >>> int(audio.MaskAlongAxisIID(3, 0, axis=2)(np.ones((1, 10))).sum()) >= 7
        True
    """

    mask_param: Count
    mask_value: Number
    axis: Axis

    def _extent(self) -> tuple[int, int | None, int]:
        return self.axis, None, self.mask_param


@operation
class FrequencyMasking(_Mask):
    """Overwrite a run of frequencies, as in SpecAugment.

    Args:
        iid_masks: Whether to draw the width, up to `freq_mask_param`, and the start.
        freq_mask_param: The width.
        mask_start: The first frequency, unless it is drawn.
        mask_value: The value to write, 0 or more.

    Examples:
        >>> audio.FrequencyMasking(freq_mask_param=1)(np.ones((2, 2)))
        array([[0., 0.],
               [1., 1.]])
    """

    iid_masks: bool = False
    freq_mask_param: Extent = 0
    mask_start: Extent = 0
    mask_value: NonNegative = 0.0

    def _extent(self) -> tuple[int, int | None, int]:
        return _FREQUENCY, None if self.iid_masks else self.mask_start, self.freq_mask_param


@operation
class TimeMasking(_Mask):
    """Overwrite a run of frames, as in SpecAugment.

    Args:
        iid_masks: Whether to draw the width, up to `time_mask_param`, and the start.
        time_mask_param: The width.
        mask_start: The first frame, unless it is drawn.
        mask_value: The value to write, 0 or more.

    Examples:
        >>> audio.TimeMasking(time_mask_param=2, mask_start=1)(np.ones((1, 4)))
        array([[1., 0., 0., 1.]])
    """

    iid_masks: bool = False
    time_mask_param: Extent = 0
    mask_start: Extent = 0
    mask_value: NonNegative = 0.0

    def _extent(self) -> tuple[int, int | None, int]:
        return _TIME, None if self.iid_masks else self.mask_start, self.time_mask_param
