"""Each method one step at a time, on the selected bag, with the formula beside its picture."""

import streamlit as st

from milviz.ui import charts
from milviz.ui.graphs.scene import Scene
from milviz.ui.graphs.steps import STEPS
from milviz.ui.text import literal, plain_errors

_STEP = "graphs-step"


@st.fragment
def walk_through_panel(scene: Scene) -> None:
    first, second, third = st.columns([2, 3, 3], vertical_alignment="bottom")
    with first:
        method = scene.pick_method()
    with second:
        scene.pick_bag("Example bag")
    steps = STEPS[method]
    at = st.session_state.get(_STEP, 0)
    with third, st.container(horizontal=True, horizontal_alignment="right"):
        st.button("Back", on_click=_go_to, args=(at - 1,), disabled=at == 0)
        is_last = at == len(steps) - 1
        st.button("Next step", on_click=_go_to, args=(at + 1,), disabled=is_last, type="primary")
    with plain_errors():
        step = steps[at](scene, method)
        words, picture = st.columns([9, 11], gap="medium")
        with words:
            st.subheader(f"Step {at + 1} of {len(steps)}: {step.title}", anchor=False)
            st.markdown(step.idea)
            for formula in step.formulas:
                st.latex(formula)
            st.markdown(f"**Here:** {literal(step.here)}")
        with picture:
            charts.show(step.figure, "graph-step")


def _go_to(step: int) -> None:
    st.session_state[_STEP] = step
