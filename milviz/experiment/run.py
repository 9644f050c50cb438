"""A method's scores on one split, with everything that went in."""

import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import milviz
from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_count
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted
from milviz.data.bags import Bags, BagsLike, as_bags, tidy_labels
from milviz.data.features import FeatureSpace
from milviz.data.labels import labels_of, truth_of
from milviz.data.split import Split
from milviz.experiment import answer_table, asking, design, fitting, frames, renaming
from milviz.experiment.answers import Answers
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.lesson import Lesson
from milviz.experiment.recipe import Recipe
from milviz.models.base import BagEstimator
from milviz.models.calibration import Calibration
from milviz.models.miki import MIKI
from milviz.models.miki.prototypes import PrototypeOrigins
from milviz.models.miki.rounds import Round
from milviz.models.miki.told import Told

# What some methods have beyond scores, and the fitted attribute that shows it.
OFFERS = {
    "prototypes": "prototypes_",
    "weights": "bag_weights_",
    "adaptation": "balance_",
    "new bags": "decision_function",
    "answers": "instance_model_",
}


def installed_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {"milviz": milviz.__version__, **libraries}


@dataclass(frozen=True, eq=False)
class Run:
    """A run of two classes. Arrays over *rows* cover the training, then the test instances.

    Attributes
    ----------
    split : with two classes, of which ``positive`` is one, even where the data has more.
    model, calibration : the fitted method, and for all but MIKI what makes margins probabilities.
    contributions : (training bags + test bags, `views`) what each view adds to a bag's log-odds.
    positiveness : (rows,) in [−1, 1], and above 0 for a likely key.
    test_distances : (test bags,) from the training bags, 99% of which are within 1.
    versions : of milviz and of the libraries that computed the run.
    findings : further results about this run, by name, added as they are computed.
    """

    dataset: Dataset
    setup: Setup
    split: Split
    positive: Any
    model: BagEstimator
    calibration: Calibration | None
    contributions: Array
    positiveness: Array
    test_distances: Array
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
        return cls.on(dataset, setup, *design.two_classes(split, dataset, setup), progress)

    @classmethod
    def on(
        cls,
        dataset: Dataset,
        setup: Setup,
        split: Split,
        positive: Any,
        progress: Progress = silent,
    ) -> Self:
        """As `fit`, on what `design.two_classes` gives."""
        assert positive is not None, "`fitted_run` knows the other kinds of run"
        told = Lesson(dataset, setup, split, positive).told
        results = fitting.results(split, positive, setup, told, progress)
        return cls(dataset, setup, split, positive, versions=installed_versions(), **results)

    @cached_property
    def recipe(self) -> Recipe:
        recipe = Recipe.of(self.dataset, self.setup)
        if self.key == self.setup.method:
            return recipe
        return replace(recipe, form=f"{self.method}, chosen automatically")

    @property
    def train(self) -> Bags:
        return self.split.train

    @cached_property
    def test(self) -> Bags:
        """Those that were `asked` about have no label here, and so are in no figure of merit."""
        test = self.split.test
        if not self.asked.any():
            return test
        return replace(
            test, labels=tidy_labels(np.where(self.asked, np.array(None), labels_of(test)))
        )

    @cached_property
    def lesson(self) -> Lesson:
        """A run that was `applied_to` new bags keeps that of its fit."""
        own = Lesson(self.dataset, self.setup, self.split, self.positive)
        return self.findings.get("lesson", own)

    @cached_property
    def asked(self) -> Array:
        """(test bags,) whether the user has answered anything about a bag, or about its group."""
        if "lesson" in self.findings:
            return self.lesson.given_away_among(self.split.test)
        return self.lesson.given_away

    @property
    def told(self) -> Told:
        """What a refit of a two-class run is to be told."""
        if "lesson" not in self.findings:
            return self.lesson.told
        return self.lesson.told.of_training(self.train, np.arange(len(self.train)), self.test)

    @property
    def is_taught(self) -> bool:
        return bool(self.lesson.asked.any()) and self.offers("answers")

    @cached_property
    def is_measured(self) -> Array:
        """(rows,) whether an instance counts in figures of merit: nothing was told of its bag."""
        return ~np.append(self.lesson.asked[: len(self.train)], self.asked)[self.split.bag_of_row]

    @property
    def n_left_out(self) -> int:
        """The test bags that the figures of merit have lost to the answers."""
        test = self.split.test
        return 0 if test.labels is None and test.instance_labels is None else int(self.asked.sum())

    @property
    def caption(self) -> str:
        """The recipe's, and how many bags its figures leave out."""
        left = f" · figures without {counted(self.n_left_out, 'answered test bag')}"
        return self.recipe.caption + left * bool(self.n_left_out)

    @property
    def answers(self) -> pd.DataFrame:
        """A row for each answer and skip, as `taught` takes them."""
        return answer_table.table(self.lesson)

    def questions(self, n: int = 10, answers: Answers | None = None) -> pd.DataFrame:
        """The instances whose answers would teach most: rows of `instances`, with their ids.

        None was answered or skipped before, in this run's ``answers`` or in those given.
        """
        check_count("The number of questions", n)
        self.check_teachable()
        lesson = self.lesson if answers is None else self.lesson.with_answers(answers)
        return self._questions(lesson, n)

    def _questions(self, lesson: Lesson, n: int) -> pd.DataFrame:
        scores = expit(self.contributions.sum(axis=1))
        rows = asking.questions(lesson, self.space, self.positiveness, scores, n)
        return self.instances.loc[rows, frames.IDS]

    def taught(self, answers: answer_table.Source, progress: Progress = silent) -> Self:
        """A new run, with these answers too: a frame or a file with the columns of `questions`.

        ``is_key`` is yes or no, or blank to skip. A row with a ``label`` and no instance labels
        a whole bag. An answer that names nothing known is refused, with a warning and a note.
        """
        self.check_teachable()
        kept, refused = answer_table.added(self.lesson, answers)
        return self.with_answers(kept, progress).refusing(refused)

    def with_answers(self, answers: Answers, progress: Progress = silent) -> Self:
        """With these in place of its own. Skips alone cause no refit."""
        setup = replace(self.setup, answers=answers)
        if Recipe.of(self.dataset, setup) == self.recipe:
            return replace(self, setup=setup, findings=self.findings.copy())
        split = renaming.with_renames(self.split, renaming.own_renames(self.split))
        return self.on(self.dataset, setup, split, self.positive, progress)

    def refusing(self, sentences: list[str]) -> Self:
        """Warn of answers that were refused, and keep that among the `notes`."""
        for sentence in sentences:
            warnings.warn(sentence, stacklevel=3)
        self.findings.pop("refused", None)
        self.findings.update({"refused": sentences} if sentences else {})
        return self

    def check_teachable(self) -> None:
        if not self.offers("answers"):
            raise InputError(f"{self.method} cannot use answers. Only MIKI can.")
        if "lesson" in self.findings:
            raise InputError("Answers are about the bags of a fit. Fit with these as test bags.")

    @property
    def n_train_rows(self) -> int:
        return self.split.train.n_instances

    @cached_property
    def classes(self) -> list[Any]:
        return np.unique(np.asarray(self.train.labels)).tolist()

    @property
    def negative(self) -> Any:
        return next(label for label in self.classes if label != self.positive)

    @property
    def background(self) -> Any:
        """The class that has no keys of its own. Of several, there may be None."""
        return self.negative

    @property
    def key_classes(self) -> list[Any]:
        return [label for label in self.classes if label != self.background]

    def in_view(self, name: Any) -> "Run":
        """The two-class run of one class against the rest, with no refit."""
        return self

    @property
    def whole(self) -> "Run":
        """The run that this is a view of."""
        return self

    @cached_property
    def speaks_for(self) -> Array:
        """(rows,) the class that an instance is the likeliest key of; None where it is no key."""
        scores = np.array([self.in_view(name).positiveness for name in self.key_classes])
        names = np.array(self.key_classes, dtype=object)[scores.argmax(axis=0)]
        return np.where(self.positiveness > 0, names, np.array(None))

    @property
    def key(self) -> str:
        """Of the method that was fitted, which the setup may have left to be chosen."""
        return self.findings["choice"].winner if "choice" in self.findings else self.setup.method

    @property
    def method(self) -> str:
        """Its name in a sentence."""
        return design.title_of(replace(self.setup, method=self.key))

    @property
    def form(self) -> str:
        """Its name in a caption or a file, which says which MIKI ran."""
        return self.recipe.form

    @property
    def settings(self) -> dict[str, Any]:
        """All of the method's arguments, defaults included."""
        return self.model.get_params()

    @property
    def seed(self) -> int:
        return seed_of(self.settings["random_state"])

    @property
    def space(self) -> FeatureSpace:
        return self.model.space_

    @cached_property
    def fingerprint(self) -> str:
        content = f"{self.split.fingerprint}{self.settings}{self.split.renames or ''}"
        content += f"{np.flatnonzero(self.asked).tolist() or ''}"  # they change what is measured
        return hashlib.sha1(content.encode() + self.contributions.tobytes()).hexdigest()

    def on_side(self, side: str, values: Array, *, per_bag: bool = False) -> Array:
        """One side's part of an array over rows, or over all bags."""
        cut = len(self.split.train) if per_bag else self.n_train_rows
        return values[:cut] if side == "training" else values[cut:]

    def bag_scores(self, side: str) -> Array:
        """The one score of each bag: the probability that it is positive."""
        return expit(self.on_side(side, self.contributions, per_bag=True).sum(axis=1))

    def class_scores(self, side: str) -> Array:
        """(bags, classes): the probability of each of `classes`."""
        scores = self.bag_scores(side)
        return np.column_stack([scores if c == self.positive else 1 - scores for c in self.classes])

    @property
    def scored_sides(self) -> list[str]:
        """The user's own model has no score for a training bag."""
        return [side for side in self.split.sides if not np.isnan(self.bag_scores(side)).any()]

    def labels_for(self, scores: Array) -> Array:
        return np.array([self.negative, self.positive])[(scores > 0.5).astype(int)]

    def truth(self, bags: Bags) -> Array:
        """1 for a positive bag, 0 for a negative one, NaN where a bag has no label."""
        return truth_of(bags, np.array(self.classes), self.positive)

    @property
    def views(self) -> Sequence[str]:
        """The name of each column of `contributions`."""
        names = ["margin", "class balance"]
        if isinstance(self.model, MIKI):
            views, offset = self.miki.classifier_.views, self.miki.classifier_.offset
            names = [*(view.name for view in views), *names[1:] * bool(offset), "your answers"]
        return names[: self.contributions.shape[1]]

    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        """A row for each of the bags, by default the test bags: id, prediction and score."""
        if bags is not None:
            return self.applied_to(bags).predict()
        scores, positiveness = self.bag_scores("test"), self.on_side("test", self.positiveness)
        table = frames.predictions(self.test, self.labels_for(scores), scores, positiveness)
        more = {"positive class": self.positive, "method": self.form}
        return table.assign(**{frames.DISTANCE: self.test_distances}, **more)

    def applied_to(self, bags: BagsLike) -> "Run":
        """With these as its test bags, and no refit. Only they are scored."""
        bags, extent = as_bags(bags), self.model.extent_
        bags = design.as_learnt(bags, self.dataset, self.setup)
        distances = np.full(len(bags), np.nan) if extent is None else extent.distances(bags)
        positiveness, parts = self.judged(bags)
        return replace(
            self,
            split=Split(self.train, bags),
            contributions=np.vstack([np.full((len(self.train), parts.shape[1]), np.nan), parts]),
            positiveness=np.append(np.full(self.n_train_rows, np.nan, np.float32), positiveness),
            test_distances=distances,
            findings={name: found for name, found in self.findings.items() if name == "choice"}
            | {"lesson": self.lesson},
        )

    def judged(self, bags: BagsLike) -> tuple[Array, Array]:
        """Of any bags: every instance's positiveness, and their `contributions`."""
        if not self.offers("new bags"):
            raise InputError("This run holds your model's scores, and cannot score new bags.")
        if self.calibration:
            return self.calibration.judged(self.model, as_bags(bags))
        return self.miki._judged(as_bags(bags))

    def contributions_of(self, bags: BagsLike) -> Array:
        """Of any bags, as `contributions`."""
        if self.calibration:
            return self.calibration.contributions(self.model, as_bags(bags))
        return self.miki._contributions(bags)

    def scores_of(self, bags: BagsLike) -> Array:
        return expit(self.contributions_of(bags).sum(axis=1))

    @property
    def held_out_auc(self) -> float:
        """Of `held_out_scores`. NaN where a class has too few bags, or groups, to hold any out."""
        scores, truth = self.held_out_scores(), self.truth(self.train)
        known = ~np.isnan(scores)
        has_both = len(set(truth[known])) == 2
        return float(roc_auc_score(truth[known], scores[known])) if has_both else np.nan

    def held_out_scores(self, progress: Progress = silent) -> Array:
        """Each training bag's probability from a refit of the whole method without its fold.

        Folds keep groups and copies together. A bag is NaN where the others hold only one class.
        """
        if "held_out_scores" not in self.findings:  # a calibration has found them already
            scores = fitting.held_out_scores(
                self.miki, self.train, self.truth(self.train), self.told, progress
            )
            self.findings["held_out_scores"] = scores
        return self.findings["held_out_scores"]

    @cached_property
    def instances(self) -> pd.DataFrame:
        """A row for each training instance, then each test instance, with its positiveness."""
        results = {"positiveness": self.positiveness}
        if self.offers("prototypes"):
            results |= frames.miki_columns(self.split, self.rounds[-1], self.prototypes.rows)
        return frames.instance_table(self.split, results)

    @property
    def concept_names(self) -> list[str]:
        """The data's own sub-concepts, then the others that the method found."""
        return list(dict.fromkeys([*renaming.own_names(self.split), *self._found_concepts]))

    @property
    def _found_concepts(self) -> dict[str, int]:
        """The number of each, by its name."""
        found = self.instances.iloc[self.prototype_rows]
        return dict(found[[frames.CONCEPT_NAME, "sub-concept"]].to_numpy()) if len(found) else {}

    def renamed(self, names: Mapping[str, str]) -> "Run":
        """With new names for some of its `concept_names`. An empty one takes a renaming back."""
        return self.with_renames(renaming.renames_after(self.split, self._found_concepts, names))

    def with_renames(self, renames: Mapping[str, str]) -> "Run":
        split = renaming.with_renames(self.split, renames)
        outdated = {"inspection", "key features"}
        if split.fingerprint != self.split.fingerprint:
            outdated.add("shift")  # it quotes the data's own names
        return replace(self.with_findings(lambda name: name not in outdated), split=split)

    def with_findings(self, is_kept: Callable[[str], bool]) -> "Run":
        found = self.findings.copy()  # another thread may be adding one
        return replace(self, findings={name: found[name] for name in found if is_kept(name)})

    @property
    def notes(self) -> Sequence[str]:
        """The model's approximations and fallbacks, and what cannot be shown."""
        return (*self.answer_notes, *self.absent_features, *self.model.notes_)

    @property
    def answer_notes(self) -> list[str]:
        """On answers that were refused, have no effect, or contradict a label."""
        notes = [*self.findings.get("refused", ()), *self.lesson.unused()]
        if self.recipe.teaching and not self.offers("answers"):
            notes.append(f"{self.method} cannot use answers, and has learnt nothing from yours.")
        return [*notes, *self.lesson.contradictions()]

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
            f"changed, such as {absent[0]!r}. The run predicts, and has all its scores. Maps, "
            "graphs, instances' features and any refit need those files.",
        )

    def offers(self, what: str) -> bool:
        """Whether the method has one of `OFFERS`. Without it, the members below raise."""
        return hasattr(self.model, OFFERS[what])

    @property
    def miki(self) -> MIKI:
        if not isinstance(self.model, MIKI):
            raise InputError(f"This needs a run of MIKI, and this run is of {self.method}.")
        return self.model

    @property
    def prototypes(self) -> PrototypeOrigins:
        return self.miki.prototype_origins_

    @property
    def prototype_rows(self) -> Array:
        """Empty for a method that has no prototypes."""
        return self.prototypes.rows if self.offers("prototypes") else np.zeros(0, dtype=int)

    @property
    def bag_weights(self) -> Array:
        """(training bags,)"""
        return self.miki.bag_weights_

    @property
    def rounds(self) -> Sequence[Round]:
        return self.miki.rounds_

    def round(self, number: int | None) -> Round:
        """By its number from 1; None for the last."""
        if number is not None and number not in range(1, len(self.rounds) + 1):
            raise InputError(f"This run has rounds 1 to {len(self.rounds)}, not {number!r}.")
        return self.rounds[-1 if number is None else number - 1]
