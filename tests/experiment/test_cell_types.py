import numpy as np
import pandas as pd
import pytest

import milviz
from milviz.analysis import columns


def run_on(name, types):
    """Only the last of the types marks the ill samples."""
    rng, sample = np.random.default_rng(0), np.arange(24).repeat(30)
    kind = rng.integers(len(types) - 1, size=len(sample))
    kind[(sample % 2 == 1) & (np.arange(len(sample)) % 30 < 5)] = -1
    values = rng.normal(size=(len(sample), 4)) + 6 * (kind == -1)[:, None]
    frame = pd.DataFrame(values).add_prefix("f").assign(bag=sample, label=sample % 2)
    bags = milviz.read_bags(frame.assign(**{name: np.array(types)[kind]}), display=name)
    return milviz.fit_run(bags, n_concepts=1, n_rounds=1)


@pytest.mark.parametrize(
    ("name", "types", "key"),
    [("Cell type", ["B", "T", "blast"], "blast"), ("leiden", range(20), "leiden 19")],
)
def test_a_cell_type_names_the_sub_concepts_and_is_no_measurement(name, types, key):
    run = run_on(name, list(types))
    assert run.concept_names[-1] == key
    assert set(columns.column(run.split, name).values) == set(map(str, types))
    renamed = run.renamed({key: "mine"})
    assert renamed.concept_names[-1] == "mine"
    assert renamed.renamed({"mine": ""}).concept_names[-1] == key
