"""Decode, encode, read and write whole images."""

import functools
import io
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
import torch
import torchvision.io as tv
from PIL import Image

from suites.vision_cases import Case, as_pil

FOLDER = tempfile.TemporaryDirectory()
PATH = os.path.join(FOLDER.name, "image")
AS_STORED = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION


def saved(picture, kind, **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return np.frombuffer(file.getbuffer(), np.uint8)


def in_mode(image, mode):
    if mode == "I;16":
        return as_pil(image[..., 0] * np.uint16(256) + image[::-1, :, 1])
    if mode == "RGBA":
        return as_pil(np.dstack([image, image[::-1, :, 0]]))
    return as_pil(image).quantize(32, method=2) if mode == "P" else as_pil(image).convert(mode)


def encoder(kind, mode="RGB", **options):
    """Return what turns a picture into a file. The suite has one picture of each shape."""
    files = {}

    def encode(image):
        if image.shape not in files:
            files[image.shape] = saved(in_mode(image, mode), kind, **options)
        return files[image.shape].copy()

    return encode


#: The usual files, which go through every interface.
FILES = {"JPEG": encoder("JPEG", quality=90), "PNG": encoder("PNG")}
#: Other files, which differ only in the time of the direct call.
RARER_FILES = {
    "progressive JPEG": encoder("JPEG", quality=90, progressive=True),
    "4:4:4 JPEG": encoder("JPEG", quality=90, subsampling="4:4:4"),
    "4:2:2 JPEG": encoder("JPEG", quality=90, subsampling="4:2:2"),
    "restart-marker JPEG": encoder("JPEG", quality=90, restart_marker_blocks=8),
    "grey JPEG": encoder("JPEG", "L", quality=90),
    "CMYK JPEG": encoder("JPEG", "CMYK", quality=90),
    "palette PNG": encoder("PNG", "P"),
    "grey PNG": encoder("PNG", "L"),
    "RGBA PNG": encoder("PNG", "RGBA", compress_level=1),
    "16-bit PNG": encoder("PNG", "I;16"),
    "BMP": encoder("BMP"),
    "TIFF": encoder("TIFF"),
    "LZW TIFF": encoder("TIFF", compression="tiff_lzw"),
    "16-bit LZW TIFF": encoder("TIFF", "I;16", compression="tiff_lzw"),
    "RGBA LZW TIFF": encoder("TIFF", "RGBA", compression="tiff_lzw"),
    "deflate TIFF": encoder("TIFF", compression="tiff_adobe_deflate"),
}


def stored(encode):
    def store(image):
        encode(image).tofile(PATH)
        return PATH

    return store


def by_pillow(data):
    picture = Image.open(io.BytesIO(data))
    picture.load()
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def pixels_of(file):
    return np.asarray(by_pillow(np.asarray(file)))


def in_bgr(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.shape[2:] == (3,) else image


def decoding(name, inputs, skips=()):
    others = {"OpenCV": lambda data: cv2.imdecode(data, AS_STORED)}
    if "JPEG" in name:
        others["simplejpeg"] = simplejpeg.decode_jpeg
    # Pillow would clip 16-bit samples, and torchvision keeps both of their bytes. Unlike MindSpore
    # and OpenCV, Pillow does not multiply a TIFF file's colours by its alpha.
    if (is_narrow := "16-bit" not in name) and name != "RGBA LZW TIFF":
        others["Pillow"] = lambda data: np.asarray(by_pillow(data))
    in_torchvision = is_narrow and name.endswith(("JPEG", "PNG"))
    return Case(
        f"Decode {name}",
        lambda v: v.Decode(),
        (lambda t: lambda data: tv.decode_image(data, "RGB")) if in_torchvision else None,
        inputs=inputs,
        others=others,
        skips=skips,
    )


def reading():
    for name, inputs in FILES.items():
        yield decoding(name, inputs)
        yield Case(
            f"Decode {name} to PIL",
            lambda v: v.Decode(True),
            inputs=inputs,
            others={"Pillow": by_pillow},
        )
        yield Case(
            f"read_image {name}",
            lambda v: v.read_image,
            lambda t: tv.read_image,
            inputs=stored(inputs),
            others={"OpenCV": lambda path: cv2.imread(path, AS_STORED)},
        )
    for name, inputs in RARER_FILES.items():
        yield decoding(name, inputs, skips=("Compose", "Pipeline", "legacy", "map", "batch"))
    yield Case(
        "read_file",
        lambda v: v.read_file,
        # It only maps the file, so nothing is read until the bytes are used.
        lambda t: lambda path: tv.read_file(path).clone(),
        inputs=stored(FILES["JPEG"]),
        others={"NumPy": lambda path: np.fromfile(path, np.uint8)},
    )


def writing(is_huge):
    # MindSpore's settings, which are far faster than the libraries' usual level 6.
    run_lengths = [cv2.IMWRITE_PNG_COMPRESSION, 6]
    run_lengths += [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    # simplejpeg is no peer here: at this quality it uses the inexact DCT, whatever it is told.
    jpeg_encoders = {
        "OpenCV": lambda x: cv2.imencode(".jpg", in_bgr(x), [cv2.IMWRITE_JPEG_QUALITY, 75])[1],
        "Pillow": lambda image: saved(as_pil(image.squeeze()), "JPEG"),
    }
    png_encoders = {"OpenCV": lambda image: cv2.imencode(".png", in_bgr(image), run_lengths)[1]}
    for kind, others in ("jpeg", jpeg_encoders), ("png", png_encoders):
        encode, write = f"encode_{kind}", f"write_{kind}"
        yield Case(
            encode,
            lambda v, name=encode: getattr(v, name),
            lambda t, name=encode: getattr(tv, name),
            others=others,
            view=pixels_of,
        )
        if kind == "png" and is_huge:
            continue  # The time would be all the encoder's, and the peers take seconds.
        yield Case(
            write,
            lambda v, name=write: functools.partial(getattr(v, name), PATH),
            lambda t, name=write: lambda image: getattr(tv, name)(image, PATH),
            inputs=np.ascontiguousarray,
            view=lambda _: pixels_of(np.fromfile(PATH, np.uint8)),
        )
    yield Case(
        "write_file",
        lambda v: functools.partial(v.write_file, PATH),
        lambda t: functools.partial(tv.write_file, PATH),
        inputs=FILES["JPEG"],
        torchvision_inputs=lambda image: torch.from_numpy(FILES["JPEG"](image)),
        view=lambda _: np.frombuffer(Path(PATH).read_bytes(), np.uint8),
    )


def cases(height, width):
    yield from reading()
    yield from writing(height * width > 2**20)
