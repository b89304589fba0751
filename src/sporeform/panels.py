"""Draw arrays as pictures, waveforms, spectrograms or tokens, and lay them out on a sheet."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sporeform.core.deferred import Array

SHEET_WIDTH, PICTURE_SIDE, PLOT_SIZE = 960, 224, (460, 150)
#: Beyond so many frames, channels or tokens, the rest are left out.
MOST_FRAMES, MOST_CHANNELS, MOST_TOKENS = 8, 8, 400
_GAP, _CAPTION = 12, 18
_INK, _PAPER, _WAVE = (40, 40, 48), (255, 255, 255), (38, 100, 190)
_LABEL_COLOURS = np.array([(255, 64, 129), (0, 229, 255), (255, 214, 0), (118, 255, 3)], np.uint8)
_HEAT = np.array([(8, 6, 30), (90, 24, 110), (200, 60, 80), (250, 150, 30), (252, 250, 190)])


def _captioned(panel: Image.Image, array: Array) -> Image.Image:
    panel.info["caption"] = f"{'str' if array.dtype.kind == 'U' else array.dtype} {array.shape}"
    return panel


def _stretched(values: Array) -> Array:
    """Map the finite values onto 0 to 1."""
    values = values.astype(np.float64)
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    return np.nan_to_num((values - low) / (high - low or 1)).clip(0, 1)


def frames(images: Array) -> list[Array]:
    """Split any leading axes into single images."""
    return list(images.reshape(-1, *images.shape[-3:])[:MOST_FRAMES])


def _rgb(image: Array) -> Array:
    """Undo what ToTensor and Normalize do, as far as the eye needs."""
    if image.ndim == 3 and image.shape[0] <= 4 < image.shape[2]:
        image = image.transpose(1, 2, 0)
    image = np.atleast_3d(image)
    image = image[..., :3] if image.shape[2] >= 3 else image[..., [0, 0, 0]]
    return image if image.dtype == np.uint8 else (_stretched(image) * 255).round().astype(np.uint8)


def _corners(boxes: Array, box_format: str, size: tuple[int, int]) -> Array:
    one, other = np.hsplit(boxes[:, :4] * (size * 2 if box_format == "yolo" else 1.0), 2)
    if box_format in ("cxcywh", "yolo"):
        one = one - other / 2
    return np.hstack([one, other if box_format == "xyxy" else one + other])


def picture(image: Array, labels: Sequence[tuple[str, Array]], box_format: str) -> Image.Image:
    """Draw an image under its labels, each a "mask", "boxes" or "keypoints"."""
    pixels = _rgb(image).copy()
    for mask in (np.atleast_3d(array)[..., 0] for kind, array in labels if kind == "mask"):
        tint = _LABEL_COLOURS[(mask.astype(np.int64) - 1) % len(_LABEL_COLOURS)]
        pixels = np.where(mask[..., None] != 0, pixels // 2 + tint // 2, pixels)
    panel = Image.fromarray(pixels)
    size, zoom = panel.size, PICTURE_SIDE / max(panel.size)
    shown = (max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1))
    panel = panel.resize(shown, Image.Resampling.NEAREST if zoom > 1 else Image.Resampling.LANCZOS)
    pen = ImageDraw.Draw(panel)
    for kind, rows in labels:
        if kind == "boxes":
            for corners in (_corners(rows, box_format, size) * zoom).tolist():
                pen.rectangle(corners, outline=_PAPER, width=2)
        elif kind == "keypoints":
            for x, y in ((rows[:, :2] + 0.5) * zoom).tolist():
                pen.ellipse((x - 4, y - 4, x + 4, y + 4), _PAPER, _INK, 2)
    return _captioned(panel, image)


def _waveform(channels: Array) -> Image.Image:
    panel = Image.new("RGB", PLOT_SIZE, (244, 246, 250))
    pen, (width, height) = ImageDraw.Draw(panel), PLOT_SIZE
    channels = np.nan_to_num(channels.astype(np.float64), posinf=0, neginf=0)
    # Full scale stays at ±1 where it can, so that a change of level shows.
    channels /= max(np.abs(channels).max(), 1)
    starts, half = np.arange(width) * channels.shape[1] // width, height / len(channels) / 2
    for index, samples in enumerate(channels):
        middle = (2 * index + 1) * half
        spans = np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)
        for x, (high, low) in enumerate(zip(*spans, strict=True)):
            pen.line((x, middle - high * half, x, middle - low * half), _WAVE)
    return panel


def _spectrogram(bins: Array) -> Image.Image:
    if bins.min() >= 0 and bins.max() > 0:
        bins = np.log10(np.maximum(bins, bins.max() * 1e-8))
    level = _stretched(bins)[::-1] * (len(_HEAT) - 1)
    colours = np.dstack([np.interp(level, range(len(_HEAT)), ramp) for ramp in _HEAT.T])
    return Image.fromarray(colours.astype(np.uint8)).resize(PLOT_SIZE, Image.Resampling.BOX)


def sound(array: Array) -> Image.Image:
    """Draw a few rows as waveforms, and many as a spectrogram with the lowest bin at the bottom."""
    is_complex = array.ndim > 2 and array.shape[-1] == 2
    values = np.atleast_2d(np.hypot(array[..., 0], array[..., 1]) if is_complex else array)
    first = values.reshape(-1, *values.shape[-2:])[0]
    return _captioned((_waveform if len(first) <= MOST_CHANNELS else _spectrogram)(first), array)


def tokens(array: Array, font_file: str | os.PathLike[str] | None) -> Image.Image:
    """Draw each element in a box of its own."""
    font: Any = ImageFont.truetype(font_file, 15) if font_file else ImageFont.load_default(15)
    width, x, y, placed = SHEET_WIDTH - 2 * _GAP, 0, 0, []
    for token in array.ravel()[:MOST_TOKENS].tolist():
        word = (repr if font_file else ascii)(token)[1:-1] if isinstance(token, str) else str(token)
        word = word if len(word) < 110 else f"{word[:107]}..."
        length = font.getlength(word) + 12
        if x and x + length > width:
            x, y = 0, y + 30
        placed.append((x, y, length, word))
        x += length + 5
    panel = Image.new("RGB", (width, y + 26), _PAPER)
    pen = ImageDraw.Draw(panel)
    for x, y, length, word in placed:
        pen.rounded_rectangle((x, y, x + length, y + 24), 5, (226, 235, 250))
        pen.text((x + 6, y + 3), word, _INK, font)
    return _captioned(panel, array)


def sheet(titled: Sequence[tuple[str, Image.Image]]) -> Image.Image:
    """Set panels in rows, each under its title, type and shape."""
    x, y, bottom, right, places = _GAP, _GAP, 0, 0, []
    for _, panel in titled:
        room = max(panel.width, PICTURE_SIDE)
        if x + room > SHEET_WIDTH:
            x, y = _GAP, bottom
        places.append((x, y))
        x += room + _GAP
        right, bottom = max(right, x), max(bottom, y + _CAPTION + panel.height + _GAP)
    page = Image.new("RGB", (right, bottom), _PAPER)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(12)
    for (title, panel), (x, y) in zip(titled, places, strict=True):
        pen.text((x, y), f"{title}: {panel.info['caption']}", _INK, font)
        page.paste(panel, (x, y + _CAPTION))
    return page
