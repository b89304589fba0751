"""A call of every public op, taken from the examples in the docstrings."""

import contextlib
import copy
import doctest
import functools
import io
import os
import tempfile
import warnings
from unittest import mock

import numpy as np

import sporeform
from sporeform import storage
from sporeform.core.operation import TensorOperation, shortcut

#: Examples write files, which their ops may read later.
FOLDER = tempfile.TemporaryDirectory()


def public_ops():
    """Return every public op class by its name, without the base classes."""
    return {
        name: cls
        for name, cls in storage.public_classes().items()
        if issubclass(cls, TensorOperation) and not name.endswith("TensorOperation")
    }


def predefined():
    """Return the names that a docstring's example may use without importing them."""
    names = {package: getattr(sporeform, package) for package in storage.PACKAGES}
    return names | {"np": np, "ds": sporeform.dataset, "sporeform": sporeform}


@functools.cache
def sample(name):
    """Return the op and the inputs of the first call in the class's example, or None."""
    cls, calls = public_ops()[name], []
    call = cls.__call__

    @shortcut
    def noted(op, *inputs, **named):
        if type(op) is cls:
            calls.append((op, copy.deepcopy([*inputs, *named.values()])))
        return call(op, *inputs, **named)

    names = predefined()
    before = os.getcwd()
    os.chdir(FOLDER.name)
    with (
        mock.patch.object(cls, "__call__", noted),
        warnings.catch_warnings(),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            for example in doctest.DocTestParser().get_examples(cls.__doc__):
                if not example.exc_msg:
                    exec(example.source, names)
        finally:
            os.chdir(before)
    return calls[0] if calls else None


def flat(result):
    """Return a call's outputs as a list of arrays."""
    if isinstance(result, tuple):
        return [array for part in result for array in flat(part)]
    return [np.asarray(result)]


def assert_same(actual, expected):
    for one, other in zip(flat(actual), flat(expected), strict=True):
        np.testing.assert_array_equal(one, other, strict=True)
