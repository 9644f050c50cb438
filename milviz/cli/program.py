"""The commands, and how they fail."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import milviz
from milviz._utils.errors import InputError
from milviz._utils.places import cause_of
from milviz.cli import comparing, cross_validation, explorer, predict, run
from milviz.cli.reading import (
    add_reading_arguments,
    describe,
    describe_text,
    on_slides,
    read_from_arguments,
)


class Parser(argparse.ArgumentParser):
    """Flags are never abbreviated, so that a new flag cannot break an old script."""

    late_help: Callable[[], str] = str  # text that takes slow imports, so it waits to be asked for

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False)

    def format_help(self) -> str:
        return super().format_help() + self.late_help()

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"milviz: {message}. See `{self.prog} --help`.\n")


def main(argv: Sequence[str]) -> int:
    words = list(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # ids and labels may be in any script
        sys.stdout.reconfigure(encoding="utf-8")
    parser, commands = _parser()
    if not words or words[0] not in (*commands, "-h", "--help", "--version"):
        words.insert(0, "open")
    args = parser.parse_args(words)
    try:
        args.handler(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except InputError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("This needs more memory than is free. Use fewer bags or features.")
    except OSError as error:
        return _fail(f"{error.filename or 'A file cannot be used'}: {cause_of(error)}.")
    except Exception as error:
        return _fail(f"This failed through a fault in milviz: {error!r}.", 70)
    return 0


def _parser() -> tuple[Parser, list[str]]:
    parser = Parser(
        prog="milviz",
        description="`milviz [FILE [TEST_FILE]]` opens the explorer of multi-instance learning.",
    )
    parser.add_argument("--version", action="version", version=f"milviz {milviz.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    explorer.add_command(commands)
    inspect = commands.add_parser("inspect", help="say what a file of bags holds")
    inspect.add_argument("file", metavar="FILE")
    inspect.add_argument("--json", action="store_true", help="print JSON")
    add_reading_arguments(inspect)
    inspect.set_defaults(handler=_inspect)
    run.add_command(commands)
    predict.add_command(commands)
    comparing.add_commands(commands)
    cross_validation.add_command(commands)
    return parser, list(commands.choices)


def _inspect(args: argparse.Namespace) -> None:
    (bags,) = on_slides(args, read_from_arguments(args.file, args))
    print(json.dumps(describe(bags), indent=2) if args.json else describe_text(bags))


def _fail(message: str, code: int = 1) -> int:
    print(f"milviz: {message}", file=sys.stderr)
    return code
