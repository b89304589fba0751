"""Every image op and general op, beside MindSpore, torchvision and albumentations.

The ops come from `vision_cases`. Every rival must hand back pixels of its own, laid out densely:
a view of the input is copied, inside the timing.
"""

import functools
import importlib
import pkgutil
from types import SimpleNamespace

import agreement
import albumentations
import cv2
import harness
import interfaces
import numpy as np
import torch
from harness import MINDSPORE, OURS
from interfaces import Rival, Workload, as_tuple
from torchvision.transforms import v2

from sporeform.vision import c_transforms, py_transforms
from suites import vision_cases
from suites.vision_cases import as_float


def picture(height, width, channels=3):
    """Return smooth colours with some grain, whose statistics are near a photo's."""
    rng = np.random.default_rng(height)
    coarse = rng.integers(20, 236, (height // 16 + 2, width // 16 + 2, channels), np.uint8)
    smooth = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return (smooth + rng.normal(0, 4, smooth.shape)).clip(0, 255).astype(np.uint8)


def spread(image):
    """Return the pixels as every other column of a wider image."""
    return image.repeat(2, 1)[:, ::2]


EVERY_WAY, DIRECTLY = tuple(interfaces.INTERFACES), ("eager",)
#: Each input's shape, what makes a rival's own copy, and the interfaces that it goes through.
INPUTS = {
    "17×23": ((17, 23, 3), np.copy, EVERY_WAY),
    "301×451": ((301, 451, 3), np.copy, EVERY_WAY),
    "1531×2047": ((1531, 2047, 3), np.copy, DIRECTLY),
    "301×451 grey": ((301, 451, 1), np.copy, DIRECTLY),
    "301×451 RGBA": ((301, 451, 4), np.copy, DIRECTLY),
    "301×451 float": ((301, 451, 3), as_float, DIRECTLY),
    "301×451 strided": ((301, 451, 3), spread, DIRECTLY),
}


def names(*modules):
    return SimpleNamespace(**{n: getattr(m, n) for m in modules for n in dir(m)})


@functools.cache
def namespace(name, *overlays):
    library = interfaces.library(name)
    return names(library.transforms, library.vision, *overlays)


def is_view(out, given):
    """Tell whether an output has gaps, or is made of the input's own memory."""
    if isinstance(out, torch.Tensor):
        out, given = out.numpy(), given.numpy() if isinstance(given, torch.Tensor) else None
    if not isinstance(out, np.ndarray):
        return out is given
    dense = out.flags.c_contiguous or out.ndim == 3 and out.transpose(1, 2, 0).flags.c_contiguous
    return not dense or isinstance(given, np.ndarray) and np.may_share_memory(out, given)


def materialised(op, inputs):
    """Return `op`, followed by a copy if its output is always a view."""
    if not all(is_view(as_tuple(op(*inputs))[0], inputs[0]) for _ in range(4)):
        return op

    def copied(*values):
        out = [x.clone() if torch.is_tensor(x) else x.copy() for x in as_tuple(op(*values))]
        return out[0] if len(out) == 1 else tuple(out)

    return copied


def as_tensor(value, dense_planes):
    if not isinstance(value, np.ndarray):
        return value
    tensor = torch.from_numpy(value if value.flags.writeable else value.copy())
    if value.ndim == 2 and min(value.shape) > 8:
        return tensor[None]
    tensor = tensor.permute(2, 0, 1) if value.ndim == 3 and value.shape[2] <= 4 else tensor
    # A strided input stays so, since making it dense is part of the work.
    return tensor.contiguous() if dense_planes and value.flags.c_contiguous else tensor


def laid_out_like(ours, theirs):
    """Put a tensor's channels last, where ours are."""
    pairs = zip(ours, agreement.arrays(theirs), strict=False)
    return tuple(
        np.moveaxis(b, 0, -1) if b.ndim == 3 and a.shape[:2] == b.shape[1:] else b for a, b in pairs
    )


def by_torchvision(case, image, inputs):
    """Give torchvision whichever memory layout suits this op better."""
    op = case.torchvision(v2)
    if case.torchvision_inputs:
        layouts = [as_tuple(case.torchvision_inputs(image()))]
    else:
        layouts = [tuple(as_tensor(x, dense) for x in inputs()) for dense in (True, False)]
    options = [Rival(materialised(op, each), each, compose=v2.Compose) for each in layouts]
    calls = {i: functools.partial(each.op, *each.inputs) for i, each in enumerate(options)}
    times = harness.race(calls, rounds=1, seconds=0.0005)
    return options[min(times, key=times.get)]


def by_albumentations(case, image, inputs):
    def positional(op):
        def call(image, *boxes):
            if not boxes:
                return op(image=image)["image"]
            found = op(image=image, bboxes=boxes[0])
            return found["image"], found["bboxes"]

        return materialised(call, given)

    op, given = case.albumentations(albumentations), inputs()
    # A Compose inside another would not see to its boxes.
    whole = op if isinstance(op, albumentations.Compose) else albumentations.Compose([op])
    return Rival(positional(op), given, compose=lambda _: positional(whole))


def by_mindspore(case, image, inputs):
    return Rival(materialised(case.op(namespace(MINDSPORE)), given := inputs()), given)


def rivals(case, pixels, own_copy):
    def image():
        return own_copy(pixels)

    def inputs():
        # Each library gets its own, since some change their arguments.
        return as_tuple(case.inputs(image()))

    found = {OURS: Rival(case.op(namespace(OURS)), inputs())}
    try:
        ours = agreement.arrays(found[OURS].op(*found[OURS].inputs))
    except (RuntimeError, TypeError, ValueError):
        if pixels.shape[2:] == (3,) and own_copy is np.copy:
            raise
        return None
    peers = {
        MINDSPORE: case.mindspore and by_mindspore,
        "torchvision": case.torchvision and by_torchvision,
        "albumentations": case.albumentations and by_albumentations,
    }
    for name, build in peers.items():
        if build and harness.with_peers():
            try:
                found[name] = build(case, image, inputs)
            except Exception as error:
                found[name] = Rival(functools.partial(interfaces.throw, error), ())
    if "torchvision" in found:
        view = functools.partial(laid_out_like, ours)
        found["torchvision"] = found["torchvision"]._replace(view=view)
    found |= {name: Rival(op, inputs()) for name, op in case.others.items()}
    return {name: each._replace(view=case.view or each.view) for name, each in found.items()}


def legacy(case, takes_pil):
    """Return the op as its legacy class, if that takes the same arguments."""
    module = py_transforms if takes_pil else c_transforms
    try:
        op = case.op(namespace(OURS, module))
    except (AttributeError, TypeError):
        return None
    return op if type(op) in vars(module).values() else None


def rows(photos):
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    files = [module.name for module in pkgutil.iter_modules(vision_cases.__path__)]
    for label, (shape, own_copy, ways) in INPUTS.items():
        pixels, is_plain = picture(*shape), " " not in label
        for file in files:
            for case in importlib.import_module(f"suites.vision_cases.{file}").cases(*shape[:2]):
                takes_pil = case.inputs is vision_cases.as_pil
                if not (is_plain or case.inputs is np.asarray or takes_pil and shape[2] != 3):
                    continue
                workload = Workload(
                    case.name,
                    label,
                    functools.partial(rivals, case, pixels, own_copy),
                    case.required_on.get(label.split()[-1], case.required),
                    case.moves,
                    functools.partial(legacy, case, takes_pil),
                    case.most,
                )
                is_op = hasattr(case.op(namespace(OURS)), "batch") if ways is EVERY_WAY else False
                chosen = ("eager", "Compose", "Pipeline", "legacy") if takes_pil else ways
                chosen = [way for way in (chosen if is_op else DIRECTLY) if way not in case.skips]
                yield from interfaces.rows(workload, chosen)
