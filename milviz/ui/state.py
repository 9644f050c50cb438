"""What one browser tab holds.

A tab that is opened beside another starts with a copy of its choices, and shares its data and run.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import streamlit as st
from cachetools import LRUCache

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.order import has_copy_in
from milviz.data.split import Shift, Split
from milviz.experiment import carrying, design, renaming
from milviz.experiment.controls import EXPECTED_SHARE, changed
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from milviz.models.methods import GIVEN
from milviz.ui.cache import new_cache
from milviz.ui.text import show_error
from milviz.ui.turns import Turns
from milviz.ui.worker import Job

T = TypeVar("T")

OPENING_SAMPLE = "plane"
# Picked to show a clear gain from adaptation with no warning on the weights. Many seeds do not.
OPENING_SETUP = Setup(Shift(strength=0.5, drift=1.0, background=0.25, seed=10))
ABOUT_THE_DATA = (*design.DATA_SETTINGS, EXPECTED_SHARE.name, "categorical")
_TEST_ANSWERS = "answers about test bags"


@dataclass(frozen=True)
class Selection:
    """A bag by its side (``"training"`` or ``"test"``) and id, and a place in it, from 0."""

    side: str
    bag: str
    instance: int | None = None


@dataclass(frozen=True, eq=False)
class Lasso:
    """Rows of the split that it was drawn on: those inside it, and all that its chart held."""

    split: Split
    rows: Array
    among: Array


@dataclass
class Choices:
    """What the user chose for one data set, and what each panel keeps about it.

    ``asked`` may name a class or a column that the data lacks as it is read now.
    """

    asked: Setup
    panels: dict[str, dict[Any, Any]] = field(default_factory=dict)


@dataclass
class Workspace:
    """All that a tab knows. `snapshots` picks the parts that outlive a restart.

    Attributes
    ----------
    source : which data set this is, however it is read: its key, or a digest of its files or bags.
    setup : its choices, as far as they apply to it.
    shelf : the choices of each data set that the tab has had, by source.
    held : what the panels keep whatever the data.
    epoch : how often data has been loaded.
    """

    dataset: Dataset = field(default_factory=lambda: Dataset.from_sample(OPENING_SAMPLE))
    source: str = OPENING_SAMPLE
    setup: Setup = field(default_factory=lambda: OPENING_SETUP)
    shelf: dict[str, Choices] = field(default_factory=dict)
    run: Run | None = None
    shown: Run | None = None  # the run that the open page shows, if it shows one
    own_settings: str = ""  # or else what the page itself has set, for its figures' captions
    selection: Selection | None = None
    lasso: Lasso | None = None
    is_lasso_new: bool = False
    cache: LRUCache = field(default_factory=new_cache)
    jobs: dict[str, Job] = field(default_factory=dict)
    held: dict[str, dict[Any, Any]] = field(default_factory=dict)
    epoch: int = 0
    page: str = "overview"
    request: tuple[str, str] = ("", "")  # a stamp of the command line's files, and what they gave
    turns: Turns = field(default_factory=Turns, init=False)

    @property
    def choices(self) -> Choices:
        return self.shelf.setdefault(self.source, Choices(self.setup))


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    found = st.session_state["workspace"]
    found.turns.take()
    return found


def held(name: str) -> dict[Any, Any]:
    """What a panel keeps, whatever the data. It is saved, so hold only plain values and uploads."""
    return workspace().held.setdefault(name, {})


def held_with_data(name: str) -> dict[Any, Any]:
    """As `held`, for choices about the current data set. They leave and return with it."""
    return workspace().choices.panels.setdefault(name, {})


def load(dataset: Dataset, setup: Setup | None = None, *, source: str = "") -> None:
    """Make a data set the current one, or raise `InputError` and change nothing.

    It comes with its own choices, unless ``setup`` is given. The last result stays, marked as
    stale. Call it from a widget's callback, or rerun after it.
    """
    now, source = workspace(), source or source_of(dataset)
    carrying.put_aside(now.setup.answers, now.dataset, held_with_data(_TEST_ANSWERS))
    choices = now.choices if source == now.source else now.shelf.get(source)
    choices = choices or _first_choices(dataset)
    asked = setup or choices.asked
    has_other_test_bags = now.dataset.test_name not in ("", dataset.test_name)
    if setup is None and source == now.source and has_other_test_bags:
        asked = replace(asked, settings=changed(asked.settings | {EXPECTED_SHARE.name: None}))
    if setup is None and not (source == now.source and carrying.is_read_anew(now.dataset, dataset)):
        aside = choices.panels.get(_TEST_ANSWERS, {})
        answers = carrying.for_test_bags(asked.answers, now.dataset, dataset, aside)
        asked = replace(asked, answers=answers)
    applied = asked.applied_to(dataset)
    if source != now.source:
        clear_selection()
    now.shelf |= {now.source: now.choices} | {source: Choices(asked, choices.panels)}
    now.dataset, now.source, now.setup = dataset, source, applied
    now.epoch += 1


def source_of(dataset: Dataset) -> str:
    """For data that comes with no files, such as a saved run's."""
    return dataset.sample or dataset.labelled.fingerprint


def _first_choices(dataset: Dataset) -> Choices:
    """New data gets only the method and its general settings. A mended file keeps every choice."""
    if _is_mended(workspace().dataset, dataset):
        choices = deepcopy(workspace().choices)
        answers = carrying.of_unchanged_bags(choices.asked.answers, workspace().dataset, dataset)
        return Choices(replace(choices.asked, answers=answers), choices.panels)
    return Choices(same_method(design.shift_for(dataset)))


def _is_mended(old: Dataset, new: Dataset) -> bool:
    """A name is not enough, since unrelated files are often called alike."""
    with suppress(InputError):  # the old features may be gone
        if old.name == new.name and old.bags is not None and new.bags is not None:
            return bool(has_copy_in(new.bags, old.bags).mean() > 0.5)
    return False


def same_method(shift: Shift) -> Setup:
    """The current method and its settings under a shift, with no choice about the data."""
    setup = workspace().setup
    usual = design.usual_method(workspace().dataset, setup.positive)
    if setup.method in (GIVEN, usual):  # of other bags, or not the user's choice
        setup = setup.with_method(Setup.method)
    general = {name: value for name, value in setup.settings.items() if name not in ABOUT_THE_DATA}
    return Setup(shift, settings=general, method=setup.method)


def widget_key(name: str) -> str:
    """A key for a widget that must start afresh when other data is loaded."""
    return f"{name}-{workspace().epoch}"


def choose(**changes: Any) -> None:
    """Change fields of the `Setup`."""
    workspace().setup = workspace().choices.asked = replace(workspace().setup, **changes)


def change_settings(**changes: Any) -> None:
    choose(settings=changed(workspace().setup.settings | changes))


def change_shift(**changes: Any) -> None:
    choose(shift=replace(workspace().setup.shift, **changes))


def cached(key: Hashable, compute: Callable[[], T]) -> T:
    """Quick work, done once for the content that ``key`` stands for. See `jobs` for slow work."""
    cache = workspace().cache
    if key not in cache:
        cache[key] = compute()
    return cache[key]


def sub_concepts() -> tuple[tuple[str, ...], Array]:
    dataset, setup = workspace().dataset, workspace().setup
    return cached(_concepts_key(dataset, setup), lambda: design.sub_concepts(dataset, setup))


def _concepts_key(dataset: Dataset, setup: Setup) -> Hashable:
    return "concepts", dataset.fingerprint, setup.positive, setup.shift.by, setup.shift.n_concepts


def renames() -> dict[str, str]:
    """The user's names for the current data's own sub-concepts. The last result holds them."""
    run, now = workspace().run, _concepts_key(workspace().dataset, workspace().setup)
    if run is None or not run.split.renames or _concepts_key(run.dataset, run.setup) != now:
        return {}
    return cached(("renames", run.fingerprint), lambda: renaming.own_renames(run.split))


def split(shift: Shift | None = None) -> Split:
    """The training and test bags under the current shift, or another. May raise `InputError`."""
    dataset, setup = workspace().dataset, workspace().setup
    setup = replace(setup, shift=shift or setup.shift)

    def make() -> Split:
        concepts = sub_concepts() if design.needs_splitting(dataset, setup) else None
        return design.make_split(dataset, setup, concepts)

    key, run, names = design.split_key(dataset, setup), workspace().run, renames()
    # A saved run's bags stay on their sides, whichever release drew them.
    is_merged = len(classes()) > 2 and setup.positive
    is_of_run = run and design.split_key(run.dataset, run.setup) == key and not is_merged
    found = run.split if run and is_of_run else cached(("split", key), make)
    if found.renames == names:
        return found
    return cached((key, repr(names)), lambda: renaming.with_renames(found, names))


def split_or_stop() -> Split:
    """`split`, or else the reason and the way out, and the end of the page."""
    try:
        return split()
    except InputError as error:
        show_error(error)
        st.page_link("pages/shift.py", label="Change the shift", icon=":material/arrow_forward:")
        st.stop()


def classes() -> list[Any]:
    return design.classes_of(design.as_cut(workspace().dataset, workspace().setup)).tolist()


def positive_classes() -> list[Any]:
    return design.positive_classes(workspace().dataset, workspace().setup)


def feature_options() -> dict[str, Any]:
    """The user's choices on the Bags page, as arguments that every estimator takes."""
    settings = workspace().setup.settings
    return {
        "scaling": settings.get("scaling", "auto"),
        "fill_missing": settings.get("fill_missing", False),
    }


def recipe() -> Recipe:
    """What a run that started now would be made of."""
    return Recipe.of(workspace().dataset, workspace().setup)


def clear_selection() -> None:
    workspace().selection, workspace().lasso = None, None


def select(side: str, bag: str, instance: int | None = None) -> None:
    workspace().selection = Selection(side, str(bag), instance)


def select_row(within: Split, row: int) -> None:
    side, bag, place = within.locate(row)
    select(side, within.sides[side].ids[bag], place)


def selected(within: Split) -> tuple[str, int, int | None] | None:
    """The selection as (side, the bag's position on that side, the instance's place in it)."""
    selection = workspace().selection
    return None if selection is None else _found(selection, within)


def lasso(within: Split, rows: Array, among: Array) -> None:
    workspace().lasso, workspace().is_lasso_new = Lasso(within, rows, among), len(rows) > 0


def take_new_lasso() -> bool:
    """True once for each lasso: for the panel that first shows it."""
    is_new, workspace().is_lasso_new = workspace().is_lasso_new, False
    return is_new


def drop_lasso() -> None:
    workspace().lasso = None


def lassoed(within: Split) -> Array:
    """The rows of the last lasso that this split has."""
    held = workspace().lasso
    return np.array([], dtype=int) if held is None else _moved(held.rows, held.split, within)


def lassoed_among(within: Split) -> Array:
    """Likewise, the rows of the chart that it was drawn on."""
    held = workspace().lasso
    return np.array([], dtype=int) if held is None else _moved(held.among, held.split, within)


def _moved(rows: Array, origin: Split, within: Split) -> Array:
    """The same instances' rows in another split, by the user's ids."""

    def look_up() -> Array:
        chosen = (
            Selection(side, origin.sides[side].ids[bag], place)
            for side, bag, place in map(origin.locate, rows)
        )
        places = (_found(selection, within) for selection in chosen)
        found = [within.rows_of(*at[:2])[at[2]] for at in places if at and at[2] is not None]
        return np.unique(found).astype(int)

    if origin.fingerprint == within.fingerprint:
        return rows
    return cached(("moved", origin.fingerprint, within.fingerprint, hash(rows.tobytes())), look_up)


def _found(selection: Selection, within: Split) -> tuple[str, int, int | None] | None:
    # A change of shift can move a bag to the other side.
    for side in sorted(within.sides, key=lambda side: side != selection.side):
        bags = within.sides[side]
        if (bag := bags.position_of.get(selection.bag)) is not None:
            fits = selection.instance is not None and selection.instance < bags.sizes[bag]
            return side, bag, selection.instance if fits else None
    return None
