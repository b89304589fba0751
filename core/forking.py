"""Keep a forked process from waiting for a lock whose thread did not come along."""

import functools
import os
import sys
import threading
import weakref

#: Held while a large library is imported. Whoever forks under it inherits no half-made module.
importing = threading.RLock()

_locks: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()


def lock() -> threading.Lock:
    """Return a lock that is free after a fork. Code that holds it must not fork."""
    _locks.add(made := threading.Lock())
    return made


def _renew_property_locks() -> None:
    """Before Python 3.12, each cached property has one lock for all instances."""
    modules = [module for name, module in sys.modules.items() if name.startswith("sporeform.")]
    for cls in {
        cls for module in modules for cls in vars(module).values() if isinstance(cls, type)
    }:
        for member in vars(cls).values():
            if type(member) is functools.cached_property:
                vars(member)["lock"] = threading.RLock()


def _free_locks() -> None:
    global importing
    importing = threading.RLock()
    for held in [held for held in _locks if held.locked()]:
        held.release()
    if sys.version_info < (3, 12):
        _renew_property_locks()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
