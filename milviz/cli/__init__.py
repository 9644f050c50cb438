"""The `milviz` command."""

import sys
from collections.abc import Sequence

from milviz.cli import stopping

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Without ``argv``, the command has the process to itself, and takes over its signals."""

    def command() -> int:
        from milviz.cli import program  # slow, so Ctrl-C is provided for first

        return program.main(sys.argv[1:] if argv is None else argv)

    return stopping.quietly(command, takes_signals=argv is None)
