"""Where is it wrong?"""

from milviz.experiment.outcome_run import OutcomeRun
from milviz.ui import errors, out_of_fold, outcomes, running, shell

shell.enter("Errors")
run = out_of_fold.opened() or running.run_or_stop().whole
if isinstance(run, OutcomeRun):
    outcomes.errors_panel(run)
else:
    errors.errors_panel(run)
