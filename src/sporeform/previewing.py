"""Draw a sheet of what an op makes of one sample."""

import io
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from sporeform import panels
from sporeform.audio import AudioTensorOperation
from sporeform.core import rules
from sporeform.core.chain import AnyTransform, leaves
from sporeform.core.deferred import as_array
from sporeform.core.operation import Values
from sporeform.core.plainfiles import write_whole
from sporeform.core.replaying import record
from sporeform.text import TextTensorOperation
from sporeform.vision import Decode, Joint
from sporeform.vision._boxes import BoundingBoxAugment


def _last(op: Callable[..., Any], kind: type) -> Any:
    """Return the last op of this kind that `op` is or holds, or None."""
    if isinstance(op, kind):
        return op
    members = op._members() if hasattr(op, "_members") else ()
    return next(filter(None, (_last(member, kind) for member in reversed(list(members)))), None)


def _image_panels(op: Callable[..., Any], values: Values) -> list[Image.Image]:
    """Draw each image, with the masks, boxes and keypoints among `values` on top."""
    arrays = [Decode()(value) if _is_file(value) else as_array(value) for value in values]
    joint = _last(op, Joint)
    has_boxes = _last(op, BoundingBoxAugment) or any("BBox" in leaf._name for leaf in leaves([op]))
    kinds = joint.targets if joint else ("image", "boxes") if has_boxes else ()
    if len(kinds) != len(arrays):
        kinds = ("image",) * len(arrays)
    labels = [(kind, array) for kind, array in zip(kinds, arrays, strict=True) if kind != "image"]
    box_format = joint.box_format if joint else "xywh"
    images = [array for kind, array in zip(kinds, arrays, strict=True) if kind == "image"]
    frames = [frame for image in images if image.ndim > 1 for frame in panels.frames(image)]
    return [panels.picture(frame, labels, box_format) for frame in frames]


def _is_file(value: Any) -> bool:
    is_vector = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == np.uint8
    return is_vector or isinstance(value, bytes)


def preview(
    op: Callable[..., Any],
    sample: Any,
    path: str | os.PathLike[str] | None = None,
    count: int = 7,
    font: str | os.PathLike[str] | None = None,
) -> Image.Image:
    """Draw the sample and outcomes of `op` on it. A notebook shows the returned sheet inline.

    Images come with their masks, boxes and keypoints; audio as waveforms or spectrograms; text as
    tokens.

    Args:
        op: An op, a Compose or a Pipeline.
        sample: Its input, or a tuple of its inputs.
        path: Where to save the sheet, in the format that the ending names.
        count: How many outcomes of a random op to draw.
        font: A font file for the tokens. Without one, those outside ASCII show as escapes.

    Examples:
        >>> sheet = sporeform.preview(vision.RandomCrop(4), np.zeros((8, 8, 3), np.uint8), "a.png")
        >>> sheet.mode
        'RGB'
    """
    rules.require("preview", "op", op, AnyTransform())
    rules.require("preview", "count", count, rules.Int(1, 100))
    path = rules.require("preview", "path", path, rules.OrNone(rules.FilePath()))
    inputs = sample if isinstance(sample, tuple) else (sample,)
    first, draws = record(op, *inputs)
    outcomes = [first, *(op(*inputs) for _ in range(count - 1 if draws else 0))]
    is_text = _last(op, TextTensorOperation) or isinstance(inputs[0], str)
    is_audio = _last(op, AudioTensorOperation)

    def draw(values: Values) -> list[Image.Image]:
        if is_text:
            return [panels.tokens(as_array(value), font) for value in values]
        if is_audio:
            return [panels.sound(as_array(value)) for value in values]
        return _image_panels(op, values) or [panels.tokens(as_array(v), font) for v in values]

    titled = [("input", panel) for panel in draw(inputs)]
    for number, outcome in enumerate(outcomes, 1):
        values = outcome if isinstance(outcome, tuple) else (outcome,)
        titled += [(f"outcome {number}", panel) for panel in draw(values)]
    sheet = panels.sheet(titled)
    if path is not None:
        kind = Image.registered_extensions().get(os.path.splitext(path)[1].lower())
        if kind not in Image.SAVE:
            raise ValueError(f"preview: path must end in .png or the like, got {path!r}")
        sheet.save(content := io.BytesIO(), kind)
        write_whole(path, content.getvalue())
    return sheet
