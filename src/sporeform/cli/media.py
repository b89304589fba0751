"""Take image and audio files through an op, and turn the results into files again."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sporeform import audio, vision
from sporeform.core import libs
from sporeform.core.chain import Chain, OnColumn, flatten, leaves
from sporeform.core.deferred import Array, as_array
from sporeform.core.imports import needs_extra
from sporeform.core.operation import Kind, TensorOperation, Values
from sporeform.core.streams import Stream
from sporeform.text import TextTensorOperation
from sporeform.vision._decoding import Decoding

IMAGES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
#: Each ending of an audio file, with libsndfile's name for its format.
SOUNDS = {f".{name}": name.upper() for name in ("aiff", "au", "caf", "flac", "mp3", "ogg", "wav")}
SOUNDS |= {".aif": "AIFF", ".opus": "OGG"}
#: Their results have a waveform's shape, but are not sound.
_MEASURES = audio.AmplitudeToDB, audio.DetectPitchFrequency, audio.SpectralCentroid
#: The Vorbis encoder puts what it is given on the stack.
_WRITE_FRAMES = 1 << 16


class Sound(NamedTuple):
    """How a result is stored, if it is a waveform."""

    channels: int
    rate: int
    subtype: str


def soundfile() -> Any:
    with needs_extra("reading audio", "audio"):
        import soundfile
    return soundfile


def _steps(op: TensorOperation) -> Iterator[TensorOperation]:
    """Yield the ops that always run, in order."""
    for step in flatten([op]):
        yield from _steps(step.op) if isinstance(step, OnColumn) else (step,)


class Recipe:
    """A saved op, and what it takes."""

    def __init__(self, op: TensorOperation) -> None:
        self.op, self._leaves = op, list(leaves([op]))
        names = {step.column for step in flatten([op]) if isinstance(step, OnColumn)}
        if len(names) > 1:
            wanted = sorted(map(str, names))
            raise ValueError(f"the pipeline has steps for the arrays {wanted}, but a file is one")
        self.chain = Chain([op], names=list(names))
        self.is_text = self._has(TextTensorOperation)
        #: The endings of the files that it takes.
        self.endings = set() if self.is_text else IMAGES | set(SOUNDS)
        if self._has(audio.AudioTensorOperation):
            self.endings -= IMAGES
        elif self._has(vision.ImageTensorOperation):
            self.endings -= set(SOUNDS)

    def _has(self, kinds: type | tuple[type, ...]) -> bool:
        return any(isinstance(leaf, kinds) for leaf in self._leaves)

    def read(self, path: Path) -> tuple[Any, Sound | None]:
        """Return a file as the op's input. An image is decoded only as far as it is needed."""
        if path.suffix.lower() in SOUNDS:
            return self._read_sound(path)
        data, first = vision.read_file(path), self._leaves[0] if self._leaves else self.op
        if isinstance(first, Decoding):
            return data, None
        wants_pil = first._kind is Kind.PYTHON and not isinstance(first, vision.ToPIL)
        if wants_pil or path.suffix.lower() in (".gif", ".webp"):
            image = vision.Decode(to_pil=True)(data)
            return image if wants_pil else np.asarray(image), None
        return vision.Decode()._accept(data), None

    def _read_sound(self, path: Path) -> tuple[Array, Sound | None]:
        library = soundfile()
        try:
            with library.SoundFile(io.BytesIO(vision.read_file(path).data)) as file:
                waveform = file.read(dtype="float32", always_2d=True).T
                rate, subtype = file.samplerate, file.subtype
        except library.LibsndfileError as error:
            raise RuntimeError(f"cannot read it as audio: {error.error_string}") from None
        for step in _steps(self.op):
            wanted = getattr(step, "orig_freq", getattr(step, "sample_rate", rate))
            if int(wanted) != rate:
                raise RuntimeError(f"{step._name} is set for {wanted:g} Hz, but gets {rate} Hz")
            rate = int(getattr(step, "new_freq", rate))
        return waveform, Sound(len(waveform), rate, subtype)

    def convert(
        self, path: Path, rng: Stream, chosen: str | None, quality: int
    ) -> tuple[str, bytes]:
        """Return what to add to the file's name, and the content of its result."""
        value, sound = self.read(path)
        arrays = tuple(map(as_array, self.chain.run((value,), rng)))
        if len(arrays) > 1 and not chosen:
            np.savez(file := io.BytesIO(), *arrays)
            return ".npz", file.getvalue()
        ending = f".{chosen}" if chosen else path.suffix.lower()
        if ending in IMAGES and not sound and _is_picture(arrays):
            content = _picture_file(arrays[0], ending, quality)
        elif ending in SOUNDS and sound and self._is_waveform(arrays, sound):
            content = _sound_file(arrays[0], SOUNDS[ending], sound)
        elif len(arrays) == 1 and chosen in (None, "npy"):
            np.save(file := io.BytesIO(), arrays[0])
            return ".npy", file.getvalue()
        else:
            found = " and ".join(f"{array.dtype} {array.shape}" for array in arrays)
            raise RuntimeError(f"a {chosen} file cannot hold this result, which is {found}")
        return "" if ending == path.suffix.lower() else ending, content

    def _is_waveform(self, arrays: Values, sound: Sound) -> bool:
        fits = arrays[0].dtype.kind == "f" and arrays[0].shape[:-1] == (sound.channels,)
        return len(arrays) == 1 and fits and not self._has(_MEASURES)


def _is_picture(arrays: Values) -> bool:
    fits = arrays[0].ndim > 1 and arrays[0].shape[2:] in ((), (1,), (3,))
    return len(arrays) == 1 and fits and arrays[0].dtype == np.uint8


def _picture_file(pixels: Array, ending: str, quality: int) -> bytes:
    if ending in (".jpg", ".jpeg"):
        return vision.encode_jpeg(pixels, quality).tobytes()
    if ending == ".png":
        return vision.encode_png(pixels).tobytes()
    image = libs.Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    options = {"quality": quality} if ending == ".webp" else {}
    image.save(file := io.BytesIO(), libs.Image.registered_extensions()[ending], **options)
    return file.getvalue()


def _sound_file(waveform: Array, kind: str, sound: Sound) -> bytes:
    library, content = soundfile(), io.BytesIO()
    subtype = sound.subtype if library.check_format(kind, sound.subtype) else None
    if "MPEG" in sound.subtype and kind != "MP3":
        subtype = None
    frames = waveform.T.astype(np.promote_types(waveform.dtype, np.float32), copy=False)
    with library.SoundFile(content, "w", sound.rate, sound.channels, subtype, format=kind) as file:
        for start in range(0, len(frames), _WRITE_FRAMES):
            file.write(frames[start : start + _WRITE_FRAMES])
    return content.getvalue()
