"""Settings for all datasets."""

import os
from collections.abc import Callable
from typing import Any

from sporeform.core import rules, seeding
from sporeform.core.enums import IntChoice

_workers = 8


class ErrorSamplesMode(IntChoice):
    """What `map` does with a row that fails: raise, repeat a good row, or leave it out."""

    RETURN = 0
    REPLACE = 1
    SKIP = 2


_error_mode = ErrorSamplesMode.RETURN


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


def set_error_samples_mode(error_samples_mode: ErrorSamplesMode) -> None:
    """Set what every `map` does with rows that fail. `Dataset.skip_errors` also sets a limit."""
    global _error_mode
    owner, rule = "set_error_samples_mode", rules.Instance(ErrorSamplesMode)
    _error_mode = rules.require(owner, "error_samples_mode", error_samples_mode, rule)


def get_error_samples_mode() -> ErrorSamplesMode:
    """Return what `map` does with rows that fail."""
    return _error_mode


def load(file: str | os.PathLike[str]) -> None:
    """Read ``seed`` and ``numParallelWorkers`` from a JSON file. Other keys have no effect."""
    import json

    with open(file, encoding="utf-8-sig") as stream:
        try:
            settings = json.load(stream)
        except ValueError as error:
            raise ValueError(f"load: {os.fspath(file)} is not JSON in UTF-8: {error}") from None
    rules.require("load", os.fspath(file), settings, rules.Instance(dict))
    if "seed" in settings:
        set_seed(settings["seed"])
    if "numParallelWorkers" in settings:
        set_num_parallel_workers(settings["numParallelWorkers"])


def _inert(
    name: str, argument: str, value: Any, rule: rules.Rule = rules.FLAG
) -> tuple[Callable[..., None], Callable[[], Any]]:
    """Return the setter and getter of a MindSpore setting that has no meaning here."""

    def setter(*given: Any, **named: Any) -> None:
        nonlocal value
        value = rules.require(f"set_{name}", argument, given[0] if given else named[argument], rule)

    def getter() -> Any:
        return value

    setter.__name__ = setter.__qualname__ = f"set_{name}"
    getter.__name__ = getter.__qualname__ = f"get_{name}"
    setter.__doc__ = f"Check and remember `{argument}`. It has no effect."
    getter.__doc__ = f"Return what `set_{name}` was given."
    return setter, getter


_POSITIVE = rules.Int(1)
set_prefetch_size, get_prefetch_size = _inert("prefetch_size", "size", 16, _POSITIVE)
set_numa_enable, get_numa_enable = _inert("numa_enable", "numa_enable", False)
set_enable_shared_mem, get_enable_shared_mem = _inert("enable_shared_mem", "enable", True)
set_auto_offload, get_auto_offload = _inert("auto_offload", "offload", False)
set_auto_num_workers, get_auto_num_workers = _inert("auto_num_workers", "enable", False)
set_enable_autotune, get_enable_autotune = _inert("enable_autotune", "enable", False)
set_enable_watchdog, get_enable_watchdog = _inert("enable_watchdog", "enable", True)
set_fast_recovery, get_fast_recovery = _inert("fast_recovery", "fast_recovery", True)
set_debug_mode, get_debug_mode = _inert("debug_mode", "debug_mode_flag", False)
set_callback_timeout, get_callback_timeout = _inert("callback_timeout", "timeout", 60, _POSITIVE)
set_sending_batches, _ = _inert("sending_batches", "batch_num", 0, rules.Int(0))
set_autotune_interval, get_autotune_interval = _inert(
    "autotune_interval", "interval", 0, rules.Int(0)
)
set_monitor_sampling_interval, get_monitor_sampling_interval = _inert(
    "monitor_sampling_interval", "interval", 1000, _POSITIVE
)
set_multiprocessing_timeout_interval, get_multiprocessing_timeout_interval = _inert(
    "multiprocessing_timeout_interval", "interval", 300, _POSITIVE
)


def _worker_count(owner: str, asked: int | None) -> int:
    """Check a ``num_parallel_workers`` argument, and clamp it to the cores that we may use."""
    rules.require(owner, "num_parallel_workers", asked, rules.OrNone(rules.Int(1)))
    return min(asked or _workers, _cores())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
