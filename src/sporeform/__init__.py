"""Fast data transforms for vision, text and audio: a drop-in for ``mindspore.dataset``."""

import sys
from typing import TYPE_CHECKING

from sporeform._old_paths import Redirects
from sporeform.core.imports import on_demand

if TYPE_CHECKING:
    from sporeform import audio, dataset, mindrecord, text, transforms, vision
    from sporeform.core.replaying import record, replay
    from sporeform.dropin.beside import install
    from sporeform.previewing import preview
    from sporeform.storage import load, save

__all__ = [
    "audio",
    "dataset",
    "install",
    "load",
    "mindrecord",
    "preview",
    "record",
    "replay",
    "save",
    "text",
    "transforms",
    "vision",
]
_FUNCTIONS = {
    "install": "dropin.beside",
    "load": "storage",
    "preview": "previewing",
    "save": "storage",
    "record": "core.replaying",
    "replay": "core.replaying",
}
# Type checkers would take any misspelt name for one that this function gives.
if not TYPE_CHECKING:
    __getattr__ = on_demand(
        globals(),
        {name: f"sporeform.{name}" for name in __all__}
        | {name: f"sporeform.{module}:{name}" for name, module in _FUNCTIONS.items()},
    )
sys.meta_path.append(Redirects())
