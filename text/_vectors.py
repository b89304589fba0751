"""Pretrained word vectors."""

import fnmatch
import functools
import os
import sys
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from sporeform.core import rules, textfiles
from sporeform.core.deferred import Array
from sporeform.core.operation import Block, operation
from sporeform.core.streams import Streams
from sporeform.text import _parsing
from sporeform.text._base import StringOperation
from sporeform.text._embedders import Embedder, GramEmbedder
from sporeform.text._strings import Strings, concatenate
from sporeform.text._words import WordTable

if TYPE_CHECKING:
    from typing_extensions import Self

_FORBIDDEN = "\\:*?\"<>|`&';"
_PATH = rules.Where(
    rules.FilePath(),
    lambda path: set(os.path.basename(path)).isdisjoint(_FORBIDDEN),
    f"whose file name holds none of {_FORBIDDEN}",
)


def _first_row(block: bytes) -> tuple[int, int]:
    """Return where the first row after any headers starts, and its width; 0 if there is none."""
    start = 0
    while start < len(block):
        end = block.index(b"\n", start)
        if (width := len(block[start:end].partition(b" ")[2].split())) > 1:
            return start, width
        if width == 0 and block[start:end].strip():
            return start, 1
        start = end + 1
    return start, 0


def _read(owner: str, path: str, most: int) -> tuple[Strings, Array]:
    parts: list[Strings] = []
    matrix, width = np.empty((0, 0), np.float32), 0
    for line, block in textfiles.blocks(owner, path):
        if not width:
            start, width = _first_row(block)
            line, block = line + block.count(b"\n", 0, start), block[start:]
            if width == 1:
                message = "expected a word and its values, with spaces between them"
                raise textfiles.error(owner, path, line, message)
            if not width:
                continue
        try:
            words, rows = _parsing.vector_rows(block, width, most - len(matrix))
        except _parsing.Malformed as error:
            raise textfiles.error(owner, path, line + error.args[0], error.args[1]) from None
        parts.append(words)
        # Growing in place spares a second copy of what may be gigabytes.
        matrix.resize((len(matrix) + len(rows), width), refcheck=False)
        matrix[len(matrix) - len(rows) :] = rows
        if len(matrix) == most:
            break
    if not width:
        raise RuntimeError(f"{owner}: {path} holds no vector of two or more values")
    return concatenate(parts), matrix


class Vectors:
    """Word vectors for `ToVectors`, read with `from_file`.

    Examples:
        >>> with open("vectors.txt", "w") as file:
        ...     print("cat 1 2", "dog 3 4", sep="\\n", file=file)
        >>> text.ToVectors(text.Vectors.from_file("vectors.txt"))("dog")
        array([3., 4.], dtype=float32)
    """

    _file_pattern: ClassVar[str] = "*"
    _embedder: ClassVar[type[Embedder]] = Embedder

    def __init__(self) -> None:
        self._data: tuple[Strings, Array] | None = None

    @classmethod
    def from_file(cls, file_path: str, max_vectors: int | None = None) -> "Self":
        """Read lines of a word and its values. Of equal words the first counts.

        Args:
            file_path: A UTF-8 file. Lines of two fields at its start are headers.
            max_vectors: How many rows to read. None or 0 means all.
        """
        owner = f"{cls.__name__}.from_file"
        path = rules.require(owner, "file_path", file_path, _PATH)
        most = rules.require(owner, "max_vectors", max_vectors, rules.OrNone(rules.Int(0)))
        if not fnmatch.fnmatchcase(os.path.basename(path), cls._file_pattern):
            raise RuntimeError(f"{owner}: the file must be named {cls._file_pattern}, got {path}")
        vectors = cls()
        vectors._data = _read(owner, path, most or sys.maxsize)
        return vectors

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self._data[1].shape if self._data else ()}>"


class GloVe(Vectors):
    """`Vectors` from a file named ``glove.*.txt``.

    Examples:
        >>> with open("glove.6B.2d.txt", "w") as file:
        ...     print("cat 1 2", file=file)
        >>> text.GloVe.from_file("glove.6B.2d.txt")
        <GloVe of shape (1, 2)>
    """

    _file_pattern = "glove.*.txt"


class FastText(Vectors):
    """`Vectors` from a file named ``*.vec``.

    Examples:
        >>> with open("wiki.vec", "w") as file:
        ...     print("1 2", "cat 1 2", sep="\\n", file=file)
        >>> text.FastText.from_file("wiki.vec")
        <FastText of shape (1, 2)>
    """

    _file_pattern = "*.vec"


class CharNGram(Vectors):
    """`Vectors` for runs of 2 to 4 characters. A word gets the mean of those that it holds.

    Examples:
        >>> with open("grams.txt", "w") as file:
        ...     print("2gram-#BEGIN#a 1 2", "3gram-ab#END# 3 4", sep="\\n", file=file)
        >>> text.ToVectors(text.CharNGram.from_file("grams.txt"))("ab")
        array([2., 3.], dtype=float32)
    """

    _embedder = GramEmbedder


@operation
class ToVectors(StringOperation):
    """Replace tokens by their vectors, one `float32` row each. A single token gives a 1-D vector.

    Args:
        vectors: The vectors.
        unk_init: The vector for unknown tokens. By default, zeros.
        lower_case_backup: Whether to lower the case of ASCII letters first. As in MindSpore, the
            original spelling is then never tried.

    Examples:
        >>> with open("vectors.txt", "w") as file:
        ...     print("cat 1 2", file=file)
        >>> text.ToVectors(text.Vectors.from_file("vectors.txt"), [9, 9])(["cat", "cow"]).tolist()
        [[1.0, 2.0], [9.0, 9.0]]
    """

    vectors: Annotated[Vectors, rules.Instance(Vectors)]
    unk_init: Annotated[
        Any,
        rules.OrNone(
            rules.Either(
                rules.Items(rules.Real(), (0,)),
                rules.Items(rules.Real(-3.4028235e38, 3.4028235e38)),
            )
        ),
    ] = None
    lower_case_backup: bool = False

    @functools.cached_property
    def _embedder(self) -> Embedder:
        if self.vectors._data is None:
            raise self._error("the vectors are empty; read them with from_file")
        words, matrix = self.vectors._data
        unknown = np.array(self.unk_init or [0] * matrix.shape[1], np.float32)
        if len(unknown) != matrix.shape[1]:
            raise self._error(f"unk_init must hold {matrix.shape[1]} values, got {len(unknown)}")
        return self.vectors._embedder(WordTable(words), matrix, unknown, self.lower_case_backup)

    def _apply(self, tokens: Strings) -> Array:
        rows = self._embedder.embed(tokens)
        return rows[0] if tokens.count == 1 else rows

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        tokens = self._accept(block)
        if tokens.row_ends is not None:
            return None
        samples = tokens.shape[0]
        rows = self._embedder.embed(tokens)
        return rows if tokens.count == samples else rows.reshape(samples, -1, rows.shape[1])
