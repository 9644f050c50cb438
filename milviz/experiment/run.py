"""MIKI fitted on one split, with everything that went in and came out."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import milviz
from milviz._utils.arrays import Array, Matrix, gaussian_kernel
from milviz._utils.errors import InputError, listing
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.features import FeatureSpace
from milviz.data.labels import truth_of
from milviz.data.order import folds_of
from milviz.data.split import Shift, Split
from milviz.experiment import design, frames, renaming
from milviz.experiment.design import Dataset, Setup
from milviz.models.balance import Balance
from milviz.models.extent import OtherUnits
from milviz.models.miki import MIKI
from milviz.models.miki.embedding import capped
from milviz.models.miki.prototypes import PrototypeOrigins
from milviz.models.miki.rounds import Round

HELD_OUT_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Run:
    """Arrays over *rows* cover the training instances, then the test instances.

    Attributes
    ----------
    split : with two classes, even where the data has more.
    model : the fitted `MIKI`.
    contributions : (training bags + test bags, views) what each view adds to a bag's log-odds.
    versions : of milviz and of the libraries that computed the run.
    findings : further results about this run, by name, added as they are computed.
    """

    dataset: Dataset
    setup: Setup
    split: Split
    model: MIKI
    contributions: Array
    versions: dict[str, str]
    findings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        setup: Setup,
        split: Split | None = None,
        progress: Progress = silent,
    ) -> "Run":
        """``split`` saves making it again."""
        split = split or design.make_split(dataset, setup)
        split, positive = design.two_classes(split, dataset, setup)
        truth_of(split.test, np.unique(np.asarray(split.train.labels)), positive)  # fail early
        model = MIKI(positive_label=positive, **setup.settings)
        model.fit(split.train, test_bags=split.test, progress=part_of(progress, 0, 0.9))
        progress(0.9, "Scoring the bags")
        scores = np.split(model.rounds_[-1].scores, [split.train.n_instances])
        contributions = np.vstack(list(map(model._contributions, split.sides.values(), scores)))
        libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
        versions = {"milviz": milviz.__version__, **libraries}
        return cls(dataset, setup, split, model, contributions, versions)

    @property
    def train(self) -> Bags:
        return self.split.train

    @property
    def test(self) -> Bags:
        return self.split.test

    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        """A row for each of the bags, by default the test bags: id, prediction and score."""
        if bags is None:
            scores, positiveness = self.bag_scores("test"), self.on_side("test", self.positiveness)
            return self._predictions(self.test, scores, positiveness, self.test_distances)
        bags = as_bags(bags)
        if len(design.classes_of(self.dataset)) > 2:
            positive = design.positive_classes(self.dataset, self.setup)
            bags = design.merge_classes(bags, positive)
        extent = self.model.extent_
        distances = np.full(len(bags), np.nan) if extent is None else extent.distances(bags)
        positiveness, parts = self.model._judged(bags)
        return self._predictions(bags, expit(parts.sum(axis=1)), positiveness, distances)

    def _predictions(
        self, bags: Bags, scores: Array, positiveness: Array, distances: Array
    ) -> pd.DataFrame:
        table = frames.predictions(bags, self.labels_for(scores), scores, positiveness)
        more = {frames.DISTANCE: distances, "positive class": self.positive, "method": self.form}
        return table.assign(**more)

    @property
    def held_out_auc(self) -> float:
        """Bag AUC of the whole method, refitted on folds of the training bags.

        It is computed when first asked for. NaN where a class has too few bags, or groups, to
        hold any out.
        """
        scores, truth = self.held_out_scores(), self.truth(self.train)
        known = ~np.isnan(scores)
        has_both = len(set(truth[known])) == 2
        return float(roc_auc_score(truth[known], scores[known])) if has_both else np.nan

    def held_out_scores(self, progress: Progress = silent) -> Array:
        """Each training bag's probability from a refit that had its fold as unlabelled test bags.

        Folds keep groups and copies together. A bag is NaN where the others hold only one class.
        """
        if "held_out_scores" not in self.findings:
            train, scores = self.train, np.full(len(self.train), np.nan)
            folds = folds_of(train, self.truth(train), HELD_OUT_FOLDS, self.seed)
            for done, (fitted, held) in enumerate(folds):
                ends = done / len(folds), (done + 1) / len(folds)
                step = part_of(progress, *ends, f"Fold {done + 1} of {len(folds)}: ")
                model = clone(self.model).set_params(
                    expected_positive_share=None, max_bag_size=self.model.max_bag_size_
                )
                try:
                    model.fit(train[fitted], test_bags=train[held], progress=step)
                except OtherUnits:  # a stray training bag must not end the check of the others
                    continue
                known = model.rounds_[-1].scores[train.sizes[fitted].sum() :]
                scores[held] = expit(model._contributions(train[held], known).sum(axis=1))
            self.findings["held_out_scores"] = scores
        return self.findings["held_out_scores"]

    def scores_of(self, bags: BagsLike) -> Array:
        """The probability that each of any bags is positive."""
        return expit(self.contributions_of(bags).sum(axis=1))

    def contributions_of(self, bags: BagsLike) -> Array:
        """(bags, `views`) what each view adds to the log-odds."""
        return self.model._contributions(bags)

    def positiveness_of(self, bags: BagsLike) -> Array:
        """Of every instance of any bags, bag after bag."""
        return self.model._judged(as_bags(bags))[0]

    def similarity_to_prototypes(self, rows: Matrix) -> Array:
        """(rows, prototypes), for rows in the input's units."""
        ours, prototypes = map(self.space.transform_rows, (rows, self.model.prototypes_))
        return gaussian_kernel(ours, prototypes, self.model.gamma_)

    def bag_weights_under(self, *, relative: float, max_weight: float | None) -> Array:
        """Steps B3 and D again with these settings, on this run's candidates and embedding."""
        return self.model._bag_weights_under(self.train, self.test, relative, max_weight)

    @cached_property
    def instances(self) -> pd.DataFrame:
        """A row for each training instance, then each test instance, with its positiveness."""
        return frames.instances(self.split, self.rounds[-1], self.prototypes.rows)

    @property
    def concept_names(self) -> list[str]:
        """The data's own sub-concepts, then the others that MIKI found."""
        found = self.instances[frames.CONCEPT_NAME].iloc[self.prototypes.rows]
        return list(dict.fromkeys([*renaming.own_names(self.split), *found]))

    def renamed(self, names: Mapping[str, str]) -> "Run":
        """With new names for some of its `concept_names`. An empty one takes a renaming back."""
        renames = renaming.renames_after(self.split, self.concept_names, names)
        split = renaming.with_renames(self.split, renames)
        # The shift test's sentences quote the data's own names.
        outdated = ("inspection", "shift" * (split.fingerprint != self.split.fingerprint))
        kept = {name: found for name, found in self.findings.items() if name not in outdated}
        return replace(self, split=split, findings=kept)

    def round(self, number: int | None) -> Round:
        """By its number from 1; None for the last."""
        rounds = self.model.rounds_
        if number is not None and number not in range(1, len(rounds) + 1):
            raise InputError(f"This run has rounds 1 to {len(rounds)}, not {number!r}.")
        return rounds[-1 if number is None else number - 1]

    def thresholds(self) -> dict[str, float]:
        """On each side, the lowest positiveness that made a key candidate."""
        candidates = self.model.rounds_[-1].candidates
        on_sides = np.split(candidates, [np.searchsorted(candidates, self.n_train_rows)])
        return {
            side: float(self.positiveness[rows].min())
            for side, rows in zip(self.split.sides, on_sides, strict=True)
        }

    @cached_property
    def fingerprint(self) -> str:
        content = f"{self.split.fingerprint}{self.model.get_params()}{self.split.renames or ''}"
        return hashlib.sha1(content.encode() + self.contributions.tobytes()).hexdigest()

    @property
    def positive(self) -> Any:
        return self.model.positive_label_

    @property
    def negative(self) -> Any:
        return next(label for label in self.model.classes_.tolist() if label != self.positive)

    @property
    def n_train_rows(self) -> int:
        return self.split.train.n_instances

    @property
    def positiveness(self) -> Array:
        """(rows,)"""
        return self.model.rounds_[-1].scores

    @property
    def prototypes(self) -> PrototypeOrigins:
        return self.model.prototype_origins_

    @property
    def bag_weights(self) -> Array:
        """(training bags,)"""
        return self.model.bag_weights_

    @property
    def density_ratios(self) -> Array:
        """(training bags,) W⁰"""
        return self.model.density_ratios_

    @property
    def instance_factors(self) -> Array:
        """(training bags,) the largest instance weight of each"""
        return self.model.instance_factors_

    @property
    def test_distances(self) -> Array:
        """(test bags,) from the training bags, 99% of which are within 1"""
        return self.model.test_distances_

    @property
    def embedding(self) -> Array:
        """(training bags + test bags, prototypes)"""
        return self.model.embedding_

    @property
    def capped_embedding(self) -> Array:
        """The embedding without each bag's perfect similarity to its own prototype."""
        return capped(self.embedding)

    @property
    def views(self) -> Sequence[str]:
        """The name of each column of `contributions`."""
        classifier = self.model.classifier_
        return [view.name for view in classifier.views] + ["class balance"] * bool(
            classifier.offset
        )

    @property
    def classes(self) -> list[Any]:
        return self.model.classes_.tolist()

    @property
    def space(self) -> FeatureSpace:
        return self.model.space_

    @property
    def settings(self) -> dict[str, Any]:
        """All of MIKI's arguments, defaults included."""
        return self.model.get_params()

    @property
    def balance(self) -> Balance | None:
        """The estimated share of positive test bags. A run of an earlier release has none."""
        return self.model.balance_

    @property
    def form(self) -> str:
        """Which MIKI ran."""
        return design.form_of(self.setup)

    @property
    def published(self) -> bool:
        return self.model.published

    @property
    def seed(self) -> int:
        return seed_of(self.model.random_state)

    @property
    def start(self) -> str:
        """The start that step A used."""
        return self.model.start_

    @property
    def rounds(self) -> Sequence[Round]:
        return self.model.rounds_

    @property
    def notes(self) -> Sequence[str]:
        """The model's approximations and fallbacks, and what cannot be shown."""
        return (*self.absent_features, *self.model.notes_)

    @cached_property
    def absent_features(self) -> tuple[str, ...]:
        """A sentence, if files of features are gone or changed. It may read each file once."""
        lazy = [bags.instances for bags in self.split.sides.values() if bags.is_lazy]
        pieces = (piece for rows in lazy for piece in rows.pieces)
        absent = [
            piece.location.path for piece in pieces if piece.location and not piece.is_at_hand
        ]
        if not absent:
            return ()
        return (
            f"The files of features of {counted(len(absent), 'bag')} are not at hand, or have "
            f"changed, such as {absent[0]!r}. The run predicts, and has its scores, prototypes "
            "and weights. Maps, graphs, instances' features and any refit need those files.",
        )

    def on_side(self, side: str, values: Array, *, per_bag: bool = False) -> Array:
        """One side's part of an array over rows, or over all bags."""
        cut = len(self.split.train) if per_bag else self.n_train_rows
        return values[:cut] if side == "training" else values[cut:]

    def bag_scores(self, side: str) -> Array:
        """The one score of each bag: the probability that it is positive."""
        return expit(self.on_side(side, self.contributions, per_bag=True).sum(axis=1))

    def labels_for(self, scores: Array) -> Array:
        return np.array([self.negative, self.positive])[(scores > 0.5).astype(int)]

    def truth(self, bags: Bags) -> Array:
        """1 for a positive bag, 0 for a negative one, NaN where a bag has no label."""
        return truth_of(bags, self.model.classes_, self.positive)


def fit_run(
    data: Bags | str,
    test: Bags | None = None,
    *,
    shift: dict[str, Any] | None = None,
    positive: Any = (),
    **settings: Any,
) -> Run:
    """Do what the explorer's Run button does.

    Parameters
    ----------
    data : labelled bags, or the name of a sample.
    test : test bags. Without them, ``data`` is split.
    shift : how to split ``data``, with the keys listed in docs/reference.md. If it is given, it
        overrides a split that the data has of its own. Without it, only a sample is shifted.
    positive : the positive class, or a list of them.
    settings : arguments of `MIKI`.
    """
    if isinstance(data, str):
        if test is not None:
            raise InputError("A sample has its own test bags: give none.")
        dataset = Dataset.from_sample(data)
    else:
        dataset = Dataset("your bags", as_bags(data), None if test is None else as_bags(test))
    for given, known, what in (
        (shift or {}, [part.name for part in fields(Shift)], "shift"),
        (settings, sorted(set(MIKI().get_params()) - {"positive_label"}), "MIKI"),
    ):
        if unknown := [name for name in given if name not in known]:
            raise InputError(
                f"{listing(unknown)} is no setting of the {what}: {listing(known, 30)}."
            )
    names = tuple(str(name) for name in np.atleast_1d(positive))
    asked = design.shift_for(dataset, **shift or {})
    return Run.fit(dataset, Setup(asked, shift is None, names, settings))
