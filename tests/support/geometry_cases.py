"""Calls of the geometric ops whose results are recorded from MindSpore.

Each takes the vision module, ours or MindSpore's.
"""

import zlib

import numpy as np
from PIL import Image


def noise(shape, dtype="u1"):
    values = np.random.default_rng(0).integers(0, 256, shape)
    return (values > 127 if dtype == "?" else values).astype(dtype)


RGB, GREY, FRAMES = noise((9, 13, 3)), noise((10, 7)), noise((2, 8, 11, 3))
PIL_RGB, PIL_GREY = Image.fromarray(RGB), Image.fromarray(GREY)
BOXES = np.array([[1, 2, 4.5, 3, 7], [0, 0, 13, 9, 8], [10.25, 6, 2, 2.5, 9]], np.float32)
START, END = [[0, 0], [12, 0], [12, 8], [0, 8]], [[1, 2], [11, 0], [13, 7], [-1, 9]]
SMOOTH = ["LINEAR", "CUBIC", "AREA"]

#: Expressions in `v`, the module, and the names above.
CALLS = [
    *(f"v.{op}()({x})" for op in ("HorizontalFlip", "VerticalFlip") for x in ("FRAMES", "PIL_RGB")),
    *(
        f"v.Random{way}Flip({prob})({x})"
        for way in ("Horizontal", "Vertical")
        for prob in (0.0, 1.0)
        for x in ("RGB", "GREY", "PIL_RGB")
    ),
    *(
        f"v.CenterCrop({size})({x})"
        for size in (2, (4, 6), (12, 5), (3, 16), 18)
        for x in ("RGB", "GREY", "FRAMES", "PIL_RGB")
    ),
    "v.Crop((2, 3), (4, 5))(RGB)",
    "v.Crop((1, 0), 6)(noise((7, 6, 5), 'f8'))",
    *(
        f"v.Pad({padding}, (1, 2, 3), v.Border.{mode})({x})"
        for padding in (1, (2, 1), (1, 0, 15, 11))
        for mode in ("CONSTANT", "EDGE", "REFLECT", "SYMMETRIC")
        for x in ("RGB", "GREY", "PIL_RGB", "PIL_GREY")
    ),
    *(f"v.Pad(1, 200)(noise((2, 2, 3), '{dtype}'))" for dtype in ("i1", "u2", "f4")),
    "v.Pad(1, 7)(PIL_RGB.convert('RGBA'))",
    "v.PadToSize((12, 16), fill_value=9)(RGB)",
    "v.PadToSize(14, (1, 5), padding_mode=v.Border.EDGE)(GREY)",
    "v.PadToSize(15, 2)(RGB)",
    "v.RandomCrop((13, 15), (1, 2), fill_value=(1, 2, 3))(RGB)",
    "v.RandomCrop((13, 15), (1, 2), padding_mode=v.Border.REFLECT)(PIL_RGB)",
    *(
        f"v.Resize({size}, v.Inter.{method})({x})"
        for size in (5, (14, 6))
        for method in ("NEAREST", *SMOOTH)
        for x in ("RGB", "GREY", "FRAMES", "noise((6, 9, 1), 'f4')", "noise((6, 9, 2), 'u2')")
    ),
    *(f"v.Resize(4, v.Inter.NEAREST)(noise((6, 9), '{dtype}'))" for dtype in ("i1", "i4", "f2")),
    *(f"v.Resize(4)(noise((6, 9, 6), '{dtype}'))" for dtype in ("?", "u1", "i2", "f8")),
    *(f"v.Resize({size}, v.Inter.PILCUBIC)(RGB)" for size in (5, (3, 13), (2, 20))),
    *(
        f"v.Resize({size}, v.Inter.{method})({x})"
        for size in (12, (11, 5))
        for method in ("NEAREST", "LINEAR", "CUBIC", "ANTIALIAS")
        for x in ("PIL_RGB", "PIL_GREY")
    ),
    *(f"v.ResizedCrop(1, 2, 5, 7, 8, v.Inter.{m})(RGB)" for m in ("NEAREST", "PILCUBIC", *SMOOTH)),
    # No attempt fits, so these take the central window.
    *(
        f"v.RandomResizedCrop((12, 7), (9, 9), {ratio})({x})"
        for ratio in ((0.3, 0.45), (0.5, 2), (3.1, 4), (2.1, 4), (0.3, 0.7))
        for x in ("RGB", "PIL_RGB")
    ),
    *(f"v.{op}(PIL_RGB)" for op in ("FiveCrop((4, 6))", "TenCrop(2)", "TenCrop((2, 4), True)")),
    "v.SlicePatches(2, 3, fill_value=7)(RGB)",
    "v.SlicePatches(3, 2, v.SliceMode.DROP)(GREY)",
    *(
        f"v.{op}({x})"
        for method in ("v.Inter.NEAREST", *(f"v.Inter.{name}" for name in SMOOTH))
        for op in (
            f"Rotate(-25.5, {method}, True, fill_value=(9, 9, 9))",
            f"RandomRotation((40, 40), {method}, center=(3, 4.5))",
            f"Affine(30, (0.1, -0.2), 1.2, (10, -15), {method}, (1, 2, 3))",
            f"Perspective(START, END, {method})",
        )
        for x in ("RGB", "GREY", "noise((6, 9, 3), 'f4')", "noise((6, 9, 1), 'i2')")
    ),
    "v.Rotate(90)(FRAMES)",
    "v.Rotate(20)(noise((6, 9), 'i4'))",
    "v.Rotate(20, v.Inter.LINEAR)(noise((6, 9), '?'))",
    "v.Affine(-70, (0, 0), 0.8, 20, v.Inter.LINEAR)(noise((6, 9, 6)))",
    "v.RandomAffine((30, 30), (0.25, 0.25, -0.1, -0.1), (0.9, 0.9), (5, 5, 8, 8))(RGB)",
    "v.RandomAffine((-8, -8), (0.25, 0.25), shear=(12, 12))(RGB)",
    *(
        f"v.{op}(PIL_RGB)"
        for method in ("v.Inter.NEAREST", "v.Inter.LINEAR", "v.Inter.CUBIC")
        for op in (
            f"RandomRotation((-40, -40), {method}, True, fill_value=(1, 2, 3))",
            f"RandomRotation((10, 10), {method}, center=(3, 4))",
            f"Perspective(START, END, {method})",
        )
    ),
    "v.RandomPerspective(0.0, 1.0)(PIL_RGB)",
    *(
        f"v.{op}(RGB, BOXES.copy())"
        for op in (
            "RandomHorizontalFlipWithBBox(1.0)",
            "RandomVerticalFlipWithBBox(1.0)",
            "RandomVerticalFlipWithBBox(0.0)",
            "ResizeWithBBox(7)",
            "ResizeWithBBox((20, 5), v.Inter.CUBIC)",
            "RandomCropWithBBox((12, 14), (1, 2, 0, 1))",
            "RandomResizedCropWithBBox((8, 5), (9, 9), (0.3, 0.45))",
        )
    ),
    "v.RandomResizeWithBBox((20, 5))(RGB, BOXES.copy())[1]",
]

#: A rounding slip shows in few pixels, so these are large, and only their checksums are kept.
LARGE_CALLS = [
    f"v.{op}(noise(({150 + 13 * i}, {330 - 17 * i}, {channels})))"
    for i, channels in enumerate([3, 1, 3, 4, 3, 2, 3, 3])
    for method in ("v.Inter.NEAREST", "v.Inter.LINEAR", "v.Inter.CUBIC")
    for op in (
        f"Rotate({47.3 * i - 170:.1f}, {method}, {i % 3 > 0})",
        f"Affine({41.7 * i - 150:.1f}, (0.07, -0.11), {0.6 + i / 7:.2f}, ({5 * i}, -9), {method})",
        f"Perspective(START, {[[0, 0], [11 + i % 3, 0], [12, 7 + i // 3], [i % 2, 8]]}, {method})",
        f"Resize(({40 + 37 * i}, {300 - 31 * i}), {method})",
    )
]

#: Ops inside `BoundingBoxAugment`, which MindSpore runs only in `map`.
BOX_AUGMENTS = ["v.HorizontalFlip()", "v.Resize((3, 3))"]


def evaluate(expression, v):
    return eval(expression, {**globals(), "v": v})


def outputs(call, v):
    """Return a call's results as a list of arrays."""
    result = evaluate(call, v)
    return [np.asarray(one) for one in (result if isinstance(result, tuple) else [result])]


def checksum(call, v):
    (out,) = outputs(call, v)
    return zlib.crc32(out.tobytes() + str(out.shape).encode())


def statistics(v, run):
    """Return numbers that reveal random ops' draws, one row for each draw.

    Args:
        run: Takes an op and an image, and returns the outputs of many calls as arrays.
    """
    rows, columns = np.mgrid[:60, :80]
    places = np.dstack([rows + 1, columns + 1, np.full_like(rows, 255)]).astype(np.uint8)
    as_pil = Image.fromarray(places)

    def probes(out):
        """Tell where a few pixels came from, and how much of the output shows the image."""
        height, width = out.shape[:2]
        spots = out[[height // 4, height // 2, -height // 4], [width // 4, -width // 4, width // 2]]
        return [*spots[:, :2].ravel(), out[..., 2].mean(), height]

    nearest = v.Inter.NEAREST
    ops = {
        "RandomCrop": v.RandomCrop((30, 100), (2, 5), True),
        "RandomResizedCrop": v.RandomResizedCrop(32, interpolation=nearest),
        "RandomHorizontalFlip": v.RandomHorizontalFlip(0.3),
        "RandomVerticalFlip": v.RandomVerticalFlip(0.8),
        "RandomRotation": v.RandomRotation((-20, 50), expand=True),
        "RandomAffine": v.RandomAffine(15, (0.1, 0.2), (0.8, 1.3)),
    }
    found = {name: list(map(probes, run(op, places))) for name, op in ops.items()}
    ops["RandomAffine"] = v.RandomAffine(0, (0.1, 0.2))
    ops["RandomPerspective"] = v.RandomPerspective(0.6, 0.7, nearest)
    found |= {f"{name} PIL": list(map(probes, run(op, as_pil))) for name, op in ops.items()}
    found["RandomAffine shear"] = list(
        map(probes, run(v.RandomAffine(0, (0, 0, -0.2, 0.1), shear=(-5, 30, 0, 20)), places))
    )
    found["RandomResize"] = [out.ravel() for out in run(v.RandomResize((2, 3)), GREY)]
    return {name: np.array(values, float) for name, values in found.items()}
