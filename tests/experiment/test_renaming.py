"""The user's names for sub-concepts."""

import re

import numpy as np
import pytest

import milviz
from milviz import figures
from milviz._utils.errors import InputError
from milviz.experiment import tables
from milviz.experiment.frames import CONCEPT_NAME
from milviz.export.saving import load_run, save_run


def test_names_can_be_swapped_saved_and_taken_back_and_change_no_result(plane_run, tmp_path):
    before = plane_run.instances[CONCEPT_NAME]
    run = plane_run.renamed({"west": "east", "east": "west"}).renamed({"east": " far  side "})
    save_run(run, tmp_path / "run.milviz")
    run, expected = load_run(tmp_path / "run.milviz"), {"west": "far side", "east": "west"}
    assert run.instances[CONCEPT_NAME].tolist() == [expected.get(n, n) for n in before]
    assert run.split.concepts == tuple(expected.get(n, n) for n in plane_run.split.concepts)
    assert "far side" in set(tables.prototypes(run)["concept"])
    np.testing.assert_array_equal(run.bag_scores("test"), plane_run.bag_scores("test"))
    assert run.fingerprint != plane_run.fingerprint
    assert run.renamed({"far side": "", "west": ""}).fingerprint == plane_run.fingerprint


def test_the_shift_test_quotes_the_new_name(plane_run):
    assert "east" in figures.shift_shares(plane_run).to_json()
    drawn = figures.shift_shares(plane_run.renamed({"east": "sunrise"})).to_json()
    assert "sunrise" in drawn and not re.search(r"\beast\b", drawn)


def test_a_cluster_that_only_miki_found_can_be_renamed():
    run = milviz.fit_run("structure")
    old = run.concept_names[-1]
    renamed = run.renamed({old: "odd ones"})
    is_in = run.instances[CONCEPT_NAME] == old
    assert is_in.any() and is_in.equals(renamed.instances[CONCEPT_NAME] == "odd ones")


@pytest.mark.parametrize(
    ("names", "why"),
    [({"west": "east"}, "taken"), ({"west": "background"}, "taken"), ({"up": "a"}, "No sub-")],
)
def test_two_things_never_share_a_name(plane_run, names, why):
    with pytest.raises(InputError, match=why):
        plane_run.renamed(names)
