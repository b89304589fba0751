"""Show every vision op on a drawing. The site's build fails if one is missing here."""

import shutil

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import sporeform
from sporeform import vision
from sporeform.core.operation import TensorOperation

HEIGHT, WIDTH = 168, 224
#: With this one, a coin falls both ways in three throws, and no image is mixed with itself.
SEED = 18
#: Each line is a direct call, on the inputs that `samples` names.
CALLS = {
    "Crops and pads": """
        CenterCrop(100)(image)
        Crop((40, 20), (120, 110))(image)
        RandomCrop(120)(image)
        Pad((30, 10), padding_mode=Border.REFLECT)(image)
        PadToSize(260)(image)
        FiveCrop(100)(pil_image)
        TenCrop(100)(pil_image)
        SlicePatches(1, 3)(image)
    """,
    "Resizing": """
        Resize((40, 80))(image)
        RandomResize(48)(image)
        ResizedCrop(40, 20, 120, 110, 224)(image)
        RandomResizedCrop(224)(image)
        RandomCropDecodeResize(224)(jpeg)
    """,
    "Flips and warps": """
        HorizontalFlip()(image)
        VerticalFlip()(image)
        RandomHorizontalFlip()(image)
        RandomVerticalFlip()(image)
        Rotate(30, Inter.BILINEAR, expand=True)(image)
        RandomRotation(45, Inter.BILINEAR)(image)
        Affine(15, (0.1, 0), 0.8, (20, 0), Inter.BILINEAR)(image)
        RandomAffine(20, scale=(0.6, 1.2), shear=15, resample=Inter.BILINEAR)(image)
        Perspective(corners, [[40, 20], [190, 0], [223, 167], [0, 140]])(image)
        RandomPerspective(prob=1.0)(pil_image)
    """,
    "Colour": """
        AdjustBrightness(1.5)(image)
        AdjustContrast(1.8)(image)
        AdjustSaturation(2.0)(image)
        AdjustHue(0.3)(image)
        RandomColor()(image)
        RandomColorAdjust(0.4, 0.4, 0.4, 0.2)(image)
        RandomLighting(0.7)(image)
        Grayscale()(pil_image)
        RandomGrayscale(0.5)(pil_image)
        ConvertColor(ConvertMode.COLOR_RGB2BGR)(image)
        RgbToHsv()(tensor)
        HsvToRgb()(hsv_tensor)
    """,
    "Tones": """
        AdjustGamma(2.2)(image)
        AutoContrast(5.0)(image)
        RandomAutoContrast(5.0)(image)
        Equalize()(image)
        RandomEqualize()(image)
        Invert()(image)
        RandomInvert()(image)
        Posterize(2)(image)
        RandomPosterize((1, 4))(image)
        Solarize(128)(image)
        RandomSolarize()(image)
    """,
    "Blur and sharpness": """
        GaussianBlur(11)(image)
        AdjustSharpness(6.0)(image)
        RandomAdjustSharpness(6.0)(image)
        RandomSharpness((0.0, 8.0))(image)
    """,
    "Erasing and mixing": """
        Erase(50, 40, 50, 90, (255, 255, 255))(image)
        CutOut(40, num_patches=3)(image)
        RandomErasing(prob=1.0)(tensor)
        MixUp(2, alpha=4.0)(batch, labels)
        MixUpBatch(alpha=4.0)(batch, labels)
        CutMixBatch(ImageBatchFormat.NHWC, alpha=4.0)(batch, labels)
    """,
    "Policies": """
        AutoAugment()(image)
        RandAugment(magnitude=20)(image)
        TrivialAugmentWide()(image)
        UniformAugment([Invert(), Equalize(), Rotate(20)])(image)
        RandomSelectSubpolicy([[(Invert(), 1.0)], [(Posterize(2), 1.0), (Rotate(20), 0.5)]])(image)
    """,
    "Boxes, masks and keypoints": """
        Joint([RandomRotation(30, Inter.BILINEAR), RandomCrop(150)])(image, mask, boxes, keypoints)
        BoundingBoxAugment(Invert(), ratio=0.5)(image, boxes)
        RandomCropWithBBox(120)(image, boxes)
        ResizeWithBBox((120, 60))(image, boxes)
        RandomResizeWithBBox((60, 120))(image, boxes)
        RandomResizedCropWithBBox(224, scale=(0.3, 1.0))(image, boxes)
        RandomHorizontalFlipWithBBox()(image, boxes)
        RandomVerticalFlipWithBBox()(image, boxes)
    """,
    "Types and layouts": """
        Decode()(jpeg)
        ToPIL()(image)
        ToNumpy()(pil_image)
        ToTensor()(image)
        ToType(np.float16)(image)
        HWC2CHW()(image)
        Rescale(1 / 255, 0)(image)
        Normalize([124, 116, 104], [58, 57, 57])(image)
        NormalizePad([124, 116, 104], [58, 57, 57])(image)
        LinearTransformation(np.eye(1296)[::-1], np.zeros(1296))(small_tensor)
    """,
}


def drawing(sky, zoom=4):
    """Return a mushroom under a sky of two colours, and its mask."""
    size = WIDTH * zoom, HEIGHT * zoom
    ramp = Image.fromarray(np.array(sky, np.uint8)[:, None])
    image, mask = ramp.resize(size, Image.Resampling.BILINEAR), Image.new("L", size)
    pen, stencil = ImageDraw.Draw(image), ImageDraw.Draw(mask)

    def box(*edges):
        return [zoom * edge for edge in edges]

    pen.ellipse(box(172, 14, 206, 48), (226, 196, 84))
    pen.ellipse(box(90, 96, 330, 230), (84, 132, 112))
    pen.ellipse(box(-90, 118, 250, 260), (76, 142, 70))
    for x, y, lean in np.random.default_rng(0).integers((0, 130, -3), (WIDTH, 172, 4), (260, 3)):
        pen.line(box(x, y, x + lean, y - 8), (110 + 14 * lean, 160 + 12 * lean, 70), zoom)
    for target, stem, cap in (pen, (216, 204, 176), (190, 58, 50)), (stencil, 1, 1):
        target.rounded_rectangle(box(62, 88, 90, 148), 8 * zoom, stem)
        target.pieslice(box(26, 48, 126, 144), 180, 360, cap)
    for x, y, radius in (48, 80, 7), (72, 62, 6), (84, 84, 5), (104, 76, 7):
        pen.ellipse(box(x - radius, y - radius, x + radius, y + radius), "white")
    pen.text(box(8, 6), "sporeform", "black", ImageFont.load_default(20 * zoom))
    return np.array(image.reduce(zoom)), np.array(mask)[::zoom, ::zoom]


def samples():
    image, mask = drawing([(84, 134, 200), (206, 214, 220)])
    dusk, _ = drawing([(70, 44, 110), (230, 130, 60)])
    tensor = vision.ToTensor()(image)
    return {
        "image": image,
        "pil_image": Image.fromarray(image),
        "jpeg": vision.encode_jpeg(image, 95),
        "tensor": tensor,
        "hsv_tensor": vision.RgbToHsv()(tensor),
        "small_tensor": vision.ToTensor()(vision.Resize((18, 24), vision.Inter.AREA)(image)),
        "batch": np.stack([image, dusk[:, ::-1]]),
        "labels": np.eye(2, dtype=np.float32),
        "mask": mask,
        "boxes": np.array([[26, 48, 100, 100], [172, 14, 34, 34]], np.float32),
        "keypoints": np.array([[76, 48], [76, 147]], np.float32),
        "corners": [[0, 0], [WIDTH - 1, 0], [WIDTH - 1, HEIGHT - 1], [0, HEIGHT - 1]],
    }


def sections(folder):
    """Draw each call's sheet into `folder`, and return the Markdown that shows them."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    public = {name: getattr(vision, name) for name in vision.__all__}
    names = public | samples() | {"np": np}
    missing = {
        n for n, v in public.items() if isinstance(v, type) and issubclass(v, TensorOperation)
    }
    missing.discard("ImageTensorOperation")
    parts = []
    for family, calls in CALLS.items():
        parts.append(f"## {family}")
        for call in map(str.strip, calls.strip().splitlines()):
            made, _, given = call.rpartition("(")
            op, inputs = eval(made, names), eval(f"({given[:-1]},)", names)
            name = made.partition("(")[0]
            missing.remove(name)
            sporeform.dataset.config.set_seed(SEED)
            sheet = sporeform.preview(op, inputs, count=1 if "batch" in given else 3)
            sheet.save(folder / f"{name}.jpg", quality=90, subsampling=0)
            parts += [f"### [{name}](#sporeform.vision.{name})", f"```python\n{call}\n```"]
            parts.append(f"![The input and outcomes of {name}]({folder.name}/{name}.jpg)")
    if missing:
        raise ValueError(f"add a call of {', '.join(sorted(missing))} to {__file__}")
    return "\n" + "\n\n".join(parts) + "\n"
