import sys

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import milviz
from milviz import InputError, read_bags
from milviz._utils.arrays import to_dense
from milviz.cli import main
from milviz.io.questions import Question
from tests.cells import h5ad, study

OBS, X = study()
COUNTS = np.random.default_rng(0).poisson(0.5, (len(OBS), 150))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cells.h5ad"


def in_file_order(bags):
    return to_dense(bags.instances)[np.argsort([int(name[1:]) for name in bags.instance_ids])]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_cells_keep_their_values_names_and_samples(path, form, seed):
    obs, values = study(seed)
    genes = ["ID1", "label", "X", "Y", "sample", "SET"]
    bags = read_bags(h5ad(path, obs, form(values), genes, obsm={"X_umap": values[:, :2]}))
    assert bags.feature_names == tuple(genes)
    np.testing.assert_array_equal(in_file_order(bags), values)
    own = obs.loc[bags.instance_ids]
    assert own["sample"].tolist() == bags.ids[bags.bag_of_instance].tolist()
    assert own["condition"].tolist() == bags.labels[bags.bag_of_instance].tolist()
    assert own["cell_type"].tolist() == bags.columns["cell_type"].tolist()


def test_of_genes_the_components_are_the_default_and_never_a_map(path):
    maps = {"X_umap": X[:, :2], "X_umap10": X + 1, "spatial": X + 2, "X_scVI": X + 3}
    layers = {"halved": COUNTS / 2}
    bags = read_bags(h5ad(path, OBS, COUNTS, obsm=maps | {"X_pca": X}, layers=layers))
    np.testing.assert_array_equal(in_file_order(bags), X)
    assert "The features are 'X_pca'" in bags.notes[0]
    np.testing.assert_array_equal(in_file_order(read_bags(path, layer="halved")), COUNTS / 2)
    with pytest.raises(Question, match=r"no layer or embedding 'X_lsi'.*'halved'"):
        read_bags(path, layer="X_lsi")
    np.testing.assert_array_equal(in_file_order(read_bags(h5ad(path, OBS, None, obsm=maps))), X + 3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_raw_counts_are_normalised_once(path, form):
    wanted = np.log1p(COUNTS / COUNTS.sum(axis=1, keepdims=True) * 10_000)
    bags = read_bags(h5ad(path, OBS, form(COUNTS), obsm={"X_umap": X[:, :2]}))
    np.testing.assert_allclose(in_file_order(bags), wanted, rtol=1e-5)
    np.testing.assert_array_equal(in_file_order(read_bags(path, transform="none")), COUNTS)
    np.testing.assert_array_equal(in_file_order(read_bags(h5ad(path, OBS, form(wanted)))), wanted)
    with pytest.raises(InputError, match="normalised values, but the training data held raw"):
        read_bags(path, like=bags)


def test_of_many_genes_the_most_variable_are_used_also_for_new_cells(path):
    rng = np.random.default_rng(0)
    is_varied = rng.permutation(2300) < 2000
    values = sparse.csr_matrix(rng.random((len(OBS), 2300)) * np.where(is_varied, 1, 0.1))
    bags = read_bags(h5ad(path, OBS, values))
    assert bags.feature_names == tuple(f"G{j}" for j in np.flatnonzero(is_varied))
    marked = read_bags(h5ad(path, OBS, values, var={"highly_variable": ~is_varied}))
    np.testing.assert_array_equal(in_file_order(marked), values[:, ~is_varied].toarray())
    np.testing.assert_array_equal(read_bags(path, like=bags).instances, bags.instances)


def test_new_cells_follow_the_training_layer_and_genes(path):
    genes = [f"G{j}" for j in range(6)]
    train = read_bags(h5ad(path, OBS, X, layers={"other": X + 1}), layer="other", transform="log1p")
    wider = np.column_stack([X[:, ::-1], X])
    h5ad(path, OBS, wider * 0, [*genes[::-1], *"ABCDEF"], layers={"other": wider + 1})
    new = read_bags(path, like=train)
    np.testing.assert_array_equal(new.instances, train.instances)
    assert list(new.columns) == ["cell_type"]


def test_components_of_another_fit_are_refused(path):
    def with_axes(axes):
        return h5ad(path, OBS, COUNTS, obsm={"X_pca": X}, varm={"PCs": axes})

    train = read_bags(with_axes(np.eye(150, 6)))
    assert read_bags(path, like=train).fingerprint == train.fingerprint
    with pytest.raises(InputError, match="other principal components"):
        read_bags(with_axes(-np.eye(150, 6)), like=train)


def test_the_names_of_cellxgene(path):
    donor = OBS["sample"].str[1:].astype(int)
    obs = pd.DataFrame(
        {
            "assay": np.where(donor < 6, "10x 3' v2", "10x 3' v3"),
            "cell_type": OBS["cell_type"],
            "development_stage": donor.map("{}-year-old stage".format),
            "disease_ontology_term_id": np.where(donor % 2, "MONDO:0100096", "PATO:0000461"),
            "donor_id": OBS["sample"],
            "is_primary_data": True,
            "sex": np.where(donor % 4 < 2, "female", "male"),
            "disease": np.where(donor % 2, "COVID-19", "normal"),
            "n_genes": pd.array([None, *range(1, len(donor))], "Int64"),
        }
    )
    ids, symbols = [f"ENSG{j:011}" for j in range(6)], list("ABCDEF")
    bags = read_bags(h5ad(path, obs, X, ids, {"feature_name": symbols}))
    assert (len(bags), set(bags.labels)) == (12, {"COVID-19", "normal"})
    assert bags.feature_names == tuple(symbols)
    assert "disease_ontology_term_id" not in bags.columns


def test_an_unclear_role_is_asked_by_the_names_of_obs(path):
    obs = OBS.set_axis(["orig", "arm", "kind"], axis=1)
    obs["well"] = obs["arm"] + (np.arange(len(obs)) % 7).astype(str)
    with pytest.raises(Question) as asked:
        read_bags(h5ad(path, obs, np.round(X)))
    assert {"orig", "well"} <= set(asked.value.candidates) <= set(obs)
    assert len(read_bags(path, bag="orig", label="arm")) == 12


def test_a_file_for_each_sample(tmp_path):
    for name, rows in OBS.groupby("sample").indices.items():
        obs = OBS.iloc[rows][["cell_type"]]
        h5ad(tmp_path / f"{name}.h5ad", obs, COUNTS[rows] / 3, obsm={"X_pca": X[rows]})
    OBS[["sample", "condition"]].drop_duplicates().to_csv(tmp_path / "samples.csv", index=False)
    bags = read_bags(tmp_path)
    np.testing.assert_array_equal(in_file_order(bags), COUNTS / 3)
    assert OBS.loc[bags.instance_ids, "sample"].tolist() == bags.ids[bags.bag_of_instance].tolist()
    assert bags.labels[bags.position_of["S3"]] == "disease"
    assert read_bags(tmp_path / "S3.h5ad", like=bags).ids.tolist() == ["S3"]


def test_files_of_several_samples_are_joined_unless_they_share_one(tmp_path):
    is_first = OBS["sample"] < "S4"
    h5ad(tmp_path / "a.h5ad", OBS[is_first], X[is_first])
    h5ad(tmp_path / "b.h5ad", OBS[~is_first], X[~is_first])
    assert set(read_bags(tmp_path).ids) == set(OBS["sample"])
    h5ad(tmp_path / "b.h5ad", OBS, X)
    with pytest.raises(InputError, match=r"a\.h5ad and b\.h5ad both hold 'S0'"):
        read_bags(tmp_path)


def test_a_link_to_another_file_is_not_followed(path, tmp_path):
    other = h5ad(tmp_path / "other.h5ad", OBS, X)
    with h5py.File(h5ad(path, OBS, None), "r+") as file:
        file["obsm/X_pca"] = h5py.ExternalLink(str(other), "X")
    with pytest.raises(InputError, match="not followed"):
        read_bags(path)


def test_without_anndata_the_message_says_how_to_install_it(path, monkeypatch):
    h5ad(path, OBS, X)
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cells\]"'):
        read_bags(path)


def test_scores_go_into_a_copy_in_the_files_order(path, tmp_path):
    before = h5ad(path, OBS, X * 0, layers={"real": X}, uns={"kept": 7}).read_bytes()
    out, copy = tmp_path / "results", tmp_path / "new" / "copy.h5ad"
    flags = ["--layer", "real", "--n-rounds", "1", "--no-report", "--h5ad", str(copy)]
    assert main(["run", str(path), "--out", str(out), *flags]) == 0
    run, scored = milviz.load_run(out / "run.milviz"), anndata.read_h5ad(copy)
    wanted = run.instances.set_index("instance")["positiveness"][OBS.index]
    np.testing.assert_allclose(scored.obs["milviz_positiveness"], wanted, atol=1e-6)
    of_bags = scored.obs.groupby("sample")["milviz_bag_score"].max()[run.test.ids]
    np.testing.assert_allclose(of_bags, run.predict()["score"], atol=1e-6)
    assert (list(scored.obs)[:3], scored.uns["kept"]) == (list(OBS), 7)
    for taken in (path, copy):
        with pytest.raises(InputError, match="replaces no file"):
            run.write_h5ad(path, taken)
    assert path.read_bytes() == before


def test_real_glomeruli(real_data):
    bags = read_bags(real_data / "real" / "kidney.h5ad")
    assert (len(bags), bags.n_instances, bags.n_features) == (634, 24_227, 14)
    assert set(bags.labels) == {"<30", "30-60", ">60"}
