"""All that makes a result, as one value: for captions, stale marks, scripts, links and keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any, TypeAlias

import numpy as np

from milviz.data.originals import Encoder
from milviz.data.split import Shift
from milviz.experiment import answers, design
from milviz.experiment.answers import Answers
from milviz.experiment.controls import CONTROLS, SHIFT_LABELS
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import ScoreFile, Setup
from milviz.io.roles import FORMAT_OPTIONS, ROLES
from milviz.models.methods import GIVEN, OF_RUNS, SHARED_SETTINGS

Options: TypeAlias = tuple[tuple[str, Any], ...]  # arguments by name, with tuples for lists
EACH_SITE = ""  # as the test site, of a result that tests on them all
_MOST_LISTED = 8


@dataclass(frozen=True)
class Input:
    """The user's training or test bags.

    Attributes
    ----------
    file : what a script can read them from; empty where no single file or folder gives them.
    reading : the reader's options. They count only through the fingerprint of what they gave.
    """

    name: str
    fingerprint: str
    file: str = field(default="", compare=False)
    reading: Options = field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Equal recipes give the same result. A choice that has no effect is left out.

    Attributes
    ----------
    sample : its key, for a sample.
    is_drawn : the sample draws new bags under the shift, and so has no fingerprint.
    test : None unless the test bags came on their own, and are in use.
    shift, test_site : how the sides were made. With neither, they are the data's own.
    positive : the positive classes, whether chosen or guessed; none where all are predicted.
    outcome : its name, where a number is predicted.
    method, form : a key of `OF_RUNS`, and what captions call it.
    folds : the protocol, where a cross-validation made the sides.
    settings : the method's arguments that differ from its defaults.
    answers : without the skips. Under any method, the test bags that they name are not measured.
    """

    data: Input
    sample: str | None
    is_drawn: bool
    test: Input | None
    encoder: Encoder | None
    shift: Shift | None
    test_site: str | None
    positive: tuple[str, ...]
    method: str
    form: str = field(compare=False)
    settings: Options
    scores: ScoreFile | None
    outcome: str | None = None
    folds: str = ""
    answers: Answers = ()
    uses_instance_labels: bool = False

    @classmethod
    def of(cls, dataset: Dataset, setup: Setup) -> "Recipe":
        is_split = design.needs_splitting(dataset, setup)
        bags = dataset.labelled if is_split else dataset.bags
        file, test_file, *_ = *dataset.files, "", ""
        test = None
        if dataset.test is not None and design.keeps_own_split(dataset, setup):
            name = dataset.test_name or test_file or "your test bags"
            reading = design.test_options(dataset.reading, dataset.test_reading)
            test = Input(name, dataset.test.fingerprint, test_file, _frozen(reading))
        fingerprint = "" if bags is None else bags.fingerprint
        defaults, settings = _defaults(setup.method), _frozen(setup.settings)
        return cls(
            data=Input(dataset.name, fingerprint, file, _frozen(dataset.reading)),
            sample=dataset.sample,
            is_drawn=bags is None,
            test=test,
            encoder=None if bags is None else bags.schema.encoder,
            shift=setup.shift if is_split or bags is None else None,
            test_site=setup.test_site,
            positive=tuple(map(str, design.positive_classes(dataset, setup))),
            method=setup.method,
            outcome=design.predicted_outcome(dataset, setup),
            form=design.form_of(setup, dataset),
            settings=tuple(pair for pair in settings if pair not in defaults.items()),
            scores=setup.scores if setup.method == GIVEN else None,
            answers=answers.given(setup.answers),
            uses_instance_labels=setup.uses_instance_labels,
        )

    @property
    def caption(self) -> str:
        """The data, the sides, the positive class, the method, and what is not at its default."""
        settings = _unusual(self._settings, replace(self, settings=())._settings)
        settings = [*settings, self.scores.name] if self.scores else settings
        parts = [self.data_caption, *(settings or ["default settings"]), self.teaching, self.form]
        return " · ".join(filter(None, parts))

    @property
    def teaching(self) -> str:
        """What the user has told of instances and bags, in a few words; empty if nothing."""
        labels = "the training bags' instance labels" * self.uses_instance_labels
        return " and ".join(filter(None, [answers.worded(self.answers), labels]))

    @property
    def data_caption(self) -> str:
        """The part of the `caption` that holds for any method."""
        usual = replace(self, shift=self.shift and Shift())._sides
        usual |= {SHIFT_LABELS["strength"]: ""}  # always worth saying
        made = [str(self.encoder)] if self.encoder else []
        made += _unusual(self._reading, dict.fromkeys(self._reading, "as guessed"))
        sides = {k: v for k, v in self._sides.items() if k != "Positive class"}
        return " · ".join([self._source, *made, self.aim, *_unusual(sides, usual)])

    @property
    def positive_name(self) -> str:
        return " + ".join(self.positive) or f"none, since {self.outcome or 'each'} is predicted"

    @property
    def aim(self) -> str:
        """What is predicted, as a line of its own."""
        if self.outcome:
            return f"Outcome: {self.outcome}"
        return f"Positive class: {self.positive_name}" if self.positive else "Classes: all"

    @property
    def origin_of_sides(self) -> str:
        if self.test_site is not None:
            return f"with site {self.test_site} as the test side"
        if self.shift is None:
            return "as your files give them"
        if self.shift.is_plain:
            return "drawn at random, with no shift"
        return f"with an artificial shift of strength {self.shift.strength:g}"

    def changes_to(self, later: "Recipe") -> list[str]:
        """Empty exactly when the two are equal. Under other data, the choices are not compared."""
        if self._source != later._source:
            return [f"the data became {later._source}"]
        found = []
        pairs = (self.data, later.data), (self.test, later.test)
        if altered := [now.name for then, now in pairs if now and now != then]:
            found = _went(self._encoding | self._reading, later._encoding | later._reading)
            found = found or [f"{name} has other content" for name in altered]
        found += _went(self._sides, later._sides)
        if self.method != later.method:
            found.append(f"“Method” went from {self.form} to {later.form}")
        found += _went(self._settings, later._settings)
        if (self.answers, self.teaching) != (later.answers, later.teaching):
            went = f"“Answers” went from {self.teaching or 'none'} to {later.teaching or 'none'}"
            found.append("the answers changed" if self.teaching == later.teaching else went)
        return found or ([] if self == later else ["a setting changed slightly"])

    @property
    def data_choices(self) -> dict[str, str]:
        """All but the shift and the method, by the labels that their controls have."""
        named = {"Bags": self._source, "Positive class": self.positive_name}
        return named | self._encoding | self._reading

    @property
    def _source(self) -> str:
        name = self.data.name
        if self.folds:
            return f"{name}, in {self.folds}"
        if self.test_site == EACH_SITE:
            return f"{name}, tested on each site in turn"
        if self.test_site is not None:
            return f"{name}, tested on site {self.test_site}"
        if self.shift is not None:
            how = "at random" if self.shift.is_plain else "by a shift"
            return name if self.is_drawn else f"{name}, split {how}"
        if self.test is None:
            return f"{name}, with its own split"
        return f"{name} (training) and {self.test.name} (test)"

    @property
    def _encoding(self) -> dict[str, str]:
        if (encoder := self.encoder) is None:
            return {}
        if encoder.patch_size is None:
            return {"Encoder": encoder.name}
        patches = {"Patch size": str(encoder.patch_size), "Overlap": f"{encoder.overlap:.0%}"}
        scale = {"Microns a pixel": f"{encoder.mpp:g}"} if encoder.mpp else {}
        return {"Encoder": encoder.name} | patches | scale

    @property
    def _reading(self) -> dict[str, str]:
        def worded(options: Options) -> str:
            given = (f"{k} = {_worded(v)}" for k, v in options if k in (*ROLES, *FORMAT_OPTIONS))
            return ", ".join(given) or "as guessed"

        found = {"Reading": worded(self.data.reading)}
        if self.test is not None:
            own = tuple(pair for pair in self.test.reading if pair not in self.data.reading)
            found["Reading of the test bags"] = worded(own)
        return found

    @property
    def _sides(self) -> dict[str, str]:
        found = {"Positive class": self.positive_name}
        if self.shift is not None:
            found |= {label: _worded(getattr(self.shift, k)) for k, label in SHIFT_LABELS.items()}
        return found

    @property
    def _settings(self) -> dict[str, str]:
        """Another method's ``C`` or ``gamma`` is not the one that MIKI's control sets."""
        labelled = CONTROLS.keys() if self.method == "MIKI" else CONTROLS.keys() & SHARED_SETTINGS
        return {
            CONTROLS[name].label if name in labelled else name: _worded(value)
            for name, value in (_defaults(self.method) | dict(self.settings)).items()
        }


def _defaults(method: str) -> dict[str, Any]:
    parameters = signature(OF_RUNS[method].estimator).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


def _frozen(options: Mapping[str, Any]) -> Options:
    def plain(value: Any) -> Any:
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        return tuple(value) if isinstance(value, list) else value

    return tuple((name, plain(options[name])) for name in sorted(options))


def _unusual(values: dict[str, str], usual: dict[str, str]) -> list[str]:
    return [f"{label}: {value}" for label, value in values.items() if value != usual.get(label)]


def _went(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [
        f"“{label}” went from {before[label]} to {value}"
        for label, value in after.items()
        if value != before.get(label, value)
    ]


def _worded(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "default", True: "on", False: "off"}[value]
    if isinstance(value, tuple):
        more = f" and {len(value) - _MOST_LISTED:,} more" if len(value) > _MOST_LISTED else ""
        return "/".join(map(_worded, value[:_MOST_LISTED])) + more
    return f"{value:g}" if isinstance(value, float) else str(value)
