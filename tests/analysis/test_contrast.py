import numpy as np
import pytest
from scipy import sparse

from milviz._utils.errors import InputError
from milviz.analysis.contrast import contrast, row_contrast, word_contrast
from milviz.data.bags import Bags
from milviz.data.schema import Schema
from milviz.data.split import Split
from milviz.figures import shift_features


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_effect_is_the_correlation_with_membership_at_equal_weights(form, seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.normal(size=(n, 5)) * (rng.random((n, 5)) < 0.6) for n in (12, 30))
    a[:3, 1], b[5, 2] = np.nan, np.nan
    result = contrast(form(a), form(b), Schema(5, tuple("vwxyz")))
    assert sorted(result.names) == list("vwxyz")
    assert (np.diff(np.abs(result.effects)) <= 0).all()
    for name, effect, mean in zip(result.names, result.effects, result.means_a, strict=True):
        ours, theirs = (x[~np.isnan(x)] for x in (r[:, "vwxyz".index(name)] for r in (a, b)))
        values = [*ours.repeat(len(theirs)), *theirs.repeat(len(ours))]
        members = np.repeat([1, 0], len(values) // 2)
        assert effect == pytest.approx(np.corrcoef(values, members)[0, 1])
        assert mean == pytest.approx(ours.mean())


def test_units_change_the_means_but_not_the_effects():
    a, b = np.random.default_rng(0).normal(size=(2, 20, 3))
    units = np.array([1e-9, 1, 1e9])
    plain, scaled = contrast(a, b, Schema(3)), contrast(a * units, b * units, Schema(3))
    assert plain.names == scaled.names
    assert scaled.effects == pytest.approx(plain.effects)


def test_constant_and_empty_columns_are_left_out():
    a, b = np.tile([0.1, np.nan, 2], (7, 1)), np.tile([0.1, 5, 3], (13, 1))
    result = contrast(a, b, Schema(3))
    assert result.names == ("feature 3",)
    assert result.effects == pytest.approx([-1])


def test_categories_are_compared_by_value():
    schema = Schema(1, ("colour",), {0: ("red", "green", "blue")})
    a, b = np.array([[0, 0, 0, 1, np.nan]]).T, np.array([[2.0, 2, 2, 1]]).T
    result = contrast(a, b, schema)
    assert result.names == ("colour = red", "colour = blue")
    assert (result.means_a.tolist(), result.means_b.tolist()) == ([0.75, 0], [0, 0.75])
    assert result.is_share.all()


def test_words_are_counted_once_a_text():
    result = word_contrast(["Goal, goal!", "a goal"], ["a wicket", "rain"])
    assert result.names == ("goal", "rain", "wicket")
    assert result.means_a.tolist() == [1, 0, 0]
    assert word_contrast(["?"], [""]).names == ()


def test_rows_of_a_split_are_taken_from_both_sides():
    split = Split(Bags.from_arrays([[[1.0], [2]]]), Bags.from_arrays([[[4.0]], [[8.0]]]))
    result = row_contrast(split, np.array([0, 2]), np.array([1, 3]))
    assert (*result.means_a, *result.means_b) == (2.5, 5)
    with pytest.raises(InputError, match="at least one instance"):
        row_contrast(split, np.array([0]), np.array([]))


def test_the_figure_shows_names_as_text_and_means_in_their_units():
    result = contrast(np.array([[1500.0]]), np.array([[0.25]]), Schema(1, ("<b>mass</b>",)))
    figure = shift_features(result, names=("<i>these", "the rest"))
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;mass&lt;/b&gt;",)
    assert figure.data[0].name == "higher in &lt;i&gt;these"
    assert figure.data[0].text == ("1,500 vs 0.25",)
