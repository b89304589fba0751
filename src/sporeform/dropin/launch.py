"""``sporeform run``."""

import importlib.util
import os
import runpy
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _InstallOnImport:
    """Wait for the script to import MindSpore, since it may set environment variables first."""

    def find_spec(self, name: str, path: object, module: object = None) -> ModuleSpec | None:
        if name != "mindspore":
            return None
        sys.meta_path.remove(self)
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            sys.meta_path.insert(0, self)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_install(module: ModuleType) -> None:
            sys.meta_path.remove(self)
            execute(module)
            from sporeform.dropin.beside import install

            install()

        spec.loader.exec_module = execute_and_install
        return spec


def run(script: str, *arguments: str) -> None:
    """Do as ``python SCRIPT ARGUMENTS`` does, with sporeform as ``mindspore.dataset``."""
    if not os.path.isfile(script):
        sys.exit(f"sporeform: there is no script {script}")
    sys.argv[:] = [script, *arguments]
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    sys.meta_path.insert(0, _InstallOnImport())
    runpy.run_path(os.path.abspath(script), run_name="__main__")
