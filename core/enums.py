"""Bases for the public enums, whose members print as they are written in code."""

import enum


class _Spelled(enum.Enum):
    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class IntChoice(int, _Spelled):
    """An enum whose members are also integers."""

    __repr__ = _Spelled.__repr__


class StrChoice(str, _Spelled):
    """An enum whose members are also strings."""

    __repr__ = _Spelled.__repr__
