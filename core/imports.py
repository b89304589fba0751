"""Imports that wait until they are needed."""

import contextlib
import importlib
from collections.abc import Callable, Iterator, Mapping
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


@contextlib.contextmanager
def needs_extra(owner: str, extra: str) -> Iterator[None]:
    """Say what to install if an import inside this block finds no module."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{owner} needs {error.name}: run pip install 'sporeform[{extra}]'"
        raise ModuleNotFoundError(message, name=error.name) from error
