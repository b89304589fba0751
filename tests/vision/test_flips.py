import numpy as np
import pytest
from PIL import Image, ImageOps

from sporeform import vision


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
@pytest.mark.parametrize("size", [(5, 7), (131, 151)])
def test_a_pil_image_is_flipped_as_by_pillow(mode, size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    image = Image.fromarray(pixels).convert(mode)
    image.info["dpi"] = (72, 72)
    assert vision.RandomHorizontalFlip(1)(image) == ImageOps.mirror(image)
    assert vision.RandomVerticalFlip(1)(image) == ImageOps.flip(image)
    assert vision.TenCrop(size)(image)[-1] == ImageOps.mirror(image)
