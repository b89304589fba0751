"""The ops that scale, convert and erase."""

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


def cases(height, width):
    side = height // 2
    return [
        Case(
            "Rescale",
            lambda v: v.Rescale(1 / 255, 0),
            lambda v2: v2.ToDtype(torch.float32, scale=True),
            lambda a: a.ToFloat(),
        ),
        Case(
            "Normalize",
            lambda v: v.Normalize(MEAN_255, STD_255),
            lambda v2: v2.Compose(
                [v2.ToDtype(torch.float32), v2.Normalize(MEAN_255, STD_255, True)]
            ),
            lambda a: a.Normalize(MEAN, STD),
        ),
        Case(
            "Normalize planar float32",
            lambda v: v.Normalize(MEAN, STD, False),
            lambda v2: v2.Normalize(MEAN, STD),
            inputs=_planar,
            torchvision_inputs=_planar_tensor,
        ),
        Case("NormalizePad", lambda v: v.NormalizePad(MEAN_255, STD_255)),
        Case("NormalizePad float16", lambda v: v.NormalizePad(MEAN_255, STD_255, "float16")),
        Case(
            "NormalizePad planar float32",
            lambda v: v.NormalizePad(MEAN, STD, is_hwc=False),
            inputs=_planar,
        ),
        Case(
            "ToTensor",
            lambda v: v.ToTensor(),
            lambda v2: v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]),
            torchvision_inputs=np.asarray,
        ),
        Case(
            "ToTensor PIL",
            lambda v: v.ToTensor(),
            lambda v2: v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]),
            inputs=as_pil,
        ),
        Case(
            "HWC2CHW", lambda v: v.HWC2CHW(), lambda v2: v2.ToImage(), torchvision_inputs=np.asarray
        ),
        Case(
            "HWC2CHW float32",
            lambda v: v.HWC2CHW(),
            lambda v2: v2.ToImage(),
            inputs=as_float,
            torchvision_inputs=as_float,
        ),
        Case("ToType", lambda v: v.ToType(np.float32), lambda v2: v2.ToDtype(torch.float32)),
        Case("ToNumpy", lambda v: v.ToNumpy(), lambda v2: v2.PILToTensor(), inputs=as_pil),
        Case(
            "ToPIL", lambda v: v.ToPIL(), lambda v2: v2.ToPILImage(), torchvision_inputs=np.asarray
        ),
        # The matrix for a 224 by 224 image would take 90 GB.
        *([_whitening(3 * height * width)] if height <= 32 else []),
        Case(
            "CutOut",
            lambda v: v.CutOut(side),
            albumentations=lambda a: a.CoarseDropout((1, 1), (side, side), (side, side), p=1),
        ),
        Case(
            "Erase",
            lambda v: v.Erase(4, 4, side, side),
            lambda v2: lambda x: v2.functional.erase(x, 4, 4, side, side, 0),
        ),
        Case(
            "RandomErasing",
            lambda v: v.RandomErasing(1),
            lambda v2: v2.RandomErasing(1),
            inputs=_planar,
            torchvision_inputs=_planar_tensor,
        ),
        Case(
            "RandomErasing with noise",
            lambda v: v.RandomErasing(1, (0.2, 0.2), value="random"),
            lambda v2: v2.RandomErasing(1, (0.2, 0.2), value="random"),
            inputs=_planar,
            torchvision_inputs=_planar_tensor,
        ),
    ]
