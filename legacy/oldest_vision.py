"""``transforms.vision``, where the image modules lay before they moved to ``vision``."""

from sporeform.legacy import c_vision as c_transforms
from sporeform.legacy import py_vision as py_transforms
from sporeform.legacy import py_vision_util as py_transforms_util
from sporeform.vision import Border, Inter, utils

__all__ = ["Border", "Inter", "c_transforms", "py_transforms", "py_transforms_util", "utils"]
# Only a package has submodules to import.
__path__: list[str] = []
