"""The user's answers in a tab: giving them, taking them back, and finding them in a picture."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from milviz._utils.errors import InputError
from milviz.data.split import Split
from milviz.experiment import answer_table
from milviz.experiment.answers import Answers, undone
from milviz.experiment.lesson import Lesson
from milviz.export.store import digest
from milviz.figures.marks import KEY, LABELLED, NO_KEY, Mark
from milviz.ui import class_view, state

MAX_AT_ONCE = 2000
_MOST_STEPS = 100


def lesson(split: Split) -> Lesson | None:
    """With the tab's answers. None for bags of other data, or of an outcome, which has no keys."""
    if split.train.outcome:
        return None
    now = state.workspace()
    run = now.shown and class_view.view_of(now.shown)
    if run and split.fingerprint in (run.split.fingerprint, run.whole.split.fingerprint):
        is_of_the_data = run.dataset.fingerprint == now.dataset.fingerprint
        return run.lesson.with_answers(now.setup.answers) if is_of_the_data else None
    with suppress(InputError):  # the current choices give no split
        positive = " + ".join(map(str, state.positive_classes()))
        if positive and split.fingerprint == state.split().fingerprint:
            return Lesson(now.dataset, now.setup, split, positive)
    return None


def on(split: Split) -> dict[int, Mark]:
    """By the codes of `figures.points`. A file's instance labels are no marks."""
    if not state.workspace().setup.answers or (given := lesson(split)) is None:
        return {}

    def find() -> dict[int, Mark]:
        told = replace(given, setup=replace(given.setup, uses_instance_labels=False)).told
        rows, bags = (np.flatnonzero(each).tolist() for each in (told.keys, told.labels))
        keys = {row: KEY if told.keys[row] > 0 else NO_KEY for row in rows}
        return keys | {~bag: LABELLED for bag in bags}

    key = "marks", split.fingerprint, given.positive, hash(given.setup.answers)
    return state.cached(key, find)


def mark(given: Lesson, rows: Iterable[int], **answer: Any) -> None:
    """Give each of the rows the same answer, in the columns of a table of answers."""
    named = []
    for row in rows:
        side, position, _ = given.split.locate(row)
        bags = given.split.sides[side]
        instance = bags.instance_names[given.split.local_row(row)]
        named.append({"side": side, "bag": bags.ids[position], "instance": instance} | answer)
    if refused := add(given, named):
        raise InputError(refused[0])


def add(given: Lesson, source: answer_table.Source) -> list[str]:
    """Gives a sentence for each answer that was refused."""
    answers, refused = answer_table.added(_current(given), source)
    change(answers)
    return refused


def unmark(given: Lesson, codes: Iterable[int]) -> None:
    """Take back the answers about these instances, and the labels of these bags."""
    wanted, about = set(codes), str(given.positive)
    gone = {
        answer
        for answer, bag, row in _current(given).placed
        if (~bag in wanted if row < 0 else row in wanted and answer.about == about)
    }
    change(tuple(answer for answer in _answers() if answer not in gone))


def change(answers: Answers) -> None:
    """As one step of `undo`, which keeps only what the step took away."""
    if answers == (old := _answers()):
        return
    pairs = zip(old, answers, strict=False)
    shared = next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(old), len(answers)))
    steps = [*_steps(), (digest(answers), shared, old[shared:])]
    state.held_with_data("marks")["steps"] = steps[-_MOST_STEPS:]
    state.choose(answers=answers)


def can_undo() -> bool:
    return bool(_answers() or _steps())


def undo() -> None:
    """The last step; or, where the answers came with a saved run, the last of them."""
    answers = _answers()
    if steps := _steps():
        _, shared, taken = steps.pop()
        state.choose(answers=answers[:shared] + taken)
    elif answers:
        state.choose(answers=undone(answers, answers[-1]))


def _steps() -> list[tuple[str, int, Answers]]:
    """Empty once anything else has changed the answers."""
    steps = state.held_with_data("marks").get("steps", [])
    return steps if steps and steps[-1][0] == digest(_answers()) else []


def _answers() -> Answers:
    return state.workspace().setup.answers


def _current(given: Lesson) -> Lesson:
    """A callback has the lesson of the last redraw, which another callback may have outdated."""
    return given.with_answers(_answers())
