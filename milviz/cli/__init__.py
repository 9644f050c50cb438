"""The `milviz` command. It imports nothing until Ctrl-C is provided for."""

import sys

__all__ = ["main"]


def main(argv: list[str] | None = None) -> int:
    """Without ``argv``, the command has the process to itself, and takes over its signals."""

    def command() -> int:
        from milviz.cli import program

        return program.main(sys.argv[1:] if argv is None else argv)

    try:
        from milviz.cli import stopping

        return stopping.quietly(command, takes_signals=argv is None)
    except KeyboardInterrupt:
        print("milviz: Interrupted.", file=sys.stderr)
        return 130
