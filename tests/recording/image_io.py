"""Record what MindSpore 2.7.0 reads from and writes to image files. Run it with that installed."""

import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
from mindspore.dataset import vision

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
import image_files
import recorded

arrays = {}
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name, data in image_files.assorted().items():
        Path(name).write_bytes(data)
        arrays[f"{name}/file"] = np.frombuffer(data, np.uint8)
        arrays[f"{name}/Decode"] = vision.Decode()(data)
        arrays[f"{name}/to_pil"] = np.asarray(vision.Decode(to_pil=True)(data))
        for mode in vision.ImageReadMode:
            arrays[f"{name}/{mode.name}"] = vision.read_image(name, mode)
for channels in (1, 3):
    image = image_files.noise(9, 11, channels)
    for quality in (1, 75, 100):
        arrays[f"encode_jpeg/{channels}/{quality}"] = vision.encode_jpeg(image, quality)
recorded.save("image_io", arrays)
