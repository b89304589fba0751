from sporeform.core.deferred import Array

class Decoder:
    def window(
        self, top: int, left: int, height: int, width: int, rows: bytes | None = None
    ) -> Array | None:
        """Return a window's RGB pixels, or None if the file is left to the library.

        Args:
            rows: One byte for each row of the window. Rows with a zero may hold anything.
        """
