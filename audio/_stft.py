"""The short-time Fourier transform: its tables, its framing, and spectra that are not yet made."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sporeform.audio._banks import Bank
from sporeform.audio._base import BORDERS, PerType, as_rows, working_type
from sporeform.audio._enums import BorderType, WindowType
from sporeform.audio._fourier import LARGEST_RADIX, Transform
from sporeform.core import limits
from sporeform.core.deferred import Array, Deferred

_WINDOWS: dict[WindowType, Callable[[int], Array]] = {
    WindowType.BARTLETT: np.bartlett,
    WindowType.BLACKMAN: np.blackman,
    WindowType.HAMMING: np.hamming,
    WindowType.HANN: np.hanning,
    WindowType.KAISER: lambda length: np.kaiser(length, 12),
}


def periodic_window(kind: WindowType, length: int) -> Array:
    window = _WINDOWS[kind](length + 1)[:-1].clip(0) if length > 1 else np.ones(1)
    return window.astype(np.float32).astype(np.float64)


def _radices(points: int) -> list[int] | None:
    """Factorise a length for the kernel, if it has no large prime factor."""
    found = []
    for radix in (4, *range(2, LARGEST_RADIX + 1)):
        while points % radix == 0:
            found.append(radix)
            points //= radix
    return found if points == 1 else None


def fft_tables(length: int, dtype: np.dtype[Any]) -> tuple[Any, ...]:
    """Return the tables for a real transform of `length` samples, as `Transform` takes them."""

    def pairs(numbers: Array) -> Array:
        return numbers.view(np.float64).astype(dtype)

    def roots(count: int, of: int) -> Array:
        return pairs(np.exp(-2j * np.pi / of * np.arange(count)))

    points = length if length % 2 else length // 2
    padded = points if _radices(points) is not None else 1 << (2 * points - 2).bit_length()
    radices = _radices(padded) or []
    # The passes leave each frequency at the place whose digits are its own, reversed.
    scrambled = np.arange(padded, dtype=np.int32).reshape(radices).T.flatten()
    place = np.arange(points + 1, dtype=np.int32)
    bluestein: tuple[Array, ...] = ()
    if padded == points:
        place[:points] = scrambled
    else:
        chirp = np.exp(-1j * np.pi / points * (np.arange(points) ** 2 % (2 * points)))
        wrapped = np.concatenate([chirp, np.zeros(padded - 2 * points + 1), chirp[:0:-1]])
        bluestein = pairs(chirp), pairs(np.fft.fft(wrapped.conj()).conj() / padded)
    steps = np.array([*radices, 0], np.int32)
    return steps, scrambled, place, roots(padded, padded), roots(length // 4 + 1, length), bluestein


class Stft:
    """One way to cut waveforms into windowed frames, and to put them together again.

    Args:
        owner: The op to name in errors.
        window: One weight for each sample of a frame.
        pad: Zeros to add at both ends, before any centring.
    """

    def __init__(
        self,
        owner: str,
        window: Array,
        hop: int,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        pad: int = 0,
    ) -> None:
        self.owner, self.hop, self.pad, self.border = owner, hop, pad, BORDERS[pad_mode]
        self.n_fft, self.bins = len(window), len(window) // 2 + 1
        self.margin = self.n_fft // 2 if center else 0
        self.transforms = PerType(
            lambda dtype: Transform(window.astype(dtype), hop, *fft_tables(len(window), dtype))
        )

    @classmethod
    def of(
        cls,
        owner: str,
        n_fft: int,
        win_length: int | None,
        hop_length: int | None,
        kind: WindowType,
        normalized: bool = False,
        overlap: int = 2,
        **padding: Any,
    ) -> "Stft":
        """Make one from an op's arguments. By default, `overlap` hops fit in the window."""
        width = win_length or n_fft
        if width > n_fft:
            raise ValueError(f"{owner}: win_length must be at most n_fft, {n_fft}, got {width}")
        left = (n_fft - width) // 2
        window = np.pad(periodic_window(kind, width), (left, n_fft - width - left))
        if normalized:
            window /= np.linalg.norm(window)
        return cls(owner, window, hop_length or max(width // overlap, 1), **padding)

    def count_frames(self, length: int) -> int:
        spare = length + 2 * (self.pad + self.margin) - self.n_fft
        if spare < 0:
            raise RuntimeError(f"{self.owner}: {length} samples are too few for n_fft {self.n_fft}")
        return spare // self.hop + 1

    def analyse(
        self, waveform: Array, out: Array, power: float, bank: Bank | None = None, first: int = 0
    ) -> None:
        """Fill all the bins and frames of `out`, from frame `first` on. Power 0 is complex."""
        start, transform = first * self.hop - self.pad - self.margin, self.transforms[out.dtype]
        bands = () if bank is None else (bank.bands, bank.weights[out.dtype])
        transform.analyse(as_rows(waveform), out, start, self.pad, self.border, power, *bands)

    def invert(self, bins: Array, length: int | None = None, skip: int = 0) -> Array:
        """Return `length` samples after the first `skip`; by default, a hop per frame but one."""
        length = length or (bins.shape[-2] - 1) * self.hop
        if not length:
            raise RuntimeError(f"{self.owner}: needs a length, or 2 frames or more, got 1")
        out = np.empty(limits.bounded(self.owner, (*bins.shape[:-3], length)), bins.dtype)
        self.transforms[bins.dtype].synthesise(bins, out, -self.margin - skip)
        return out


class Spectra(Deferred):
    """A spectrogram that can still take a filter bank, and so never exist at full size."""

    __slots__ = ("bank", "power", "shape", "stft", "waveform")

    def __init__(
        self,
        stft: Stft,
        waveform: Array,
        power: float,
        bank: Bank | None = None,
        onesided: bool = True,
    ) -> None:
        self.stft, self.waveform, self.power, self.bank = stft, waveform, power, bank
        rows = bank.filters if bank else stft.bins if onesided else stft.n_fft
        shape = (*waveform.shape[:-1], rows, stft.count_frames(waveform.shape[-1]))
        self.shape = limits.bounded(stft.owner, shape if power else (*shape, 2))

    def through(self, bank: Bank) -> "Spectra | None":
        """Add a bank, if these are the real, one-sided bins that it is made for."""
        if self.bank or not self.power or not self.shape[-2] == self.stft.bins == bank.bins:
            return None
        return Spectra(self.stft, self.waveform, self.power, bank)

    def layout(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        return self.shape, working_type(self.waveform)

    def write(self, out: Array) -> None:
        self.stft.analyse(self.waveform, out, self.power, self.bank)

    def array(self) -> Array:
        out = np.empty(*self.layout())
        self.write(out)
        return out

    def frames(self, first: int, count: int) -> Array:
        """Compute only some frames of real spectra. They may run past the end."""
        out = np.empty((*self.shape[:-1], count), working_type(self.waveform))
        self.stft.analyse(self.waveform, out, self.power, self.bank, first)
        return out
