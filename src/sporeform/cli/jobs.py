"""What the jobs of ``apply`` share: workers, progress, and a name to resume by."""

import argparse
import hashlib
import json
from collections.abc import Callable
from typing import Any, NamedTuple

from tqdm import tqdm

from sporeform.dataset import GeneratorDataset


class Outcome(NamedTuple):
    """What became of one piece of work."""

    #: How far the progress bar moves, and how many files or lines are new or were there already.
    progress: int
    written: int = 0
    kept: int = 0
    failures: tuple[str, ...] = ()


def in_parallel(
    work: Callable[..., Outcome], items: Any, columns: list[str], workers: int, bar: Any
) -> list[Outcome]:
    """Do the work in the engine's worker processes, which end when this one does."""
    data = GeneratorDataset(items, columns, shuffle=False).map(
        lambda *row: json.dumps(work(*row)),
        columns,
        "outcome",
        num_parallel_workers=workers,
        python_multiprocessing=True,
    )
    outcomes, rows = [], data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    try:
        with bar:
            for (outcome,) in rows:
                outcomes.append(Outcome(*json.loads(outcome.item())))
                bar.update(outcomes[-1].progress)
    finally:
        rows.stop()
    return outcomes


def progress_bar(total: int, unit: str) -> Any:
    # The bar's monitor thread would be running when the workers fork.
    quiet = type("Bar", (tqdm,), {"monitor_interval": 0})
    return quiet(total=total, unit=unit, unit_scale=unit == "B", disable=None)


def job_name(arguments: argparse.Namespace, *more: object) -> str:
    """Return a digest of all that decides the results."""
    settings = repr((arguments.seed, arguments.format, arguments.quality, *more))
    return hashlib.sha256(arguments.pipeline.read_bytes() + settings.encode()).hexdigest()
