"""Where is it wrong?"""

from milviz.ui import errors, running, shell

shell.enter("Errors")
errors.errors_panel(running.run_or_stop())
