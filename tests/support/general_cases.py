"""Calls of the general transforms whose results are recorded from MindSpore."""

import numpy as np

GRID = np.arange(24).reshape(2, 3, 4)
WORDS = np.array(["ab", "b", "é"])
FLOATS = np.array([-1.5, 0.1, 2.9, 300.7], np.float32)
NUMBERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def cases(t, types):
    """Yield a name, an op and its inputs. `t` has the transforms, and `types` the element types."""
    for kind in NUMBERS:
        numbers = np.array([[3, 0, 3], [100, 1, 0]], kind)
        yield f"Unique/{kind}", t.Unique(), [numbers]
        yield f"PadEnd/{kind}", t.PadEnd([3, 2], 7), [numbers]
        yield f"Mask/{kind}", t.Mask(t.Relational.GT, 1), [numbers]
        yield f"TypeCast/from {kind}", t.TypeCast(types.int8), [numbers * 2]
        yield f"TypeCast/to {kind}", t.TypeCast(np.dtype(kind)), [FLOATS[1:]]
        if kind != "f2":
            yield f"Fill/{kind}", t.Fill(2.5), [numbers]
        if kind[0] != "f":
            yield f"OneHot/{kind}", t.OneHot(4), [numbers[0]]
    for shape in [(), (1,), (1, 1), (2, 1), (1, 2, 1)]:
        yield f"OneHot/{shape}", t.OneHot(3), [np.ones(shape, np.int32)]
    yield "OneHot/one class", t.OneHot(1), [[0, 0]]
    yield "OneHot/smooth", t.OneHot(7, 0.1), [np.array(2, np.uint8)]
    yield "TypeCast/name", t.TypeCast("int32"), [FLOATS]
    yield "TypeCast/bool", t.TypeCast(types.bool_), [[0, 256, -1]]
    yield "TypeCast/overflow", t.TypeCast(np.float16), [[1e6, -1e6]]
    yield "TypeCast/scalar", t.TypeCast(np.float32), [2**24 + 1]
    yield "TypeCast/text", t.TypeCast(types.string), [WORDS]
    yield "Fill/wraps", t.Fill(-1), [np.zeros(2, np.uint8)]
    yield "Fill/large", t.Fill(2**40 + 1), [[1, 2]]
    yield "Fill/bool", t.Fill(2), [[False]]
    yield "Fill/text", t.Fill("long"), [WORDS]
    yield "Fill/bytes", t.Fill(b"long"), [[b"a"]]
    for operator in t.Relational:
        yield f"Mask/{operator.name}", t.Mask(operator, 0.1), [FLOATS]
        yield f"Mask/{operator.name} text", t.Mask(operator, "b", types.uint8), [WORDS]
    yield "Mask/bytes", t.Mask(t.Relational.EQ, "é"), [np.char.encode(WORDS, "utf-8")]
    yield "Mask/bytes constant", t.Mask(t.Relational.EQ, b"b", types.float16), [WORDS]
    yield "Mask/scalar", t.Mask(t.Relational.EQ, True), [True]
    yield "PadEnd/zeros", t.PadEnd([1, 4, 5]), [GRID]
    yield "PadEnd/scalar", t.PadEnd([3]), [5]
    yield "PadEnd/wraps", t.PadEnd([3], 300), [np.zeros(1, np.uint8)]
    yield "PadEnd/text", t.PadEnd([5], "<pad>"), [WORDS]
    yield "PadEnd/empty text", t.PadEnd([4]), [WORDS]
    selections = [
        (),
        (1,),
        (-1, [0, 2]),
        ([0, 0], [2, -1], [3]),
        (slice(0, 99), slice(2, 0, -1)),
        (slice(5, 9),),
        (None, True, slice(2)),
        (..., 1),
    ]
    for slices in selections:
        yield f"Slice/{slices}", t.Slice(*slices), [GRID]
    yield "Concatenate/ends", t.Concatenate(-1, FLOATS[:1], FLOATS[2:]), [FLOATS, FLOATS[::-1]]
    yield "Concatenate/text", t.Concatenate(append=np.array(["long"])), [WORDS]
    yield "Duplicate/", t.Duplicate(), [GRID]
    yield "Unique/nan", t.Unique(), [[[np.nan, 0.0, -0.0, np.nan, 1]]]
    to_float = t.TypeCast(types.float32)
    yield "Compose/function", t.Compose([lambda x: x + 1, to_float]), [[1, 2]]
    yield "Compose/list out", t.Compose([t.Duplicate(), lambda x, y: [x, y]]), [[1]]
    yield "Compose/columns", t.Compose([t.Compose([t.Duplicate()]), t.Concatenate()]), [WORDS]
    yield "RandomApply/always", t.RandomApply([t.Fill(3), to_float], 1.0), [[1]]
    yield "RandomApply/never", t.RandomApply([to_float], 0.0), [[1]]
    yield "RandomChoice/", t.RandomChoice([t.Duplicate()]), [[1]]
    yield "RandomOrder/", t.RandomOrder([t.Fill(3), to_float]), [np.array([1])]
