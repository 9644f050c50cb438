"""The bags before and after the shift."""

from dataclasses import replace

import numpy as np
import streamlit as st

from milviz._utils.arrays import subsample
from milviz.analysis.projection import MAX_DRAWN
from milviz.data.split import Split
from milviz.figures.bags.keys import key_map, keys_of
from milviz.figures.bags.mix import concept_mix
from milviz.ui import charts, maps, picking, state
from milviz.ui.text import answer, show_note, show_warning


def preview(after: Split) -> None:
    if not after.concepts:
        answer(
            f"Your own {len(after.train):,} training and {len(after.test):,} test bags are kept."
        )
        for note in after.notes:
            show_warning(note)
        st.caption("The next tab tests whether their key instances differ.")
        _key_map(after, "own")
        picking.selection_line(after)
        return
    before = state.split(replace(state.workspace().setup.shift, strength=0.0))
    answer(_balance_sentence(after))
    top = max(max(c) for split in (before, after) for c in split.concept_counts().values())
    strength = state.workspace().setup.shift.strength
    titles = {"before": "Before: no shift", "after": f"After: strength {strength:g}"}
    for column, split, name in zip(st.columns(2), (before, after), titles, strict=True):
        with column:
            charts.show(concept_mix(split, titles[name], top=top, height=170), f"mix-{name}")
            _key_map(split, name)
    picking.selection_line(after)
    for note in after.notes:
        show_note(note)


def _balance_sentence(split: Split) -> str:
    sides = np.split(split.is_among(state.positive_classes()), [len(split.train)])
    train, test = (f"{len(side):,} bags, {side.mean():.0%} positive" for side in sides)
    return f"Training has {train}. Test has {test}. No bag is on both sides."


def _key_map(split: Split, name: str) -> None:
    is_key, what = keys_of(split, state.positive_classes())
    some_keys = subsample(np.flatnonzero(is_key), MAX_DRAWN // 2, seed=0)
    view = maps.view(split, always=some_keys)
    height = 215 if split.concepts else 420
    maps.show(key_map(view, is_key, what, height=height), view, f"keys-{name}")
