"""The ``sporeform`` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def _demo(arguments: argparse.Namespace) -> None:
    from sporeform import demo

    demo.run(arguments.folder, arguments.sheet)


def _run(arguments: argparse.Namespace) -> None:
    from sporeform.dropin import launch

    launch.run(*arguments.words)


def _check(arguments: argparse.Namespace) -> int:
    from sporeform.dropin import check

    return check.run(arguments.paths)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sporeform", description="Fast data transforms.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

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
    except (OSError, RuntimeError, ValueError) as error:
        print(f"sporeform: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
