"""What the legacy classes share. Each of these comes before a current class among the bases."""

import inspect
import warnings
from typing import Any, ClassVar

import numpy as np

from sporeform.core import libs, rules
from sporeform.core.chain import Function, leaves, takes_pil
from sporeform.core.operation import Kind, TensorOperation, Values
from sporeform.core.streams import Stream
from sporeform.vision._conversions import without_pillow


class Legacy(TensorOperation):
    """Warns on construction. A class with no docstring gets that of the class that it adapts.

    The class keyword `use` spells out the replacement, where that is more than the same name.
    """

    #: The module's path in ``mindspore.dataset``.
    _home: ClassVar[str]
    _advice: ClassVar[str]

    def __init_subclass__(cls, use: str | None = None) -> None:
        super().__init_subclass__()
        is_public = hasattr(cls, "_home") and not cls.__name__.startswith("_")
        if not (is_public and cls.__module__.startswith("sporeform.")):
            return
        old, new = (f"{path}.{cls.__name__}" for path in (cls._home, cls._home.split(".")[0]))
        cls._advice = f"{old} is deprecated; use {use or new} instead"
        inherited = (cls.__bases__[-1].__doc__ or "").replace(f"{new}(", f"{old}(")
        summary, _, rest = inspect.cleandoc(cls.__doc__ or inherited).partition("\n")
        cls.__doc__ = f"{summary}\n\nDeprecated: use ``{use or new}``.\n{rest}"

    def __post_init__(self) -> None:
        # Above this frame are `__init__` and then its caller.
        warnings.warn(self._advice, DeprecationWarning, stacklevel=3)
        super().__post_init__()


class Native(Legacy):
    """A ``c_transforms`` op, for which a PIL image is an array."""

    _kind = Kind.NATIVE


class NativeContainer(Native):
    """Likewise, for an op that runs others."""

    def _prepare(self) -> None:
        super()._prepare()
        self._may_make_pil = takes_pil(self) or any(type(op) is Function for op in leaves([self]))

    def _run(self, values: Values, rng: Stream) -> Values:
        if len(values) != 1 or type(values[0]) is not np.ndarray:
            values = tuple(map(without_pillow, values))
        outputs = super()._run(values, rng)
        return tuple(map(without_pillow, outputs)) if self._may_make_pil else outputs


class Python(Legacy):
    """A ``py_transforms`` op. Bad data is a ValueError, as it is in MindSpore's Python code."""

    _kind = Kind.PYTHON

    def _error(self, message: str, kind: type[Exception] = ValueError) -> Exception:
        return super()._error(message, kind)


def defined_in(namespace: dict[str, Any]) -> list[str]:
    """List a module's own public names, so that ``import *`` leaves a script's `vision` alone."""
    return [
        name
        for name, value in namespace.items()
        if name[0] != "_" and getattr(value, "__module__", None) == namespace["__name__"]
    ]


def is_pil(value: Any) -> bool:
    """Tell whether `value` is a PIL image, or a deferred value that stands for one."""
    return getattr(value, "pillow", False) or libs.is_pil(value)


class OrNumPy(rules.Rule):
    """A Python number that passes `rule`, or a NumPy scalar of such a value."""

    def __init__(self, rule: rules.Rule) -> None:
        self.rule, self.wanted = rule, rule.wanted

    def check(self, value: Any) -> Any:
        return self.rule.check(value.item() if isinstance(value, np.generic) else value)
