"""The matrices of the warps, rounded at the same steps as MindSpore's.

Each is six or nine numbers, row by row, and takes an input pixel's (x, y) to its output's.
"""

from libc.math cimport M_PI, cos, cosf, fabs, lrintf, sin, sinf, tanf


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


def pillow_inverse(double a, double b, double c, double d, double e, double f):
    cdef double scale = 1 / (a * e - b * d) if a * e != b * d else 0
    a, b, d, e = e * scale, -b * scale, -d * scale, a * scale
    # Pillow counts from the image's corner, and the matrix from the first pixel's centre.
    c, f = c + 0.5, f + 0.5
    return a, b, 0.5 - a * c - b * f, d, e, 0.5 - d * c - e * f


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
