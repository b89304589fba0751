"""Small image files of every kind, made in memory."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
#: Every colour type and bit depth that PNG allows.
PNG_KINDS = [
    *((0, depth) for depth in (1, 2, 4, 8, 16)),
    *((3, depth) for depth in (1, 2, 4, 8)),
    *((colours, depth) for colours in (2, 4, 6) for depth in (8, 16)),
]
ADAM7 = ["0088", "0488", "4084", "0244", "2042", "0122", "1021"]


def noise(*shape, high=256, dtype=np.uint8):
    return np.random.RandomState(sum(shape)).randint(0, high, shape).astype(dtype)


def gradient(height=32, width=48):
    y, x = np.mgrid[:height, :width]
    return np.dstack([y * 255 // height, x * 255 // width, (x + y) * 2]).astype(np.uint8)


def saved(image, kind, orientation=None, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(height, width, colours=2, depth=8, interlaced=False, extra=b"", stream=None):
    """Return a PNG file of noise whose rows take turns with the five filters."""
    if stream is None:
        rows = []
        for top, left, down, across in (map(int, p) for p in (ADAM7 if interlaced else ["0011"])):
            count = len(range(left, width, across))
            length = (count * SAMPLES[colours] * depth + 7) // 8
            for y in range(top, height if count else 0, down):
                row = np.random.RandomState(len(rows)).bytes(length)
                rows.append(bytes([(y + left + width) % 5]) + row)
        stream = zlib.compress(b"".join(rows))
    header = struct.pack(">IIBBBBB", width, height, depth, colours, 0, 0, interlaced)
    palette = chunk(b"PLTE", noise(2**depth, 3).tobytes()) if colours == 3 else b""
    pixels = chunk(b"IDAT", stream[:5]) + chunk(b"IDAT", stream[5:])
    body = chunk(b"IHDR", header) + palette + extra + pixels + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + body


def claiming(kind, side):
    """Return a tiny file whose header says that it has `side` by `side` pixels."""
    if kind == "PNG":
        return png(side, side, stream=zlib.compress(bytes(100)))
    if kind == "PPM":
        return b"P6 %d %d 255 " % (side, side) + bytes(100)
    progressive = kind == "progressive"
    kind = "JPEG" if progressive else kind
    data = bytearray(saved(noise(8, 8, 3), kind, progressive=progressive))
    if kind == "JPEG":
        start = data.index(b"\xff\xc2" if progressive else b"\xff\xc0")
        struct.pack_into(">HH", data, start + 5, side, side)
    elif kind == "BMP":
        struct.pack_into("<ii", data, 18, side, side)
    elif kind == "GIF":
        struct.pack_into("<HH", data, 6, side, side)
    else:
        # Width and height are the first two entries of a TIFF file's directory.
        struct.pack_into("<I", data, 18, side)
        struct.pack_into("<I", data, 30, side)
    return bytes(data)


def assorted():
    """Return sound files by name."""
    rgb, inks = noise(9, 11, 3), Image.frombytes("CMYK", (11, 9), noise(9, 11, 4).tobytes())
    files = {
        "jpeg": saved(rgb, "JPEG"),
        "jpeg-444": saved(rgb, "JPEG", subsampling=0),
        "jpeg-grey": saved(rgb[..., 0], "JPEG"),
        "jpeg-progressive": saved(rgb, "JPEG", progressive=True),
        "jpeg-cmyk": saved(inks, "JPEG"),
        "png-srgb": png(9, 11, extra=chunk(b"sRGB", b"\0")),
        "png-gamma": png(9, 11, extra=chunk(b"gAMA", struct.pack(">I", 55_000))),
        "bmp": saved(rgb, "BMP"),
        "bmp-palette": saved(Image.fromarray(rgb).quantize(8), "BMP"),
        "tiff": saved(rgb, "TIFF", compression="tiff_lzw"),
        "tiff-grey": saved(rgb[..., 0], "TIFF"),
        "tiff-16": saved(noise(9, 11, high=65536, dtype=np.uint16), "TIFF"),
        "tiff-palette": saved(Image.fromarray(rgb).quantize(8), "TIFF"),
        "ppm": saved(rgb, "PPM"),
    }
    files |= {f"png-{kind}-{depth}": png(5, 7, kind, depth) for kind, depth in PNG_KINDS}
    files |= {f"jpeg-turn-{n}": saved(rgb[:3, :5], "JPEG", n, subsampling=0) for n in range(1, 9)}
    return files | {"png-turn-6": saved(rgb, "PNG", 6)}
