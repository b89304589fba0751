"""Damage a file's content at random, in ways that get past a parser's first checks."""

import json
import re

from oddities import NUMBERS, TEXTS, pick

#: Byte order marks, line endings, and the edges of UTF-8: cut, overlong, surrogate and too high.
BYTES = [b"\xef\xbb\xbf", b"\xff\xfe", b"\r", b"\r\n", b"\n\n", b"\0", b" ", b"\t", b",", b'"']
BYTES += [b"\xf0\x9f\x98", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xff" * 8]
BYTES += [
    text.encode() for text in ["\U0010ffff", "😀", "天", "́", "ß", "İ", "ﷺ", "한", "가", "\u2028"]
]
SPELLED = [*map(str, NUMBERS), "1e999", "1e-999", "-", ".", "0x1", "9" * 400, "0." + "0" * 400]
VALUES = [*NUMBERS, *TEXTS, None, True, [], {}, [[]], [-1, -1], [2**40, 2**40], "O", "V0"]


def mutated(rng, content, words=BYTES):
    """Change, cut, repeat and insert bytes. `words` mean something to the parser."""
    content = bytearray(content)
    for _ in range(pick(rng, [1, 1, 1, 2, 3, 8])):
        at = int(rng.integers(len(content) + 1))
        span = slice(at, at + pick(rng, [1, 1, 2, 4, 8, 30, 200]))
        kind = rng.integers(8)
        if kind == 0:
            content[span] = rng.bytes(len(content[span]))
        elif kind == 1:
            del content[span if rng.random() < 0.7 else slice(at, None)]
        elif kind == 2:
            content[span] *= pick(rng, [2, 3, 17, 300]) if len(content) < 20_000 else 2
        elif kind == 3:
            width = pick(rng, [1, 2, 4, 8])
            number = pick(rng, [0, 1, 8, 2 ** (8 * width - 1), 2 ** (8 * width) - 1, 255])
            content[at : at + width] = number.to_bytes(width, pick(rng, ["big", "little"]))
        elif kind == 4 and (numbers := list(re.finditer(rb"[\d.]+", bytes(content)))):
            content[slice(*pick(rng, numbers).span())] = pick(rng, SPELLED).encode()
        elif kind == 5 and at < len(content):
            content[at] ^= 1 << int(rng.integers(8))
        else:
            content[at:at] = pick(rng, words)
    return bytes(content)


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def mutated_json(rng, content, words=VALUES):
    """Drop, replace and swap the values in a JSON document; now and then, damage its bytes."""
    if rng.random() < 0.15:
        return mutated(rng, content)
    document = json.loads(content)
    places = list(_places(document))
    for _ in range(pick(rng, [1, 1, 2, 3])):
        (holder, key), (other, other_key) = pick(rng, places), pick(rng, places)
        kind, old = rng.integers(6), holder[key]
        if kind == 0:
            del holder[key]
            break
        if kind == 1 and type(old) is int:
            holder[key] = old + pick(rng, [-8, -1, 1, 8])
        elif kind == 1 and type(old) is str:
            holder[key] = mutated(rng, old.encode(errors="replace")).decode(errors="replace")
        else:
            new = other[other_key] if kind == 2 else pick(rng, words)
            holder[key] = json.loads(json.dumps(new))
    return json.dumps(document).encode()
