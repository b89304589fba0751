"""The ``apply`` command: a saved pipeline over a folder or a text file, on all cores."""

import argparse
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import sporeform
from sporeform.cli import media
from sporeform.core import seeding, textfiles
from sporeform.core.deferred import Array, as_array
from sporeform.core.plainfiles import DRAFTS, plain_file, whole_file, write_whole
from sporeform.core.streams import Stream
from sporeform.dataset import GeneratorDataset
from sporeform.dataset.sources.image_folder import _visible

#: A file in the output folder. It names the job, and results older than it do not count.
_MARK = ".sporeform-job"
_TEXT_BLOCK_BYTES = 1 << 18


class _Outcome(NamedTuple):
    """What became of one piece of work."""

    #: How far the progress bar moves, and how many files or lines are new or were there already.
    progress: int
    written: int = 0
    kept: int = 0
    failures: tuple[str, ...] = ()


def _in_parallel(
    work: Callable[..., _Outcome], items: Any, columns: list[str], workers: int, bar: Any
) -> list[_Outcome]:
    """Do the work in the engine's worker processes, which end when this one does."""
    data = GeneratorDataset(items, columns, shuffle=False).map(
        lambda *row: json.dumps(work(*row)),
        columns,
        "outcome",
        num_parallel_workers=workers,
        python_multiprocessing=True,
    )
    outcomes, rows = [], data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    try:
        with bar:
            for (outcome,) in rows:
                outcomes.append(_Outcome(*json.loads(outcome.item())))
                bar.update(outcomes[-1].progress)
    finally:
        rows.stop()
    return outcomes


def _progress_bar(total: int, unit: str) -> Any:
    # The bar's monitor thread would be running when the workers fork.
    quiet = type("Bar", (tqdm,), {"monitor_interval": 0})
    return quiet(total=total, unit=unit, unit_scale=unit == "B", disable=None)


def _job_name(arguments: argparse.Namespace, *more: object) -> str:
    """Return a digest of all that decides the results."""
    settings = repr((arguments.seed, arguments.format, arguments.quality, *more))
    return hashlib.sha256(arguments.pipeline.read_bytes() + settings.encode()).hexdigest()


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield all files that are not hidden. Links are followed, but not in circles."""
    if (real := folder.resolve()) not in above:
        for entry in _visible(str(folder)):
            path = Path(entry.path)
            yield from _files(path, (*above, real)) if os.path.isdir(path) else (path,)


def _claim(output: Path, job: str, overwrite: bool) -> int:
    """Make `output` this job's folder, and return the time at which the job began."""
    mark = output / _MARK
    if output.exists() and not output.is_dir():
        raise ValueError(f"OUTPUT must be a folder, but {output} is a file")
    output.mkdir(parents=True, exist_ok=True)
    if not overwrite and mark.exists() and mark.read_bytes() == job.encode():
        for draft in output.rglob(DRAFTS):
            draft.unlink()
    elif overwrite or not (mark.exists() or _visible(str(output))):
        write_whole(str(mark), job.encode())
    else:
        raise ValueError(
            f"{output} holds files that this pipeline, input and options did not make; "
            "choose another folder, or pass --overwrite"
        )
    return mark.stat().st_mtime_ns


def _apply_to_folder(recipe: media.Recipe, arguments: argparse.Namespace) -> list[_Outcome]:
    source: Path = arguments.input
    output: Path = arguments.output
    if recipe.is_text:
        raise ValueError(f"the pipeline is for text, so INPUT must be a file, but {source} is not")
    real_source, real_output = source.resolve(), output.resolve()
    if real_output.is_relative_to(real_source) or real_source.is_relative_to(real_output):
        raise ValueError(f"OUTPUT must lie apart from INPUT, but {output} and {source} overlap")
    found = list(_files(source))
    paths = [path for path in found if path.suffix.lower() in recipe.endings]
    if not paths:
        raise ValueError(f"{source} holds no file ending in {' '.join(sorted(recipe.endings))}")
    if any(path.suffix.lower() in media.SOUNDS for path in paths):
        media.soundfile()
    if len(paths) < len(found):
        other = next(path for path in found if path.suffix.lower() not in recipe.endings)
        print(f"Leaving out {len(found) - len(paths)} file(s) of other kinds, such as {other}")
    inputs = {os.path.realpath(path) for path in (*found, arguments.pipeline)}
    began = _claim(output, _job_name(arguments, str(real_source)), arguments.overwrite)
    additions = ["", f".{arguments.format}"] if arguments.format else ["", ".npy", ".npz"]
    names = set(map(str, paths))

    def convert(path: Path) -> bool:
        name = path.relative_to(source).as_posix()
        stem, since = os.path.join(output, name), max(began, path.stat().st_mtime_ns)
        if f"{path}.{arguments.format}" in names and path.suffix.lower() != additions[1]:
            raise RuntimeError(f"its result would have the name of {path}{additions[1]}'s")
        for target in (stem + addition for addition in additions):
            if os.path.realpath(target) in inputs:
                raise RuntimeError(f"its result would replace an input, through {target}")
            if os.path.isfile(target) and os.stat(target).st_mtime_ns >= since:
                return False
        rng = Stream(arguments.seed).fork(seeding.salt(ascii(name)))
        addition, content = recipe.convert(path, rng, arguments.format, arguments.quality)
        os.makedirs(os.path.dirname(stem), exist_ok=True)
        write_whole(stem + addition, content)
        return True

    def work(index: Array) -> _Outcome:
        path = paths[int(index)]
        try:
            return _Outcome(1, written=1) if convert(path) else _Outcome(1, kept=1)
        except Exception as error:
            return _Outcome(1, failures=(f"{path}: {error}",))

    bar = _progress_bar(len(paths), " files")
    return _in_parallel(work, np.arange(len(paths)), ["index"], arguments.workers, bar)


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


def _apply_to_text(recipe: media.Recipe, arguments: argparse.Namespace) -> list[_Outcome]:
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
    job = _job_name(arguments, str(source.resolve()), status.st_size, status.st_mtime_ns)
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

    def work(first: Array, block: Array) -> _Outcome:
        part, numbered = (
            parts / job / str(first),
            enumerate(block.tobytes().split(b"\n"), int(first)),
        )
        lines = [(number, line.decode()) for number, line in numbered if line.strip()]
        # A part is a line that lists its failures, and then its results.
        if part.exists():
            with part.open("rb") as file:
                failures = json.loads(file.readline())
            return _Outcome(len(block), 0, len(lines) - len(failures), failures)
        content, failures = _convert_lines(recipe, lines, Stream(arguments.seed), source)
        write_whole(str(part), json.dumps(failures).encode() + b"\n" + content)
        return _Outcome(len(block), len(lines) - len(failures), 0, tuple(failures))

    bar = _progress_bar(status.st_size, "B")
    outcomes = _in_parallel(work, blocks, ["first", "block"], arguments.workers, bar)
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


def run(arguments: argparse.Namespace) -> int:
    """Do the job, list its failures, and return the exit code."""
    recipe = media.Recipe(sporeform.load(arguments.pipeline))
    if not arguments.input.exists():
        raise ValueError(f"{arguments.input} does not exist")
    is_folder = arguments.input.is_dir()
    outcomes = (_apply_to_folder if is_folder else _apply_to_text)(recipe, arguments)
    failures = [failure for outcome in outcomes for failure in outcome.failures]
    written, kept = sum(o.written for o in outcomes), sum(o.kept for o in outcomes)
    unit = "file" if is_folder else "line"
    print(f"{written} {unit}(s) written, {kept} done before, {len(failures)} failed", flush=True)
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))
