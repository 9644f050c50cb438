"""The `milviz` command."""

from milviz.cli.program import main

__all__ = ["main"]
