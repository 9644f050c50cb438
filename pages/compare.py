"""Did MIKI help, which part, and when?"""

from collections.abc import Callable
from functools import partial

from milviz.ui import jobs, running, shell, widgets
from milviz.ui.compare import methods
from milviz.ui.compare.sweeps import sweep_panel

shell.enter("Compare")
run = running.run_or_stop()


def after_ablation(panel: Callable[..., None]) -> None:
    if jobs.finding(run, "ablation"):
        panel(run)


panels: dict[str, Callable[[], None]] = {
    "Did MIKI help?": partial(after_ablation, methods.parts_panel),
    "Flipped bags": partial(after_ablation, methods.flips_panel),
    "Baselines and your model": partial(after_ablation, methods.baselines_panel),
    "ROC curves": partial(after_ablation, methods.roc_panel),
    "When does it help?": partial(sweep_panel, run),
}
widgets.lazy_tabs(panels, "compare-tab")
