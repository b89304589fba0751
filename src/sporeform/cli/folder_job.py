"""``apply`` on a folder: one result for each image or audio file."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sporeform.cli import media
from sporeform.cli.jobs import Outcome, in_parallel, job_name, progress_bar
from sporeform.core import seeding
from sporeform.core.deferred import Array
from sporeform.core.plainfiles import DRAFTS, write_whole
from sporeform.core.streams import Stream
from sporeform.dataset.sources.image_folder import _visible

#: A file in the output folder. It names the job, and results older than it do not count.
_MARK = ".sporeform-job"


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield all files that are not hidden. Links are followed, but not in circles."""
    if (real := folder.resolve()) not in above:
        folders, files = _visible(str(folder))
        for name in sorted(folders + files, key=os.fsencode):
            path = folder / name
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
    elif overwrite or not (mark.exists() or any(_visible(str(output)))):
        write_whole(str(mark), job.encode())
    else:
        raise ValueError(
            f"{output} holds files that this pipeline, input and options did not make; "
            "choose another folder, or pass --overwrite"
        )
    return mark.stat().st_mtime_ns


def apply_to_folder(recipe: media.Recipe, arguments: argparse.Namespace) -> list[Outcome]:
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
    began = _claim(output, job_name(arguments, str(real_source)), arguments.overwrite)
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

    def work(index: Array) -> Outcome:
        path = paths[int(index)]
        try:
            return Outcome(1, written=1) if convert(path) else Outcome(1, kept=1)
        except Exception as error:
            return Outcome(1, failures=(f"{path}: {error}",))

    bar = progress_bar(len(paths), " files")
    return in_parallel(work, np.arange(len(paths)), ["index"], arguments.workers, bar)
