import pytest


@pytest.fixture
def write(tmp_path):
    """Return a function that writes a file, plainly or as Windows does, and gives its path."""

    def write(content, name="file.txt", windows=False):
        content = "\ufeff" + content.replace("\n", "\r\n") if windows else content
        (tmp_path / name).write_bytes(content.encode())
        return str(tmp_path / name)

    return write
