"""Make JPEG files of other sizes out of a folder of photos."""

import io
import itertools

from PIL import Image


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
