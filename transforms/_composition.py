"""Ops that run other ops."""

from collections.abc import Sequence
from typing import Annotated, Any

from sporeform.core import libs
from sporeform.core.chain import TRANSFORMS, Chain, Container, Transform, takes_pil
from sporeform.core.operation import Values, operation
from sporeform.core.streams import Stream


@operation
class Compose(Container):
    """Run ops and functions one after another, fusing those that can be.

    As in MindSpore, a direct call returns a tuple, even of one item, when the input is a PIL image
    or a member works on PIL images only.

    Args:
        transforms: The ops and functions, in order.

    Examples:
        >>> transforms.Compose([lambda x: x + 1, transforms.TypeCast(np.float32)])(np.arange(2))
        array([1., 2.], dtype=float32)
    """

    transforms: Annotated[Sequence[Transform], TRANSFORMS]

    _transparent = True

    def _prepare(self) -> None:
        self._chain = Chain(self.transforms)
        self._gives_tuple = takes_pil(self)

    def _members(self) -> Sequence[Transform]:
        return self.transforms

    def _from_user(self, value: Any) -> Any:
        return self._chain.links[0][0]._from_user(value)

    def _run(self, values: Values, rng: Stream) -> Values:
        return self._chain.run(values, rng)

    def _to_user(self, outputs: Values, inputs: Values) -> Any:
        result = super()._to_user(outputs, inputs)
        if len(outputs) == 1 and (self._gives_tuple or any(map(libs.is_pil, inputs))):
            return (result,)
        return result
