"""Rows for record files, and how to write them with either library's FileWriter."""

import numpy as np
import recorded

SCHEMA = {
    "name": {"type": "string"},
    "label": {"type": "int32"},
    "id": {"type": "int64"},
    "score": {"type": "float32"},
    "weight": {"type": "float64"},
    "data": {"type": "bytes"},
    "boxes": {"type": "int32", "shape": [-1, 2]},
    "wide": {"type": "int64", "shape": [9]},
    "features": {"type": "float32", "shape": [2, 2]},
    "precise": {"type": "float64", "shape": [-1]},
}
#: Each case's fields, its number of files, and the rows in each call of `write_raw_data`.
CASES = {
    "mixed": (list(SCHEMA), 1, [30, 1, 29]),
    "scalars": (["name", "label"], 1, [60]),
    "one_array": (["boxes"], 1, [5]),
    "one_file_each": (["id", "data"], 11, [11]),
    "empty_files": (["id"], 3, [1]),
    "appended": (list(SCHEMA), 2, [20, 20]),
}


def row(i):
    """Long names and data fill several pages of each kind, at different rates."""
    return {
        "name": f"孢子{i}" + "." * (i % 7 * 400),
        "label": i % 3 - 1,
        "id": 2**40 + i,
        "score": 0.1 * i + 0.05,
        "weight": 1 / (i + 3),
        "data": bytes([i % 256, 0]) * (1 + i % 5 * 450),
        "boxes": np.arange(2 + i % 4 * 2, dtype=np.int32).reshape(-1, 2) * -(7 ** (i % 10)),
        "wide": np.array([i, 127, 128, -128, -129, 2**15, 2**31, -(2**31), -(2**63)]),
        "features": np.full((2, 2), i / 3, np.float32),
        "precise": np.arange(1 + i % 2) / 7,
    }


def rows(case):
    names, _, calls = CASES[case]
    return [{name: row(i)[name] for name in names} for i in range(sum(calls))]


def first_file(folder, case):
    files = CASES[case][1]
    return str(folder / case) + ("0" * len(str(files - 1)) if files > 1 else "")


def small_writer(writer_class, path, names, files=1, **options):
    writer = writer_class(str(path), files, **options)
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema({name: SCHEMA[name] for name in names}, "test rows")
    return writer


def write(writer_class, folder, case):
    names, files, calls = CASES[case]
    writer, waiting = small_writer(writer_class, folder / case, names, files), rows(case)
    for number, count in enumerate(calls):
        if number and case == "appended":
            writer.commit()
            writer = writer_class.open_for_append(first_file(folder, case))
        writer.write_raw_data(waiting[:count])
        del waiting[:count]
    writer.commit()
    return first_file(folder, case)


def unpack_recorded(folder):
    """Put the files that MindSpore 2.7.0 wrote for all cases into `folder`."""
    for name, content in recorded.load("mindrecord").items():
        (folder / name).write_bytes(content.tobytes())


def assert_rows(found, case):
    """Compare a FileReader's rows with the case's. Several files interleave the calls' rows."""
    found = list(found)
    if CASES[case][1] > 1:
        found.sort(key=lambda row: row["id"])
    for actual, expected in zip(found, rows(case), strict=True):
        assert actual.keys() == expected.keys()
        for name, value in expected.items():
            assert type(actual[name]) is type(value), (name, actual[name])
            np.testing.assert_array_equal(actual[name], value, strict=True)
