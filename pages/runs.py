"""Earlier results: reopen, name, delete and compare them."""

from milviz.ui import recent, shell

shell.enter("Recent runs")
recent.page()
