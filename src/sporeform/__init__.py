"""Fast data transforms for vision, text and audio: a drop-in for ``mindspore.dataset``."""

from typing import TYPE_CHECKING

from sporeform.core.imports import on_demand

if TYPE_CHECKING:
    from sporeform import audio, dataset, mindrecord, text, transforms, vision
    from sporeform.dropin.beside import install

__all__ = ["audio", "dataset", "install", "mindrecord", "text", "transforms", "vision"]
__getattr__ = on_demand(
    globals(),
    {name: f"sporeform.{name}" for name in __all__}
    | {"install": "sporeform.dropin.beside:install"},
)
