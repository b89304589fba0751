"""Resizes, warps and box ops."""

import io

import numpy as np

from suites.vision_cases import Case, as_float, as_pil

#: OpenCV's numbers, which albumentations takes.
FLAGS = {"NEAREST": 0, "LINEAR": 1, "CUBIC": 2, "AREA": 3}
MODES = {"NEAREST": "NEAREST", "LINEAR": "BILINEAR", "CUBIC": "BICUBIC"}
#: Each library makes its own draws, so only the shapes agree, or not even those if boxes drop out.
DRAWN, DRAWN_BOXES = "shape", "differs"
#: MindSpore overwrites the boxes that it is given, so each call flips them once more.
FLIPPED_AGAIN = {"MindSpore": "shape"}


def mode(t, method):
    return getattr(t.InterpolationMode, MODES[method])


def as_jpeg(image):
    as_pil(image).save(file := io.BytesIO(), "JPEG", quality=90)
    return np.frombuffer(file.getvalue(), np.uint8)


def resize(size, method, label="", inputs=np.asarray):
    return Case(
        f"Resize {method}{label}",
        lambda v: v.Resize(size, getattr(v.Inter, method)),
        (lambda t: t.Resize(size, mode(t, method), antialias=False)) if method in MODES else None,
        lambda a: a.Resize(*size, FLAGS[method]),
        inputs,
    )


def resizes(height, width):
    size, box = (height * 5 // 7, width * 5 // 7), (2, 3, height * 3 // 4, width * 3 // 4)
    square = (min(height, 224),) * 2
    yield from (resize(size, method) for method in FLAGS)
    yield resize(size, "LINEAR", " float32", as_float)
    yield resize((max(height // 6, 4), max(width // 7, 5)), "LINEAR", " to a sixth")
    yield resize((max(height // 6, 4), max(width // 7, 5)), "AREA", " to a sixth")
    if height < 1000:
        yield resize((height * 7 // 4, width * 7 // 4), "LINEAR", " enlarging")
    yield Case("Resize PIL", lambda v: v.Resize(size), lambda t: t.Resize(size), inputs=as_pil)
    yield Case(
        "Resize PILCUBIC",
        lambda v: v.Resize(size, v.Inter.PILCUBIC),
        lambda t: t.Resize(size, mode(t, "CUBIC")),
    )
    yield Case(
        "RandomResize, 12 calls", lambda v: twelve_times(v.RandomResize(size)), required=DRAWN
    )
    yield Case(
        "ResizedCrop",
        lambda v: v.ResizedCrop(*box, square),
        lambda t: lambda x: t.functional.resized_crop(x, *box, square, antialias=False),
        lambda a: a.Compose([a.Crop(3, 2, 3 + box[3], 2 + box[2]), a.Resize(*square)]),
    )
    yield Case(
        "RandomResizedCrop",
        lambda v: v.RandomResizedCrop(square),
        lambda t: t.RandomResizedCrop(square, antialias=False),
        lambda a: a.RandomResizedCrop(square),
        required=DRAWN,
    )
    yield Case(
        "RandomResizedCrop PIL",
        lambda v: v.RandomResizedCrop(square, (0.5, 0.5)),
        lambda t: t.RandomResizedCrop(square, (0.5, 0.5)),
        inputs=as_pil,
        required=DRAWN,
    )
    yield Case(
        "RandomCropDecodeResize",
        lambda v: v.RandomCropDecodeResize(square),
        inputs=as_jpeg,
        required=DRAWN,
    )


def through_pillow(height, width):
    """The usual training chain of scripts that want Pillow's pixels."""
    side, mean, std = min(height, 224), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

    def ours(v):
        start = [v.Decode(True), v.RandomResizedCrop(side), v.RandomHorizontalFlip()]
        chain = v.Compose([*start, v.ToTensor(), v.Normalize(mean, std, is_hwc=False)])
        return twelve_times(chain)

    yield Case(
        "Decode to PIL, crop, flip, normalise, 12 calls", ours, inputs=as_jpeg, required=DRAWN
    )


def twelve_times(op):
    """Repeat an op whose cost depends much on its draw, so that no timing is one lucky call."""
    return lambda *inputs: [op(*inputs) for _ in range(12)][-1]


def rotate(height, method, label="", inputs=np.asarray):
    def by_torchvision(t):
        return t.RandomRotation((25, 25), mode(t, method))

    return Case(
        f"Rotate {method}{label}",
        lambda v: v.Rotate(25, getattr(v.Inter, method)),
        None if method == "CUBIC" else by_torchvision,
        lambda a: a.Rotate((25, 25), FLAGS[method], p=1),
        inputs,
        # torchvision darkens the picture's outline, which is much of a tiny one.
        required={"torchvision": "shape" if height < 100 else "close"},
    )


def rotate_pil(method):
    return Case(
        f"RandomRotation PIL {method}",
        lambda v: v.RandomRotation((25, 25), getattr(v.Inter, method)),
        lambda t: t.RandomRotation((25, 25), mode(t, method)),
        inputs=as_pil,
        # torchvision's fill is transparent.
        required_on={"RGBA": {"torchvision": "shape"}},
    )


def warps(height, width):
    start = [[0, 0], [width, 0], [width, height], [0, height]]
    end = [[width // 9, height // 7], [width, 0], [width * 7 // 8, height * 8 // 9], [0, height]]
    yield from (rotate(height, method) for method in MODES)
    yield rotate(height, "LINEAR", " float32", as_float)
    yield Case(
        "RandomRotation",
        lambda v: v.RandomRotation(30),
        lambda t: t.RandomRotation(30),
        lambda a: a.Rotate(30, 0, p=1),
        required=DRAWN,
    )
    for method in ("NEAREST", "LINEAR"):
        yield rotate_pil(method)
    yield Case(
        "Affine",
        lambda v: v.Affine(15, (0.1, 0.1), 1.1, 5),
        lambda t: lambda x: t.functional.affine(x, 15, [width / 10, height / 10], 1.1, [5, 0]),
        lambda a: a.Affine(1.1, 0.1, None, (15, 15), (5, 5), 0, p=1),
        # Albumentations turns and shears by other definitions.
        required={"albumentations": "shape"},
    )
    yield Case(
        "RandomAffine",
        lambda v: v.RandomAffine(15, (-0.1, 0.1, -0.1, 0.1), (0.9, 1.1), 5),
        lambda t: t.RandomAffine(15, (0.1, 0.1), (0.9, 1.1), 5),
        lambda a: a.Affine((0.9, 1.1), (-0.1, 0.1), None, (-15, 15), (-5, 5), 0, p=1),
        required=DRAWN,
    )
    yield Case(
        "RandomAffine PIL",
        lambda v: v.RandomAffine(15, (0.1, 0.1), (0.9, 1.1), 5),
        lambda t: t.RandomAffine(15, (0.1, 0.1), (0.9, 1.1), 5),
        inputs=as_pil,
        required=DRAWN,
    )
    yield Case(
        "Perspective",
        lambda v: v.Perspective(start, end),
        lambda t: lambda x: t.functional.perspective(x, start, end),
        lambda a: a.Perspective(p=1),
        # Albumentations only draws its corners, and torchvision counts from a pixel's corner.
        required={"albumentations": DRAWN, "torchvision": "shape"},
    )
    yield Case(
        "RandomPerspective",
        lambda v: v.RandomPerspective(0.2, 1.0),
        lambda t: t.RandomPerspective(0.2, 1.0, mode(t, "CUBIC")),
        inputs=as_pil,
        required=DRAWN,
    )


def box_ops(height, width):
    corners = np.random.default_rng(0).uniform(0.1, 0.45, (8, 4)) * (width, height, width, height)
    boxes = corners.astype(np.float32)
    window, size = (height * 7 // 8, width * 7 // 8), (height * 5 // 7, width * 5 // 7)

    def tensors(image):
        import torch
        from torchvision import tv_tensors

        described = tv_tensors.BoundingBoxes(boxes, format="XYWH", canvas_size=(height, width))
        return torch.from_numpy(image).permute(2, 0, 1), described

    def case(name, op, by_torchvision=None, by_albumentations=None, required="close"):
        def composed(a):
            return a.Compose([by_albumentations(a)], a.BboxParams("coco", label_fields=[]))

        return Case(
            name,
            op,
            by_torchvision,
            by_albumentations and composed,
            lambda image: (image, boxes.copy()),
            tensors,
            required=required,
        )

    yield case(
        "RandomHorizontalFlipWithBBox",
        lambda v: v.RandomHorizontalFlipWithBBox(1),
        lambda t: t.RandomHorizontalFlip(1),
        lambda a: a.HorizontalFlip(p=1),
        FLIPPED_AGAIN,
    )
    yield case(
        "RandomVerticalFlipWithBBox",
        lambda v: v.RandomVerticalFlipWithBBox(1),
        lambda t: t.RandomVerticalFlip(1),
        lambda a: a.VerticalFlip(p=1),
        FLIPPED_AGAIN,
    )
    yield case(
        "RandomCropWithBBox",
        lambda v: fresh_boxes(v.RandomCropWithBBox(window)),
        lambda t: t.RandomCrop(window),
        lambda a: a.RandomCrop(*window),
        DRAWN_BOXES,
    )
    yield case(
        "ResizeWithBBox",
        lambda v: fresh_boxes(v.ResizeWithBBox(size)),
        lambda t: t.Resize(size, antialias=False),
        lambda a: a.Resize(*size),
    )
    yield case(
        "RandomResizedCropWithBBox",
        lambda v: fresh_boxes(v.RandomResizedCropWithBBox(size, (0.5, 1))),
        lambda t: t.RandomResizedCrop(size, (0.5, 1), antialias=False),
        lambda a: a.RandomResizedCrop(size, (0.5, 1)),
        DRAWN_BOXES,
    )
    yield case(
        "RandomResizeWithBBox, 12 calls",
        lambda v: twelve_times(fresh_boxes(v.RandomResizeWithBBox(size))),
        required=DRAWN,
    )
    yield case("BoundingBoxAugment", lambda v: v.BoundingBoxAugment(v.HorizontalFlip(), 1.0))


def fresh_boxes(op):
    """MindSpore overwrites the boxes that it is given."""
    return lambda image, boxes: op(image, boxes.copy())


def cases(height, width):
    for family in (resizes, through_pillow, warps, box_ops):
        yield from family(height, width)
