import numpy as np
import pytest
from PIL import Image

import milviz
from milviz import InputError, read_bags
from milviz.data.large import shortlist_size
from tests.cells import fcs
from tests.io.files import FRAME

PANEL = ["Time", "FSC-A", ("FITC-A", "CD3"), ("PE-A", "HLA-DR"), "APC-A"]


def events(seed, n=30, width=5):
    return np.random.default_rng(seed).uniform(-100, 50_000, (n, width)).astype(np.float32)


def said(bags):
    return " ".join(bags.notes)


def test_markers_are_matched_by_name_and_scatter_stays_linear(tmp_path, seed):
    rng, wanted = np.random.default_rng(seed), {}
    for k in range(4):
        values, order = events(k), rng.permutation(5)
        panel = PANEL if k == 0 else [*PANEL[:3], ("BV421-A", "hla_dr"), "APC-A"]
        order = order if k else range(5)
        fcs(tmp_path / f"p{k}.fcs", values[:, order], [panel[j] for j in order])
        wanted[f"p{k}"] = np.column_stack([values[:, 1], np.arcsinh(values[:, 2:] / 150)])
    (tmp_path / "labels.csv").write_text("file,label\np3.fcs,a\np0.fcs,b\np1.fcs,a\np2.fcs,b\n")
    (tmp_path / "gates.wsp").write_text('<?xml version="1.0"?>\n<Workspace/>\n')
    bags = read_bags(tmp_path)
    assert bags.feature_names == ("FSC-A", "CD3", "HLA-DR", "APC-A")
    assert dict(zip(bags.ids, bags.labels, strict=True)) == {
        "p0": "b",
        "p1": "a",
        "p2": "b",
        "p3": "a",
    }
    for name, rows in zip(bags.ids, bags, strict=True):
        np.testing.assert_allclose(rows, wanted[name], rtol=1e-5)
    assert "arcsinh(x / 150), except the scatter in 'FSC-A'" in said(bags)


def test_spillover_is_undone_once(tmp_path):
    true, spill = events(0, width=2), np.array([[1, 0.3], [0.05, 1]])
    matrix = {"$SPILLOVER": "2,PE-A,FITC-A,1,0.05,0.3,1"}
    path = fcs(tmp_path / "a.fcs", true @ spill, ["FITC-A", "PE-A"], **matrix)
    np.testing.assert_allclose(read_bags(path, transform="none")[0], true, atol=0.02)
    stored = read_bags(path, transform="none", compensate=False)
    np.testing.assert_allclose(stored[0], true @ spill, atol=0.02)
    np.testing.assert_array_equal(read_bags(path, like=stored)[0], stored[0])
    fcs(path, true, ["FJComp-FITC-A", "FJComp-PE-A"], **matrix)
    np.testing.assert_array_equal(read_bags(path, transform="none")[0], true)
    fcs(path, true, ["FITC-A", "PE-A"], SPILL="2,PE-A,FITC-A")
    np.testing.assert_array_equal(read_bags(path, transform="none")[0], true)
    with pytest.raises(InputError, match="spillover matrix is damaged"):
        read_bags(fcs(path, true, ["FITC-A", "PE-A"], SPILL="2,PE-A,FITC-A,1,0"))


def test_mass_cytometry_keeps_only_its_antibodies(tmp_path):
    panel = ["Event_length", ("Pd102Di", "102Pd"), ("Nd142Di", "142Nd_CD19"), "Xe131Di", "Width"]
    bags = read_bags(fcs(tmp_path / "a.fcs", values := events(0), panel))
    assert bags.feature_names == ("142Nd_CD19",)
    np.testing.assert_allclose(bags[0], np.arcsinh(values[:, [2]] / 5), rtol=1e-5)


def test_transformed_values_are_not_transformed_again_or_mixed_with_raw_ones(tmp_path):
    path = fcs(tmp_path / "a.fcs", values := np.arcsinh(events(0, width=2) / 150), ["CD3", "CD4"])
    np.testing.assert_array_equal(read_bags(path)[0], values)
    raw = fcs(tmp_path / "b.fcs", events(1, width=2), ["CD3", "CD4"])
    for source, like in ((tmp_path, None), (raw, read_bags(path))):
        with pytest.raises(InputError, match=r"b\.fcs holds raw intensities, but .* transformed"):
            read_bags(source, like=like)


def test_panels_that_differ_give_their_shared_markers_or_a_refusal(tmp_path):
    whole = read_bags(fcs(tmp_path / "a.fcs", events(0), PANEL))
    short = fcs(tmp_path / "b.fcs", events(1, width=4), PANEL[:4])
    bags = read_bags(tmp_path)
    assert bags.feature_names == ("FSC-A", "CD3", "HLA-DR")
    assert "'APC-A'. See 'b.fcs'" in said(bags)
    with pytest.raises(InputError, match=r"b\.fcs lacks the training features 'APC-A'"):
        read_bags(short, like=whole)
    fcs(tmp_path / "unstained.fcs", events(2), [*PANEL[:2], "FITC-A", "PE-A", "APC-A"])
    with pytest.raises(InputError, match=r"unstained\.fcs has another panel than a\.fcs"):
        read_bags(tmp_path)


@pytest.mark.parametrize("kept", [0, 8, 100, -8])
def test_a_broken_file_is_named(tmp_path, kept):
    fcs(tmp_path / "a.fcs", events(0), PANEL)
    path = fcs(tmp_path / "b.fcs", events(1), PANEL)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"^b\.fcs"):
        read_bags(tmp_path)


@pytest.mark.parametrize("transform", ["logicle", "arcsinh", "arcsinh 0", "log1p"])
def test_a_transform_that_does_not_fit_is_refused(tmp_path, transform):
    with pytest.raises(InputError, match="transform"):
        read_bags(fcs(tmp_path / "a.fcs", -events(0), PANEL), transform=transform)


def test_very_many_cells_get_shortlists_however_few_their_markers(tmp_path):
    path = fcs(tmp_path / "a.fcs", events(0, 2**18 + 1, 2), ["CD3", "CD4"])
    assert shortlist_size(read_bags(path)) == 128


def test_plots_beside_the_files_are_not_the_bags(tmp_path):
    fcs(tmp_path / "a.fcs", events(0), PANEL)
    for k in range(3):
        Image.new("RGB", (64, 64)).save(tmp_path / f"gate{k}.png")
    assert read_bags(tmp_path).ids.tolist() == ["a"]


def test_a_table_takes_no_transform():
    with pytest.raises(InputError, match="Only AnnData and FCS"):
        read_bags(FRAME, transform="log1p")


def test_a_saved_run_reads_a_new_file_as_it_read_its_own(tmp_path, capsys):
    from milviz.cli import main

    for k in range(10):
        fcs(tmp_path / "study" / ("ill" if k % 2 else "well") / f"p{k}.fcs", events(k, 8), PANEL)
    bags = read_bags(tmp_path / "study", transform="arcsinh 900")
    (run := milviz.fit_run(bags, method="mean-logistic")).save(saved := tmp_path / "run.milviz")
    assert main(["predict", str(saved), str(tmp_path / "study" / "ill" / "p3.fcs")]) == 0
    name, _, score, *_ = capsys.readouterr().out.splitlines()[1].split(",")
    assert float(score) == pytest.approx(run.predict(bags).set_index("bag").score[name])


def test_real_flow_cytometry(real_data):
    bags = read_bags(real_data / "real" / "aml")
    assert (len(bags), bags.n_instances, bags.is_test.sum()) == (20, 10_000, 10)
    assert bags.labels[bags.position_of["sample6"]] == "normal"
    assert bags.feature_names[2:4] == ("CD15-FITC", "CD13-PE")
