"""Serve the modules of `sporeform.legacy` under the paths that they had in MindSpore."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

#: Both sides are relative to ``sporeform``; the old paths also to ``mindspore.dataset``.
OLD_PATHS = {
    "transforms.c_transforms": "legacy.c_general",
    "transforms.py_transforms": "legacy.py_general",
    "transforms.vision": "legacy.oldest_vision",
    "transforms.vision.c_transforms": "legacy.c_vision",
    "transforms.vision.py_transforms": "legacy.py_vision",
    "transforms.vision.py_transforms_util": "legacy.py_vision_util",
    "transforms.vision.utils": "vision.utils",
    "vision.c_transforms": "legacy.c_vision",
    "vision.py_transforms": "legacy.py_vision",
    "vision.py_transforms_util": "legacy.py_vision_util",
}


class Redirects:
    """An import finder and loader that gives existing modules further names."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, module: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package == "sporeform" and rest in OLD_PATHS:
            return self._redirect(name, f"sporeform.{OLD_PATHS[rest]}")
        return None

    def _redirect(self, name: str, ours: str) -> ModuleSpec:
        return ModuleSpec(name, self, loader_state=ours)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        self.bind(module.__name__, module.__spec__.loader_state)

    def bind(self, name: str, ours: str) -> None:
        """Make `name` the module `ours` itself."""
        sys.modules[name] = importlib.import_module(ours)
