"""Read numbers from strings, and the lines of vector files and dictionaries."""

cimport numpy as cnp
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport NAN, fabs
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr

from sporeform.text._strings cimport Strings, append, end_string, new_strings, seal

import numpy as np

cnp.import_array()

cdef double[23] POWERS
POWERS[:] = [float(10**exponent) for exponent in range(23)]


class Malformed(ValueError):
    """Holds the position of the string or line at fault, from 0, and what is wrong with it."""


cdef struct Decimal:
    bint negative
    # Whether `digits` holds them all.
    bint exact
    uint64_t digits
    Py_ssize_t exponent


cdef inline const uint8_t* scan_digits(
    const uint8_t* at, const uint8_t* end, Decimal* out, bint fraction
) noexcept nogil:
    cdef uint64_t digits = out.digits
    cdef uint8_t digit
    cdef const uint8_t* start = at
    while at < end:
        digit = at[0] - 48
        if digit > 9:
            break
        if digits < 1844674407370955161ULL or digits == 1844674407370955161ULL and digit < 6:
            digits = digits * 10 + digit
        else:
            out.exact = False
            out.exponent += 1
        at += 1
    out.digits = digits
    out.exponent -= at - start if fraction else 0
    return at


cdef inline const uint8_t* scan(const uint8_t* at, const uint8_t* end, Decimal* out) noexcept nogil:
    """Read a decimal number, and return where it ends, or NULL if there is none."""
    cdef Decimal power = Decimal(False, True, 0, 0)
    if at >= end:
        return NULL
    out[0] = Decimal(at[0] == c"-", True, 0, 0)
    at += (at[0] == c"-") | (at[0] == c"+")
    cdef const uint8_t* start = at
    at = scan_digits(at, end, out, False)
    if at < end and at[0] == c".":
        start += 1
        at = scan_digits(at + 1, end, out, True)
    if at == start:
        return NULL
    if at + 1 < end and at[0] | 32 == c"e":
        power.negative = at[1] == c"-"
        start = at + 1 + (power.negative or at[1] == c"+")
        at = scan_digits(start, end, &power, False)
        out.exponent += (-1 if power.negative else 1) * <Py_ssize_t>min(power.digits, 1ULL << 40)
        if at == start:
            return NULL
    return at


cdef inline const uint8_t* read_real(
    const uint8_t* at, const uint8_t* end, double* out
) except? NULL nogil:
    """Read a number or "nan", correctly rounded. Return where it ends, or NULL if there is none."""
    cdef Decimal number
    cdef const uint8_t* after = scan(at, end, &number)
    if after == NULL:
        at += at < end and (at[0] == c"-" or at[0] == c"+")
        out[0] = NAN
        if end - at >= 3 and at[0] | 32 == c"n" and at[1] | 32 == c"a" and at[2] | 32 == c"n":
            return at + 3
    elif number.digits <= 1ULL << 53 and -22 <= number.exponent <= 22:
        # Both operands are exact, so one operation rounds correctly.
        out[0] = <double><long long>number.digits * (1 - 2 * number.negative)
        if number.exponent < 0:
            out[0] /= POWERS[-number.exponent]
        else:
            out[0] *= POWERS[number.exponent]
    else:
        with gil:
            out[0] = float(at[:after - at])
    return after


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == 32 or 9 <= byte <= 13


cdef inline const uint8_t* trim(const uint8_t** at, const uint8_t* end) noexcept nogil:
    """Move `at` past the blanks at the start, and return where those at the end begin."""
    while end > at[0] and is_blank((end - 1)[0]):
        end -= 1
    while at[0] < end and is_blank(at[0][0]):
        at[0] += 1
    return end


cdef int refuse(Py_ssize_t index, const char* reason) except -1 with gil:
    raise Malformed(index, reason.decode())


def reals(Strings texts not None, double smallest, double largest):
    """Return flat `float64` values, each 0, NaN or of a size within the limits."""
    cdef cnp.npy_intp count = texts.count, i
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &count, cnp.NPY_FLOAT64, 0)
    cdef double* values = <double*>cnp.PyArray_DATA(out)
    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef Decimal number
    with nogil:
        for i in range(count):
            at = texts.spans[i].data
            end = trim(&at, at + texts.spans[i].size)
            if read_real(at, end, values + i) != end:
                refuse(i, "is not a number")
            if fabs(values[i]) > largest or (
                fabs(values[i]) < smallest and scan(at, end, &number) and number.digits
            ):
                refuse(i, "is out of range")
    return out


def integers(Strings texts not None, uint64_t most_below, uint64_t most_above):
    """Return flat `uint64` values in two's complement, without their fractions."""
    cdef cnp.npy_intp count = texts.count, i
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &count, cnp.NPY_UINT64, 0)
    cdef uint64_t* values = <uint64_t*>cnp.PyArray_DATA(out)
    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef Decimal number = Decimal(False, True, 0, 0)
    cdef uint64_t most
    with nogil:
        for i in range(count):
            at = texts.spans[i].data
            end = trim(&at, at + texts.spans[i].size)
            if scan(at, end, &number) != end:
                refuse(i, "is not a number")
            most = most_below if number.negative else most_above
            while number.digits and number.exponent < 0:
                number.digits, number.exponent = number.digits // 10, number.exponent + 1
            while number.exact and 0 < number.digits <= most // 10 and number.exponent:
                number.digits, number.exponent = number.digits * 10, number.exponent - 1
            if not most or number.digits > most or number.digits and number.exponent:
                refuse(i, "is out of range")
            values[i] = -number.digits if number.negative else number.digits
    return out


cdef struct Lines:
    const uint8_t* next
    const uint8_t* stop
    Py_ssize_t index
    # The current line: its first field, and the rest without blanks around it.
    const uint8_t* word
    Py_ssize_t word_size
    const uint8_t* rest
    const uint8_t* end


cdef Lines lines_of(bytes block):
    cdef const uint8_t* data = block
    return Lines(data, data + len(block), -1, NULL, 0, NULL, NULL)


cdef bint next_line(Lines* lines) noexcept nogil:
    """Move to the next line that is not blank."""
    while True:
        lines.end = <const uint8_t*>memchr(lines.next, 10, lines.stop - lines.next)
        if lines.end == NULL:
            return False
        lines.word = lines.rest = lines.next
        lines.next, lines.index = lines.end + 1, lines.index + 1
        while lines.rest < lines.end and lines.rest[0] != 32:
            lines.rest += 1
        lines.word_size = lines.rest - lines.word
        lines.end = trim(&lines.rest, lines.end)
        if lines.rest < lines.end or not all_blank(lines.word, lines.word_size):
            return True


cdef inline bint all_blank(const uint8_t* at, Py_ssize_t size) noexcept nogil:
    cdef const uint8_t* end = trim(&at, at + size)
    return at == end


cdef int keep_word(const Lines* lines, Strings words) except -1 nogil:
    append(&words.text, lines.word, lines.word_size)
    return end_string(words, words.text.size - lines.word_size)


cdef tuple finish(Strings words, cnp.ndarray values):
    seal(words)
    words.shape = (words.count,)
    return words, values[:words.count]


def vector_rows(bytes block not None, Py_ssize_t width, Py_ssize_t most):
    """Read at most `most` lines of a word and `width` numbers, as words and a `float32` matrix."""
    if width < 1:
        raise ValueError("width must be positive")
    # A value takes two bytes or more, and the one spare row is for a line that turns out short.
    cdef cnp.ndarray out = np.empty((len(block) // (2 * width) + 1, width), np.float32)
    cdef float* row = <float*>cnp.PyArray_DATA(out)
    cdef Strings words = new_strings(None)
    cdef Lines lines = lines_of(block)
    cdef const uint8_t* at
    cdef Py_ssize_t found
    cdef double value
    with nogil:
        while words.count < most and next_line(&lines):
            at, found = lines.rest, 0
            while at < lines.end and found < width:
                at = read_real(at, lines.end, &value)
                if at == NULL or at < lines.end and at[0] != 32 or fabs(value) > 3.4028235e38:
                    with gil:
                        raise Malformed(lines.index, f"value {found + 1} is not a float32 number")
                row[found] = value
                found += 1
                while at < lines.end and at[0] == 32:
                    at += 1
            if found < width or at < lines.end:
                with gil:
                    raise Malformed(lines.index, f"expected {width} values, as in the first row")
            keep_word(&lines, words)
            row += width
    return finish(words, out)


def dictionary_rows(bytes block not None):
    """Read lines of a word, a frequency and a tag, as words and `float64` frequencies."""
    cdef cnp.ndarray out = np.empty(len(block) // 2 + 1)
    cdef double* value = <double*>cnp.PyArray_DATA(out)
    cdef Strings words = new_strings(None)
    cdef Lines lines = lines_of(block)
    cdef const uint8_t* at
    with nogil:
        while next_line(&lines):
            at = read_real(lines.rest, lines.end, value)
            if not (lines.word_size and at and at < lines.end and at[0] == 32) or memchr(
                at + 1, 32, lines.end - at - 1
            ):
                refuse(lines.index, "expected a word, a frequency and a tag, between single spaces")
            if not DBL_MIN <= value[0] <= DBL_MAX:
                refuse(lines.index, "the frequency must be above 0")
            keep_word(&lines, words)
            value += 1
    return finish(words, out)
