"""The colour ops. Optional ones always fire, so that every library does the work on every call."""

from dataclasses import replace

from harness import MINDSPORE

from suites.vision_cases import Case, as_float, as_pil

#: Each library makes its own draws.
_DRAWN = "shape"
_EXACT = {MINDSPORE: "equal"}
#: These peers take floats to run from 0 to 1, so they clip there and invert about 1, not 255.
_UNIT_FLOATS = {"float": {**_EXACT, "torchvision": "shape", "albumentations": "shape"}}
#: MindSpore leaves such an image as it is, or makes it opaque; see docs/differences.md. torchvision
#: makes it opaque.
_ALPHA_KEPT = {"RGBA": "shape"}
#: albumentations blends with a Laplacian, by a random amount.
_OTHER_SHARPENING = {"albumentations": "shape"}


def _functional(name, *arguments):
    return lambda v2: lambda image: getattr(v2.functional, name)(image, *arguments)


def _jitter(a, brightness=(1, 1), contrast=(1, 1), saturation=(1, 1), hue=(0, 0)):
    return a.ColorJitter(brightness, contrast, saturation, hue, p=1)


def _planar_floats(image):
    return as_float(image).transpose(2, 0, 1).copy()


def _on_pil(case):
    required = _DRAWN if case.required == _DRAWN else "equal"
    changes = {"inputs": as_pil, "albumentations": None, "required": required, "moves": None}
    return replace(case, name=f"{case.name} PIL", **changes)


def _on_floats(case):
    required = case.required_on.get("float", case.required)
    skips = ("Compose", "Pipeline", "legacy")
    return replace(
        case, name=f"{case.name} float32", inputs=as_float, required=required, skips=skips
    )


def _converting(name, mode, *peers):
    def op(v):
        return v.ConvertColor(v.ConvertMode[f"COLOR_{mode}"])

    return Case(f"ConvertColor to {name}", op, *peers, moves="all")


def cases(height, width):
    brightness = Case(
        "AdjustBrightness",
        lambda v: v.AdjustBrightness(1.3),
        _functional("adjust_brightness", 1.3),
        lambda a: a.RandomBrightnessContrast((0, 0), (0.3, 0.3), p=1),
        required=_EXACT,
        required_on=_UNIT_FLOATS,
        moves="all",
    )
    jitter = Case(
        "RandomColorAdjust",
        lambda v: v.RandomColorAdjust(0.4, 0.4, 0.4),
        lambda v2: v2.ColorJitter(0.4, 0.4, 0.4),
        lambda a: _jitter(a, 0.4, 0.4, 0.4),
        required=_DRAWN,
    )
    blur = Case(
        "GaussianBlur 5",
        lambda v: v.GaussianBlur(5, 1.1),
        _functional("gaussian_blur", 5, 1.1),
        lambda a: a.GaussianBlur((5, 5), (1.1, 1.1), p=1),
    )
    # On a few hundred pixels, Pillow's rule for equalizing, which torchvision has, is far from
    # OpenCV's.
    equalized = {**_EXACT, "torchvision": "close" if height * width > 1000 else "shape"}
    # albumentations overwrites a grey input, so its output drifts from call to call.
    stretched = {"grey": {**_EXACT, "albumentations": "shape"}}
    contrast = Case(
        "AutoContrast",
        lambda v: v.AutoContrast(),
        _functional("autocontrast"),
        lambda a: a.AutoContrast(method="pil", p=1),
        required=_EXACT,
    )
    dual = [
        brightness,
        jitter,
        Case(
            "AdjustContrast",
            lambda v: v.AdjustContrast(1.3),
            _functional("adjust_contrast", 1.3),
            lambda a: _jitter(a, contrast=(1.3, 1.3)),
        ),
        Case(
            "AdjustSaturation",
            lambda v: v.AdjustSaturation(1.3),
            _functional("adjust_saturation", 1.3),
            lambda a: _jitter(a, saturation=(1.3, 1.3)),
        ),
        Case(
            "AdjustHue",
            lambda v: v.AdjustHue(0.1),
            _functional("adjust_hue", 0.1),
            lambda a: _jitter(a, hue=(0.1, 0.1)),
            required_on=_ALPHA_KEPT,
        ),
        Case(
            "AdjustGamma",
            lambda v: v.AdjustGamma(0.8),
            _functional("adjust_gamma", 0.8),
            lambda a: a.RandomGamma((80, 80), p=1),
            required_on=_ALPHA_KEPT,
            moves="all",
        ),
        Case(
            "Equalize",
            lambda v: v.Equalize(),
            _functional("equalize"),
            lambda a: a.Equalize(p=1),
            required=equalized,
        ),
        Case(
            "Invert",
            lambda v: v.Invert(),
            _functional("invert"),
            lambda a: a.InvertImg(p=1),
            required="equal",
            required_on=_UNIT_FLOATS,
            moves="all",
        ),
        Case(
            "RandomColor",
            lambda v: v.RandomColor(),
            lambda v2: v2.ColorJitter(saturation=0.9),
            lambda a: _jitter(a, saturation=0.9),
            required=_DRAWN,
        ),
        Case(
            "RandomLighting",
            lambda v: v.RandomLighting(0.1),
            albumentations=lambda a: a.RGBShift(p=1),
            required=_DRAWN,
            moves="all",
        ),
        Case(
            "RandomSharpness",
            lambda v: v.RandomSharpness(),
            lambda v2: v2.RandomAdjustSharpness(1.7, 1),
            lambda a: a.Sharpen(p=1),
            required=_DRAWN,
        ),
    ]
    return [
        *dual,
        replace(contrast, required_on=stretched),
        *map(_on_pil, [*dual, contrast]),
        *map(_on_floats, [brightness, jitter, blur]),
        blur,
        Case(
            "GaussianBlur 23",
            lambda v: v.GaussianBlur(23, 3.5),
            albumentations=lambda a: a.GaussianBlur((23, 23), (3.5, 3.5), p=1),
        ),
        Case(
            "AdjustSharpness",
            lambda v: v.AdjustSharpness(1.7),
            _functional("adjust_sharpness", 1.7),
            lambda a: a.Sharpen(p=1),
            required=_OTHER_SHARPENING,
        ),
        Case(
            "Solarize",
            lambda v: v.Solarize(128),
            _functional("solarize", 128),
            lambda a: a.Solarize(p=1),
            required="equal",
            required_on=_UNIT_FLOATS,
            moves="all",
        ),
        Case(
            "Posterize",
            lambda v: v.Posterize(4),
            _functional("posterize", 4),
            lambda a: a.Posterize(4, p=1),
            required="equal",
            moves="all",
        ),
        _converting("grey", "RGB2GRAY", lambda v2: v2.Grayscale(), lambda a: a.ToGray(1, p=1)),
        _converting("BGR", "RGB2BGR", _functional("permute_channels", [2, 1, 0])),
        Case(
            "Grayscale",
            lambda v: v.Grayscale(),
            lambda v2: v2.Grayscale(),
            inputs=as_pil,
            required="equal",
        ),
        Case(
            "RandomGrayscale",
            lambda v: v.RandomGrayscale(1.0),
            lambda v2: v2.RandomGrayscale(1),
            inputs=as_pil,
            required="equal",
        ),
        # MindSpore takes a second for a large image, and as long for a batch of small ones.
        *(
            Case(
                name,
                lambda v, n=name: getattr(v, n)(),
                inputs=_planar_floats,
                mindspore=height < 500,
                skips=("map", "batch") if height > 100 else (),
            )
            for name in ("RgbToHsv", "HsvToRgb")
        ),
        Case(
            "RandomAdjustSharpness",
            lambda v: v.RandomAdjustSharpness(1.7, 1),
            lambda v2: v2.RandomAdjustSharpness(1.7, 1),
            lambda a: a.Sharpen(p=1),
            required=_OTHER_SHARPENING,
        ),
        Case(
            "RandomAutoContrast",
            lambda v: v.RandomAutoContrast(2, prob=1),
            albumentations=lambda a: a.AutoContrast(2, method="pil", p=1),
            required=_EXACT,
            required_on=stretched,
        ),
        Case(
            "RandomColorAdjust with hue",
            lambda v: v.RandomColorAdjust(0.4, 0.4, 0.4, 0.1),
            lambda v2: v2.ColorJitter(0.4, 0.4, 0.4, 0.1),
            lambda a: _jitter(a, 0.4, 0.4, 0.4, 0.1),
            required=_DRAWN,
        ),
        Case(
            "RandomEqualize",
            lambda v: v.RandomEqualize(1),
            lambda v2: v2.RandomEqualize(1),
            lambda a: a.Equalize(p=1),
            required=equalized,
        ),
        Case(
            "RandomInvert",
            lambda v: v.RandomInvert(1),
            lambda v2: v2.RandomInvert(1),
            lambda a: a.InvertImg(p=1),
            required="equal",
            required_on=_UNIT_FLOATS,
            moves="all",
        ),
        Case(
            "RandomPosterize",
            lambda v: v.RandomPosterize((4, 7)),
            lambda v2: v2.RandomPosterize(4, 1),
            lambda a: a.Posterize((4, 7), p=1),
            required=_DRAWN,
            moves="all",
        ),
        Case(
            "RandomSolarize",
            lambda v: v.RandomSolarize(),
            lambda v2: v2.RandomSolarize(128, 1),
            lambda a: a.Solarize((0, 1), p=1),
            required=_DRAWN,
            moves="all",
        ),
    ]
