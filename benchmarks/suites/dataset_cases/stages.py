"""Every stage, sampler and iterator, on rows in memory."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from harness import OURS, Row
from torch import from_numpy, nn
from torch.utils import data as torch_data
from torch.utils.data.datapipes.iter import IterableWrapper

import sporeform.dataset as ours
from suites.dataset_cases import (
    HUGGING_FACE,
    TORCH,
    contest,
    hugging_face,
    hugging_face_rows,
    label,
    libraries,
    pipeline_contest,
    reused,
    torch_rows,
)
from suites.dataset_cases.tables import BATCHES, LARGE, TABLES, TEXT, TINY, WIDE


class Stage(NamedTuple):
    """One stage in each library: a function of that library's dataset, and of the `Table`.

    The first also gets a second such dataset, since MindSpore's can feed only one stage.
    """

    ours: Callable
    torch: Callable | None = None
    arrow: Callable | None = None
    shuffled: bool = False


def _renamed(table):
    return list(table.columns), [f"{name}_" for name in table.columns]


def _wanted(number):
    return number.item() % 3 != 0


def _concatenated(*parts, axis=0):
    return hugging_face().concatenate_datasets(list(parts), axis=axis)


STAGES = {
    "shuffle": Stage(
        lambda data, table, twin: data.shuffle(table.count // 4),
        lambda data, table: torch_data.Subset(data, np.random.permutation(table.count).tolist()),
        lambda data, table: data.shuffle(keep_in_memory=True),
        shuffled=True,
    ),
    "filter": Stage(
        lambda data, table, twin: data.filter(_wanted, "label", num_parallel_workers=1),
        lambda data, table: lambda: (row for row in data if _wanted(row[-1])),
        lambda data, table: data.filter(lambda x: x[0] % 3 != 0, input_columns="label"),
    ),
    "zip": Stage(
        lambda data, table, twin: data.zip(twin.rename(*_renamed(table))),
        lambda data, table: lambda: (a + b for a, b in zip(data, data, strict=True)),
        lambda data, table: _concatenated(
            data, data.rename_columns(dict(zip(*_renamed(table), strict=True))), axis=1
        ),
    ),
    "concat": Stage(
        lambda data, table, twin: data + twin,
        lambda data, table: torch_data.ConcatDataset([data, data]),
        lambda data, table: _concatenated(data, data),
    ),
    "project": Stage(
        lambda data, table, twin: data.project(["label"]),
        lambda data, table: lambda: (row[-1:] for row in data),
        lambda data, table: data.select_columns(["label"]),
    ),
    "rename": Stage(
        lambda data, table, twin: data.rename("x", "y"),
        lambda data, table: data,
        lambda data, table: data.rename_column("x", "y"),
    ),
    "repeat": Stage(
        lambda data, table, twin: data.repeat(2),
        lambda data, table: torch_data.ConcatDataset([data] * 2),
        lambda data, table: data.repeat(2),
    ),
    "skip": Stage(
        lambda data, table, twin: data.skip(99),
        lambda data, table: torch_data.Subset(data, range(99, table.count)),
        lambda data, table: data.skip(99),
    ),
    "take": Stage(
        lambda data, table, twin: data.take(table.count - 99),
        lambda data, table: torch_data.Subset(data, range(table.count - 99)),
        lambda data, table: data.take(table.count - 99),
    ),
    "split": Stage(
        lambda data, table, twin: data.take(-1).split([0.75, 0.25], randomize=False)[0],
        lambda data, table: torch_data.Subset(data, range(table.count * 3 // 4)),
        lambda data, table: data.train_test_split(0.25, shuffle=False)["train"],
    ),
}
INPUTS = [(TINY, None), *((kind, BATCHES[kind]) for kind in (LARGE, WIDE, TEXT))]


def _stage(stage, table, batch):
    peers = {
        TORCH: lambda: torch_rows(stage.torch(table.torch, table), batch),
        HUGGING_FACE: lambda: hugging_face_rows(stage.arrow(table.arrow, table), batch),
    }
    return pipeline_contest(
        lambda ds: stage.ours(table.slices(ds), table, table.slices(ds)),
        table.count,
        batch,
        peers,
        shuffled=stage.shuffled,
    )


def _own_stage(add, table, batch):
    """The peers lack the stage, and run without it."""
    made = add(table.slices(ours))
    peers = {TORCH: lambda: torch_rows(table.torch, batch)}
    return pipeline_contest(
        lambda ds: made if ds is ours else table.slices(ds), table.count, batch, peers
    )


def _per_batch_map(table, batch):
    def collate(rows):
        *others, labels = zip(*rows, strict=True)
        return *map(torch_data.default_collate, others), np.stack(labels) * 2

    def build(ds):
        doubled = {"per_batch_map": lambda labels, info: (np.stack(labels) * 2,)}
        return table.slices(ds).batch(batch, False, 1, input_columns=["label"], **doubled)

    def arrow():
        rows = hugging_face_rows(table.arrow, batch)
        return (row | {"label": row["label"] * 2} for row in rows)

    peers = {TORCH: lambda: torch_rows(table.torch, batch, collate_fn=collate), HUGGING_FACE: arrow}
    return pipeline_contest(build, table.count, peers=peers)


def _flat_map(inner):
    blocks = np.random.default_rng(0).random((2000 // max(inner, 50), inner, 5), np.float32)

    def build(ds):
        outer = ds.NumpySlicesDataset(blocks, ["x"], shuffle=False)
        return outer.flat_map(lambda x: ds.NumpySlicesDataset(x, ["x"], shuffle=False))

    peers = {TORCH: lambda: torch_rows(lambda: ((x,) for block in blocks for x in block))}
    return pipeline_contest(build, len(blocks) * inner, peers=peers)


#: For each kind of uneven row: how many there are, the greatest length, the other axes, the type.
RAGGED = {"tokens": (4000, 120, (), "i4"), "80 mel bands": (1200, 900, (80,), "f4")}


def _ragged(kind):
    count, longest, others, dtype = RAGGED[kind]
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, longest, count)
    return [(rng.integers(1, 999, (length, *others)).astype(dtype),) for length in lengths]


def _pad_sequence(rows):
    return (nn.utils.rnn.pad_sequence([from_numpy(x) for (x,) in rows], batch_first=True),)


def _padded_batch(kind):
    rows = _ragged(kind)
    return pipeline_contest(
        lambda ds: ds.GeneratorDataset(rows, ["x"], shuffle=False).padded_batch(32, pad_info={}),
        len(rows),
        peers={TORCH: lambda: torch_rows(rows, 32, collate_fn=_pad_sequence)},
    )


def _buckets(kind):
    rows, width = _ragged(kind), RAGGED[kind][1] // 4

    def build(ds):
        data = ds.GeneratorDataset(rows, ["x"], shuffle=False)
        limits = [width, 2 * width, 3 * width]
        return data.bucket_batch_by_length(["x"], limits, [16] * 4, pad_info={})

    def batches():
        buckets = [[] for _ in range(4)]
        for row in rows:
            (bucket := buckets[len(row[0]) // width]).append(row)
            if len(bucket) == 16:
                yield _pad_sequence(bucket)
                bucket.clear()
        yield from map(_pad_sequence, filter(None, buckets))

    return pipeline_contest(build, len(rows), peers={TORCH: lambda: torch_rows(batches)})


def _mixed_concat():
    table = TABLES[TINY]
    both = torch_data.ConcatDataset([table.torch] * 2)
    first, second = (reused(lambda ds: ds.NumpySlicesDataset(table.columns)) for _ in range(2))
    return pipeline_contest(
        lambda ds: first(ds).concat(second(ds)).shuffle(2 * table.count),
        2 * table.count,
        48,
        {TORCH: lambda: torch_rows(both, 48, shuffle=True)},
        shuffled=True,
    )


def _shuffled_stream():
    table = TABLES[TINY]

    def build(ds):
        stream = ds.GeneratorDataset(lambda: (row for row in table.rows), list(table.columns))
        return stream.shuffle(1000)

    peers = {
        TORCH: lambda: torch_rows(
            IterableWrapper(table.rows, False).shuffle(buffer_size=1000).__iter__, 48
        )
    }
    return pipeline_contest(build, table.count, 48, peers, shuffled=True)


def _own_sampler(base, count):
    class Backwards(base):
        def __iter__(self):
            return iter(range(count - 1, -1, -1))

    return Backwards()


def _sampler(name, make, make_torch, required):
    table = TABLES[TINY]
    source = reused(lambda ds: ds.NumpySlicesDataset(table.columns, sampler=make(ds, table.count)))
    sampler = make_torch(torch_data, table.count)
    peers = {TORCH: lambda: torch_rows(table.torch, 48, sampler=sampler)}
    options = {"shuffled": "Random" in name, "required": required}
    return pipeline_contest(source, len(source(ours)), 48, peers, **options)


def _odd(count):
    return list(range(1, count, 2))


#: Ours and MindSpore's, PyTorch's, and the grade: other rows come if they are drawn at random.
SAMPLERS = {
    "SequentialSampler": (
        lambda ds, n: ds.SequentialSampler(7),
        lambda torch, n: range(7, n),
        "equal",
    ),
    "RandomSampler": (
        lambda ds, n: ds.RandomSampler(),
        lambda torch, n: torch.RandomSampler(range(n)),
        "equal",
    ),
    "DistributedSampler": (
        lambda ds, n: ds.DistributedSampler(2, 1, False),
        lambda torch, n: torch.DistributedSampler(range(n), 2, 1, False),
        "equal",
    ),
    "SubsetSampler": (lambda ds, n: ds.SubsetSampler(_odd(n)), lambda torch, n: _odd(n), "equal"),
    "SubsetRandomSampler": (
        lambda ds, n: ds.SubsetRandomSampler(_odd(n)),
        lambda torch, n: torch.SubsetRandomSampler(_odd(n)),
        "equal",
    ),
    "WeightedRandomSampler": (
        lambda ds, n: ds.WeightedRandomSampler(list(range(1, n + 1))),
        lambda torch, n: torch.WeightedRandomSampler(range(1, n + 1), n),
        "shape",
    ),
    "IterSampler": (lambda ds, n: _odd(n), lambda torch, n: _odd(n), "equal"),
    "Sampler": (
        lambda ds, n: _own_sampler(ds.Sampler, n),
        lambda torch, n: _own_sampler(torch.Sampler, n),
        "equal",
    ),
}


def _iterator(open_it, table, batch):
    def epoch(data):
        return open_it(data.batch(batch) if batch else data)

    epochs = {name: functools.partial(epoch, table.slices(ds)) for name, ds in libraries().items()}
    epochs[TORCH] = lambda: torch_rows(table.torch, batch)
    epochs[HUGGING_FACE] = lambda: hugging_face_rows(table.arrow, batch)
    return contest(epochs, table.count)


ITERATORS = {
    "tuple iterator of Tensors": lambda data: data.create_tuple_iterator(num_epochs=1),
    "dict iterator of Tensors": lambda data: data.create_dict_iterator(num_epochs=1),
    "dict iterator of arrays": lambda data: data.create_dict_iterator(1, output_numpy=True),
}


def _to_torch(table, batch):
    data = table.slices(ours)
    bridged = (data.batch(batch) if batch else data).to_torch()
    epochs = {OURS: lambda: bridged, TORCH: lambda: torch_rows(table.torch, batch)}
    return contest(epochs, table.count)


def rows():
    def row(name, kind, batch, interface, measure, *arguments):
        return Row(name, label(kind, batch), interface, functools.partial(measure, *arguments))

    for kind, batch in INPUTS:
        given = TABLES[kind], batch
        for name, stage in STAGES.items():
            yield row(name, kind, batch, "stage", _stage, stage, *given)
        yield row("cache", kind, batch, "stage", _own_stage, ours.Dataset.cache, *given)
        yield row(
            "skip_errors", kind, batch, "stage", _own_stage, lambda x: x.skip_errors(9), *given
        )
        yield row("to_torch", kind, batch, "iterator", _to_torch, *given)
    for kind, batch in BATCHES.items():
        yield row("per_batch_map", kind, batch, "stage", _per_batch_map, TABLES[kind], batch)
    for inner in 8, 500:
        yield row("flat_map", f"{inner} rows from each", None, "stage", _flat_map, inner)
    for kind in RAGGED:
        yield row("padded_batch", kind, 32, "stage", _padded_batch, kind)
        yield row("bucket_batch_by_length", kind, 16, "stage", _buckets, kind)
    yield row("concat, then shuffle", TINY, 48, "stage", _mixed_concat)
    yield row("generator, then shuffle", TINY, 48, "stage", _shuffled_stream)
    for name, spellings in SAMPLERS.items():
        yield row(name, TINY, 48, "sampler", _sampler, name, *spellings)
    for name, open_it in ITERATORS.items():
        for kind in TINY, WIDE:
            yield row(name, kind, None, "iterator", _iterator, open_it, TABLES[kind], None)
