"""Pack photos into MindRecord files and augment them, as a script for MindSpore 1.x does.

    python examples/image_records.py [FOLDER]

FOLDER holds one folder of JPEG files per class. Without it, the script draws some.
"""

import os
import sys
import tempfile

import mindspore.common.dtype as mstype
import mindspore.dataset as ds
import mindspore.dataset.transforms.c_transforms as C2
import mindspore.dataset.vision.c_transforms as C
import numpy as np
from mindspore import set_seed
from mindspore.mindrecord import FileWriter
from PIL import Image

MEAN = [0.485 * 255, 0.456 * 255, 0.406 * 255]
STD = [0.229 * 255, 0.224 * 255, 0.225 * 255]


def draw_photos(folder):
    for index in range(16):
        class_folder = os.path.join(folder, f"class{index % 2}")
        os.makedirs(class_folder, exist_ok=True)
        corners = Image.fromarray(np.random.randint(0, 256, (3, 3, 3), np.uint8))
        corners.resize((320, 240)).save(os.path.join(class_folder, f"{index}.jpg"))
    return folder


def convert(folder, file_name):
    writer = FileWriter(file_name, shard_num=2)
    writer.add_schema({"image": {"type": "bytes"}, "label": {"type": "int64"}}, "photos")
    photos = ds.ImageFolderDataset(folder, shuffle=False)
    for row in photos.create_dict_iterator(num_epochs=1, output_numpy=True):
        writer.write_raw_data([{"image": row["image"].tobytes(), "label": int(row["label"])}])
    writer.commit()


def create_dataset(file_name, batch_size=8):
    data_set = ds.MindDataset(dataset_file=file_name, num_parallel_workers=8, shuffle=True)
    trans = [
        C.RandomCropDecodeResize(224, scale=(0.08, 1.0), ratio=(0.75, 1.333)),
        C.RandomHorizontalFlip(prob=0.5),
        C.Normalize(mean=MEAN, std=STD),
        C.HWC2CHW(),
    ]
    data_set = data_set.map(operations=trans, input_columns="image", num_parallel_workers=8)
    data_set = data_set.map(operations=C2.TypeCast(mstype.int32), input_columns="label")
    return data_set.batch(batch_size, drop_remainder=True)


if __name__ == "__main__":
    set_seed(1)
    with tempfile.TemporaryDirectory() as work:
        source = sys.argv[1] if len(sys.argv) > 1 else draw_photos(os.path.join(work, "photos"))
        convert(source, os.path.join(work, "train.mindrecord"))
        for batch in create_dataset(os.path.join(work, "train.mindrecord0")).create_dict_iterator():
            print(batch["image"].shape, batch["image"].dtype, batch["label"].dtype)
