"""Make the benchmarks' datasets out of a folder of photos."""

import io
import itertools
from pathlib import Path

import numpy as np
from loaders import files_and_labels
from PIL import Image

#: An epoch has at least this many photos, so that starting and ending it count for little.
MIN_PHOTOS = 1000


def _saved(image, **options):
    image.save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def large_photos(paths, count):
    """Return 12-megapixel mosaics, which are about as large as a phone's files and coded alike."""
    paths, files = itertools.cycle(paths), []
    for _ in range(count):
        mosaic = Image.new("RGB", (4000, 3000))
        for corner in itertools.product(range(0, 4000, 800), range(0, 3000, 600)):
            with Image.open(next(paths)) as photo:
                mosaic.paste(photo.resize((800, 600)), corner)
        files.append(_saved(mosaic, quality=92))
    return files


def resaved(paths, size=None, **options):
    """Return the photos with Pillow's defaults: 4:2:0, quality 75 and the standard code tables."""
    photos = (Image.open(path).convert("RGB") for path in paths)
    return [_saved(photo.resize(size or photo.size), **options) for photo in photos]


def write_copies(contents, count, folder):
    """Write `count` files in ten classes. A comment makes each copy a file of its own."""
    for index in range(count):
        content = contents[index % len(contents)]
        if content.startswith(b"\xff\xd8"):
            content = content[:2] + b"\xff\xfe\x00\x0a%08d" % index + content[2:]
        (folder / str(index % 10)).mkdir(exist_ok=True)
        (folder / str(index % 10) / f"{index}.jpg").write_bytes(content)


def photo_paths(source):
    return [path for path, _ in files_and_labels(source)]


def make_photos(source, folder):
    contents = [Path(path).read_bytes() for path in photo_paths(source)]
    write_copies(contents, max(MIN_PHOTOS, len(contents)), folder)


def make_large(source, folder):
    write_copies(large_photos(photo_paths(source), 8), 100, folder)


def make_small(source, folder):
    write_copies(resaved(photo_paths(source)[:200], (64, 64)), 3 * MIN_PHOTOS, folder)


def make_cifar(source, folder):
    """Write noise in CIFAR-10's format and size; these ops take the same time on any pixels."""
    for index in range(1, 6):
        records = np.random.default_rng(index).integers(0, 256, (10_000, 3073), np.uint8)
        records[:, 0] %= 10
        records.tofile(folder / f"data_batch_{index}.bin")
