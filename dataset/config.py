"""Settings for all datasets."""

import os

from sporeform.core import rules, seeding

_workers = 8


def set_seed(seed: int) -> None:
    """Make shuffling and random ops repeatable, from their first epoch and first call.

    It also seeds `random` and `numpy.random`.

    Examples:
        >>> ds.config.set_seed(7)
        >>> ds.config.get_seed()
        7
    """
    seeding.set_seed(rules.require("set_seed", "seed", seed, rules.Int(0, 2**32 - 1)))


def get_seed() -> int:
    """Return the seed, or 5489 if none was set."""
    return seeding.DEFAULT_SEED if seeding.current.value is None else seeding.current.value


def set_num_parallel_workers(num: int) -> None:
    """Set the number of workers for sources and maps that are given none."""
    global _workers
    _workers = rules.require("set_num_parallel_workers", "num", num, rules.Int(1))


def get_num_parallel_workers() -> int:
    """Return the default number of workers, before it is clamped to the number of cores."""
    return _workers


def _worker_count(owner: str, asked: int | None) -> int:
    """Check a ``num_parallel_workers`` argument, and clamp it to the cores that we may use."""
    rules.require(owner, "num_parallel_workers", asked, rules.OrNone(rules.Int(1)))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(asked or _workers, cores or 1)
