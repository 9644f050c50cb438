"""The user's answers about instances and bags, as a part of the recipe."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from milviz._utils.words import counted


@dataclass(frozen=True)
class Answer:
    """It names its bag and instance by their ids, and so holds under any split and settings.

    Attributes
    ----------
    instance : None for an answer about the whole bag, which gives its ``label``.
    is_key : None for a question that was skipped, and for a whole bag.
    about : the class whose keys were meant; empty for a whole bag.
    is_apart : the bag is among test bags that came on their own, whose ids may be training's too.
    stamp : what the bag was like. In a bag that was drawn or cut anew, the ids mean other things.
    rejected : the sub-concept with which the instance was rejected, by its name at that time.
    """

    bag: str
    instance: str | None
    is_key: bool | None
    label: str | None
    about: str
    is_apart: bool
    stamp: str
    rejected: str = field(default="", compare=False)
    is_simulated: bool = False

    @property
    def is_skip(self) -> bool:
        return self.is_key is None and self.label is None

    @property
    def subject(self) -> tuple[bool, str, str, str]:
        """What was asked. Of two answers with one subject, only one is kept."""
        return self.is_apart, self.bag, self.instance or "", self.about


Answers: TypeAlias = tuple[Answer, ...]  # the oldest first


def merged(earlier: Answers, later: Iterable[Answer]) -> Answers:
    """A later answer replaces an earlier one, but a skip or a rejection replaces only a skip."""
    kept = {answer.subject: answer for answer in earlier}
    for answer in later:
        old = kept.get(answer.subject)
        if old is None or old.is_skip or not (answer.is_skip or answer.rejected):
            kept.pop(answer.subject, None)
            kept[answer.subject] = answer
    return tuple(kept.values())


def undone(answers: Answers, answer: Answer) -> Answers:
    """Without it, or without the whole rejection that it is a part of."""
    if answer.rejected:
        return tuple(each for each in answers if each.rejected != answer.rejected)
    return tuple(each for each in answers if each.subject != answer.subject)


def given(answers: Answers) -> Answers:
    """Without the skips, in an order that does not depend on when they were given."""
    return tuple(sorted((each for each in answers if not each.is_skip), key=lambda a: a.subject))


def worded(answers: Answers) -> str:
    """``20 simulated answers and 1 rejected sub-concept``; empty if nothing was answered."""
    single = [each for each in answers if not (each.is_skip or each.rejected)]
    n_simulated = sum(each.is_simulated for each in single)
    counts = {
        "answer": len(single) - n_simulated,
        "simulated answer": n_simulated,
        "rejected sub-concept": len({each.rejected for each in answers} - {""}),
    }
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
