"""The user's answers on one split: what they tell a method, and which bags they give away."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.classes import REST
from milviz.data.labels import labels_of
from milviz.data.order import has_copy_in, row_hashes, with_copies_grouped
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.answers import Answer, Answers
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.models.miki.told import Told
from milviz.models.support import units_of


@dataclass(frozen=True, eq=False)
class Lesson:
    """The answers of a setup, on a split whose ``positive`` class has the keys in question.

    That is None where several classes are predicted, and then only each class's own is `told`.
    """

    dataset: Dataset
    setup: Setup
    split: Split
    positive: Any

    def with_answers(self, answers: Answers) -> "Lesson":
        return replace(self, setup=replace(self.setup, answers=answers))

    @cached_property
    def told(self) -> Told:
        split, told = self.split, Told.nothing(self.split.train, self.split.test)
        if self.setup.uses_instance_labels:
            if split.train.instance_labels is None:
                raise InputError("The training bags have no instance labels to learn from.")
            told.keys[: split.train.n_instances] = np.where(split.train.instance_labels, 1, -1)
        # What was said of this class's keys comes last, and overrules what follows for them.
        for answer, bag, row in sorted(self.placed, key=lambda at: at[0].about == self._about):
            if answer.label is not None:
                told.labels[bag] = 1 if self._holds(answer.label, self._about) else -1
            elif value := self._meaning(answer):
                told.keys[row] = value
                if answer.is_key and value < 0 and not told.labels[bag]:  # it is another class's
                    told.labels[bag] = -1
        return told

    def _meaning(self, answer: Answer) -> int:
        """For the keys in question. Of several classes, an instance is a key of one at most."""
        if answer.is_key is None:
            return 0
        if answer.about == self._about:
            return 1 if answer.is_key else -1
        if answer.about not in self._kinds_of_key:
            return 0
        if answer.about == REST:  # the keys of any class, against the background
            return 0 if answer.is_key else -1
        return answer.is_key * (1 if self._about == REST else -1)

    @cached_property
    def seen_rows(self) -> Array:
        """Those that were answered or skipped."""
        rows = [row for a, _, row in self.placed if row >= 0 and a.about in self._kinds_of_key]
        return np.union1d(np.array(rows, int), np.flatnonzero(self.told.keys))

    @cached_property
    def asked(self) -> Array:
        """(training bags + test bags,) whether anything was told of a bag. A skip tells nothing."""
        asked = np.zeros(len(self.split.train) + len(self.split.test), bool)
        asked[: len(self.split.train)] = self.setup.uses_instance_labels
        asked[[bag for answer, bag, _ in self.placed if not answer.is_skip]] = True
        return asked

    @cached_property
    def given_away(self) -> Array:
        """(test bags,) those `asked` about and their kin, which no split would part from them."""
        asked = self.asked[len(self.split.train) :]
        return np.isin(self.kin, self.kin[asked]) if asked.any() else asked

    def given_away_among(self, bags: Bags) -> Array:
        """For each of any bags, which may hold the same ones under other ids."""
        if not self.given_away.any():
            return np.zeros(len(bags), bool)
        return has_copy_in(bags, self.split.test[self.given_away])

    @cached_property
    def kin(self) -> Array:
        """(test bags,) a number that the bags of a group share, and copies that are in memory."""
        test = self.split.test
        return units_of(test if test.is_lazy else with_copies_grouped(test))

    def contradictions(self) -> list[str]:
        """A sentence for each bag whose label the answers speak against."""
        sentences, by_bag = [], defaultdict(list)
        for answer, bag, _ in self.placed:
            by_bag[bag].append(answer)
        labels = np.concatenate([labels_of(bags) for bags in self.split.sides.values()])
        sizes = np.append(self.split.train.sizes, self.split.test.sizes)
        for bag, answers in by_bag.items():
            said = next((each.label for each in answers if each.label is not None), None)
            if (label := said if labels[bag] is None else str(labels[bag])) is None:
                continue
            name = (
                f"{'Test' if bag >= len(self.split.train) else 'Training'} bag {answers[0].bag!r}"
            )
            start = f"{name} is labelled {label!r}, but your answers contradict that:"
            for about in self.classes if self.positive is None else [self._about]:
                own = [each for each in answers if each.about == about]
                keys, holds = (
                    [each.instance for each in own if each.is_key],
                    self._holds(label, about),
                )
                if holds and sum(each.is_key is False for each in own) == sizes[bag]:
                    sentences.append(f"{start} you call none of its instances a key.")
                if not holds and keys:
                    sentences.append(
                        f"{start} you call instance {listing(keys)} a key of {about!r}."
                    )
                if said is not None and holds != self._holds(said, about):
                    sentences.append(f"{start} you call it {said!r}.")
        return list(dict.fromkeys(sentences))

    def unused(self) -> list[str]:
        """Sentences on the answers that this split or positive class leaves without effect."""
        placed = {answer for answer, *_ in self.placed}
        lost = [each for each in self.setup.answers if each not in placed and not each.is_skip]
        others = [a for a in placed if a.is_key is not None and a.about not in self._kinds_of_key]
        sentences = []
        if lost:
            sentences.append(
                f"Kept but not used: {counted(len(lost), 'answer')} about bags that are not in "
                f"this split, or were made anew ({listing(dict.fromkeys(a.bag for a in lost))})."
            )
        if others:
            sentences.append(
                f"Kept but not used: {counted(len(others), 'answer')} about the keys of "
                f"{listing(sorted({each.about for each in others}))}."
            )
        return sentences

    @cached_property
    def placed(self) -> list[tuple[Answer, int, int]]:
        """Each answer that this split has a place for, with its bag, and its row or −1."""
        found = []
        for answer in self.setup.answers:
            if not (side := self.side_of(answer)):
                continue
            bags, is_test = self.split.sides[side], side == "test"
            position = bags.position_of[answer.bag]
            if answer.stamp != self.stamp(bags, position, answer.instance):
                continue
            bag, span = position + is_test * len(self.split.train), bags.rows(position)
            if answer.instance is not None:  # a file may give one id to several instances
                places = np.flatnonzero(bags.instance_names[span] == answer.instance)
                found += [(answer, bag, row) for row in self.split.rows_of(side, position)[places]]
            elif answer.label in (None, *self.classes):
                found.append((answer, bag, -1))
        return found

    @cached_property
    def is_test_apart(self) -> bool:
        """Whether the test bags are a set of their own, whose ids may be training's too."""
        is_own = design.keeps_own_split(self.dataset, self.setup)
        return self.dataset.bags is None or (is_own and self.dataset.test is not None)

    def side_of(self, answer: Answer) -> str | None:
        for side, bags in self.split.sides.items():
            is_apart = side == "test" and self.is_test_apart
            if answer.is_apart == is_apart and answer.bag in bags.position_of:
                return side
        return None

    def stamp(self, bags: Bags, position: int, instance: str | None) -> str:
        """What must stay as it is, for an answer about this bag to hold."""
        if self.dataset.bags is None:
            return f"draw {row_hashes(bags[position]).sum():x}"
        return "" if instance is None else counted(int(bags.sizes[position]), "instance")

    @cached_property
    def classes(self) -> list[str]:
        """The labels that a bag can be given: the data's own, and any made by merging them."""
        names = design.classes_of(self.dataset).tolist()
        if self._merged:
            names += labels_of(self.split.train).tolist()
        return list(dict.fromkeys(map(str, names)))

    @property
    def _about(self) -> str:
        return str(self.positive)

    @cached_property
    def _kinds_of_key(self) -> set[str]:
        is_several = design.predicts_all(self.dataset, self.setup)
        return {*self.classes, REST} if is_several else {self._about}

    def _holds(self, label: str, about: str) -> bool:
        """Whether a bag with this label, merged or not, holds keys of that class."""
        if about == REST:
            return label == REST or label not in labels_of(self.split.train)
        return label == about or label in self._merged

    @cached_property
    def _merged(self) -> set[str]:
        return set(map(str, design.positive_classes(self.dataset, self.setup)))
