"""Run an ImageNet-style training pipeline, and show what it makes and how fast."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from sporeform import dataset as ds
from sporeform import vision
from sporeform.core.deferred import Array

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
#: Small folders are repeated up to this many images, so that the timing means something.
MIN_IMAGES = 4000


def generate_photos(folder: Path, count: int = 200) -> None:
    """Fill two class folders with JPEG files of shapes on a grainy gradient."""
    rng = np.random.default_rng(0)
    for index in range(count):
        width, height = ((500, 375), (375, 500))[index % 3 == 0]
        corners = Image.fromarray(rng.integers(40, 216, (2, 2, 3), np.uint8))
        image = corners.resize((width, height), Image.Resampling.BILINEAR)
        pen, kind = ImageDraw.Draw(image), ("ellipse", "rectangle")[index % 2]
        for left, top, size, *colour in rng.integers(20, 236, (8, 6)).tolist():
            box = (left * width // 280, top * height // 280)
            getattr(pen, kind)((*box, box[0] + size // 2, box[1] + size // 2), tuple(colour))
        grainy = np.asarray(image) + rng.integers(0, 20, (height, width, 1), np.uint8)
        (folder / kind).mkdir(parents=True, exist_ok=True)
        Image.fromarray(grainy).save(folder / kind / f"{index}.jpg", quality=90)


def contact_sheet(batch: Array, columns: int = 8) -> Image.Image:
    """Undo the normalisation of up to 32 CHW images, and lay them out in a grid."""
    images = (batch[:32].transpose(0, 2, 3, 1) * STD + MEAN).round().astype(np.uint8)
    side = images.shape[1]
    sheet = Image.new("RGB", (min(len(images), columns) * side, -(-len(images) // columns) * side))
    for index, image in enumerate(images):
        sheet.paste(Image.fromarray(image), (index % columns * side, index // columns * side))
    return sheet


def run(folder: Path | None, sheet: Path) -> None:
    if folder is None:
        with tempfile.TemporaryDirectory() as generated:
            print("Generating 200 JPEG files, since no folder was given.")
            generate_photos(Path(generated))
            return run(Path(generated), sheet)
    data: ds.Dataset = ds.ImageFolderDataset(folder, shuffle=True, num_parallel_workers=8)
    ops = [
        vision.RandomCropDecodeResize(224),
        vision.RandomHorizontalFlip(),
        vision.Normalize(MEAN, STD),
        vision.HWC2CHW(),
    ]
    data = data.map(ops, "image", num_parallel_workers=8).repeat(-(-MIN_IMAGES // len(data)))
    start = time.perf_counter()
    with tqdm(total=len(data), unit=" images") as progress:
        for images, _ in data.batch(50).create_tuple_iterator(num_epochs=1, output_numpy=True):
            if not progress.n:
                first = images
            progress.update(len(images))
    print(f"{len(data) / (time.perf_counter() - start):,.0f} images per second")
    contact_sheet(first).save(sheet)
    print(f"Saved a contact sheet as {sheet}")
