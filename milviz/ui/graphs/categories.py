"""The distances that VDM learnt between the values of categorical attributes."""

import pandas as pd
import streamlit as st

from milviz import figures
from milviz.analysis.graphs.categories import category_view
from milviz.ui import charts, widgets
from milviz.ui.graphs.scene import Scene


@st.fragment
def category_panel(scene: Scene) -> None:
    model = scene.study.models["miGraph"]
    space = model.space_
    if not space.vdm:
        st.info(
            "These bags have no categorical attributes. Mark a column as categorical on the Bags "
            "page, or try the sample of mushroom baskets there.",
            icon=":material/info:",
        )
        return
    left, right = st.columns([2, 3])
    learnt = {space.schema.feature_names[vdm.column]: vdm for vdm in space.vdm}
    about = "A categorical column. Its VDM is added to the other columns' squared differences."
    with left:
        named = "Attribute", "graphs-attribute", next(iter(learnt))
        attribute = widgets.remembered(st.selectbox, *named, options=learnt, help=about)
        view = category_view(space, learnt[attribute])
        charts.show(figures.vdm_distances(scene, view.attribute), "vdm-distances")
    with right:
        st.latex(
            r"\mathrm{VDM}(z_1, z_2) = \sum_{\text{classes } c}"
            r"\left(\frac{N_{z_1,c}}{N_{z_1}} - \frac{N_{z_2,c}}{N_{z_2}}\right)^2"
        )
        st.caption(
            "Each value stands for its share of every class, counted over the training instances, "
            "each with its bag's label. An unseen value gets the overall shares."
        )
        columns = {"Value": view.values}
        columns |= {f"to {v}": d for v, d in zip(view.values, view.distances, strict=True)}
        columns |= {f"share {c}": s for c, s in zip(model.classes_, view.shares.T, strict=True)}
        small = dict.fromkeys(list(columns)[1:], charts.SIGNIFICANT)
        charts.table(pd.DataFrame(columns), "vdm-table", column_config=small)
