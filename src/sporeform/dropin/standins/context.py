"""``mindspore.context``. There is no network to run, so settings are only kept for reading back."""

from typing import Any

from sporeform.core import rules

__all__ = [
    "GRAPH_MODE",
    "PYNATIVE_MODE",
    "ParallelMode",
    "get_auto_parallel_context",
    "get_context",
    "reset_auto_parallel_context",
    "set_auto_parallel_context",
    "set_context",
]

GRAPH_MODE = 0
PYNATIVE_MODE = 1


class ParallelMode:
    """The values of the ``parallel_mode`` setting."""

    STAND_ALONE = "stand_alone"
    DATA_PARALLEL = "data_parallel"
    HYBRID_PARALLEL = "hybrid_parallel"
    SEMI_AUTO_PARALLEL = "semi_auto_parallel"
    AUTO_PARALLEL = "auto_parallel"
    MODE_LIST = [STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL]


_RULES = {
    "mode": rules.OneOf(GRAPH_MODE, PYNATIVE_MODE),
    "device_target": rules.OneOf("CPU", "GPU", "Ascend", "Davinci"),
    "device_id": rules.Int(0),
    "parallel_mode": rules.OneOf(*ParallelMode.MODE_LIST),
    "device_num": rules.Int(1),
    "global_rank": rules.Int(0),
}
_PARALLEL_DEFAULTS = {
    "parallel_mode": ParallelMode.STAND_ALONE,
    "device_num": 1,
    "global_rank": 0,
    "full_batch": False,
    "gradients_mean": False,
    "parameter_broadcast": False,
    "pipeline_stages": 1,
    "dataset_strategy": "data_parallel",
}
_general: dict[str, Any] = {"mode": PYNATIVE_MODE, "device_target": "CPU", "device_id": 0}
_parallel: dict[str, Any] = dict(_PARALLEL_DEFAULTS)


def _set(owner: str, settings: dict[str, Any], changes: dict[str, Any]) -> None:
    for key in changes.keys() & _RULES.keys():
        rules.require(owner, key, changes[key], _RULES[key])
    settings.update(changes)


def _get(owner: str, settings: dict[str, Any], key: str) -> Any:
    if key not in settings:
        raise ValueError(f"{owner}: {key!r} was never set; there are values for {list(settings)}")
    return settings[key]


def set_context(**kwargs: Any) -> None:
    """Keep these settings for `get_context`. Data is always processed on the CPU."""
    _set("set_context", _general, kwargs)


def get_context(attr_key: str) -> Any:
    """Return a setting."""
    return _get("get_context", _general, attr_key)


def set_auto_parallel_context(**kwargs: Any) -> None:
    """Keep these settings for `get_auto_parallel_context`."""
    _set("set_auto_parallel_context", _parallel, kwargs)


def get_auto_parallel_context(attr_key: str) -> Any:
    """Return a setting of parallel training."""
    return _get("get_auto_parallel_context", _parallel, attr_key)


def reset_auto_parallel_context() -> None:
    """Go back to the settings of a single process."""
    _parallel.clear()
    _parallel.update(_PARALLEL_DEFAULTS)
