"""The bags before and after the shift."""

from dataclasses import replace

import numpy as np
import streamlit as st

from milviz import figures
from milviz._utils.arrays import subsample
from milviz._utils.words import counted
from milviz.analysis.projection import MAX_DRAWN
from milviz.data.bags import Bags
from milviz.data.labels import class_names
from milviz.data.split import Split
from milviz.experiment import design
from milviz.figures.bags import keys_of
from milviz.figures.sources import Unfitted
from milviz.ui import charts, filtering, maps, picking, state
from milviz.ui.text import answer, show_note, show_warning

_MOST_NAMED = 6


def preview(after: Split) -> None:
    picking.selection_line(after)
    if not after.concepts:
        test = counted(len(after.test), "test bag")
        is_drawn = design.needs_splitting(state.workspace().dataset, state.workspace().setup)
        how = "The sides are drawn at random" if is_drawn else "The data's own sides are kept"
        answer(f"{how}: {len(after.train):,} training bags and {test}.")
        for note in after.notes:
            show_warning(note)
        if not after.train.outcome:
            st.caption("The next tab tests whether their key instances differ.")
        _key_map(after, "own", 420)
        return
    shift, positive = state.workspace().setup.shift, state.positive_classes()
    before = state.split(replace(shift, strength=0.0))
    answer(_balance_sentence(after))
    for note in after.notes:
        show_note(note)
    if positive and not after.is_among(positive)[np.argmax(np.asarray(after.train_concepts) >= 0)]:
        show_note("This sample's keys, and so its shift, lie in the class that you made negative.")
    top = max(max(c) for split in (before, after) for c in split.concept_counts().values())
    titles = {"before": "Before: no shift", "after": f"After: strength {shift.strength:g}"}
    for column, split, name in zip(st.columns(2), (before, after), titles, strict=True):
        with column:
            mix = filtering.draw(
                figures.concept_mix,
                Unfitted(split, positive),
                title=titles[name],
                top=top,
                height=170,
            )
            charts.show(mix, f"mix-{name}")
            _key_map(split, name, 215)


def _balance_sentence(split: Split) -> str:
    if not (positive := state.positive_classes()):
        train, test = (_class_counts(bags) for bags in split.sides.values())
        return f"Training has {train}. Test has {test}. No bag is on both sides."
    named = " or ".join(f"“{label}”" for label in positive)
    sides = np.split(split.is_among(positive), [len(split.train)])
    train, test = (f"{counted(len(side), 'bag')}, {side.mean():.0%} {named}" for side in sides)
    return f"Training has {train}. Test has {test}. No bag is on both sides."


def _class_counts(bags: Bags) -> str:
    names, counts = np.unique_counts(class_names(bags))
    if len(names) > _MOST_NAMED:
        each = f"{counts.min():,} to {counts.max():,} of each of {len(names)} classes"
    else:
        each = ", ".join(f"{count:,} “{name}”" for name, count in zip(names, counts, strict=True))
    return f"{counted(len(bags), 'bag')}: {each}"


def _key_map(split: Split, name: str, height: int) -> None:
    some_keys = subsample(np.flatnonzero(keys_of(split)[0]), MAX_DRAWN // 2, seed=0)
    sides, view = Unfitted(split, state.positive_classes()), maps.view(split, always=some_keys)
    maps.show(
        filtering.draw(figures.key_map, sides, view=view, height=height), view, f"keys-{name}"
    )
