"""The rows of the vision suite. Each module here has ``cases(height, width)``."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from interfaces import MOST


@dataclass
class Case:
    """One op, as each library spells it. A library that lacks the op is left out.

    Attributes:
        name: The row's label, which starts with the op's name.
        op: Takes a namespace of the names in `vision` and `transforms`, ours or MindSpore's, and
            returns the callable to time.
        torchvision: Takes `torchvision.transforms.v2`, and returns a callable. It gets the inputs
            as tensors, with channels first if they have three axes; PIL images stay as they are.
        albumentations: Takes that module, and returns a callable. It gets the first input as
            ``image=``, and any second as ``bboxes=``.
        inputs: Turns the (H, W, 3) uint8 picture into the argument, or a tuple of arguments.
        torchvision_inputs: Likewise, where torchvision needs other arguments, passed as they are.
        mindspore: False where MindSpore cannot run the op.
        required: How near the peers' outputs must be, as `harness.contest` takes it.
        required_on: Replaces `required` for some kinds of input: "grey", "RGBA" or "float".
        skips: The interfaces that the case does not go through.
        most: The most samples for `map` and `batch`, as `interfaces.Workload` takes it.
        moves: What a memory-bound op moves, as `interfaces.Workload` takes it.
        others: Further peers by name, each a function of the same arguments as ours.
        view: Turns any rival's output into what is compared, such as a file into its pixels.
    """

    name: str
    op: Callable
    torchvision: Callable | None = None
    albumentations: Callable | None = None
    inputs: Callable = np.asarray
    torchvision_inputs: Callable | None = None
    mindspore: bool = True
    required: str | dict = "close"
    moves: str | None = None
    others: dict[str, Callable] = field(default_factory=dict)
    view: Callable | None = None
    required_on: dict[str, str | dict] = field(default_factory=dict)
    skips: tuple[str, ...] = ()
    most: int = MOST


def as_pil(image):
    from PIL import Image

    return Image.fromarray(image)


def as_float(image):
    return image.astype(np.float32) / 255
