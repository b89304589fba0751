"""Boxes and points that follow an image through crops, flips, resizes and warps."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, isfinite
from libc.string cimport memcpy

cnp.import_array()

cdef enum Format:
    POINT
    XYWH
    XYXY
    CXCYWH
    YOLO

cdef dict FORMATS = {"xy": POINT, "xywh": XYWH, "xyxy": XYXY, "cxcywh": CXCYWH, "yolo": YOLO}


# Measured from the image's top left corner, so that pixel i spans i to i + 1.
cdef struct Box:
    double left, top, right, bottom
    double visible  # the share of it that has stayed inside the image


cdef inline double get(const char* row, Py_ssize_t column, bint wide) noexcept:
    return (<const double*>row)[column] if wide else (<const float*>row)[column]


cdef inline void put(char* row, Py_ssize_t column, bint wide, double value) noexcept:
    if wide:
        (<double*>row)[column] = value
    else:
        (<float*>row)[column] = value


cdef inline double within(double value, double limit) noexcept:
    return min(value, limit) if value > 0 else 0


@cython.final
cdef class Coordinates:
    """See `_coordinates.pyi`."""

    cdef cnp.ndarray rows
    cdef Box* boxes
    cdef Py_ssize_t count, row_bytes
    cdef Format format
    cdef bint wide
    cdef double height, width

    def __cinit__(self, cnp.ndarray rows not None, str format, double height, double width):
        self.format, self.height, self.width = FORMATS[format], height, width
        cdef int columns = 2 if self.format == POINT else 4
        if rows.ndim != 2 or rows.shape[1] < columns:
            raise ValueError(f"must have shape (N, {columns} or more), got {(<object>rows).shape}")
        self.wide = cnp.PyArray_TYPE(rows) == cnp.NPY_FLOAT64
        self.rows = cnp.PyArray_FROMANY(
            rows, cnp.NPY_FLOAT64 if self.wide else cnp.NPY_FLOAT32, 2, 2,
            cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
        )
        self.count, self.row_bytes = rows.shape[0], rows.shape[1] * (8 if self.wide else 4)
        self.boxes = <Box*>PyMem_Malloc(self.count * sizeof(Box))
        if not self.boxes:
            raise MemoryError
        cdef Py_ssize_t i
        for i in range(self.count):
            if not self.read(self.rows.data + i * self.row_bytes, &self.boxes[i]):
                raise ValueError(
                    f"must be finite, with no negative size; row {i} is {rows[i].tolist()} "
                    f"in the format {format}"
                )

    def __dealloc__(self):
        PyMem_Free(self.boxes)

    cdef bint read(self, const char* row, Box* box) noexcept:
        cdef double x = get(row, 0, self.wide), y = get(row, 1, self.wide)
        if self.format == POINT:
            box[0] = Box(x + 0.5, y + 0.5, x + 0.5, y + 0.5, 1)
            return True
        cdef double w = get(row, 2, self.wide), h = get(row, 3, self.wide)
        if self.format == YOLO:
            x, y, w, h = x * self.width, y * self.height, w * self.width, h * self.height
        if self.format in (CXCYWH, YOLO):
            x, y = x - w / 2, y - h / 2
        box[0] = Box(x, y, w, h, 1) if self.format == XYXY else Box(x, y, x + w, y + h, 1)
        return isfinite(x + y + w + h) and box.right >= x and box.bottom >= y

    cdef void write(self, Box box, char* row) noexcept:
        cdef double x = box.left, y = box.top, w = box.right - x, h = box.bottom - y
        if self.format == POINT:
            x, y = x - 0.5, y - 0.5
        elif self.format == XYXY:
            w, h = box.right, box.bottom
        elif self.format != XYWH:
            x, y = x + w / 2, y + h / 2
        if self.format == YOLO:
            x, y, w, h = x / self.width, y / self.height, w / self.width, h / self.height
        put(row, 0, self.wide, x)
        put(row, 1, self.wide, y)
        if self.format != POINT:
            put(row, 2, self.wide, w)
            put(row, 3, self.wide, h)

    def first_outside(self):
        # Sums of float32 values may pass the edge by a rounding error.
        cdef double right = self.width * (1 + 1e-6), bottom = self.height * (1 + 1e-6)
        cdef Py_ssize_t i
        cdef Box box
        for i in range(self.count):
            box = self.boxes[i]
            if box.left < 0 or box.top < 0 or box.right > right or box.bottom > bottom:
                return i
        return None

    cdef void clip(self, Box* box) noexcept:
        cdef double width = self.width, height = self.height
        if self.format == POINT:
            box.visible *= 0 <= box.left < width and 0 <= box.top < height
            return
        cdef double area = (box.right - box.left) * (box.bottom - box.top)
        if not (box.right >= 0 and box.left <= width and box.bottom >= 0 and box.top <= height):
            box.visible = 0
        box.left, box.right = within(box.left, width), within(box.right, width)
        box.top, box.bottom = within(box.top, height), within(box.bottom, height)
        if area > 0:
            box.visible *= (box.right - box.left) * (box.bottom - box.top) / area

    def move(
        self, double y_factor, double x_factor, double down, double right, double height,
        double width
    ):
        cdef Py_ssize_t i
        cdef Box* box
        self.height, self.width = height, width
        for i in range(self.count):
            box = &self.boxes[i]
            box.left, box.right = box.left * x_factor + right, box.right * x_factor + right
            box.top, box.bottom = box.top * y_factor + down, box.bottom * y_factor + down
            if x_factor < 0:
                box.left, box.right = box.right, box.left
            if y_factor < 0:
                box.top, box.bottom = box.bottom, box.top
            self.clip(box)

    def warp(self, tuple matrix, double height, double width):
        cdef double[9] m = [0, 0, 0, 0, 0, 0, 0, 0, 1]
        cdef double x, y, depth
        cdef Py_ssize_t i, corner, behind
        cdef Box old, new
        for i in range(min(len(matrix), 9)):
            m[i] = matrix[i]
        self.height, self.width = height, width
        for i in range(self.count):
            old, behind = self.boxes[i], 0
            new = Box(INFINITY, INFINITY, -INFINITY, -INFINITY, old.visible)
            for corner in range(4):
                # The matrix counts from the first pixel's centre.
                x = (old.right if corner & 1 else old.left) - 0.5
                y = (old.bottom if corner & 2 else old.top) - 0.5
                depth = m[6] * x + m[7] * y + m[8]
                behind += depth <= 0
                x, y = (
                    (m[0] * x + m[1] * y + m[2]) / depth + 0.5,
                    (m[3] * x + m[4] * y + m[5]) / depth + 0.5,
                )
                if self.format == POINT:
                    new = Box(x, y, x, y, old.visible)
                    break
                new.left, new.right = min(new.left, x), max(new.right, x)
                new.top, new.bottom = min(new.top, y), max(new.bottom, y)
            # A box across a perspective's horizon has no bounds.
            if self.format != POINT and behind % 4:
                new.visible = 0
            self.boxes[i] = new
            self.clip(&self.boxes[i])

    cdef inline bint is_kept(self, Py_ssize_t i, double min_size, double min_visibility) noexcept:
        cdef Box box = self.boxes[i]
        # The margins keep rounding errors from dropping a box that is right at a limit.
        return (
            box.visible > 0 and box.visible >= min_visibility - 1e-9
            and min(box.right - box.left, box.bottom - box.top) >= min_size - 1e-9
        )

    def array(self, bint drop=True, double min_size=0, double min_visibility=0):
        cdef cnp.npy_intp[2] extents = [0, self.rows.shape[1]]
        cdef Py_ssize_t i
        for i in range(self.count):
            extents[0] += not drop or self.is_kept(i, min_size, min_visibility)
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(2, extents, cnp.PyArray_TYPE(self.rows), 0)
        cdef char* row = out.data
        for i in range(self.count):
            if not drop or self.is_kept(i, min_size, min_visibility):
                memcpy(row, self.rows.data + i * self.row_bytes, self.row_bytes)
                self.write(self.boxes[i], row)
                row += self.row_bytes
        return out
