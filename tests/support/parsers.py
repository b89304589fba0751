"""One function for each of our parsers, which feeds it a damaged copy of a sound input.

Each takes a generator, and writes its files in the current folder.
"""

import contextlib
import functools
import gzip
import json
import struct
import zlib
from pathlib import Path

import image_files
import numpy as np
import record_cases
import samples
import tfrecord_cases
import trials
from mutations import BYTES, VALUES, mutated, mutated_json
from oddities import pick
from pipelines import rows

import sporeform
from sporeform import dataset as ds
from sporeform import text, vision
from sporeform.core import dtypes
from sporeform.mindrecord import FileReader, FileWriter
from sporeform.vision._bmp import bmp_pixels
from sporeform.vision._tiff import TiffFile

PARSERS = {}
LINE = "Hello, wörld! 今天天气😀 cafe\u0301 [CLS] ﬁ 12.5e3 <a href=x>&amp;[[b|c]]</a> 한국어\r\n"
WORDS = ["[UNK]", "[CLS]", "hello", "w", "##ör", "##ld", ",", "天", "cafe", "##\u0301"]


def parser(feed):
    PARSERS[feed.__name__] = feed
    return feed


def written(name, content):
    Path(name).write_bytes(content)
    return name


def damaged_text(rng, name, content):
    return written(name, mutated(rng, content.encode()))


@functools.cache
def _record_files(fields):
    with contextlib.suppress(FileNotFoundError):
        Path("sound.db").unlink(), Path("sound").unlink()
    writer = record_cases.small_writer(FileWriter, "sound", fields)
    short = {"name": "孢子", "data": b"abc"}
    writer.write_raw_data([record_cases.row(i) | short for i in range(4)])
    writer.commit()
    return Path("sound").read_bytes(), Path("sound.db").read_bytes()


def _in_place(rng, content, start=0):
    """Damage a stretch that is not padding, and move nothing."""
    at = start + int(pick(rng, np.flatnonzero(np.frombuffer(content, np.uint8)[start:])))
    part = content[at : at + 16]
    return content[:at] + (mutated(rng, part) + part)[: len(part)] + content[at + 16 :]


@parser
def mindrecord(rng):
    fields = pick(rng, [tuple(record_cases.SCHEMA), ("boxes",), ("wide", "label")])
    content, index = _record_files(fields)
    part, rows_start = rng.integers(5), 1 << 14
    if part == 0:
        index = _in_place(rng, index)
    elif part < 3:
        header = mutated_json(rng, content[8 : 8 + int.from_bytes(content[:8], "little")])
        content = (struct.pack("<Q", len(header)) + header).ljust(rows_start) + content[rows_start:]
    else:
        content = _in_place(rng, content, rows_start)
    written("rows.db", index)
    if part and rng.random() < 0.5:
        Path("rows.db").unlink()
    list(FileReader(path := written("rows", content)).get_next())
    if rng.random() < 0.1:
        rows(ds.MindDataset(path))


@parser
def tfrecord(rng):
    row = tfrecord_cases.row(int(rng.integers(2))) | {"data": [b"abc"]}
    sound = tfrecord_cases.example(row)
    part = rng.integers(5)
    if part < 2:
        name = pick(rng, list(row))
        feature = tfrecord_cases.feature(row.pop(name))
        entry = tfrecord_cases.field(1, name.encode()) + tfrecord_cases.field(
            2, mutated(rng, feature)
        )
        damaged = tfrecord_cases.example(row) + tfrecord_cases.field(
            1, tfrecord_cases.field(1, entry)
        )
    else:
        damaged = mutated(rng, sound) if part == 2 else sound
    content = b"".join(map(tfrecord_cases.frame, pick(rng, [[sound, damaged], [damaged, sound]])))
    kind, compress = pick(rng, [("", bytes), ("GZIP", gzip.compress), ("ZLIB", zlib.compress)])
    content = mutated(rng, compress(content)) if part > 2 else compress(content)
    schema = pick(rng, [None, tfrecord_cases.CASES["schema"](ds)["schema"]])
    rows(ds.TFRecordDataset(written("rows.tf", content), schema, compression_type=kind))


@parser
def cifar(rng):
    source, name, size = pick(
        rng, [(ds.Cifar10Dataset, "test_batch.bin", 3073), (ds.Cifar100Dataset, "test.bin", 3074)]
    )
    path = Path(written(name, mutated(rng, bytes(range(256)).ljust(size) * int(rng.integers(3)))))
    try:
        rows(source(".", "test"))
    finally:
        path.unlink()


@parser
def mnist(rng):
    count, side = pick(rng, [0, 1, 3, 3]), pick(rng, [0, 2, 2, 28])
    files = [
        [struct.pack(">4I", 0x803, count, side, side), bytes(count * side * side)],
        [struct.pack(">2I", 0x801, count), bytes(count)],
    ]
    file, part = pick(rng, files), rng.integers(2)
    file[part] = mutated(rng, file[part])
    written("t10k-images-idx3-ubyte", b"".join(files[0]))
    written("t10k-labels-idx1-ubyte", b"".join(files[1]))
    rows(ds.MnistDataset(".", "test").batch(2))


@parser
def vocabulary(rng):
    path = damaged_text(rng, "vocab.txt", "\n".join(WORDS))
    vocab = text.Vocab.from_file(path, pick(rng, ["", "", ",", " \t"]), pick(rng, [None, 5]))
    # As in NumPy's arrays, a string's last NULs do not count.
    ids = {token: number for token, number in vocab.vocab().items() if not token.endswith("\0")}
    tokens = list(ids) or [""]
    assert text.Lookup(vocab)(tokens).tolist() == list(ids.values())
    text.WordpieceTokenizer(vocab, with_offsets=True)(["".join(tokens), *tokens])
    text.BertTokenizer(vocab, lower_case=True)(LINE + " ".join(tokens))


@parser
def dictionary(rng):
    numbers = "-0.26 -3.14e+100 -3.14e+100 -1.46\n"
    files = {
        "model.txt": "#start\n" + numbers * 5 + "今:-1.5,天:-2,气:-9.25\n" * 4,
        "words.txt": "今天 5 t\n天气 9 n\n今天天气 3 l\n😀 1 x\nHello 20 eng\n",
        "user.txt": "气😀 100 n\nwörld\n한국어\tnz\n",
    }
    chosen = pick(rng, list(files))
    for name, content in files.items():
        damaged_text(rng, name, content) if name == chosen else written(name, content.encode())
    op = text.JiebaTokenizer("model.txt", "words.txt", pick(rng, list(text.JiebaMode)), True)
    op.add_dict("user.txt")
    op(LINE + Path(chosen).read_text("utf-8", "ignore"))


@parser
def vectors(rng):
    content = "3 2\ncat 1 -2.5e-3\n2gram-#BEGIN#a 0.123456789012345678 4 \n天 1e38 .5\n"
    kind = pick(rng, [text.Vectors, text.CharNGram])
    found = kind.from_file(damaged_text(rng, "vectors.txt", content), pick(rng, [None, 2]))
    text.ToVectors(found, None, bool(rng.integers(2)))(["Cat", "天", "a😀", ""])


@functools.cache
def _saved(name):
    op, inputs = samples.sample(name)
    sporeform.save(op, "sound.json")
    return Path("sound.json").read_bytes(), inputs


@functools.cache
def _saved_names():
    """Leave out the ops that take long to make."""
    return [name for name in trials.names() if "Jieba" not in name and "SentencePiece" not in name]


@parser
def saved_pipeline(rng):
    if rng.random() < 0.3:
        content, inputs = (Path(__file__).parents[1] / "stored/pipeline-v1.json").read_bytes(), None
    else:
        content, inputs = _saved(pick(rng, _saved_names()))
    forms = [{"slice": [0, "a", 0]}, {"dtype": "O"}, {"list": []}, {"dict": [[[], 1]]}]
    forms += [{"array": "AAAA", "dtype": "u1", "shape": [-1]}, {"vocab": {}}, {"float": "nan"}]
    op = sporeform.load(written("op.json", mutated_json(rng, content, VALUES + forms)))
    repr(op)
    with contextlib.suppress(TypeError, ValueError):
        inputs and op(*inputs)


@functools.cache
def _text_ops():
    vocab = text.Vocab.from_list(WORDS)
    return [
        text.UnicodeCharTokenizer(True),
        text.WhitespaceTokenizer(True),
        text.UnicodeScriptTokenizer(True, True),
        text.BasicTokenizer(True, with_offsets=True),
        text.BasicTokenizer(False, True, text.NormalizeForm.NFKC),
        text.BertTokenizer(vocab, lower_case=True, with_offsets=True),
        text.WordpieceTokenizer(vocab),
        text.RegexTokenizer(r"\s+|\b|(?i)ss", r"\s", True),
        text.Lookup(vocab, "[UNK]"),
        text.CaseFold(),
        text.FilterWikipediaXML(),
        *map(text.NormalizeUTF8, text.NormalizeForm),
    ]


@parser
def utf8(rng):
    codes = rng.integers(pick(rng, [0x400, 0x3400, 0x20000, 0x110000]), size=8).tolist()
    content = mutated(rng, LINE.encode(), BYTES + [chr(c).encode(errors="replace") for c in codes])
    line = content.decode(errors=pick(rng, ["ignore", "ignore", "replace", "surrogateescape"]))
    given = pick(rng, [line, np.array(line)])
    if rng.random() < 0.05:
        # An array may hold numbers that are no characters.
        given = np.frombuffer(
            mutated(rng, line.encode("utf-32-le", "replace"))[:64].ljust(64), "U16"
        )
        given = given.reshape(())
    number = mutated(rng, b"-12.5e1").decode(errors="ignore")
    calls = [(text.ToNumber(pick(rng, [dtypes.int8, dtypes.uint64, dtypes.float32])), number)]
    for op, value in calls + [(op, given) for op in _text_ops()]:
        with contextlib.suppress(RuntimeError, TypeError):
            op(value)
    if rng.random() < 0.3:
        rows(ds.TextFileDataset(written("lines.txt", content)).map(_text_ops()[4]))


@parser
def regex(rng):
    sound = [r"(\w+)@(?<n>[a-z&&[^b]]{1,3})\b", r"(?i)ß|\p{L}+?(?=\s)", r"^(a|é)*+\1$"]
    sound += [r"(?x) \Qa.\E [[:alpha:]--\d] #c", r"(?<!a)(?>\x{1F600}|.){0,2}\R", r"(?ms)^.*?\X"]
    words = r"( ) (?: (?i) (?<= (?! [ ] [^ | * + ? {2} {0,99} \1 \b \k<n> \ - . $ \w é 😀"
    pattern = mutated(rng, pick(rng, sound).encode(), [word.encode() for word in words.split()])
    pattern = pattern.decode(errors="ignore")[:300]
    replacement = mutated(rng, rb"<$0\u00e9>", [b"$1", b"${n}", b"\\", b"\\U"]).decode(
        errors="ignore"
    )
    text.RegexTokenizer(pattern, pick(rng, ["", pattern]), True)("aaé@ac ß😀\r\n")
    text.RegexReplace(pattern, replacement, bool(rng.integers(2)))([LINE, "", "aéaa"])


@parser
def csv_and_schema(rng):
    if rng.random() < 0.5:
        schema = b'{"numRows": 4, "columns": [{"name": "a", "type": "int32", "shape": [2, 1]}]}'
        path = written("schema.json", mutated_json(rng, schema))
        json.loads(ds.Schema(path).to_json())
    else:
        path = damaged_text(rng, "table.csv", 'name,"a ""b""",c\n"x,\ny",1,2.5\n天,-3,1e3\n')
        rows(ds.CSVDataset(path, column_defaults=["", 0, 0.0]))


@parser
def png(rng):
    colours, depth = pick(rng, image_files.PNG_KINDS)
    header = struct.pack(">IIBBHB", *rng.integers(1, 40, 2), depth, colours, 0, rng.integers(2))
    chunks = {b"IHDR": header, b"PLTE": rng.bytes(12), b"tRNS": bytes(6), b"gAMA": b"\0\0\xb1\x8f"}
    chunks |= {b"IDAT": rng.integers(5, size=10_000, dtype=np.uint8).tobytes(), b"IEND": b""}
    name = pick(rng, list(chunks))
    chunks[name] = mutated(rng, chunks[name])
    stream = zlib.compress(chunks[b"IDAT"], pick(rng, [0, 0, 1]))
    chunks[b"IDAT"] = mutated(rng, stream) if rng.random() < 0.1 else stream
    content = b"\x89PNG\r\n\x1a\n"
    for name, body in chunks.items():
        content += image_files.chunk(name, body)
    vision.read_image(written("image.png", content), pick(rng, list(vision.ImageReadMode)))


def damaged_image(rng, read, kind, **options):
    """Call our own reader alone: what it declines would go to a library."""
    shape = (*rng.integers(1, 60, 2), *pick(rng, [(), (3,), (3,)]))
    pixels = rng.integers(pick(rng, [1, 2, 16, 256]), size=shape, dtype=np.uint8)
    if kind == "TIFF" and pixels.ndim == 2 and rng.random() < 0.5:
        pixels = pixels * np.uint16(251)
    content = mutated(rng, image_files.saved(pixels, kind, **options))
    if not content or read(np.frombuffer(content, np.uint8).copy()) is None:
        raise RuntimeError("declined")


@parser
def tiff(rng):
    compression = pick(rng, ["tiff_lzw", "tiff_lzw", "tiff_lzw", "tiff_adobe_deflate", "raw"])
    tags = {278: pick(rng, [3, 100]), 317: pick(rng, [1, 2])}
    options = {"compression": compression, "tiffinfo": tags}
    damaged_image(rng, lambda data: TiffFile(data).pixels(), "TIFF", **options)


@parser
def bmp(rng):
    damaged_image(rng, bmp_pixels, "BMP")
