from sporeform.core.deferred import Array

class Coordinates:
    """Rows of boxes or points on an image. Each step clips the boxes to the new image.

    Args:
        rows: One per box or point. Further columns are carried along. It is not changed.
        format: "xywh", "xyxy", "cxcywh" or "yolo" for boxes, whose numbers count from the image's
            corner; "xy" for points, whose numbers count from the first pixel's centre.

    Raises:
        ValueError: With the rest of a sentence that starts with the name of `rows`.
    """

    def __init__(self, rows: Array, format: str, height: int, width: int) -> None: ...
    def first_outside(self) -> int | None:
        """Return the first row that reaches beyond the image."""
    def move(
        self, y_factor: float, x_factor: float, down: float, right: float, height: int, width: int
    ) -> None:
        """Multiply, then shift, into an image of that size."""
    def warp(self, matrix: tuple[float, ...], height: int, width: int) -> None:
        """Follow a warp's matrix. A box becomes the upright box around its four corners."""
    def array(self, drop: bool = True, min_size: float = 0, min_visibility: float = 0) -> Array:
        """Return the rows in their format: float64 if they came so, and otherwise float32.

        `drop` leaves out those that have left the image, or of which less than the limits is left.
        """
