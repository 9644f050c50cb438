from dataclasses import replace

import pytest
import sklearn

import milviz
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.findings import with_baselines
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.export import write_up
from tests.analysis.cases import easy_bags


def test_the_paragraph_names_what_ran_and_cites_only_that():
    shift = {"strength": 0, "seed": 3}
    run = milviz.fit_run(easy_bags(0, 40), method="miGraph", shift=shift, C=2.0)
    text, *papers = write_up.of_run(run).split("\n\n")
    for part in (
        f"{len(run.train)} training bags and {len(run.test)} test bags, drawn at random",
        "seed = 3",
        "“yes” as positive",
        "but for C = 2.0",
        f"scikit-learn {sklearn.__version__}",
    ):
        assert part in text
    assert "MIKI" not in text and "bootstrap" not in text
    assert [paper.split(".")[0] for paper in papers] == ["Zhou, Sun and Li, 2009"]
    compared = write_up.of_run(run, with_baselines(run, ["mi-SVM"]))
    assert "bootstrap" in compared and compared.count("Zhang and Zhou, 2017") == 2
    assert compared.count("Hofmann, 2002") == 2
    assert "milviz 0.0.1" in write_up.of_run(replace(run, versions={"milviz": "0.0.1"}))


def test_it_vouches_for_no_model_that_milviz_did_not_fit(tmp_path):
    rows = "".join(f"b{i},{i / 24}\n" for i in range(24))
    (path := tmp_path / "mine.csv").write_text(f"bag,score\n{rows}")
    text = write_up.of_run(milviz.fit_run(easy_bags(0), easy_bags(1), scores=path))
    assert "read from mine.csv" in text and "No test label" not in text


@pytest.mark.parametrize(("published", "form"), [(True, "as published"), (False, "in milviz's")])
def test_a_cross_validation_names_its_folds_and_the_form_of_miki(published, form):
    data = Dataset("bags", easy_bags(0)), Setup(settings={"published": published})
    plan = CrossValidation(*data, baselines=("MIKI", "auto"), n_folds=3, n_repeats=2)
    text = write_up.of_cross_validation(plan)
    assert "24 bags were cross-validated in 2 × 3 folds" in text and f"MIKI ran {form}" in text
    assert text.count("Nadeau and Bengio, 2003") == 2 and "anew in every fold" in text
