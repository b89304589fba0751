"""Turn one op, as each library spells it, into a row for each way that users call it."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import agreement
import numpy as np
from harness import MINDSPORE, OURS, Row, contest, race, wait_for_threads, with_peers

import sporeform

#: `map` and `batch` take as many samples as last us this long, within these counts and bytes.
SAMPLE_SECONDS, FEWEST, MOST, MOST_BYTES = 0.002, 8, 512, 1 << 25


class Rival(NamedTuple):
    """One library's op, and its own copy of the inputs in the form that it takes."""

    op: Callable
    inputs: tuple
    #: Lays one output out like ours, outside the timing.
    view: Callable | None = None
    #: The library's Compose, for a peer other than MindSpore. Without one, its op is called bare.
    compose: Callable | None = None


@dataclass
class Workload:
    """An op on one input.

    Attributes:
        rivals: Builds each library's `Rival`, by name, or None if the op refuses this input.
        required: As `harness.contest` takes it.
        moves: For a memory-bound op: "all" of its input, or only its "output", as a crop does.
        legacy: Builds our op from its legacy class, or None if it has none.
        most: The most samples for `map` and `batch`, where peers are too slow for the usual count.
    """

    name: str
    input: str
    rivals: Callable[[], dict[str, Rival] | None]
    required: str | dict = "close"
    moves: str | None = None
    legacy: Callable | None = None
    most: int = MOST


def library(name):
    if name == OURS:
        return sporeform.dataset
    import mindspore.dataset

    return mindspore.dataset


def size_of(values):
    return sum(array.nbytes for array in agreement.arrays(values))


def eager(name, rival, count):
    return functools.partial(rival.op, *rival.inputs)


def composed(name, rival, count):
    compose = library(name).transforms.Compose if name in (OURS, MINDSPORE) else rival.compose
    return functools.partial(compose([rival.op]) if compose else rival.op, *rival.inputs)


def piped(name, rival, count):
    if name != OURS:
        return composed(name, rival, count)
    pipeline, row = sporeform.transforms.Pipeline(rival.op), list(rival.inputs)
    return lambda: pipeline.transform(row)[0]


def copies(rival, count):
    """Return rows that each have memory of their own, as a dataset's have."""
    return [copy.deepcopy(rival.inputs) for _ in range(count)]


def last(rows):
    for row in rows:  # noqa: B007
        pass
    return row


def mapped(name, rival, count):
    """An epoch of a Python source with one map. Other peers run in PyTorch's DataLoader."""
    rows = copies(rival, count)
    if name not in (OURS, MINDSPORE):
        from torch.utils.data import DataLoader

        loader = DataLoader(rows, batch_size=None, collate_fn=lambda row: rival.op(*row))
        return lambda: last(loader)
    rows = [tuple(map(np.asarray, row)) for row in rows]
    inputs = [f"in{i}" for i in range(len(rival.inputs))]
    outputs = [f"out{i}" for i in range(len(agreement.arrays(rival.op(*rival.inputs))))]
    data = library(name).GeneratorDataset(rows, inputs, shuffle=False)
    data = data.map(rival.op, inputs, outputs, num_parallel_workers=1)
    iterator = data.create_tuple_iterator(output_numpy=True)

    def epoch():
        row = tuple(last(iterator))
        if name == MINDSPORE:
            # It reads on into the next epoch. That work is its own, and not the next rival's.
            wait_for_threads()
        return row

    return epoch


def batched(name, rival, count):
    """`op.batch`. Peers lack a call that draws for each sample, so they loop and stack."""
    rows = copies(rival, count)
    if name == OURS:
        stacked = [np.stack(column) for column in zip(*rows, strict=True)]
        return lambda: [outputs[-1] for outputs in as_tuple(rival.op.batch(*stacked))]

    def loop():
        results = [as_tuple(rival.op(*row)) for row in rows]
        return [np.stack(column)[-1] for column in zip(*results, strict=True)]

    return loop


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


INTERFACES = {
    "eager": eager,
    "Compose": composed,
    "Pipeline": piped,
    "legacy": eager,
    "map": mapped,
    "batch": batched,
}


def applies(interface, rival):
    """Tell whether our op can be called in this way: a batch needs results of one shape."""
    if interface not in ("Pipeline", "batch"):
        return True
    shapes = {tuple(map(np.shape, as_tuple(rival.op(*rival.inputs)))) for _ in range(8)}
    if interface == "batch":
        return len(shapes) == 1
    return len(rival.inputs) == 1 and all(len(each) == 1 for each in shapes)


def measure(workload, interface):
    rivals = workload.rivals()
    if not rivals or not applies(interface, rivals[OURS]):
        return None
    if interface == "legacy":
        if not (op := workload.legacy and workload.legacy()):
            return None
        rivals[OURS] = rivals[OURS]._replace(op=op)
    given, count = size_of(rivals[OURS].inputs), 1
    if interface in ("map", "batch"):
        one = race({OURS: eager(OURS, rivals[OURS], 1)}, rounds=1, seconds=0.0002)[OURS]
        count = max(min(int(SAMPLE_SECONDS / one), MOST_BYTES // given, workload.most), FEWEST)

    def start(name, rival):
        """Put off a peer's refusal until its call, where `contest` expects it."""
        try:
            return INTERFACES[interface](name, rival, count)
        except Exception as error:
            if name == OURS:
                raise
            return functools.partial(throw, error)

    def copied_bytes(output):
        return max(size_of(output), given if workload.moves == "all" else 0)

    return contest(
        {name: start(name, each) for name, each in rivals.items() if name == OURS or with_peers()},
        count,
        workload.required,
        {name: rival.view for name, rival in rivals.items() if rival.view},
        copied_bytes if workload.moves and interface == "eager" else None,
        rounds=4 if count == 1 else 3,
    )


def throw(error, *inputs):
    raise error


def rows(workload, interfaces=tuple(INTERFACES)):
    for interface in interfaces:
        yield Row(
            workload.name,
            workload.input,
            interface,
            functools.partial(measure, workload, interface),
        )
