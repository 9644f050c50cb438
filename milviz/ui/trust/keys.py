"""Whether the key instances are needed, steady across seeds, and truly keys."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import streamlit as st

from milviz.analysis import keys as diagnostics
from milviz.analysis.keys import N_SEEDS, KeyCheck, Stability
from milviz.figures.trust.falls import falls
from milviz.figures.trust.stability import stability
from milviz.ui import charts, jobs, picking, state, text

if TYPE_CHECKING:
    from milviz.experiment.run import Run


def key_panel(run: "Run") -> None:
    check = jobs.result(
        "key-check", run.fingerprint, lambda report: diagnostics.check_keys(run, report)
    )
    if check is None:
        return
    left, right = st.columns(2, gap="medium")
    with left:
        text.answer(check.sentence)
        figure = falls(check.keys, run.split, state.selected_row(run.split))
        picking.show(figure, "key-falls", run.split, picking.marked_place)
    with right:
        steadiness = _across_seeds(run, check)
    picking.selection_line(run.split)
    _quality(run)
    _table(run, check, steadiness)


def _across_seeds(run: "Run", check: KeyCheck) -> Stability | None:
    heading = st.container()
    result = jobs.result(
        "key-stability",
        run.fingerprint,
        lambda report: diagnostics.key_stability(run, progress=report),
        button=f"Try {N_SEEDS} other seeds",
    )
    with heading:
        if result is None:
            text.answer("Would another seed choose the same keys?")
            st.caption(f"This fits MIKI {N_SEEDS} more times. The current result stays as it is.")
        else:
            text.answer(result.sentence)
            charts.show(stability(check.keys, result), "key-stability")
    return result


def _quality(run: "Run") -> None:
    sides = state.cached(
        ("key-quality", run.fingerprint), lambda: diagnostics.instance_quality(run)
    )
    if not sides:
        st.caption(
            "With instance labels in the data, instance AUC and prototype precision show here."
        )
        return
    text.answer(diagnostics.quality_sentence(sides[-1]))
    with st.container(horizontal=True):
        for quality in sides:
            side = quality.side.capitalize()
            st.metric(
                f"{side} instance AUC",
                "–" if np.isnan(quality.auc) else f"{quality.auc:.3f}",
                border=True,
                help="The chance that a true key has a higher positiveness than a background "
                "instance. Guessing gives 0.5.",
            )
            st.metric(
                f"{side} precision",
                "–" if np.isnan(quality.precision) else f"{quality.precision:.0%}",
                border=True,
                help=f"The share of the {quality.n_prototypes:,} {quality.side} prototypes that "
                f"are true keys. Guessing gives {quality.key_share:.0%}.",
            )


def _table(run: "Run", check: KeyCheck, steadiness: Stability | None) -> None:
    parts = []
    for side, bags in run.split.sides.items():
        keys = check.keys[check.keys["side"] == side]
        rows = bags.offsets[keys["bag"]] + keys["place"].to_numpy()
        columns = {
            "side": side,
            "bag": bags.ids[keys["bag"]],
            "instance": bags.instance_names[rows],
            "positiveness": keys["positiveness"],
            "bag score": keys["score"],
            "fall without it": keys["fall"],
        }
        if steadiness:
            columns[f"chosen (of {steadiness.n_seeds})"] = steadiness.times[keys["row"]]
        for name, values in (("true key", bags.instance_labels), ("text", bags.texts)):
            if values is not None:
                columns[name] = values[rows]
        parts.append(pd.DataFrame(columns))
    frame = pd.concat(parts).sort_values("fall without it", ascending=False)
    shown = "Every key instance"
    if len(frame) < check.n_candidates:
        shown = f"A random {len(frame):,} of the {check.n_candidates:,} key instances"
    st.caption(
        f"{shown}, by how far its bag's score falls without it. A bag of one instance has no such "
        "fall. Click a row to select it."
    )
    places = check.keys["place"].tolist()
    charts.table(
        frame,
        "key-instances",
        on_select=lambda row: state.select(row["side"], row["bag"], places[row.name]),
        height=283 if len(frame) > 7 else None,
    )
