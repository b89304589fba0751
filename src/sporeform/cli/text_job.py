"""``apply`` on a text file: one line of JSON for each line."""

import argparse
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sporeform.cli import media
from sporeform.cli.jobs import Outcome, in_parallel, job_name, progress_bar
from sporeform.core import textfiles
from sporeform.core.deferred import Array, as_array
from sporeform.core.plainfiles import plain_file, whole_file, write_whole
from sporeform.core.streams import Stream

_TEXT_BLOCK_BYTES = 1 << 18


def _convert_lines(
    recipe: media.Recipe, lines: Iterable[tuple[int, str]], rng: Stream, source: Path
) -> tuple[bytes, list[str]]:
    """Return one line of JSON for each numbered line, and the failures, which give null."""
    results, failures = [], []
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    for number, line in lines:
        try:
            out = [
                as_array(value).tolist() for value in recipe.chain.run((line,), rng.fork(number))
            ]
            results.append(encode(out[0] if len(out) == 1 else out))
        except Exception as error:
            results.append("null")
            failures.append(f"{source}, line {number}: {error}")
    return "\n".join([*results, ""]).encode(), failures


def apply_to_text(recipe: media.Recipe, arguments: argparse.Namespace) -> list[Outcome]:
    """Each block of lines becomes a part in a hidden folder, and the parts are joined at last."""
    source: Path = arguments.input
    output: Path = arguments.output
    if not recipe.is_text:
        raise ValueError(f"the pipeline has no text op, so INPUT must be a folder, not {source}")
    if arguments.format:
        raise ValueError("--format is for images and audio; text gives JSON Lines")
    if output.is_dir():
        raise ValueError(f"OUTPUT must be a file, but {output} is a folder")
    if output.exists() and (output.samefile(source) or output.samefile(arguments.pipeline)):
        raise ValueError(f"OUTPUT must not be an input, but {output} is")
    if output.exists() and not arguments.overwrite:
        raise ValueError(f"{output} exists already; choose another name, or pass --overwrite")
    status = plain_file(source.stat())
    job = job_name(arguments, str(source.resolve()), status.st_size, status.st_mtime_ns)
    parts = output.with_name(f".{output.name}.parts")
    (parts / job).mkdir(parents=True, exist_ok=True)
    firsts: list[int] = []
    unreadable: list[RuntimeError] = []

    def blocks() -> Iterator[tuple[int, Array]]:
        try:
            for first, block in textfiles.blocks("apply", str(source), _TEXT_BLOCK_BYTES):
                firsts.append(first)
                yield first, np.frombuffer(block, np.uint8)
        except RuntimeError as error:
            unreadable.append(error)

    def work(first: Array, block: Array) -> Outcome:
        part, numbered = (
            parts / job / str(first),
            enumerate(block.tobytes().split(b"\n"), int(first)),
        )
        lines = [(number, line.decode()) for number, line in numbered if line.strip()]
        # A part is a line that lists its failures, and then its results.
        if part.exists():
            with part.open("rb") as file:
                failures = json.loads(file.readline())
            return Outcome(len(block), 0, len(lines) - len(failures), failures)
        content, failures = _convert_lines(recipe, lines, Stream(arguments.seed), source)
        write_whole(str(part), json.dumps(failures).encode() + b"\n" + content)
        return Outcome(len(block), len(lines) - len(failures), 0, tuple(failures))

    bar = progress_bar(status.st_size, "B")
    outcomes = in_parallel(work, blocks, ["first", "block"], arguments.workers, bar)
    if not unreadable:
        with whole_file(str(output)) as whole:
            for first in firsts:
                with (parts / job / str(first)).open("rb") as file:
                    file.readline()
                    shutil.copyfileobj(file, whole)
    shutil.rmtree(parts)
    if unreadable:
        raise unreadable[0]
    return outcomes
