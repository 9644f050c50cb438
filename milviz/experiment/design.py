"""From what the user loaded and chose to the split that the methods see."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice, listing
from milviz.data.bags import Bags, tidy_labels
from milviz.data.classes import REST, class_codes, unseen_class_notes
from milviz.data.labels import (
    checked_labels,
    checked_outcomes,
    find_class,
    labels_of,
    measuring,
    needs_classes,
    positive_note,
    truth_of,
    usual_positive,
    with_cut,
)
from milviz.data.outcomes import Cut
from milviz.data.overlap import grouping_copies, kept_apart
from milviz.data.split import Shift, Split
from milviz.experiment.answers import Answers
from milviz.experiment.class_splitting import concepts_of_classes, split_classes
from milviz.experiment.concepts import splitting_columns
from milviz.experiment.controls import FORMS
from milviz.experiment.dataset import Dataset
from milviz.experiment.splitting import concepts_for, split_bags, split_outcome
from milviz.models.methods import AUTO, REGRESSORS, SHARED_SETTINGS, listed_as
from milviz.samples import SAMPLES
from milviz.samples.generator import generate

DATA_SETTINGS = ("scaling", "fill_missing")  # those that the Bags page sets


@dataclass(frozen=True)
class ScoreFile:
    """The scores of the user's model. ``sides`` is the fingerprint of the split they are for."""

    name: str
    content: bytes = field(repr=False)
    sides: str = ""

    @classmethod
    def at(cls, path: Path) -> "ScoreFile":
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}.")
        return cls(path.name, path.read_bytes())


@dataclass(frozen=True)
class Setup:
    """Every choice between a `Dataset` and a result.

    Attributes
    ----------
    own_split : keep the data's own training and test sides, where it has them.
    positive : the positive classes, as text; empty to predict all of several, and of two to go
        by the keys, or else by the wording. Where the labels are numbers, it may be a `Cut`.
    settings : arguments of the method that the user changed.
    test_site : the site whose bags are the test side, whatever the other choices; or None.
    method : a key of `OF_RUNS`.
    scores : for the method "own".
    answers : what the user has said of instances and bags.
    uses_instance_labels : take the training bags' own instance labels as answers too.
    """

    shift: Shift = field(default_factory=Shift)
    own_split: bool = True
    positive: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    test_site: str | None = None
    method: str = "MIKI"
    scores: ScoreFile | None = None
    # Batches, which take no answers, file their results under the repr.
    answers: Answers = field(default=(), repr=False)
    uses_instance_labels: bool = field(default=False, repr=False)

    def with_method(self, method: str) -> "Setup":
        """Another method takes over only the settings that all methods share."""
        if method == self.method:
            return self
        shared = {name: value for name, value in self.settings.items() if name in SHARED_SETTINGS}
        return replace(self, method=method, settings=shared)

    def untaught(self) -> "Setup":
        return replace(self, answers=(), uses_instance_labels=False)

    def applied_to(self, dataset: Dataset) -> "Setup":
        """Without the choices that name a class, a column or a site which the data lacks."""
        classes = {str(label) for label in classes_of(dataset)}
        positive: tuple[str, ...] = ()
        with suppress(InputError):
            positive = self.positive if positive_classes(dataset, self) else ()
        shift, method = self.shift, self.method
        if dataset.outcome and not positive:
            shift = Shift(strength=0.0, test_share=shift.test_share, seed=shift.seed)
            method = method if method in REGRESSORS else AUTO
        if dataset.world is None:
            has_column = shift.by is None or shift.by in splitting_columns(dataset.labelled)
            if positive != self.positive or not has_column:  # the mixes were of other sub-concepts
                by = shift.by if has_column else None
                shift = replace(shift, by=by, train_mix=None, test_mix=None)
        is_several = not positive and len(classes) > 2
        if not is_several or len(shift.test_class_mix or classes) != len(classes):
            shift = replace(shift, test_class_mix=None)
        if is_several and shift.test_positive_share is not None and dataset.background is None:
            shift = replace(shift, test_positive_share=None)
        site = self.test_site if self.test_site in dataset.sites else None
        has_keys = dataset.bags is None or dataset.bags.instance_labels is not None
        kept = replace(self, uses_instance_labels=self.uses_instance_labels and has_keys)
        return replace(kept.with_method(method), positive=positive, shift=shift, test_site=site)


def usual_method(dataset: Dataset, positive: tuple[str, ...]) -> str:
    """Where none is named."""
    return AUTO if dataset.outcome and not positive else Setup.method


def check_method(dataset: Dataset, setup: Setup) -> None:
    if (outcome := predicted_outcome(dataset, setup)) and setup.method not in REGRESSORS:
        raise InputError(
            f"{title_of(setup)} predicts no number, as {listing(REGRESSORS, 12)} do. "
            f"{needs_classes(outcome)}"
        )


def title_of(setup: Setup, dataset: Dataset | None = None) -> str:
    """Of its method, which may have another name for the outcome of a ``dataset``."""
    return listed_as(setup.method, predicted_outcome(dataset, setup) if dataset else None).title


def form_of(setup: Setup, dataset: Dataset | None = None) -> str:
    """The title, which for MIKI also says whether it is the paper's."""
    if setup.method != "MIKI":
        return title_of(setup, dataset)
    return FORMS[bool(setup.settings.get("published"))]


def shift_for(dataset: Dataset, **asked: Any) -> Shift:
    """The user's own bags get a plain split, unless some field that was given describes a shift."""
    is_shifted = dataset.sample or set(asked) - {"seed", "test_share"}
    return Shift(**asked) if is_shifted else Shift(strength=0.0, **asked)


def test_options(training: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """A test file's cells are read as the training file's are. Its roles follow by ``like``."""
    shared = ("header", "decimal", "encoding", "key_classes")  # no path, which a stranger may set
    return {k: v for k, v in training.items() if k in shared} | dict(own)


def notes_on(dataset: Dataset, setup: Setup) -> list[str]:
    """The data's notes, with the positive class as chosen in place of the reader's guess."""
    if not setup.positive:
        return list(dataset.all_notes)
    guesses = [positive_note(bags) for bags in (dataset.bags, dataset.test) if bags]
    kept = [note for note in dataset.all_notes if note.removeprefix("Test bags: ") not in guesses]
    chosen = positive_classes(dataset, setup)
    return [*kept, f"The positive class is {listing(chosen)}, as you chose."]


def predicted_outcome(dataset: Dataset, setup: Setup) -> str | None:
    """Its name, if the data has an outcome that the user has not cut."""
    return None if setup.positive else dataset.outcome


def cut_of(dataset: Dataset, setup: Setup) -> Cut | None:
    """Where the user has cut an outcome."""
    if not (dataset.outcome and setup.positive):
        return None
    cut = Cut.read(setup.positive[0]) if len(setup.positive) == 1 else None
    if cut is None or cut.name.casefold() not in ("", dataset.outcome.casefold()):
        raise InputError(
            f"{dataset.outcome!r} is a continuous outcome, so the positive bags are given by one "
            f"cut, such as '>= {np.median(checked_outcomes(dataset.labelled, None)):g}', and not "
            f"by {listing(setup.positive)}."
        )
    return replace(cut, name=dataset.outcome)


def as_cut(dataset: Dataset, setup: Setup) -> Dataset:
    """The data with the classes that a cut makes of its outcome, or else as it is."""
    return dataset.cut_at(cut) if (cut := cut_of(dataset, setup)) else dataset


def classes_of(dataset: Dataset) -> Array:
    """An outcome has none. Labels that cannot be learnt from are refused."""
    if dataset.world:
        return np.array(sorted(dataset.world.labels()))
    if dataset.outcome:
        return checked_outcomes(dataset.labelled, None)[:0]
    return np.unique(checked_labels(dataset.labelled, None))


def predicts_all(dataset: Dataset, setup: Setup) -> bool:
    """Whether there are three or more classes, of which the user has made none positive."""
    return not setup.positive and len(classes_of(dataset)) > 2


def positive_classes(dataset: Dataset, setup: Setup) -> list[Any]:
    """None where all are predicted, or an outcome is."""
    if predicts_all(dataset, setup) or predicted_outcome(dataset, setup):
        return []
    classes = classes_of(as_cut(dataset, setup))
    if cut := cut_of(dataset, setup):
        return [str(cut)]
    if not setup.positive and dataset.world:
        return [find_class(classes, dataset.world.labels()[1])]
    if not setup.positive:
        return usual_positive(dataset.labelled, checked_labels(dataset.labelled, None))
    chosen = list(dict.fromkeys(c for name in setup.positive for c in _named(classes, name)))
    if len(chosen) == len(classes):
        raise InputError("Every class is marked positive. Leave at least one class negative.")
    return chosen


def _named(classes: Array, name: str) -> list[Any]:
    """Classes that are numbers, such as grades, can be cut too."""
    cut = Cut.read(name) if classes.dtype.kind in "iuf" else None
    return (cut and classes[cut.holds(classes)].tolist()) or [find_class(classes, name)]


def sub_concepts(dataset: Dataset, setup: Setup) -> tuple[tuple[str, ...], Array]:
    """For bags that are to be split: the sub-concepts' names, and each bag's."""
    bags = as_cut(dataset, setup).labelled
    if bags.outcome:
        return (), np.full(len(bags), -1)
    if predicts_all(dataset, setup):
        return concepts_of_classes(bags, dataset.background, setup.shift)
    is_positive = np.isin(checked_labels(bags, None), positive_classes(dataset, setup))
    return concepts_for(bags, is_positive, setup.shift)


def needs_splitting(dataset: Dataset, setup: Setup) -> bool:
    return not dataset.world and setup.test_site is None and not keeps_own_split(dataset, setup)


def keeps_own_split(dataset: Dataset, setup: Setup) -> bool:
    return setup.own_split and dataset.has_own_split and setup.test_site is None


def split_key(dataset: Dataset, setup: Setup) -> Hashable:
    """All that `make_split` and `two_classes` depend on."""
    positive = tuple(map(str, positive_classes(dataset, setup)))
    is_shifted = dataset.world or needs_splitting(dataset, setup)
    source = dataset.sample if dataset.world else dataset.labelled.fingerprint
    return source, positive, setup.shift if is_shifted else (setup.test_site, dataset.fingerprint)


def make_split(
    dataset: Dataset, setup: Setup, concepts: tuple[tuple[str, ...], Array] | None = None
) -> Split:
    """Training and test bags, labelled as in the data or as cut. ``concepts`` saves a search."""
    is_several = predicts_all(dataset, setup)
    if setup.shift.test_class_mix and not is_several:
        raise InputError("test_class_mix needs several classes. With two, use test_positive_share.")
    if dataset.sample and dataset.world:
        return generate(dataset.world, setup.shift, SAMPLES[dataset.sample].n_bags)
    if not needs_splitting(dataset, setup):
        split = _given_split(as_cut(dataset, setup), setup)
    elif predicted_outcome(dataset, setup):
        split = split_outcome(dataset.labelled, setup.shift)
    else:
        given = *(concepts or sub_concepts(dataset, setup)), setup.shift
        bags = as_cut(dataset, setup).labelled
        split = (
            split_classes(bags, dataset.background, *given)
            if is_several
            else split_bags(bags, *given)
        )
    split = grouping_copies(split)
    if split.train.outcome:
        return replace(split, test=measuring(split.test, split.train.outcome))
    unseen = unseen_class_notes(split.test, list(set(labels_of(split.train))))
    return replace(split, notes=(*split.notes, *unseen)) if unseen else split


def _given_split(dataset: Dataset, setup: Setup) -> Split:
    assert dataset.bags is not None
    train = dataset.labelled
    if setup.test_site is None:
        test = dataset.bags[dataset.bags.is_test] if dataset.test is None else dataset.test
    else:
        check_choice("The test site", setup.test_site, dataset.sites)
        is_there = dataset.bags.sites == setup.test_site
        has_label = pd.notna(dataset.bags.labels)
        train, test = dataset.bags[~is_there & has_label], dataset.bags[is_there]
        if len(train) == 0 or len(set(train.labels)) < 2:
            raise InputError(f"Without site {setup.test_site!r}, no two classes are left to learn.")
    test = test.conformed_to(train.schema)
    return kept_apart(train, test, by_group=setup.test_site is not None)


def unshifted_bags(dataset: Dataset, split: Split) -> Bags:
    """For a question that is not about the shift: all of a single set, or the training side."""
    cut = Cut.read(str(labels_of(split.train)[0])) if dataset.outcome else None  # named after it
    return split.train if dataset.world else (dataset.cut_at(cut) if cut else dataset).labelled


def two_classes(split: Split, dataset: Dataset, setup: Setup) -> tuple[Split, Any]:
    """The split as it is learnt, and its positive class; None for that where all are predicted."""
    positive = positive_classes(dataset, setup)
    classes = classes_of(as_cut(dataset, setup))
    if not len(classes):
        raise InputError(needs_classes(str(dataset.outcome)))
    truth_of(split.test, classes, classes[0])  # refuses a test side that is labelled another way
    if not positive:  # training may be left with two classes
        labels = checked_labels(split.train, None)
        return split, usual_positive(split.train, labels)[0] if len(set(labels)) == 2 else None
    if len(classes) == 2:
        return split, positive[0]
    train, test = (as_learnt(bags, dataset, setup) for bags in (split.train, split.test))
    return replace(split, train=train, test=test), " + ".join(str(label) for label in positive)


def as_learnt(bags: Bags, dataset: Dataset, setup: Setup) -> Bags:
    """With any classes merged that the user chose. A label that the data lacks is then none."""
    if cut := cut_of(dataset, setup):
        return with_cut(bags, cut)
    if dataset.outcome:
        return measuring(bags, dataset.outcome)
    classes, positive = classes_of(dataset).tolist(), positive_classes(dataset, setup)
    if len(classes) == 2 or not positive:
        return bags
    labels = np.where(class_codes(bags, classes) < 0, np.array(None), labels_of(bags))
    return merge_classes(replace(bags, labels=labels), positive)


def merge_classes(bags: Bags, positive: list[Any]) -> Bags:
    """Relabel bags as the positive classes together, or the rest."""
    if bags.labels is None:
        return bags
    names = [str(label) for label in positive]
    merged = [
        None if label is None else " + ".join(names) if str(label) in names else REST
        for label in bags.labels.tolist()
    ]
    return replace(bags, labels=tidy_labels(np.array(merged, dtype=object)))
