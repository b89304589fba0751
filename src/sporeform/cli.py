"""The ``sporeform`` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def _demo(arguments: argparse.Namespace) -> None:
    from sporeform import demo

    demo.run(arguments.folder, arguments.sheet)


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
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return arguments.command(arguments) or 0
    except (OSError, RuntimeError, ValueError) as error:
        print(f"sporeform: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
