"""The ``sporeform`` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

_EXAMPLES = {
    "sporeform": """
  sporeform demo
  sporeform apply resize.json photos small-photos
  sporeform apply --help""",
    "apply": """
  python -c "import sporeform as s; s.save(s.vision.Resize(256), 'resize.json')"
  sporeform apply resize.json photos small-photos
  sporeform apply log-mel.json clips features
  sporeform apply tokenize.json corpus.txt ids.jsonl

Run the same command again to finish an interrupted job. The exit code is 1 if anything failed.""",
    "preview": """
  sporeform preview augment.json cat.jpg
  sporeform preview log-mel.json speech.wav mel.png""",
    "info": "\n  sporeform info",
    "demo": "\n  sporeform demo\n  sporeform demo photos --sheet sheet.png",
    "run": "\n  sporeform run train.py --epochs 3",
    "check": "\n  sporeform check train.py src/",
}


class _Parser(argparse.ArgumentParser):
    """Ends its help with examples, and reports a mistake in one line."""

    def __init__(self, prog: str, **options: Any) -> None:
        options["epilog"] = "examples:" + _EXAMPLES[prog.split()[-1]]
        super().__init__(prog, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see '{self.prog} --help'\n")


def _whole_number(low: int, high: int) -> Any:
    def number(word: str) -> int:
        if not low <= int(word) <= high:
            raise argparse.ArgumentTypeError(f"must be {low} to {high}, got {word}")
        return int(word)

    return number


def _apply(arguments: argparse.Namespace) -> int:
    from sporeform.cli import applying

    return applying.run(arguments)


def _preview(arguments: argparse.Namespace) -> None:
    from sporeform.cli import sheets

    sheets.run(arguments)


def _info(arguments: argparse.Namespace) -> None:
    from sporeform.cli import info

    print(info.report())


def _demo(arguments: argparse.Namespace) -> None:
    from sporeform import demo

    demo.run(arguments.folder, arguments.sheet)


def _run(arguments: argparse.Namespace) -> None:
    from sporeform.dropin import launch

    launch.run(*arguments.words)


def _check(arguments: argparse.Namespace) -> int:
    from sporeform.dropin import check

    return check.run(arguments.paths)


def _with_pipeline(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("pipeline", type=Path, metavar="PIPELINE.json", help="from sporeform.save")
    parser.add_argument(
        "--seed", type=_whole_number(0, 2**32 - 1), default=0, help="for random ops (default: 0)"
    )
    return parser


def _add_apply(parser: argparse.ArgumentParser) -> None:
    add = _with_pipeline(parser).add_argument
    add("input", type=Path, metavar="INPUT", help="a folder of images or audio, or a text file")
    add("output", type=Path, metavar="OUTPUT", help="a folder or, for text, a JSON Lines file")
    add(
        "--format",
        choices=["jpg", "png", "wav", "flac", "npy"],
        help="of the results (default: the input's for pictures and waveforms, otherwise npy)",
    )
    add("--quality", type=_whole_number(1, 100), default=95, help="of JPEG and WebP (default: 95)")
    add("--workers", type=_whole_number(1, 4096), default=4096, help="(default: one per core)")
    add("--overwrite", action="store_true", help="start over, and replace what OUTPUT holds")
    parser.set_defaults(command=_apply)


def _add_preview(parser: argparse.ArgumentParser) -> None:
    add = _with_pipeline(parser).add_argument
    add("sample", type=Path, metavar="SAMPLE", help="an image, audio or text file")
    add(
        "sheet",
        nargs="?",
        type=Path,
        default=Path("sporeform-preview.png"),
        metavar="SHEET",
        help="where to save the sheet (default: %(default)s)",
    )
    add("--count", type=_whole_number(1, 100), default=7, help="of random outcomes (default: 7)")
    add("--font", type=Path, help="a font file, for tokens outside ASCII")
    parser.set_defaults(command=_preview)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="sporeform", description="Fast data transforms.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_apply(commands.add_parser("apply", help="run a saved pipeline over files"))
    _add_preview(commands.add_parser("preview", help="draw what a saved pipeline makes of a file"))
    info = commands.add_parser("info", help="print versions and the CPU variant")
    info.set_defaults(command=_info)

    demo = commands.add_parser("demo", help="time a training pipeline and save a contact sheet")
    demo.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="holds one folder of images per class (default: generated JPEG files)",
    )
    demo.add_argument(
        "--sheet",
        type=Path,
        default=Path("sporeform-demo.png"),
        help="where to save the contact sheet (default: %(default)s)",
    )
    demo.set_defaults(command=_demo)

    run = commands.add_parser(
        "run",
        help="run a script with sporeform as its mindspore.dataset",
        usage="%(prog)s SCRIPT [ARGUMENT ...]",
    )
    # Unlike REMAINDER after a positional, PARSER keeps a "--" among the script's arguments.
    run.add_argument("words", nargs=argparse.PARSER, metavar="SCRIPT", help="and its arguments")
    run.set_defaults(command=_run)

    check = commands.add_parser("check", help="say which mindspore names in scripts are covered")
    check.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a script or a folder")
    check.set_defaults(command=_check)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if arguments.command is _run:
        # The script's exceptions keep their tracebacks.
        _run(arguments)
        return 0
    try:
        return arguments.command(arguments) or 0
    except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
        print(f"sporeform: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
