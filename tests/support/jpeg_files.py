"""JPEG files for the window decoder's tests: from Pillow, and from a writer of odd ones."""

import io
import struct
from unittest import mock

import numpy as np
from PIL import Image, ImageFile

SAMPLINGS = ["4:4:4", "4:2:2", "4:2:0", "grey"]
#: Every AC symbol of baseline files: end of block, sixteen zeros, and each run with each size.
AC_SYMBOLS = [0x00, 0xF0, *(run << 4 | size for run in range(16) for size in range(1, 11))]


def picture(height, width, rng):
    """Return gradients with patches of faint noise, of black and white noise, and of one colour."""
    y, x = np.mgrid[:height, :width]
    smooth = (y[..., None] * rng.uniform(-3, 3, 3) + x[..., None] * rng.uniform(-3, 3, 3)) % 256
    noise = rng.integers(0, 256, (height, width, 3))
    kinds = rng.integers(0, 4, (height // 24 + 1, width // 24 + 1))[y // 24, x // 24, None]
    patches = [smooth, smooth * 0.8 + noise // 6, noise // 128 * 255, noise[:1, :1]]
    return np.choose(kinds, patches).astype(np.uint8)


def encoded(pixels, sampling="4:2:0", **options):
    image = Image.fromarray(pixels)
    if sampling in ("grey", "CMYK"):
        image = image.convert("L" if sampling == "grey" else sampling)
    else:
        options["subsampling"] = sampling
    # An optimised file must fit in Pillow's buffer, and noise exceeds the usual one.
    with mock.patch.object(ImageFile, "MAXBLOCK", 65536 + 4 * pixels.size):
        image.save(file := io.BytesIO(), "JPEG", **options)
    return np.frombuffer(file.getvalue(), np.uint8)


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + bytes(body)


def random_code(symbols, rng):
    """Return a Huffman table's definition and each symbol's bits. Lengths range from 1 to 16."""
    counts, words, word, left = [], [], 0, len(symbols)
    for length in range(1, 17):
        # Leave room for the other symbols, and for the reserved code, at 16 bits.
        room = ((1 << length) - word << 16 - length) - left - 1
        most = left if length == 16 else min(left, room // ((1 << 16 - length) - 1))
        count = most if length == 16 or rng.random() < 0.3 else int(rng.integers(min(most, 4) + 1))
        words += [f"{word + i:0{length}b}" for i in range(count)]
        counts.append(count)
        word, left = 2 * (word + count), left - count
    return bytes(counts + symbols), dict(zip(symbols, words, strict=True))


def written(height, width, sampling, blocks, rng, restart=0, step=1):
    """Return a file with random Huffman tables.

    `blocks` yields each block's (run, value) pairs, the DC difference first. (0, 0) ends a block.
    """
    factors = {"4:4:4": 0x11, "4:2:2": 0x21, "4:2:0": 0x22, "grey": 0x11}[sampling]
    across, down, count = factors >> 4, factors & 15, 1 if sampling == "grey" else 3
    tables = [[int(n) for n in rng.integers(0, 2, 2)] for _ in range(count)]
    file = b"\xff\xd8" + segment(0xDB, [0] + [step] * 64)
    frame = [n for c in range(count) for n in (c + 1, 0x11 if c else factors, 0)]
    file += segment(0xC0, struct.pack(">BHHB", 8, height, width, count) + bytes(frame))
    codes = {}
    for name in (0x00, 0x01, 0x10, 0x11):
        symbols = AC_SYMBOLS if name > 1 else list(range(12))
        symbols = rng.permutation(symbols).tolist() if rng.random() < 0.5 else symbols
        definition, codes[name] = random_code(symbols, rng)
        file += segment(0xC4, bytes([name]) + definition)
    file += segment(0xDD, struct.pack(">H", restart))
    scan = [n for c, (dc, ac) in enumerate(tables) for n in (c + 1, dc << 4 | ac)]
    file += segment(0xDA, [count, *scan, 0, 63, 0])
    mcus, bits = -(-height // (8 * down)) * -(-width // (8 * across)), ""
    for mcu in range(1, mcus + 1):
        for dc, ac in [tables[0]] * (across * down) + tables[1:]:
            for k, (run, value) in enumerate(next(blocks)):
                size = abs(value).bit_length()
                bits += codes[0x10 | ac if k else dc][run << 4 | size]
                bits += f"{value - (value < 0) & (1 << size) - 1:0{size}b}" if size else ""
        if mcu == mcus or (restart and mcu % restart == 0):
            bits += "1" * (-len(bits) % 8)
            file += int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
            file += bytes([0xFF, 0xD9 if mcu == mcus else 0xD0 + (mcu // restart - 1) % 8])
            bits = ""
    return np.frombuffer(file, np.uint8)


def random_blocks(rng, largest):
    """Yield blocks with values up to `largest`. Their runs may pass the last coefficient."""
    ending, longest = rng.choice([0, 0.05, 0.3, 1]), rng.choice([1, 3, 16])
    while True:
        values = (largest ** rng.random(64)).astype(int) * rng.choice([-1, 1], 64)
        runs, chances = rng.integers(0, longest, 64).tolist(), rng.random(64).tolist()
        block, k = [(0, int(values[0]) // 2)], 1
        while k < 64:
            if chances[k] < ending:
                block.append((0, 0))
                break
            block.append((15, 0) if chances[k] > 0.98 else (runs[k], int(values[k])))
            k += block[-1][0] + 1
        yield block
