from sporeform.core.deferred import Array

def read_files(paths: list[str]) -> list[Array | None]:
    """Return each file's bytes as uint8, or None where one plain read did not give them.

    Python's `open` then reads that file, or words its error.
    """
