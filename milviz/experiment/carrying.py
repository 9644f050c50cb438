"""Which answers go on when a file is replaced. Ids alone would carry them to other bags."""

import numpy as np

from milviz.data.bags import Bags
from milviz.data.order import row_hashes
from milviz.data.pieces import AbsentFeatures
from milviz.experiment.answers import Answers
from milviz.experiment.dataset import Dataset


def put_aside(answers: Answers, dataset: Dataset, aside: dict[str, Answers]) -> None:
    """Those about test bags that came on their own, until these return."""
    if dataset.test is not None:
        aside[dataset.test.fingerprint] = tuple(each for each in answers if each.is_apart)


def for_test_bags(
    answers: Answers, old: Dataset, new: Dataset, aside: dict[str, Answers]
) -> Answers:
    """Where the training bags stay, and the test bags that came on their own may be others."""
    if new.bags is None:  # a sample's draws are told apart by each answer's stamp
        return answers
    apart = tuple(each for each in answers if each.is_apart)
    waiting = None if new.test is None else aside.get(new.test.fingerprint)
    own = of_unchanged_bags(apart, old, new) if waiting is None else waiting
    return answers if own == apart else (*(each for each in answers if not each.is_apart), *own)


def is_read_anew(old: Dataset, new: Dataset) -> bool:
    """Of one training file: whether a test file of the same name has changed along with it."""
    return old.test_name == new.test_name and old.fingerprint[1] != new.fingerprint[1]


def of_unchanged_bags(answers: Answers, old: Dataset, new: Dataset) -> Answers:
    """Those whose bag has the same instances in both, under the same names."""
    named = {(answer.is_apart, answer.bag) for answer in answers}
    sides = {False: (old.bags, new.bags), True: (old.test, new.test)}
    kept = {(is_apart, bag) for is_apart, bag in named if _is_alike(bag, *sides[is_apart])}
    return tuple(answer for answer in answers if (answer.is_apart, answer.bag) in kept)


def _is_alike(name: str, old: Bags | None, new: Bags | None) -> bool:
    if old is None or new is None or name not in old.position_of or name not in new.position_of:
        return False
    try:
        return _content(old, name) == _content(new, name)
    except AbsentFeatures:
        return False


def _content(bags: Bags, name: str) -> dict[str, np.uint64]:
    position = bags.position_of[name]
    names = bags.instance_names[bags.rows(position)]
    return dict(zip(names, row_hashes(bags[position]), strict=True))
