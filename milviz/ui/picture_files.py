"""The Export page's panel for a file of each bag: its picture, or its patches for QuPath."""

from collections.abc import Callable, Iterator

import streamlit as st

from milviz._utils.progress import Progress
from milviz.data.places import shown_as, slides_of
from milviz.experiment.run import Run
from milviz.export.geojson import file_stems, geojson_of, zipped
from milviz.figures import theme
from milviz.figures.canvas import overlay_png
from milviz.figures.overlays import overlay_of
from milviz.ui import jobs, overlay, widgets


def picture_files_panel(run: Run) -> None:
    side = widgets.view_choice("Side", ["test", "training"], "files-side", "Whose bags to save.")
    bags, look = run.split.sides[side], overlay.look(run)

    def offer(label: str, ending: str, content: Callable[[int], bytes], about: str = "") -> None:
        def files(progress: Progress) -> Iterator[tuple[str, bytes]]:
            for i, stem in enumerate(file_stems(bags)):
                progress(i / len(bags), "Writing a file for each bag")
                yield f"{stem}.{ending}", content(i)

        key, button = (
            (run.fingerprint, run.recipe, side, about, slides_of(bags)),
            f"Prepare: {label}",
        )
        if data := jobs.result(ending, key, lambda step: zipped(files(step)), button=button):
            name, icon = f"{side}.{ending}.zip", ":material/download:"
            st.download_button(label, data, name, on_click="ignore", icon=icon, type="primary")

    def png(i: int) -> bytes:
        figure = overlay_of(run, side, i, **look)
        return overlay_png(theme.sign(figure, f"Data: {run.caption}"))

    pictures, shapes = st.columns(2, gap="medium")
    with pictures, st.container(border=True):
        st.markdown(f"**A picture of each {side} bag**, as in the Inspector")
        overlay.look_controls(run)
        offer("Pictures (PNG)", "overlay.png", png, repr(look))
    if shown_as(bags) == "image":
        with shapes, st.container(border=True):
            st.markdown(
                "**Each bag's patches, for QuPath**  \nDrag a file onto its image there. Each "
                "patch is a tile, with its positiveness as a measurement. The table of scores, "
                "under Save, has the same patches with their x and y."
            )
            offer(
                "Patches (GeoJSON)",
                "geojson",
                lambda i: geojson_of(run, side, i),
            )
