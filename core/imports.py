"""Module attributes that are imported when first used."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def on_demand(namespace: dict[str, Any], targets: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a module's ``__getattr__``, which maps names to "module" or "module:attribute"."""

    def load(name: str) -> Any:
        if name not in targets:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        module_name, _, attribute = targets[name].partition(":")
        module = importlib.import_module(module_name)
        namespace[name] = getattr(module, attribute) if attribute else module
        return namespace[name]

    return load
