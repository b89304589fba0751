"""Argument rules that several sources and stages share."""

from collections.abc import Iterator, Sequence

from sporeform.core import rules

Names = str | Sequence[str]
NUM_SAMPLES = rules.OrNone(rules.Int(0, 2**63 - 1))
NAME = rules.Where(rules.Instance(str), len, "not empty")
_NAMES = rules.Either(
    NAME, rules.Where(rules.Items(NAME), lambda n: len(set(n)) == len(n), "all different")
)


def column_names(owner: str, argument: str, names: Names) -> tuple[str, ...]:
    """Check one column name or several, and return them as a tuple."""
    checked = rules.require(owner, argument, names, _NAMES)
    return (checked,) if isinstance(checked, str) else checked


def positions(owner: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return where each wanted column stands among `names`."""
    for name in wanted:
        if name not in names:
            raise RuntimeError(f"{owner}: there is no column {name!r}, only {list(names)}")
    return [names.index(name) for name in wanted]


def is_shape(shape: object) -> bool:
    """Tell whether `shape` lists positive extents, of which one may be -1."""
    return (
        isinstance(shape, list | tuple)
        and all(type(extent) is int and (extent > 0 or extent == -1) for extent in shape)
        and shape.count(-1) <= 1
    )


def sharding(
    owner: str,
    num_shards: int | None,
    shard_id: int | None,
    conflict: type[Exception] = RuntimeError,
) -> tuple[int, int]:
    """Check the two arguments, and return them with their defaults."""
    shards = rules.require(owner, "num_shards", num_shards, rules.OrNone(rules.Int(1))) or 1
    if (num_shards is None) != (shard_id is None):
        raise conflict(f"{owner}: give both num_shards and shard_id, or neither")
    rule = rules.OrNone(rules.Int(0, shards - 1))
    return shards, rules.require(owner, "shard_id", shard_id, rule) or 0


def one_shot(iterable: object) -> bool:
    """Tell whether this is an iterator that ``iter`` cannot rewind.

    That is so if its ``__iter__`` is built in, or touches no attribute and calls nothing.
    """
    if not isinstance(iterable, Iterator):
        return False
    code = getattr(type(iterable).__iter__, "__code__", None)
    return code is None or not (code.co_names or code.co_freevars)
