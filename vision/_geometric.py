"""The bases of the geometric ops, which choose between the kinds of picture."""

from typing import Any, ClassVar

import numpy as np

from sporeform.core import libs, limits, seeding
from sporeform.core.deferred import Deferred
from sporeform.core.operation import Kind, Values
from sporeform.vision._base import Fill, LazyImageOperation, Picture
from sporeform.vision._geometry import Margins, pad
from sporeform.vision._lazy import LazyImage
from sporeform.vision._pil_picture import PilPicture
from sporeform.vision._scene import Scene
from sporeform.vision.utils import Border, Inter

_NATIVE, _PYTHON = Kind.NATIVE, Kind.PYTHON


class GeometricOperation(LazyImageOperation):
    """An op whose `_apply` gets a `Picture`, and moves its pixels by the steps in `_geometry`.

    A subclass whose `_kind` is NATIVE converts PIL images, and one of kind PYTHON refuses arrays.
    """

    #: What is raised for an array where a PIL image is needed.
    _array_error: ClassVar[type[Exception]] = TypeError

    def _accept(self, value: Any) -> Any:
        kind = type(value)
        if kind is not np.ndarray and kind is not LazyImage:
            if kind is Scene:
                return value.ready()
            if self._kind is not _NATIVE and (picture := self._as_pil(value)):
                return picture
        if self._kind is _PYTHON:
            raise self._error("needs a PIL image, got an array; add ToPIL", self._array_error)
        if kind is np.ndarray and value.dtype in self._dtypes:
            self._check(value.shape, value.dtype)
            return LazyImage(value)
        return super()._accept(value)

    def _as_pil(self, value: Any) -> PilPicture | None:
        if type(value) is PilPicture:
            return value
        if isinstance(value, Deferred):
            if not getattr(value, "pillow", False):
                return None
            return PilPicture(LazyImage(value) if value.layout() else value.resolve())
        if not libs.is_pil(value):
            return None
        picture = PilPicture(value)
        if not (picture.height and picture.width):
            raise self._error(f"takes a non-empty image, got one of size {value.size}")
        return picture

    def _accept_columns(self, values: Values) -> Values:
        """Several PIL images take the array path, as in MindSpore."""
        images = super()._accept_columns(values)
        return images if self._kind is _PYTHON else tuple(image.plain() for image in images)

    def _padded(self, image: Picture, margins: Margins, fill: Fill, mode: Border) -> Picture:
        left, top, right, bottom = margins
        limits.bounded(self._name, (top + image.height + bottom, left + image.width + right))
        return pad(image, margins, fill, mode)

    def _size_error(self, image: Picture, message: str) -> Exception:
        """Return the error for a size that does not suit `image`."""
        return self._error(
            f"{message} an image of {image.height} by {image.width} pixels",
            ValueError if image.pillow else RuntimeError,
        )


class Interpolating(GeometricOperation):
    """An op that interpolates, whose method may suit only arrays or only PIL images."""

    _method: Inter

    def _use(self, method: Inter) -> None:
        """Call this from `_prepare`."""
        self._method = method
        if type(self)._kind is Kind.DUAL and method in (Inter.AREA, Inter.PILCUBIC):
            vars(self)["_kind"] = _NATIVE
        elif type(self)._kind is Kind.DUAL and method is Inter.ANTIALIAS:
            vars(self)["_kind"] = _PYTHON

    def _on_pil(self, image: Any) -> Any:
        """The whole of a direct call, for a subclass whose ``__call__`` is `call_on_pil`."""
        picture = PilPicture(image)
        if self._random:
            return self._apply(picture, seeding.eager_stream().draw(self, picture)).resolve()
        return self._apply(picture).resolve()

    def _from_user(self, value: Any) -> Any:
        if type(value) is np.ndarray:
            return value
        if self._kind is _NATIVE and type(self)._kind is Kind.DUAL and libs.is_pil(value):
            raise self._error(f"{self._method!r} needs an array, got a PIL image", TypeError)
        return super()._from_user(value)
