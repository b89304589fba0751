"""The ``apply`` command: a saved pipeline over a folder or a text file, on all cores."""

import argparse
import sys

import sporeform
from sporeform.cli import media
from sporeform.cli.folder_job import apply_to_folder
from sporeform.cli.text_job import apply_to_text


def run(arguments: argparse.Namespace) -> int:
    """Do the job, list its failures, and return the exit code."""
    recipe = media.Recipe(sporeform.load(arguments.pipeline))
    if not arguments.input.exists():
        raise ValueError(f"{arguments.input} does not exist")
    is_folder = arguments.input.is_dir()
    outcomes = (apply_to_folder if is_folder else apply_to_text)(recipe, arguments)
    failures = [failure for outcome in outcomes for failure in outcome.failures]
    written, kept = sum(o.written for o in outcomes), sum(o.kept for o in outcomes)
    unit = "file" if is_folder else "line"
    print(f"{written} {unit}(s) written, {kept} done before, {len(failures)} failed", flush=True)
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))
