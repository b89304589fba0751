"""The ``preview`` command."""

import argparse
from typing import Any

import sporeform
from sporeform.cli.media import Recipe
from sporeform.core import seeding, textfiles
from sporeform.core.chain import OnColumn, flatten
from sporeform.core.deferred import resolved
from sporeform.transforms import Compose


def run(arguments: argparse.Namespace) -> None:
    recipe, path, sheet = (
        Recipe(sporeform.load(arguments.pipeline)),
        arguments.sample,
        arguments.sheet,
    )
    if sheet.exists() and sheet.samefile(path):
        raise ValueError(f"the sheet would replace the sample, {path}")
    sample: Any
    if recipe.is_text:
        lines = (line for _, line in textfiles.lines("preview", str(path)) if line.strip())
        if (sample := next(lines, None)) is None:
            raise ValueError(f"{path} holds no text")
    elif path.suffix.lower() in recipe.endings:
        sample = resolved(recipe.read(path)[0])
    else:
        raise ValueError(f"the pipeline takes {' '.join(sorted(recipe.endings))}, got {path}")
    # A direct call has no names for its arrays, and there is only one.
    ops = [step.op if isinstance(step, OnColumn) else step for step in flatten([recipe.op])]
    seeding.set_seed(arguments.seed)
    sporeform.preview(Compose(ops or [recipe.op]), sample, sheet, arguments.count, arguments.font)
    print(f"Saved {sheet}")
