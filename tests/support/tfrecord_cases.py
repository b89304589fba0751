"""Write TFRecord files by hand, from the wire format, and name the ways of reading them."""

import gzip
import struct
import zlib

import numpy as np
from fastcrc import crc32


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def feature(values):
    """Take a list of bytes, or an array of integers or floats."""
    if isinstance(values, list):
        return field(1, b"".join(field(1, value) for value in values))
    if values.dtype.kind == "f":
        return field(2, field(1, values.astype("<f4").tobytes()))
    return field(3, field(1, b"".join(map(varint, values.tolist()))))


def example(row):
    entries = (field(1, name.encode()) + field(2, feature(values)) for name, values in row.items())
    return field(1, b"".join(field(1, entry) for entry in entries))


def checked(content):
    crc = crc32.iscsi(content)
    return content + struct.pack("<I", (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF)


def frame(payload):
    return checked(struct.pack("<Q", len(payload))) + checked(payload)


def write(path, rows, compression=None):
    compress = {None: bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}[compression]
    path.write_bytes(compress(b"".join(frame(example(row)) for row in rows)))
    return str(path)


def row(i):
    return {
        "label": np.array([i]),
        "ids": np.array([-1, 300, 2**31 - 1, i] * (1 + i % 2)),
        "score": np.array([i / 3, 0.5]),
        "data": [bytes([i, 0, 255]) * (1 + i % 2 * 3000)],
        "words": ["孢子".encode(), b"a" * (i + 1)],
    }


def write_files(folder):
    """Ten rows in three files, plain and compressed."""
    for ending, compression in {"tf": None, "gz": "GZIP", "zz": "ZLIB"}.items():
        for name, numbers in {"b": range(3, 5), "a": range(3), "c": range(5, 10)}.items():
            write(folder / f"{name}.{ending}", map(row, numbers), compression)
    (folder / "schema.json").write_text(
        '{"datasetType": "TF", "numRows": 4, "columns": {"score": {"type": "float32", "rank": 1},'
        '"label": {"type": "int32", "rank": 0},'
        '"ids": {"type": "int64", "rank": 2, "shape": [-1, 2]}}}'
    )


def schema(ds, *columns):
    made = ds.Schema()
    for column in columns:
        made.add_column(*column)
    return made


LABEL = {"columns_list": ["label"]}
#: Each gives the arguments of a TFRecordDataset in the folder of `write_files`.
CASES = {
    "inferred": lambda ds: {},
    "chosen": lambda ds: {"columns_list": ["score", "label"], "num_samples": 4},
    "gzip": lambda ds: {"dataset_files": "*.gz", "compression_type": "GZIP"},
    "zlib": lambda ds: {"dataset_files": "*.zz", "compression_type": "ZLIB", **LABEL},
    "schema_file": lambda ds: {"schema": "schema.json"},
    "more_than_num_rows": lambda ds: {"schema": "schema.json", "num_samples": 6, **LABEL},
    "schema": lambda ds: {
        "schema": schema(
            ds,
            ("words", "string"),
            ("label", "uint8", []),
            ("ids", "int32", [2, -1]),
            ("data", "uint8", [-1]),
        )
    },
    "whole_files": lambda ds: {"num_shards": 2, "shard_id": 0, **LABEL},
    "equal_rows": lambda ds: {"num_shards": 3, "shard_id": 2, "shard_equal_rows": True, **LABEL},
}


def read(ds, case):
    """Return every value of a case, under a key that tells its column's place and its row."""
    common = {"dataset_files": "*.tf", "shuffle": False, "num_parallel_workers": 1}
    data = ds.TFRecordDataset(**common | CASES[case](ds))
    return {
        f"{case} {place} {name} {number}": value
        for number, row in enumerate(data.create_dict_iterator(num_epochs=1, output_numpy=True))
        for place, (name, value) in enumerate(row.items())
    }
