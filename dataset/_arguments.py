"""Argument rules that several sources and stages share."""

from collections.abc import Sequence

from sporeform.core import rules

Names = str | Sequence[str]

_NAME = rules.Where(rules.Instance(str), len, "not empty")
_NAMES = rules.Either(
    _NAME, rules.Where(rules.Items(_NAME), lambda n: len(set(n)) == len(n), "all different")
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
