import pandas as pd
import pytest

import milviz
from milviz.analysis.cross_validation import CrossValidation
from milviz.cli import main
from tests.toys import clinic


def test_the_command_stops_resumes_and_writes_what_the_function_gives(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    clinic(0, 30, size=4).to_csv("bags.csv", index=False)
    words = "cv bags.csv --methods size,covariates --folds 3 --repeats 2 --seed 4 --jobs 1 --out o"
    measure, fitted = CrossValidation.measure, []

    def fails_once(self, cell, keys):
        fitted.append(cell)
        if len(fitted) == 3:
            raise MemoryError
        return measure(self, cell, keys)

    monkeypatch.setattr(CrossValidation, "measure", fails_once)
    assert main(words.split()) == 1 and not (tmp_path / "o" / "cv.csv").exists()
    assert main(words.split()) == 0 and len(fitted) == 7
    assert main(words.split()) == 0 and len(fitted) == 7
    assert "Over 2 × 3 folds, Bag size alone has the highest AUC" in capsys.readouterr().out
    asked = milviz.read_bags("bags.csv"), ["size", "covariates"], 3, 2
    expected = milviz.cross_validate(*asked, random_state=4)
    pd.testing.assert_frame_equal(pd.read_csv("o/cv_folds.csv")[expected.columns], expected)
    assert len(pd.read_csv("o/cv_scores.csv")) == 2 * 2 * 30
    means = expected.groupby("method")["auc"].mean()
    gap = pd.read_csv("o/cv.csv").query("method == 'covariates' & measure == 'auc'").iloc[0]
    assert abs(gap["difference"] - (means["covariates"] - means["size"])) < 1e-9
    assert main([*words.split(), "--folds", "5"]) == 1
    assert "other data or settings" in capsys.readouterr().err


@pytest.mark.parametrize("has_columns", [True, False])
def test_a_column_that_gives_the_label_away_is_shown_unasked(has_columns, tmp_path, capsys):
    table = clinic(0, 24, days=400)
    table = table if has_columns else table.drop(columns=["age", "date", "hospital"])
    table.to_csv(path := tmp_path / "bags.csv", index=False)
    assert main(["cv", str(path), *["--folds", "2", "--jobs", "1", "--n-rounds", "1"]]) == 0
    assert ("Other columns alone has the highest AUC" in capsys.readouterr().out) == has_columns
