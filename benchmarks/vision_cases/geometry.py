"""Crops, pads, flips, resizes and warps."""

from vision_cases import Case


def cases(height, width):
    window = height * 7 // 8, width * 7 // 8
    yield Case(
        "CenterCrop",
        lambda v: v.CenterCrop(window),
        lambda t: t.CenterCrop(window),
        lambda a: a.CenterCrop(*window),
    )
    yield Case(
        "RandomHorizontalFlip",
        lambda v: v.RandomHorizontalFlip(1),
        lambda t: t.RandomHorizontalFlip(1),
        lambda a: a.HorizontalFlip(p=1),
    )
