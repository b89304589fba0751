"""The ops that scale, convert and erase."""

import functools

import numpy as np
import torch

from suites.vision_cases import Case, as_float, as_pil

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MEAN_255, STD_255 = [255 * x for x in MEAN], [255 * x for x in STD]


def _planar(image):
    return as_float(image).transpose(2, 0, 1).copy()


def _planar_tensor(image):
    return torch.from_numpy(_planar(image))


def _whitening(size):
    matrix = np.random.default_rng(0).random((size, size), np.float32)
    mean = matrix[0].copy()
    return Case(
        "LinearTransformation",
        lambda v: v.LinearTransformation(matrix, mean),
        lambda v2: v2.LinearTransformation(torch.from_numpy(matrix), torch.from_numpy(mean)),
        inputs=_planar,
        torchvision_inputs=_planar_tensor,
    )


#: Arrays of the same shape as the picture, laid out as users come by them.
LAYOUTS = {
    "a BGR view": lambda image: image.copy()[..., ::-1],
    "RGBA without alpha": lambda image: np.dstack([image, image[..., 0]])[..., :3],
    "transposed planes": lambda image: image.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "Fortran order": np.asfortranarray,
    "a turned view": lambda image: np.rot90(np.rot90(image, -1).copy()),
}
#: For a case that varies only the data of another.
ALL_BUT_EAGER = ("Compose", "Pipeline", "legacy", "map", "batch")
moving = functools.partial(Case, moves="all")
planar = functools.partial(moving, inputs=_planar, torchvision_inputs=_planar_tensor)


def _to_tensor(v2):
    return v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])


def _normalize(name, mean=MEAN_255, std=STD_255, **more):
    def by_torchvision(v2):
        """Bytes are cast first, and the cast's result can be changed in place."""
        of_bytes = v2.Compose([v2.ToDtype(torch.float32), v2.Normalize(mean, std, inplace=True)])
        of_floats = v2.Normalize(mean, std)
        return lambda image: (of_bytes if image.dtype == torch.uint8 else of_floats)(image)

    numbers = (mean[0], std[0]) if len(mean) == 1 else (mean, std)
    return moving(
        name,
        lambda v: v.Normalize(mean, std),
        by_torchvision,
        lambda a: a.Normalize(*numbers, max_pixel_value=1),
        **more,
    )


def arithmetic():
    yield moving(
        "Rescale",
        lambda v: v.Rescale(1 / 255, 0),
        lambda v2: lambda x: x * (1 / 255),
        lambda a: a.ToFloat(255),
        # ToFloat leaves floats unscaled.
        required_on={"float": {"albumentations": "shape"}},
    )
    yield _normalize("Normalize")
    yield _normalize("Normalize by one mean", [99], [51], skips=ALL_BUT_EAGER)
    for layout, inputs in LAYOUTS.items():
        yield _normalize(f"Normalize of {layout}", inputs=inputs, skips=ALL_BUT_EAGER)
    yield planar(
        "Normalize planar float32",
        lambda v: v.Normalize(MEAN, STD, False),
        lambda v2: v2.Normalize(MEAN, STD),
    )
    # With channels last, MindSpore scrambles the values; see docs/differences.md.
    padding = functools.partial(moving, required="shape")
    yield padding("NormalizePad", lambda v: v.NormalizePad(MEAN_255, STD_255))
    yield padding("NormalizePad float16", lambda v: v.NormalizePad(MEAN_255, STD_255, "float16"))
    yield planar("NormalizePad planar float32", lambda v: v.NormalizePad(MEAN, STD, is_hwc=False))


def conversions():
    def to_tensor(v2):
        """`_to_tensor` would leave floats unscaled."""
        scale = v2.Compose([v2.ToImage(), lambda x: x * (1 / 255)])
        usual = _to_tensor(v2)
        return lambda image: (usual if image.dtype == np.uint8 else scale)(image)

    yield moving("ToTensor", lambda v: v.ToTensor(), to_tensor, torchvision_inputs=np.asarray)
    yield moving("ToTensor PIL", lambda v: v.ToTensor(), _to_tensor, inputs=as_pil)
    yield moving(
        "HWC2CHW", lambda v: v.HWC2CHW(), lambda v2: v2.ToImage(), torchvision_inputs=np.asarray
    )
    yield moving(
        "HWC2CHW float32",
        lambda v: v.HWC2CHW(),
        lambda v2: v2.ToImage(),
        inputs=as_float,
        torchvision_inputs=as_float,
    )
    yield moving("ToType", lambda v: v.ToType(np.float32), lambda v2: v2.ToDtype(torch.float32))
    yield moving("ToNumpy", lambda v: v.ToNumpy(), lambda v2: v2.PILToTensor(), inputs=as_pil)
    yield moving(
        "ToPIL", lambda v: v.ToPIL(), lambda v2: v2.ToPILImage(), torchvision_inputs=np.asarray
    )
    yield Case("get_image_size", lambda v: v.get_image_size, lambda v2: v2.functional.get_size)
    yield Case(
        "get_image_num_channels",
        lambda v: v.get_image_num_channels,
        lambda v2: v2.functional.get_num_channels,
    )


def erasing(side):
    yield moving(
        "Erase",
        lambda v: v.Erase(4, 4, side, side),
        lambda v2: lambda x: v2.functional.erase(x, 4, 4, side, side, 0),
    )
    # Each library draws its own rectangles.
    yield moving(
        "CutOut",
        lambda v: v.CutOut(side),
        albumentations=lambda a: a.CoarseDropout((1, 1), (side, side), (side, side), p=1),
        required="shape",
    )
    plain = [lambda library: library.RandomErasing(1)] * 2
    noisy = [lambda library: library.RandomErasing(1, (0.2, 0.2), value="random")] * 2
    yield planar("RandomErasing", *plain, required="shape")
    yield planar("RandomErasing with noise", *noisy, required="shape", moves=None)


def cases(height, width):
    yield from arithmetic()
    yield from conversions()
    yield from erasing(height // 2)
    # The matrix for a 224 by 224 image would take 90 GB.
    if height <= 32:
        yield _whitening(3 * height * width)
