"""Where is it wrong?"""

from milviz.ui import errors, out_of_fold, running, shell

shell.enter("Errors")
errors.errors_panel(out_of_fold.opened() or running.run_or_stop().whole)
