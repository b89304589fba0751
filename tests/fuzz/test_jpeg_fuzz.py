"""Feed the window decoder odd and damaged files. Whatever it accepts must equal the library.

As a test this is short and seeded. As a script it runs for some minutes; docs/jpeg.md shows how to
do that under AddressSanitizer.
"""

import argparse
import itertools
import re
import time
from collections import Counter

import jpeg_files
import numpy as np

from sporeform.vision import _codecs, _jpeg


def sound_file(rng):
    sampling = str(rng.choice(jpeg_files.SAMPLINGS))
    restart = int(rng.choice([0, 0, 1, rng.integers(1, 40)]))
    if rng.random() < 0.4:
        height, width = rng.integers(1, 100, 2).tolist()
        blocks = jpeg_files.random_blocks(rng, rng.choice([3, 30, 200, 1023]))
        step = int(rng.choice([1, 1, 2, 16, 255]))
        return jpeg_files.written(height, width, sampling, blocks, rng, restart, step)
    limits = [(40, 40), (200, 200), (12, 3000), (3000, 12), (600, 900)]
    height, width = rng.integers(1, limits[rng.choice(5, p=[0.3, 0.5, 0.08, 0.08, 0.04])])
    return jpeg_files.encoded(
        jpeg_files.picture(height, width, rng),
        sampling,
        quality=int(rng.integers(1, 101)),
        optimize=rng.random() < 0.5,
        restart_marker_blocks=restart,
        icc_profile=b"profile" * (rng.random() < 0.1),
    )


def mutated(file, rng):
    data = bytearray(file)
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        markers = [found.start() for found in re.finditer(b"\xff[^\0]", data)] or [0]
        near_marker = markers[rng.integers(min(len(markers), 16))] + rng.integers(20)
        places = [near_marker, rng.integers(700), rng.integers(len(data)), -rng.integers(12)]
        at = int(places[rng.integers(4)]) % len(data)
        span, other = int(2 ** rng.uniform(0, 7)), int(rng.integers(len(data)))
        match rng.integers(8):
            case 0 | 1:
                data[at] ^= 1 << int(rng.integers(8))
            case 2:
                data[at] = rng.choice([0, 1, 2, 3, 0x11, 0x12, 0x21, 0x22, 0x7F, 0xFE, 0xFF])
            case 3:
                data[at : at + span] = rng.bytes(span) if rng.random() < 0.5 else bytes(span)
            case 4:
                del data[at + 1 : at + 1 + span]
            case 5:
                data[at:at] = data[other : other + span]
            case 6:
                data[at:at] = bytes([0xFF, rng.integers(0xC0, 0x100)])
            case 7:
                data[at + 1 :] = b"\xff\xd9" * int(rng.integers(2))
    return np.array(data, np.uint8)


def random_window(jpeg, rng):
    top, left = int(rng.integers(jpeg.height)), int(rng.integers(jpeg.width))
    height, width = rng.integers(1, [jpeg.height - top + 1, jpeg.width - left + 1]).tolist()
    return (0, 0, jpeg.height, jpeg.width) if rng.random() < 0.3 else (top, left, height, width)


def check(file, rng, stale):
    """Return what became of a file, and its index. `stale` is the index of a similar file."""
    jpeg = _jpeg.parse(file)
    if jpeg is None:
        return "headers declined", stale
    index_bytes, index, expected = len(stale), None, None
    for wrong in (stale, rng.bytes(len(stale))):
        # The store never offers a wrong index. Even so, it must not lead to a bad read.
        jpeg.use_index(wrong, index_bytes).window(*random_window(jpeg, rng))
    for _ in range(2):
        top, left, height, width = window = random_window(jpeg, rng)
        rows = rng.random(height) < rng.choice([0.05, 1, 1])
        pixels = jpeg.use_index(index, index_bytes).window(*window, rows.tobytes())
        if pixels is None:
            return "scan declined", stale
        index = jpeg.index
        expected = _codecs.decode_jpeg(file) if expected is None else expected
        assert expected.shape == (jpeg.height, jpeg.width, 3)
        assert np.array_equal(pixels[rows], expected[top : top + height, left : left + width][rows])
    return "decoded", index


def fuzz(seed):
    """Try one sound file and 30 damaged copies of it, and count the outcomes."""
    rng = np.random.default_rng(seed)
    file = sound_file(rng)
    outcome, index = check(file, rng, bytes(8 * int(rng.integers(400))))
    return Counter([outcome, *(check(mutated(file, rng), rng, index)[0] for _ in range(30))])


def test_damaged_files_are_declined_or_equal_the_library():
    outcomes = sum(map(fuzz, range(300)), Counter())
    assert min(outcomes[name] for name in ("headers declined", "scan declined", "decoded")) > 100


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    end, outcomes = time.monotonic() + 60 * arguments.minutes, Counter()
    for seed in itertools.count(arguments.seed):
        print(f"\rseed {seed}", end=" ", flush=True)
        outcomes += fuzz(seed)
        if time.monotonic() > end:
            break
    print(dict(outcomes))
