"""A user's script, which ``tox -e types`` gives to mypy and pyright.

Each ignored error is a mistake that both must find: an ignore that is not needed fails the check.
"""

import numpy as np
from typing_extensions import assert_type

import sporeform
import sporeform.dataset as ds
from sporeform import audio, text, transforms, vision
from sporeform.vision import c_transforms


def images(folder: str) -> None:
    ops = [
        vision.RandomCropDecodeResize(224, scale=(0.5, 1.0), interpolation=vision.Inter.BICUBIC),
        vision.RandomHorizontalFlip(prob=0.5),
        vision.RandomColorAdjust(0.4, (0.6, 1.4)),
        vision.Normalize([123.7, 116.3, 103.5], (58.4, 57.1, 57.4)),
        vision.HWC2CHW(),
        c_transforms.Rescale(1.0, 0.0),
    ]
    data = ds.ImageFolderDataset(folder, shuffle=True).map(ops, "image", num_parallel_workers=8)
    data = data.map(transforms.TypeCast(np.int64), "label").batch(32, drop_remainder=True)
    assert_type(data, ds.Dataset)
    for row in data.create_dict_iterator(num_epochs=1, output_numpy=True):
        print(row["image"].shape)
    assert_type(len(data.to_torch()), int)
    sporeform.save(transforms.Compose(ops), "ops.json")


def sentences() -> None:
    vocab = text.Vocab.from_list(["spores"], special_tokens=["[UNK]"])
    steps = [text.BertTokenizer(vocab, lower_case=True), text.Lookup(vocab, "[UNK]")]
    ds.TextFileDataset("lines.txt").map(steps).map(transforms.PadEnd([8], 0)).padded_batch(4)


def clips() -> None:
    pipeline = transforms.Pipeline(audio.Resample(44100, 16000)).add(
        audio.MelSpectrogram(n_mels=64)
    )
    assert_type(pipeline.transform([np.zeros(9)])[0].ndim, int)
    assert_type(audio.MFCC().n_mfcc, int)


def mistakes() -> None:
    vision.Resize()  # type: ignore[call-arg]
    vision.Resize("large")  # type: ignore[arg-type]
    vision.RandomHorizontalFlip(p=0.5)  # type: ignore[call-arg]
    audio.Gain(gain_db="loud")  # type: ignore[arg-type]
    text.Truncate([3])  # type: ignore[arg-type]
    ds.MnistDataset("mnist").batch("32")  # type: ignore[arg-type]
    vision.Reszie(8)  # type: ignore[attr-defined]
    text.Tokeniser()  # type: ignore[attr-defined]
    transforms.OneCold(2)  # type: ignore[attr-defined]
    ds.ImageFolder("photos")  # type: ignore[attr-defined]
    sporeform.store()  # type: ignore[attr-defined]
