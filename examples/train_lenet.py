"""Train LeNet, as a script for MindSpore 1.x does. The network needs the real MindSpore:

    python -m sporeform run examples/train_lenet.py [--data_path MNIST] [--sink]

Without the folder of MNIST's unpacked files, the script draws digits of its own.
"""

import argparse
import os
import struct
import tempfile

import mindspore.dataset as ds
import mindspore.dataset.transforms.c_transforms as C
import mindspore.dataset.vision.c_transforms as CV
import mindspore.nn as nn
import numpy as np
from mindspore import context, set_seed
from mindspore.common import dtype as mstype
from mindspore.dataset.vision import Inter
from mindspore.train import Model
from mindspore.train.callback import Callback
from PIL import Image, ImageDraw


def draw_digits(folder):
    for part, count in (("train", 960), ("t10k", 160)):
        labels = np.random.randint(0, 10, count, np.uint8)
        with open(os.path.join(folder, f"{part}-labels-idx1-ubyte"), "wb") as file:
            file.write(struct.pack(">2I", 0x801, count) + labels.tobytes())
        with open(os.path.join(folder, f"{part}-images-idx3-ubyte"), "wb") as file:
            file.write(struct.pack(">4I", 0x803, count, 28, 28))
            for label in labels:
                image, corner = Image.new("L", (28, 28)), np.random.randint(0, 5, 2) + (5, 0)
                ImageDraw.Draw(image).text(corner.tolist(), str(label), 255, font_size=20)
                file.write(image.tobytes())
    return folder


def create_dataset(data_path, usage, batch_size=32):
    mnist_ds = ds.MnistDataset(data_path, usage)
    image_ops = [
        CV.Resize((32, 32), interpolation=Inter.LINEAR),
        CV.Rescale(1.0 / 255.0, 0.0),
        CV.Rescale(1 / 0.3081, -0.1307 / 0.3081),
        CV.HWC2CHW(),
    ]
    mnist_ds = mnist_ds.map(operations=C.TypeCast(mstype.int32), input_columns="label")
    for op in image_ops:
        mnist_ds = mnist_ds.map(operations=op, input_columns="image", num_parallel_workers=8)
    return mnist_ds.shuffle(buffer_size=10000).batch(batch_size, drop_remainder=True).repeat(1)


class LeNet5(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, 5, pad_mode="valid")
        self.conv2 = nn.Conv2d(6, 16, 5, pad_mode="valid")
        self.fc1, self.fc2, self.fc3 = nn.Dense(400, 120), nn.Dense(120, 84), nn.Dense(84, 10)
        self.relu, self.pool, self.flatten = nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten()

    def construct(self, x):
        x = self.pool(self.relu(self.conv1(x)))
        x = self.flatten(self.pool(self.relu(self.conv2(x))))
        return self.fc3(self.relu(self.fc2(self.relu(self.fc1(x)))))


class EpochLoss(Callback):
    def on_train_epoch_end(self, run_context):
        state = run_context.original_args()
        print(f"epoch {state.cur_epoch_num}: loss {state.net_outputs.asnumpy().item():.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--data_path")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--sink", action="store_true", help="use dataset sink mode")
    args = parser.parse_args()
    context.set_context(mode=context.GRAPH_MODE)
    set_seed(1)
    network = LeNet5()
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    optimizer = nn.Momentum(network.trainable_params(), 0.03, 0.9)
    model = Model(network, loss, optimizer, metrics={"accuracy"})
    with tempfile.TemporaryDirectory() as work:
        data_path = args.data_path or draw_digits(work)
        ds_train, ds_eval = create_dataset(data_path, "train"), create_dataset(data_path, "test")
        model.train(args.epochs, ds_train, callbacks=[EpochLoss()], dataset_sink_mode=args.sink)
        print(f"accuracy {model.eval(ds_eval, dataset_sink_mode=args.sink)['accuracy']:.3f}")
