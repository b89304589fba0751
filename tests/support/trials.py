"""Generated calls of every op, and generated chains of ops from all families."""

import contextlib
import copy
import functools
import itertools
import warnings
import zlib
from unittest import mock

import numpy as np
import oddities
import samples

from sporeform import vision
from sporeform.core import limits, seeding
from sporeform.core.chain import Container, Function, leaves
from sporeform.text import PythonTokenizer

REFUSALS = TypeError, ValueError, RuntimeError


def holds_code(op):
    in_leaves = any(isinstance(leaf, Function) for leaf in leaves([op]))
    return in_leaves or isinstance(op, PythonTokenizer)


@functools.cache
def names():
    """Return the ops whose examples run only our code."""
    found = {name: samples.sample(name) for name in samples.public_ops()}
    return sorted(name for name, call in found.items() if call and not holds_code(call[0]))


@contextlib.contextmanager
def small_limits():
    """Refuse what is merely large, so that no trial takes long. Arithmetic on NaN may warn."""
    with mock.patch.object(limits, "MAX_SIZE", 2**20), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def outcome(op, inputs):
    """Return a seeded call's arrays, or the exception with which it was refused."""
    seeding.set_seed(1)
    try:
        return samples.flat((copy.deepcopy(op) if op._remembers else op)(*inputs))
    except REFUSALS as error:
        return error


def odd_call(name, seed):
    """Return the op, with odd arguments if it takes them, and inputs of which most are odd."""
    op, inputs = samples.sample(name)
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    # These read a large dictionary when they are made.
    if seed % 2 and "Jieba" not in name and (arguments := oddities.odd_arguments(rng, op)):
        with contextlib.suppress(*REFUSALS):
            op = type(op)(**arguments)
    return op, copy.deepcopy(inputs) if seed % 4 == 1 else oddities.odd_inputs(rng, inputs)


def check_call(name, seed):
    """A call is refused by name, or gives what it gives for a plain copy. No input changes."""
    op, inputs = odd_call(name, seed)
    plain = [x.copy() if isinstance(x, np.ndarray) else x for x in inputs]
    before = copy.deepcopy(plain)
    found = outcome(op, inputs)
    if not getattr(op, "inplace", False):
        for now, then in zip(inputs, before, strict=True):
            assert not isinstance(now, np.ndarray) or now.tobytes() == then.tobytes()
    if isinstance(found, Exception):
        assert type(op).__name__ in str(found) or isinstance(op, Container), repr(found)
    else:
        assert isinstance(op, Container) or all(array.dtype.kind in "biufSU" for array in found)
        samples.assert_same(tuple(found), tuple(outcome(op, plain)))
    return found


def print_digests(seeds):
    """Print a line that sums up each odd call, for another build to be compared with."""
    with small_limits():
        for name, seed in itertools.product(names(), range(seeds)):
            found = outcome(*odd_call(name, seed))
            arrays = [] if isinstance(found, Exception) else found
            # The sign and payload of a NaN depend on the instruction that made it.
            arrays = [np.where(a == a, a, np.nan) if a.dtype.kind == "f" else a for a in arrays]
            parts = [(a.shape, a.dtype.kind == "O" or zlib.crc32(a.tobytes())) for a in arrays]
            print(name, seed, parts)


@functools.cache
def _links():
    """Return the ops that take one column, by family."""
    families = {}
    for name in names():
        op, inputs = samples.sample(name)
        if len(inputs) == 1 and not op._remembers:
            families.setdefault(name.split(".")[0], []).append(name)
    return families


def _start(rng, family):
    if family == "text":
        return np.array(
            " ".join(oddities.pick(rng, ["Hello", "a", "é天", "12", "b,"]) for _ in "123")
        )
    if family == "audio":
        shape = oddities.pick(rng, [(), (1,), (2,)])
        return rng.uniform(-1, 1, (*shape, rng.integers(500, 3000))).astype(
            oddities.pick(rng, "fd")
        )
    image = rng.integers(256, size=(*rng.integers(4, 70, 2), oddities.pick(rng, [1, 3, 3, 3])))
    return image.astype(oddities.pick(rng, "BBBBf"))


def odd_chain(seed):
    """Return an input, and ops of which each takes what the one before it gives."""
    rng = np.random.default_rng(seed)
    family = oddities.pick(rng, ["vision", "vision", "vision", "audio", "text"])
    first = value = _start(rng, family)
    if family == "vision" and value.dtype == np.uint8 and rng.random() < 0.3:
        first = vision.encode_jpeg(value)
    ops = [] if first is value else [vision.Decode(bool(rng.random() < 0.3))]
    value = ops[0](first) if ops else first
    for _ in range(25):
        pool = _links()[family if rng.random() < 0.8 else oddities.pick(rng, list(_links()))]
        op, _ = odd_call(oddities.pick(rng, pool), int(rng.integers(25)) * 4 + 1)
        with contextlib.suppress(*REFUSALS):
            out = op(value)
            if not isinstance(out, tuple) and 0 < np.asarray(out).size < 100_000:
                ops, value = [*ops, op], out
        if len(ops) == 6:
            break
    return first, ops
