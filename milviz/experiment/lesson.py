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
from milviz.data.labels import class_names
from milviz.data.order import row_hashes
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.answers import Answer, Answers
from milviz.experiment.design import Dataset, Setup
from milviz.models.miki.told import Told


@dataclass(frozen=True, eq=False)
class Lesson:
    """The answers of a setup, on a split whose ``positive`` class has the keys in question."""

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
            told.keys[: split.train.n_instances] = 2 * split.train.instance_labels - 1
        for answer, bag, row in self._placed:
            if answer.label is not None:
                told.labels[bag] = 1 if self._is_positive(answer.label) else -1
            elif answer.is_key is not None and answer.about == str(self.positive):
                told.keys[row] = 1 if answer.is_key else -1
        return told

    @cached_property
    def seen_rows(self) -> Array:
        """Those that were answered or skipped."""
        about = str(self.positive)
        rows = [row for answer, _, row in self._placed if row >= 0 and answer.about == about]
        return np.union1d(np.array(rows, int), np.flatnonzero(self.told.keys))

    @cached_property
    def asked(self) -> Array:
        """(training bags + test bags,) whether anything was told of a bag. A skip tells nothing."""
        asked = np.zeros(len(self.split.train) + len(self.split.test), bool)
        asked[: len(self.split.train)] = self.setup.uses_instance_labels
        asked[[bag for answer, bag, _ in self._placed if not answer.is_skip]] = True
        return asked

    def contradictions(self) -> list[str]:
        """A sentence for each bag whose label the answers speak against."""
        sentences, by_bag = [], defaultdict(list)
        for answer, bag, _ in self._placed:
            by_bag[bag].append(answer)
        labels = np.concatenate([class_names(bags) for bags in self.split.sides.values()])
        sizes = np.append(self.split.train.sizes, self.split.test.sizes)
        for bag, answers in by_bag.items():
            own = None if labels[bag] == "no label" else str(labels[bag])
            said = next((each.label for each in answers if each.label is not None), None)
            about = [each for each in answers if each.about == str(self.positive)]
            label, name = own or said, f"Bag {answers[0].bag!r}"
            if own and said and self._is_positive(own) != self._is_positive(said):
                sentences.append(f"{name} is labelled {own!r}, but you answered {said!r}.")
            if label is None:
                continue
            start = f"{name} is labelled {label!r}, but your answers contradict that:"
            if not self._is_positive(label):
                if keys := [each.instance for each in about if each.is_key]:
                    sentences.append(f"{start} you call instance {listing(keys)} a key.")
            elif sum(each.is_key is False for each in about) == sizes[bag]:
                sentences.append(f"{start} you call none of its instances a key.")
        return sentences

    def unused(self) -> list[str]:
        """Sentences on the answers that this split or positive class leaves without effect."""
        placed = {answer for answer, *_ in self._placed}
        lost = [each for each in self.setup.answers if each not in placed and not each.is_skip]
        others = [a for a in placed if a.is_key is not None and a.about != str(self.positive)]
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
    def _placed(self) -> list[tuple[Answer, int, int]]:
        """Each answer that this split has a place for, with its bag, and its row or −1."""
        found = []
        for answer in self.setup.answers:
            if not (side := self.side_of(answer)):
                continue
            bags, is_test = self.split.sides[side], side == "test"
            position, row = bags.position_of[answer.bag], -1
            if answer.stamp != self.stamp(bags, position, answer.instance):
                continue
            if answer.instance is not None:
                if (place := self.places(bags, position).get(answer.instance)) is None:
                    continue
                row = int(bags.offsets[position]) + place + is_test * self.split.train.n_instances
            elif answer.label not in (None, *self.classes):
                continue
            found.append((answer, position + is_test * len(self.split.train), row))
        return found

    @cached_property
    def is_test_apart(self) -> bool:
        has_file = self.dataset.test is not None and design.keeps_own_split(
            self.dataset, self.setup
        )
        return has_file or self.dataset.bags is None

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
    def _known_places(self) -> dict[tuple[int, int], dict[str, int]]:
        return {}

    def places(self, bags: Bags, position: int) -> dict[str, int]:
        """Of a bag's instances, by their names."""
        if (key := (id(bags), position)) not in self._known_places:
            names = bags.instance_names[bags.rows(position)]
            self._known_places[key] = {name: place for place, name in enumerate(names)}
        return self._known_places[key]

    @cached_property
    def classes(self) -> list[str]:
        """The data's own, and those that merging them has made."""
        names = [
            *map(str, design.classes_of(self.dataset)),
            *class_names(self.split.train).tolist(),
        ]
        return list(dict.fromkeys(names))

    def _is_positive(self, label: str) -> bool:
        return label in self._positive_names

    @cached_property
    def _positive_names(self) -> set[str]:
        return {str(self.positive), *map(str, design.positive_classes(self.dataset, self.setup))}
