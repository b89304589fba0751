"""Decode, encode, read and write whole images."""

import io
import os
import tempfile

import numpy as np
import torch
import torchvision.io as tv

from suites.vision_cases import Case, as_pil

FOLDER = tempfile.TemporaryDirectory()
PATH = os.path.join(FOLDER.name, "image")


def encoder(kind, palette=False, **options):
    def encode(image):
        picture = as_pil(image).quantize(32) if palette else as_pil(image)
        picture.save(file := io.BytesIO(), kind, **options)
        return np.frombuffer(file.getvalue(), np.uint8).copy()

    return encode


def stored(encode):
    def store(image):
        encode(image).tofile(PATH)
        return PATH

    return store


def cases(height, width):
    jpeg, png = encoder("JPEG", quality=90), encoder("PNG")
    for name, inputs in [
        ("JPEG", jpeg),
        ("progressive JPEG", encoder("JPEG", quality=90, progressive=True)),
        ("PNG", png),
        ("palette PNG", encoder("PNG", palette=True)),
    ]:
        yield Case(
            f"Decode {name}",
            lambda v: v.Decode(),
            lambda t: lambda data: tv.decode_image(data, "RGB"),
            inputs=inputs,
        )
    for kind in ("BMP", "TIFF"):
        yield Case(f"Decode {kind}", lambda v: v.Decode(), inputs=encoder(kind))
    yield Case(
        "Decode LZW TIFF", lambda v: v.Decode(), inputs=encoder("TIFF", compression="tiff_lzw")
    )
    for name, inputs in [("JPEG", jpeg), ("PNG", png)]:
        yield Case(f"Decode {name} to PIL", lambda v: v.Decode(True), inputs=inputs)
        yield Case(
            f"read_image {name}",
            lambda v: v.read_image,
            lambda t: tv.read_image,
            inputs=stored(inputs),
        )
    yield Case("read_file", lambda v: v.read_file, lambda t: tv.read_file, inputs=stored(jpeg))
    for name in ("encode_jpeg", "encode_png"):
        yield Case(
            name, lambda v, name=name: getattr(v, name), lambda t, name=name: getattr(tv, name)
        )
    yield Case(
        "write_file",
        lambda v: lambda data: v.write_file(PATH, data),
        lambda t: lambda data: tv.write_file(PATH, data),
        inputs=jpeg,
        torchvision_inputs=lambda image: torch.from_numpy(jpeg(image)),
    )
