"""``transforms.c_transforms``: the general ops under their old names."""

from dataclasses import field
from typing import Annotated, Any

import numpy as np

from sporeform import transforms
from sporeform.core import rules
from sporeform.core.enums import IntChoice
from sporeform.core.operation import TensorOperation, Values, operation
from sporeform.legacy._adapting import Native, NativeContainer, defined_in


class _General(Native):
    _home = "transforms.c_transforms"

    def _to_user(self, outputs: Values, inputs: Values) -> Any:
        """A direct call gives bytes back as text, and never a tuple of one."""
        result = TensorOperation._to_user(self, outputs, inputs)
        return tuple(map(_decoded, result)) if type(result) is tuple else _decoded(result)


def _decoded(value: Any) -> Any:
    is_bytes = isinstance(value, np.ndarray) and value.dtype.kind == "S"
    return np.char.decode(value, "utf-8") if is_bytes else value


class Relational(IntChoice):
    """The comparison that this module's `Mask` makes. Its values are `transforms.Relational`'s.

    Examples:
        >>> int(transforms.c_transforms.Relational.GE)
        3
    """

    EQ, NE, GT, GE, LT, LE = range(6)


@operation
class OneHot(_General, transforms.OneHot):
    """Turn each integer label into a row that is 1 for its class and 0 for the others.

    Args:
        num_classes: The number of classes.

    Examples:
        >>> transforms.c_transforms.OneHot(3)(1)
        array([0, 1, 0])
    """

    smoothing_rate: float = field(default=0.0, init=False)


@operation
class TypeCast(_General, transforms.TypeCast):
    """Cast as C does: floats are truncated, and integers wrap around.

    Args:
        data_type: A MindSpore type.

    Examples:
        >>> import mindspore
        >>> transforms.c_transforms.TypeCast(mindspore.int32)([1.9])
        array([1], dtype=int32)
    """

    data_type: Annotated[Any, rules.MindSporeType()]


@operation
class Mask(_General, transforms.Mask):
    """Compare every element with a constant, as `transforms.Mask` does.

    Args:
        operator: A member of this module's own `Relational`.
        constant: A number, or text for an array of text.
        dtype: The MindSpore type of the result.

    Examples:
        >>> from sporeform.transforms.c_transforms import Mask, Relational
        >>> Mask(Relational.GT, 1)([1, 2])
        array([False,  True])
    """

    operator: Relational  # type: ignore[assignment]


class Fill(_General, transforms.Fill): ...


class Slice(_General, transforms.Slice): ...


class PadEnd(_General, transforms.PadEnd): ...


class Concatenate(_General, transforms.Concatenate): ...


@operation
class Duplicate(_General, transforms.Duplicate): ...


@operation
class Unique(_General, transforms.Unique): ...


class Compose(_General, NativeContainer, transforms.Compose):
    """Run ops and functions one after another. A direct call returns an array, never a 1-tuple.

    Args:
        transforms: The ops and functions, in order.

    Examples:
        >>> transforms.c_transforms.Compose([abs, transforms.OneHot(2)])(-1)
        array([0, 1])
    """


class RandomApply(_General, NativeContainer, transforms.RandomApply): ...


class RandomChoice(_General, NativeContainer, transforms.RandomChoice): ...


class Plugin(TensorOperation):
    """Not available: it loads a library built against MindSpore's own C++ runtime.

    Args:
        lib_path: The library.
        func_name: The function in it.
        user_args: A string for that function.

    Examples:
        >>> transforms.c_transforms.Plugin("libdecode.so", "Decode")
        Traceback (most recent call last):
        NotImplementedError: Plugin: ... pass a Python callable ...
    """

    def __init__(self, lib_path: str, func_name: str, user_args: str | None = None) -> None:
        raise self._error(
            f"{lib_path} is built for MindSpore's C++ plugin interface, which sporeform does not "
            f"have; pass a Python callable that does the work of {func_name} to map instead",
            NotImplementedError,
        )


__all__ = ["TensorOperation"]
__all__ += defined_in(globals())
