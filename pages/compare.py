"""How does the run stand against other methods? Did MIKI help, which part, and when?"""

from collections.abc import Callable
from functools import partial

from milviz.analysis.findings import own_forms
from milviz.ui import jobs, running, shell, widgets
from milviz.ui.compare import methods
from milviz.ui.compare.cross_validation import cross_validation_panel
from milviz.ui.compare.sites import sites_panel
from milviz.ui.compare.sweeps import SWEEP_TAB, TAB_KEY, sweep_panel

shell.enter("Compare")
without_a_run = {"Cross-validation": cross_validation_panel, "Sites": sites_panel}
run = running.current_run(is_shown=widgets.open_tab(TAB_KEY) not in without_a_run)
run = run and run.whole


def of_run(panel: Callable[..., None]) -> None:
    if run and (panel is sweep_panel or jobs.finding(run, own_forms(run))):
        panel(run)


panels: dict[str, Callable[[], None]] = {
    "Did MIKI help?": partial(of_run, methods.parts_panel),
    "Flipped bags": partial(of_run, methods.flips_panel),
    "Baselines and your model": partial(of_run, methods.baselines_panel),
    "Instance scores": partial(of_run, methods.instances_panel),
    "ROC curves": partial(of_run, methods.roc_panel),
    SWEEP_TAB: partial(of_run, sweep_panel),
    **without_a_run,
}
if run and not run.offers("adaptation"):  # its own tabs come first, and those on MIKI's parts go
    order = ("Baselines and your model", "Instance scores", "ROC curves", "Flipped bags")
    panels = {name: panels[name] for name in (*order, SWEEP_TAB, *without_a_run)}
if run and run.train.outcome:  # the others are about calls and keys
    panels = {"Baselines": partial(of_run, methods.baselines_panel), **without_a_run}
widgets.lazy_tabs(panels, TAB_KEY)
