"""What the user loaded, before any choice is made about it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from milviz._utils.errors import InputError, check_choice
from milviz.data.bags import Bags
from milviz.data.labels import (
    checked_outcomes,
    with_cut,
)
from milviz.data.outcomes import Cut
from milviz.models.background import background_of
from milviz.samples import SAMPLES
from milviz.samples.generator import World


@dataclass(frozen=True, eq=False)
class Dataset:
    """What the user loaded: a sample, one set of bags, or training and test bags.

    Attributes
    ----------
    name, description : shown as plain text. The description holds any credit.
    bags : None only for a sample that draws its bags under the shift.
    test : read with ``like=bags``.
    sample : the key in `SAMPLES`, for a sample.
    notes : what the user should know, beside the bags' own notes.
    files, reading : the names of the training and any test file, and the options of `read_bags`
        that they were read with; empty where no single file gives the bags.
    test_name, test_reading : what the test bags are called, and the options for them alone.
    """

    name: str
    bags: Bags | None = None
    test: Bags | None = None
    description: str = ""
    sample: str | None = None
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    reading: dict[str, Any] = field(default_factory=dict)
    test_name: str = ""
    test_reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_sample(cls, key: str) -> "Dataset":
        check_choice("The sample", key, SAMPLES)
        sample = SAMPLES[key]
        bags = sample.make_bags() if sample.make_bags else None
        return cls(sample.title, bags, description=sample.description, sample=key)

    @property
    def world(self) -> World | None:
        return SAMPLES[self.sample].world if self.sample else None

    @property
    def outcome(self) -> str | None:
        return None if self.bags is None else self.bags.outcome

    @cached_property
    def _last_cut(self) -> dict[Cut, "Dataset"]:
        return {}

    def cut_at(self, cut: Cut) -> "Dataset":
        """With two classes in place of its outcome."""
        if (found := self._last_cut.get(cut)) is None:
            values = checked_outcomes(self.labelled, None)
            if len(set(cut.holds(values))) < 2:
                raise InputError(
                    f"The cut “{cut}” leaves one class only: in training, {self.outcome} runs "
                    f"from {values.min():g} to {values.max():g}."
                )
            bags, test = (each and with_cut(each, cut) for each in (self.bags, self.test))
            self._last_cut.clear()
            found = self._last_cut[cut] = replace(self, bags=bags, test=test)
        return found

    @property
    def all_notes(self) -> tuple[str, ...]:
        own = () if self.bags is None else self.bags.notes
        of_test = () if self.test is None else self.test.notes
        return (*own, *(f"Test bags: {note}" for note in of_test if note not in own), *self.notes)

    @property
    def has_own_split(self) -> bool:
        if self.test is not None:
            return True
        marks = None if self.bags is None else self.bags.is_test
        return marks is not None and bool(marks.any()) and not marks.all()

    @cached_property
    def labelled(self) -> Bags:
        """The bags that are trained on under the data's own split, or else split by a shift."""
        assert self.bags is not None
        marks = self.bags.is_test
        if marks is None or self.test is not None or not self.has_own_split:
            return self.bags
        return self.bags[~marks]

    @cached_property
    def background(self) -> Any:
        """Of several classes, for the split. A run finds its own, from its training bags alone."""
        return background_of(self.labelled)

    @cached_property
    def sites(self) -> list[str]:
        """Empty unless there are two or more."""
        sites = None if self.bags is None else self.bags.sites
        names = [] if sites is None else sorted(set(sites))
        return names if len(names) > 1 else []

    @property
    def fingerprint(self) -> tuple[str | None, ...]:
        sides = (self.bags, self.test)
        return (self.sample, *(None if bags is None else bags.fingerprint for bags in sides))
