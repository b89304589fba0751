"""Subword models, trained and run by the sentencepiece package."""

import functools
import io
import itertools
import os
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np

from sporeform.core import rules, textfiles
from sporeform.core.enums import IntChoice
from sporeform.core.operation import Block, operation
from sporeform.core.plainfiles import write_whole
from sporeform.text._base import TEXT, Tokenizer
from sporeform.text._ragged import Ragged
from sporeform.text._strings import Strings, from_list
from sporeform.text._vocab import column_texts

_OWN_SETTINGS = ("input", "model_prefix", "vocab_size", "character_coverage", "model_type")


class SentencePieceModel(IntChoice):
    """The kind of model to train: unigram, byte-pair encoding, characters or whole words.

    Examples:
        >>> text.SentencePieceModel.BPE
        SentencePieceModel.BPE
    """

    UNIGRAM = 0
    BPE = 1
    CHAR = 2
    WORD = 3


class SPieceTokenizerOutType(IntChoice):
    """Whether `SentencePieceTokenizer` gives the pieces or their ids.

    Examples:
        >>> text.SPieceTokenizerOutType.INT
        SPieceTokenizerOutType.INT
    """

    STRING = 0
    INT = 1


class SPieceTokenizerLoadType(IntChoice):
    """Where a model comes from. No op takes it: `SentencePieceTokenizer` goes by its argument.

    Examples:
        >>> text.SPieceTokenizerLoadType.FILE
        SPieceTokenizerLoadType.FILE
    """

    FILE = 0
    MODEL = 1


class SentencePieceVocab:
    """A trained SentencePiece model. Train one with `from_file` or `from_dataset`.

    Examples:
        >>> data = ds.GeneratorDataset(["ab ba"], "text")
        >>> kind = text.SentencePieceModel.CHAR
        >>> vocab = text.SentencePieceVocab.from_dataset(data, ["text"], 6, 1.0, kind, {})
        >>> text.SentencePieceTokenizer(vocab, text.SPieceTokenizerOutType.STRING)("ba").tolist()
        ['▁', 'b', 'a']
    """

    def __init__(self) -> None:
        self._model: bytes | None = None

    @classmethod
    def from_file(
        cls,
        file_path: list[str],
        vocab_size: int,
        character_coverage: float,
        model_type: SentencePieceModel,
        params: dict[str, str],
    ) -> "SentencePieceVocab":
        """Train on the lines of UTF-8 files.

        Args:
            file_path: A list of the files.
            vocab_size: The number of pieces.
            character_coverage: The share of the text's characters that must have a piece.
            model_type: The kind of model.
            params: Further options of sentencepiece's trainer, with strings as values.
        """
        owner = "SentencePieceVocab.from_file"
        paths = rules.require(owner, "file_path", file_path, rules.Items(rules.FilePath()))
        lines = (line for path in paths for _, line in textfiles.lines(owner, path))
        return cls._train(owner, lines, vocab_size, character_coverage, model_type, params)

    @classmethod
    def from_dataset(
        cls,
        dataset: Any,
        col_names: list[str],
        vocab_size: int,
        character_coverage: float,
        model_type: SentencePieceModel,
        params: dict[str, str],
    ) -> "SentencePieceVocab":
        """Train on the first of a dataset's columns `col_names`. The rest is as in `from_file`."""
        owner = "SentencePieceVocab.from_dataset"
        names = rules.require(owner, "col_names", col_names, rules.Items(TEXT))
        lines = itertools.chain.from_iterable(column_texts(owner, dataset, names[:1]))
        return cls._train(owner, lines, vocab_size, character_coverage, model_type, params)

    @classmethod
    def _train(
        cls, owner: str, lines: Iterable[str], size: Any, coverage: Any, kind: Any, params: Any
    ) -> "SentencePieceVocab":
        import sentencepiece

        rules.require(owner, "vocab_size", size, rules.Int(0))
        rules.require(owner, "character_coverage", coverage, rules.PROBABILITY)
        rules.require(owner, "model_type", kind, rules.Instance(SentencePieceModel))
        options: dict[str, Any] = {"minloglevel": "1"}
        for name, value in rules.require(owner, "params", params, rules.Instance(dict)).items():
            if rules.require(owner, "each key of params", name, TEXT) not in _OWN_SETTINGS:
                options[name] = rules.require(owner, f"params[{name!r}]", value, TEXT)
        # The trainer keeps every sentence anyway, and would hide an error in reading them.
        sentences, model = [line for line in lines if line], io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sentences),
                model_writer=model,
                vocab_size=size,
                character_coverage=coverage,
                model_type=kind.name.lower(),
                **options,
            )
        except (OSError, RuntimeError, SyntaxError, ValueError) as error:
            raise RuntimeError(f"{owner}: training failed: {error}") from None
        vocab = cls()
        vocab._model = model.getvalue()
        return vocab

    @classmethod
    def save_model(cls, vocab: "SentencePieceVocab", path: str, filename: str) -> None:
        """Write `vocab` as a standard model file, `filename`, in the existing folder `path`."""
        owner = "SentencePieceVocab.save_model"
        model = rules.require(owner, "vocab", vocab, rules.Instance(cls))._trained(owner)
        folder = rules.require(owner, "path", path, rules.FilePath())
        target = os.path.join(folder, rules.require(owner, "filename", filename, rules.FilePath()))
        try:
            write_whole(target, model, 0o600)
        except OSError as error:
            raise RuntimeError(
                f"{owner}: cannot write {target}: {error.strerror or error}"
            ) from None

    def _trained(self, owner: str) -> bytes:
        if self._model is None:
            raise RuntimeError(f"{owner}: the SentencePieceVocab is not trained")
        return self._model


@operation
class SentencePieceTokenizer(Tokenizer):
    """Cut text with a SentencePiece model. It adds no marks for the start or the end.

    Args:
        mode: A `SentencePieceVocab`, or the path of a model file.
        out_type: Whether to give the pieces, or their `int32` ids.

    Examples:
        >>> data = ds.GeneratorDataset(["a a b"], "text")
        >>> kind = text.SentencePieceModel.WORD
        >>> vocab = data.build_sentencepiece_vocab(["text"], 5, 1.0, kind, {})
        >>> text.SentencePieceTokenizer(vocab, text.SPieceTokenizerOutType.INT)("b a")
        array([4, 3], dtype=int32)
    """

    mode: Annotated[
        SentencePieceVocab | str, rules.Either(rules.Instance(SentencePieceVocab), rules.FilePath())
    ]
    out_type: SPieceTokenizerOutType

    with_offsets = False

    def _prepare(self) -> None:
        self._gives_ids = self.out_type is SPieceTokenizerOutType.INT
        self._split, self._apply_to_str = self._cut_all, self._cut_plain

    @functools.cached_property
    def _encode(self) -> Any:
        import sentencepiece

        processor = sentencepiece.SentencePieceProcessor(num_threads=1)
        if isinstance(self.mode, SentencePieceVocab):
            processor.load(model_proto=self.mode._trained(self._name))
            return processor.encode
        try:
            processor.load(self.mode)
        except (OSError, RuntimeError, ValueError) as error:
            raise self._error(f"cannot load the model {self.mode}: {error}") from None
        return processor.encode

    def _cut(self, text: str) -> Block:
        if self._gives_ids:
            # The package's array is read-only.
            return self._encode(text, return_type="numpy").copy()
        return from_list(self._encode(text, return_type=str))

    def _cut_plain(self, text: str) -> Block | None:
        """Decline NUL padding, and the lone surrogates that the package refuses."""
        try:
            return None if text[-1:] == "\0" else self._cut(text)
        except (RuntimeError, TypeError):
            return None

    def _cut_all(self, texts: Strings) -> Block:
        if not texts.shape:
            return self._cut(texts.tolist()[0])
        rows = self._encode(texts.tolist(), return_type="numpy" if self._gives_ids else str)
        ends = np.cumsum(list(map(len, rows)), dtype=np.int64)
        if self._gives_ids:
            return Ragged.ending_at(np.concatenate(rows), ends)
        return from_list(list(itertools.chain.from_iterable(rows))).in_rows(ends)
