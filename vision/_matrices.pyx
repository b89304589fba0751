"""The matrices of the warps, rounded at the same steps as MindSpore's or Pillow's.

Each is six or nine numbers, row by row, and takes an input pixel's (x, y) to its output's. Those
for Pillow are six or eight, and go the other way.
"""

from libc.math cimport M_PI, ceil, cos, cosf, fabs, floor, lrintf, sin, sinf, tanf

import numpy as np


cdef inline float radians(float degrees) noexcept:
    return M_PI * degrees / 180


def as_float32(float value):
    return value


def affine_matrix(
    int height, int width, float degrees, float right, float down, float scale, float shear_x,
    float shear_y
):
    cdef float turn = radians(degrees), p = radians(shear_x), q = radians(-shear_y)
    cdef float both = turn + q, x = (width - 1) / 2.0, y = (height - 1) / 2.0, one = 1
    cdef float a = scale * cosf(both) / cosf(q)
    cdef float b = scale * (-cosf(both) * tanf(p) / cosf(q) - sinf(turn))
    cdef float c = scale * sinf(both) / cosf(q)
    cdef float d = scale * (-sinf(both) * tanf(p) / cosf(q) + cosf(turn))
    return a, b, (one - a) * x - b * y + right, c, d, (one - d) * y - c * x + down


cdef float span(float centre, float first, float second) noexcept:
    """Measure a turned rectangle along one axis, from its corners' float32 positions."""
    cdef float one = centre - first - second, other = centre + first - second
    cdef float third = centre + centre - one, fourth = centre + centre - other
    return max(one, other, third, fourth) - min(one, other, third, fourth)


def rotation_matrix(int height, int width, float degrees, center, bint expand):
    cdef float x = (width - 1) / 2.0, y = (height - 1) / 2.0
    if center is not None:
        x, y = center
    cdef double cosine = cos(degrees * (M_PI / 180)), sine = sin(degrees * (M_PI / 180))
    cdef double right = (1 - cosine) * x - sine * y, down = sine * x + (1 - cosine) * y
    cdef float new_height, new_width, a = sine / 2, b = cosine / 2
    if expand:
        new_width = span((width - 1) / 2.0, a * height, b * width)
        new_height = span((height - 1) / 2.0, b * height, a * width)
        right += new_width / 2.0 - width / 2.0
        down += new_height / 2.0 - height / 2.0
        height, width = lrintf(new_height), lrintf(new_width)
    return (cosine, sine, right, -sine, cosine, down), (height, width)


def perspective_matrix(start, end):
    cdef double[8][9] rows
    cdef double factor
    cdef float x, y, u, v
    cdef int i, j, k, pivot
    for i in range(4):
        (x, y), (u, v) = start[i], end[i]
        rows[i] = [x, y, 1, 0, 0, 0, -x * u, -y * u, u]
        rows[i + 4] = [0, 0, 0, x, y, 1, -x * v, -y * v, v]
    # Gaussian elimination in OpenCV's order, since the last bit decides samples that lie on a tie.
    for i in range(8):
        pivot = i
        for j in range(i + 1, 8):
            pivot = j if fabs(rows[j][i]) > fabs(rows[pivot][i]) else pivot
        if fabs(rows[pivot][i]) < 1e-13:
            return None
        for k in range(9):
            rows[i][k], rows[pivot][k] = rows[pivot][k], rows[i][k]
        for j in range(i + 1, 8):
            factor = rows[j][i] * (-1 / rows[i][i])
            for k in range(i + 1, 9):
                rows[j][k] += factor * rows[i][k]
    for i in reversed(range(8)):
        for k in range(i + 1, 8):
            rows[i][8] -= rows[i][k] * rows[k][8]
        rows[i][8] /= rows[i][i]
    return (*[rows[i][8] for i in range(8)], 1.0)


def pillow_inverse(double a, double b, double c, double d, double e, double f):
    cdef double scale = 1 / (a * e - b * d) if a * e != b * d else 0
    a, b, d, e = e * scale, -b * scale, -d * scale, a * scale
    # Pillow counts from the image's corner, and the matrix from the first pixel's centre.
    c, f = c + 0.5, f + 0.5
    return a, b, 0.5 - a * c - b * f, d, e, 0.5 - d * c - e * f


cdef double whole_span(double across, double down, double start) noexcept:
    """Count the pixels that a turned rectangle touches along one axis."""
    cdef double first = start, second = across + start, third = down + start
    cdef double fourth = across + down + start
    return ceil(max(first, second, third, fourth)) - floor(min(first, second, third, fourth))


def pillow_rotation(double height, double width, double degrees, center, bint expand):
    cdef double x = width / 2, y = height / 2, angle = degrees * (M_PI / 180)
    if center is not None:
        x, y = center
    cdef double cosine = round(cos(angle), 15), sine = round(sin(angle), 15)
    cdef double right = sine * y - cosine * x + x, down = -sine * x - cosine * y + y
    cdef double new_height = height, new_width = width
    if expand:
        new_width = whole_span(cosine * width, -sine * height, right)
        new_height = whole_span(sine * width, cosine * height, down)
        x, y = (width - new_width) / 2, (height - new_height) / 2
        right, down = cosine * x - sine * y + right, sine * x + cosine * y + down
    return (cosine, -sine, right, sine, cosine, down), (int(new_height), int(new_width))


def pillow_perspective(start, end):
    system = np.empty((8, 9))
    cdef double[:, ::1] rows = system
    cdef double[18] pair
    cdef long long x, y, u, v
    cdef int i, k
    for i in range(4):
        (u, v), (x, y) = start[i], end[i]
        pair = [x, y, 1, 0, 0, 0, -u * x, -u * y, u, 0, 0, 0, x, y, 1, -v * x, -v * y, v]
        for k in range(18):
            rows[2 * i + k // 9, k % 9] = pair[k]
    # Least squares, as in MindSpore: Pillow truncates, so even the last bit shows in the pixels.
    return tuple(np.linalg.lstsq(system[:, :8], system[:, 8], rcond=None)[0].tolist())
