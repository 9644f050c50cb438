"""Did MIKI help, which part, and when?"""

from collections.abc import Callable
from functools import partial

from milviz.ui import running, shell, widgets
from milviz.ui.compare.baselines import baselines_panel
from milviz.ui.compare.flips import flips_panel
from milviz.ui.compare.parts import parts_panel
from milviz.ui.compare.ranking import roc_panel
from milviz.ui.compare.shared import ablation_result
from milviz.ui.compare.sweeps import sweep_panel

shell.enter("Compare")
run = running.run_or_stop()


def with_ablation(panel: Callable[..., None]) -> None:
    if ablation := ablation_result(run):
        panel(run, ablation)


panels: dict[str, Callable[[], None]] = {
    "Did MIKI help?": partial(with_ablation, parts_panel),
    "Flipped bags": partial(with_ablation, flips_panel),
    "Baselines and your model": partial(with_ablation, baselines_panel),
    "ROC curves": partial(with_ablation, roc_panel),
    "When does it help?": partial(sweep_panel, run),
}
widgets.lazy_tabs(panels, "compare-tab")
