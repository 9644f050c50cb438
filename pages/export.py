"""Save a run, open one, apply it, and reproduce it."""

from functools import partial

from milviz.export.scored_cells import is_from_anndata
from milviz.ui import exporting, running, shell, widgets
from milviz.ui.overlay import has_picture
from milviz.ui.picture_files import picture_files_panel
from milviz.ui.scored_cells import scored_cells_panel

shell.enter("Save and export")
panels = {"Open a run": exporting.open_panel}
if run := running.current_run():
    run = run.whole
    panels = {
        "Save": partial(exporting.save_panel, run),
        **({"Pictures and GeoJSON": partial(picture_files_panel, run)} if has_picture(run) else {}),
        "Scores in AnnData": partial(scored_cells_panel, run),
        "Reproduce": partial(exporting.reproduce_panel, run),
        "Apply to new bags": partial(exporting.apply_panel, run),
        **panels,
    }
    if not run.offers("new bags"):
        del panels["Apply to new bags"]
    if not (run.offers("new bags") and is_from_anndata(run.train)):
        del panels["Scores in AnnData"]
widgets.lazy_tabs(panels, "export-tab")
