"""The general transforms, on data as large as the picture, and on labels."""

import functools

import numpy as np
import torch

from suites.vision_cases import Case, as_float

CASTS = [
    ("", "float32", np.asarray),
    ("", "float16", np.asarray),
    ("from float32 ", "uint8", lambda image: image.astype(np.float32)),
    ("from float16 ", "float32", lambda image: image.astype(np.float16)),
    ("from float32 ", "float16", as_float),
]


def labels(image):
    return image[:, 0, 0].astype(np.int64) % 100


def flips(v):
    return [v.RandomHorizontalFlip(1), v.RandomVerticalFlip(1)]


def cases(height, width):
    for label, name, inputs in CASTS:
        yield Case(
            f"TypeCast {label}to {name}",
            lambda v, name=name: v.TypeCast(name),
            lambda t, name=name: t.ToDtype(getattr(torch, name)),
            inputs=inputs,
            moves="all",
        )
    yield Case(
        "OneHot",
        lambda v: v.OneHot(100),
        lambda t: lambda x: torch.nn.functional.one_hot(x, 100),
        inputs=labels,
    )
    # MindSpore takes these an element at a time.
    slow = functools.partial(Case, moves="all", most=max(2**16 // (height * width), 1))
    inside = slice(1, height - 1), slice(1, width - 1)
    yield slow("Fill", lambda v: v.Fill(7), moves="output")
    yield slow("Mask", lambda v: v.Mask(v.Relational.GT, 127))
    yield slow("PadEnd", lambda v: v.PadEnd([height + 8, width + 8, 3], 7))
    yield slow("Slice", lambda v: v.Slice(*inside), moves="output")
    yield slow("Slice of channels", lambda v: v.Slice(None, None, [2, 0]))
    yield Case(
        "Concatenate",
        lambda v: v.Concatenate(),
        inputs=lambda x: (x.ravel(), x.ravel()),
        moves="all",
    )
    yield Case("Duplicate", lambda v: v.Duplicate(), moves="all")
    yield Case("not_random", lambda v: v.Compose([v.not_random(lambda x: x + 1)]))
    yield Case("Unique", lambda v: v.Unique())
    yield Case("Unique int32", lambda v: v.Unique(), inputs=lambda x: x @ np.int32([1, 9, 81]))
    for name, more in [("Compose", ()), ("RandomApply", (1.0,)), ("RandomChoice", ())]:
        yield Case(
            f"{name} of flips",
            lambda v, name=name, more=more: getattr(v, name)(flips(v), *more),
            lambda t, name=name, more=more: getattr(t, name)(flips(t), *more),
            # Each library makes its own choice.
            required="shape" if name == "RandomChoice" else "close",
            moves="all",
        )
    yield Case(
        "RandomOrder of flips",
        lambda v: v.RandomOrder(flips(v)),
        lambda t: t.RandomOrder(flips(t)),
        moves="all",
    )
