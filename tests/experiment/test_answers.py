import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.split import Shift
from milviz.experiment import answer_table, teaching
from milviz.experiment.answers import undone
from milviz.experiment.run import Run
from milviz.export.saving import run_bytes
from tests.toys import easy_bags


def toy(seed, n_bags=24, size=4):
    """Both sides count their ids from 0. The first instance of a positive bag is its key."""
    arrays, labels = easy_bags(seed, n_bags, size)
    keys = np.outer(labels, np.arange(size) == 0).ravel() > 0
    return replace(Bags.from_arrays(arrays, labels), instance_labels=keys)


@pytest.fixture(scope="module")
def run():
    return milviz.fit_run(toy(0), toy(1))


def rows(*answers):
    return pd.DataFrame(answers, columns=["side", "bag", "instance", "is_key"])


def positiveness(run, frame):
    return frame.astype({"bag": str, "instance": str}).merge(run.instances).positiveness.to_numpy()


# Each speaks against the data: bag 0 is positive with its key first, and bag 20 is negative.
PERVERSE = rows(
    ("training", 0, 1, False),
    ("training", 20, 2, True),
    ("test", 0, 1, False),
    ("test", 20, 2, True),
)


@pytest.fixture(scope="module")
def taught(run):
    return run.taught(PERVERSE)


@pytest.mark.parametrize("settings", [{}, {"published": True}, {"max_bag_size": 2}])
def test_an_answered_instance_ends_on_its_side_of_zero(settings):
    taught = milviz.fit_run(toy(0), toy(1), **settings).taught(PERVERSE)
    assert ((positiveness(taught, PERVERSE) > 0) == PERVERSE.is_key).all()


def test_questions_are_never_repeated_and_never_read_a_test_label(run):
    blind = milviz.fit_run(toy(0), toy(1).without_labels())
    asked = run.questions(10)
    assert list(asked.columns) == ["side", "bag", "instance"]
    assert asked.equals(blind.questions(10)) and asked.bag.nunique() == 10
    skipped = run.taught(asked.assign(is_key=None))
    assert skipped.model is run.model and skipped.recipe == run.recipe and not skipped.asked.any()
    rest = skipped.questions(1000)
    assert not set(rest.index) & set(asked.index) and rest.index.is_unique


def test_asked_test_bags_have_no_label_to_be_measured_by(run, taught):
    assert taught.test.ids[np.isnan(taught.truth(taught.test))].tolist() == ["0", "20"]
    assert "2 test bags" in taught.asked_sentence and not run.asked_sentence
    renamed = replace(toy(1), ids=toy(1).ids + " again")
    assert np.flatnonzero(taught.applied_to(renamed).asked).tolist() == [0, 20]
    assert not taught.applied_to(toy(2)).asked.any()


def test_contradictions_are_pointed_out(run, taught):
    assert [note for note in taught.notes if "contradict" in note] == [
        "Bag '20' is labelled '0', but your answers contradict that: you call instance '2' a key."
    ] * 2
    denied = rows(*(("training", 3, place, "no") for place in (1, 2, 3, 4)))
    lesson = run.lesson.with_answers(answer_table.added(run.lesson, denied)[0])
    assert "none of its instances" in lesson.contradictions()[0]


def test_unknown_names_are_refused_and_the_rest_kept(run):
    frame = rows(
        ("test", "x7", 1, 1), ("test", 1, 9, 1), ("test", 2, 1, "maybe"), ("test", 3, 1, 1)
    )
    with pytest.warns(UserWarning, match="refused"):
        taught = run.taught(frame)
    for name, note in zip(("bag 'x7'", "instance '9'", "'maybe'"), taught.notes, strict=False):
        assert name in note
    assert taught.answers[["bag", "is_key"]].to_numpy().tolist() == [["3", "yes"]]


def test_answers_are_read_as_people_type_them(run):
    typed = [" Yes", "y", "TRUE", 1.0, np.True_, "no.", "N", 0, False, "", np.nan, pd.NA, "skip"]
    frame = rows(*(("Test", float(bag), 1.0, word) for bag, word in enumerate(typed)))
    answers, refused = answer_table.added(run.lesson, frame)
    assert [each.is_key for each in answers] == [True] * 5 + [False] * 4 + [None] * 4
    assert not refused
    later = rows(("test", 0, 1, "no"), ("test", 1, 1, None))
    answers, _ = answer_table.added(run.lesson.with_answers(answers), later)
    assert {each.bag: each.is_key for each in answers if each.bag in "01"} == {
        "0": False,
        "1": True,
    }
    assert "both sides" in answer_table.added(run.lesson, frame.drop(columns="side"))[1][0]


def test_answers_follow_their_bags_to_another_split():
    run = milviz.fit_run(toy(0, 40))
    asked = run.questions(8).assign(is_key=[True, False] * 4)
    setup = replace(run.taught(asked).setup, shift=Shift(strength=0, seed=5))
    moved = Run.fit(run.dataset, setup)
    assert set(moved.answers.side) == {"training", "test"}
    assert ((positiveness(moved, asked.drop(columns="side")) > 0) == asked.is_key).all()


def test_answers_do_not_pass_to_other_bags_that_a_sample_draws(plane_run):
    answers, _ = answer_table.added(plane_run.lesson, plane_run.questions(3).assign(is_key=True))
    other = Run.fit(
        plane_run.dataset, replace(plane_run.setup, shift=Shift(seed=1), answers=answers)
    )
    assert not other.lesson.told and "not used: 3 answers" in other.notes[0]


def test_a_rejected_sub_concept_stays_rejected_and_is_undone_as_one(run):
    name = run.instances["sub-concept name"].iloc[run.prototype_rows[0]]
    members = run.instances["sub-concept name"] == name
    taught = run.taught(teaching.rejection(run, name))
    assert "1 rejected sub-concept" in taught.recipe.caption
    again = Run.fit(taught.dataset, replace(taught.setup, settings={"n_concepts": 2}))
    assert members.sum() > 1 and (again.positiveness[members] < 0).all()
    assert undone(taught.setup.answers, taught.setup.answers[-1]) == ()


def test_answers_are_saved_with_the_run(taught):
    opened = milviz.load_run(io.BytesIO(run_bytes(taught)))
    assert opened.recipe == taught.recipe and "4 answers" in opened.recipe.caption
    assert opened.predict().equals(taught.predict())


def test_a_method_that_cannot_use_answers_says_so(taught):
    other = Run.fit(taught.dataset, taught.setup.with_method("mean-logistic"))
    assert "cannot use answers" in other.notes[0] and other.asked.sum() == 2
    with pytest.raises(InputError, match="cannot use answers"):
        other.taught(PERVERSE)
