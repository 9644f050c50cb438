"""Drag the shift, and watch MIKI follow."""

from milviz.ui import playground, shell

shell.enter("Playground")
playground.page()
