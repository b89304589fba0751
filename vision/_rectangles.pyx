"""Draw the random rectangles of resized crops, of erasing and of CutMix, and paste the last."""

cimport numpy as cnp
from libc.math cimport exp, floor, log, rint, sqrt
from libc.string cimport memcpy

from sporeform.core.streams cimport Stream

from sporeform.transforms._strides import dense

cnp.import_array()


cdef inline double whole(double value, bint pillow) noexcept:
    return rint(value) if pillow else floor(value + 0.5)


def draw_window(Stream rng not None, image, tuple scale, tuple ratio, Py_ssize_t attempts):
    cdef Py_ssize_t full_height = image.height, full_width = image.width, top, left, _
    cdef bint pillow = image.pillow
    cdef double area, shape, height, width, narrowest = ratio[0], widest = ratio[1]
    for _ in range(attempts):
        area = full_height * full_width * rng.uniform(scale[0], scale[1])
        shape = exp(rng.uniform(log(narrowest), log(widest)))
        width = max(whole(sqrt(area * shape), pillow), 1)
        height = max(whole(width / shape, pillow), 1)
        if height <= full_height and width <= full_width:
            top = rng.integer(0, full_height - <Py_ssize_t>height)
            return top, rng.integer(0, full_width - <Py_ssize_t>width), int(height), int(width)
    height = min(max(whole(full_width / narrowest, pillow), 1), full_height)
    width = min(max(whole(full_height * widest, pillow), 1), full_width)
    top = <Py_ssize_t>whole((full_height - height) / 2, pillow)
    left = <Py_ssize_t>whole((full_width - width) / 2, pillow)
    return top, left, int(height), int(width)


def draw_erasure(Stream rng not None, tuple shape, tuple scale, tuple ratio, Py_ssize_t attempts):
    cdef Py_ssize_t full_height = shape[1], full_width = shape[2], _
    cdef double area, aspect, height, width
    for _ in range(attempts):
        area = full_height * full_width * rng.uniform(scale[0], scale[1])
        aspect = rng.uniform(ratio[0], ratio[1])
        width = whole(sqrt(area * aspect), False)
        height = whole(width / aspect, False)
        if height < full_height and width < full_width:
            top = rng.integer(0, full_height - <Py_ssize_t>height)
            left = rng.integer(0, full_width - <Py_ssize_t>width)
            return [top, left, int(height), int(width), rng.integer(0, 2 ** 52)]
    return []


cdef tuple span(rng, Py_ssize_t length, double share):
    cdef Py_ssize_t centre = rng.integer(0, length), reach = <Py_ssize_t>(length * share) // 2
    cdef Py_ssize_t start = max(centre - reach, 0), stop = centre + reach
    # As in MindSpore, only a box of one pixel can reach the last one.
    if start >= length - 1:
        return length - 1, length
    return start, length - 1 if stop >= length else stop if reach else start + 1


def draw_patches(rng, count, Py_ssize_t height, Py_ssize_t width, alpha, prob):
    cdef list patches = []
    cdef double share
    for partner in rng.permutation(count).tolist():
        if rng.chance(prob):
            share = sqrt(1 - <double>rng.beta(alpha))
            patches.append([partner, *span(rng, height, share), *span(rng, width, share)])
        else:
            patches.append([partner, 0, 0, 0, 0])
    return patches


def paste_patches(cnp.ndarray images not None, int row_axis, patches):
    if not (
        images.ndim == 4 and row_axis in (1, 2) and cnp.PyArray_ISNUMBER(images)
        and cnp.PyArray_SIZE(images) and len(patches) == images.shape[0]
    ):
        raise ValueError("expected a batch of images, and a rectangle for each")
    images = dense(images)
    cdef cnp.ndarray out = images.copy()
    cdef cnp.ndarray partners = cnp.PyArray_EMPTY(1, images.shape, cnp.NPY_INTP, 0)
    cdef cnp.ndarray kept = cnp.PyArray_EMPTY(1, images.shape, cnp.NPY_FLOAT64, 0)
    cdef Py_ssize_t count = images.shape[0], planes = 1 if row_axis == 1 else images.shape[1]
    cdef Py_ssize_t height = images.shape[row_axis], width = images.shape[row_axis + 1]
    cdef Py_ssize_t frame = cnp.PyArray_NBYTES(images) // count
    cdef Py_ssize_t pixel = frame // (planes * height * width)
    cdef Py_ssize_t i, partner, top, bottom, left, right, plane, y, at
    for i in range(count):
        partner, top, bottom, left, right = patches[i]
        if not (
            0 <= partner < count and 0 <= top <= bottom <= height and 0 <= left <= right <= width
        ):
            raise ValueError("a rectangle lies outside the batch")
        (<cnp.npy_intp*>partners.data)[i] = partner
        (<double*>kept.data)[i] = 1 - (bottom - top) * (right - left) / <double>(height * width)
        with nogil:
            for plane in range(planes):
                for y in range(top, bottom):
                    at = ((plane * height + y) * width + left) * pixel
                    memcpy(
                        out.data + i * frame + at, images.data + partner * frame + at,
                        (right - left) * pixel
                    )
    return out, partners, kept
