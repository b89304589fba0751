import numpy as np
import pytest

from sporeform import text
from sporeform.core import dtypes


@pytest.mark.parametrize(
    ("kind", "strings", "numbers"),
    [
        (dtypes.int32, ["1e3", " +007 ", "-3.9", "25e-1", "0e999"], [1000, 7, -3, 2, 0]),
        (dtypes.int8, ["-128", "127." + "9" * 30], [-128, 127]),
        (dtypes.int64, [str(-(2**63)), str(2**63 - 1)], [-(2**63), 2**63 - 1]),
        (dtypes.uint64, [str(2**64 - 1)], [2**64 - 1]),
        (dtypes.float16, ["65504", "1e-9"], [65504, 0]),
        (dtypes.float32, ["3.4028235e38", "NaN", ".5", "5."], [3.4028235e38, np.nan, 0.5, 5]),
        (dtypes.float64, ["0.1234567890123456789012", "1e308"], [0.1234567890123456789, 1e308]),
    ],
    ids=str,
)
def test_numbers_are_read_exactly(kind, strings, numbers):
    expected = np.array(numbers, kind.dtype)
    np.testing.assert_array_equal(text.ToNumber(kind)(strings), expected, strict=True)


@pytest.mark.parametrize("kind", [dtypes.int32, dtypes.float32], ids=str)
@pytest.mark.parametrize(
    "string", ["1,234", "12abc", "0x10", "", "-", ".", "1e", "٣", "inf", "1 2"]
)
def test_a_number_must_fill_its_string(kind, string):
    with pytest.raises(RuntimeError, match=f"ToNumber: {string!r} is not a number"):
        text.ToNumber(kind)(["1", string])


@pytest.mark.parametrize(
    ("kind", "string"),
    [
        (dtypes.int8, "128"),
        (dtypes.int8, "-129"),
        (dtypes.uint8, "-0"),
        (dtypes.uint64, str(2**64)),
        (dtypes.int64, "1e19"),
        (dtypes.float16, "65520"),
        (dtypes.float32, "1e39"),
        (dtypes.float32, "1e-40"),
        (dtypes.float64, "1e999"),
        (dtypes.float64, "1e-999"),
    ],
    ids=str,
)
def test_a_number_must_fit_its_type(kind, string):
    with pytest.raises(RuntimeError, match="out of range"):
        text.ToNumber(kind)(string)


@pytest.mark.parametrize("kind", [dtypes.bool_, dtypes.string, np.int32], ids=str)
def test_to_number_takes_only_mindspores_number_types(kind):
    with pytest.raises(TypeError, match="ToNumber: data_type"):
        text.ToNumber(kind)


def test_bytes_and_text_convert_like_numpy():
    words = np.array([["北京", ""], ["a", "bcd"]])
    encoded = text.to_bytes(words, "gbk")
    np.testing.assert_array_equal(encoded, np.char.encode(words, "gbk"), strict=True)
    np.testing.assert_array_equal(text.to_str(encoded, "gbk"), words, strict=True)
    np.testing.assert_array_equal(text.to_str(words), words, strict=True)
    with pytest.raises(TypeError, match="to_str"):
        text.to_str([b"a"])
    with pytest.raises(ValueError, match="to_bytes"):
        text.to_bytes(["a"])


@pytest.mark.parametrize("longest", [0, 1, 15, 16, 17, 40])
def test_utf8_converts_like_numpy(longest):
    words = np.array([("a\0é中😀" * 9)[:n] + "x" * (n > 0) for n in range(longest + 1)] * 2)
    for view in words, words.reshape(2, -1).T, words[-1, ...]:
        encoded = np.array(np.char.encode(view).tolist())
        np.testing.assert_array_equal(text.to_bytes(view), encoded, strict=True)
        np.testing.assert_array_equal(text.to_str(encoded.T), view.T, strict=True)


@pytest.mark.parametrize("items", [[b"\xff"], [b"a\xc3", b"\xa9b"], [b"\xed\xa0\x80"]], ids=repr)
def test_bytes_that_are_not_utf8_are_refused(items):
    with pytest.raises(UnicodeDecodeError):
        text.to_str(np.array(items))
