import numpy as np
import pytest
from scipy import sparse
from scipy.stats import norm
from sklearn.base import clone

from milviz import ULSIF, InputError
from milviz.models.density_ratio import effective_size, leave_one_out_losses


def gaussians(n=1500, seed=0, features=1):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 1, (n, features)), rng.normal(0.5, 0.6, (n, features))


@pytest.mark.parametrize(("m", "n"), [(14, 9), (8, 15), (10, 10)])
def test_leave_one_out_equals_brute_force(m, n):
    rng = np.random.default_rng(m)
    train, test, ridges = rng.random((m, 6)), rng.random((n, 6)) ** 3, np.array([1e-3, 0.1, 2.0])
    expected = []
    for ridge in ridges:
        losses = []
        for i in range(min(m, n)):
            d, u = np.delete(train, i, 0), np.delete(test, i, 0)
            alpha = np.linalg.solve(d.T @ d / len(d) + ridge * np.eye(6), u.mean(0)).clip(0)
            losses.append((train[i] @ alpha) ** 2 / 2 - test[i] @ alpha)
        expected.append(np.mean(losses))
    np.testing.assert_allclose(leave_one_out_losses(train, test, ridges), expected, rtol=1e-9)


@pytest.mark.parametrize("a", [0.0, 0.3])
def test_recovers_the_ratio_of_two_gaussians(a):
    grid = np.linspace(-1.5, 2, 40)
    p, q = norm.pdf(grid, 0.5, 0.6), norm.pdf(grid)
    found = ULSIF(relative=a, random_state=0).fit(*gaussians()).predict(grid[:, None])
    assert np.abs(found - p / (a * p + (1 - a) * q)).mean() < 0.12


@pytest.mark.parametrize("factor", [1e-6, 1e6, np.array([1e4, 1e-3, 1.0])])
def test_units_do_not_matter(factor):
    train, test = gaussians(200, features=3)
    plain = ULSIF(random_state=0).fit(train, test).predict(train)
    moved = [rows * factor + 5 * factor for rows in (train, test)]
    assert plain.std() > 0.3
    np.testing.assert_allclose(
        ULSIF(random_state=0).fit(*moved).predict(moved[0]), plain, 1e-6, 1e-9
    )


def test_sparse_rows_give_the_dense_result():
    train, test = gaussians(100, features=3)
    model = ULSIF(random_state=0)
    found = clone(model).fit(sparse.csr_array(train), sparse.csr_array(test)).predict(train)
    np.testing.assert_allclose(found, model.fit(train, test).predict(train), atol=1e-6)


def test_too_few_points_or_no_overlap_give_ones_and_say_so():
    train, test = gaussians(100)
    for rows, reason in ((test[:2], "fewer than"), (test + 500, "overlap")):
        model = ULSIF(random_state=0).fit(train, rows)
        assert reason in model.fallback_
        assert (model.predict(train) == 1).all()


def test_bad_rows_are_named():
    train, test = gaussians(20, features=3)
    with pytest.raises(InputError, match="test rows have shape"):
        ULSIF().fit(train, test[:, :2])
    train[3, 2] = np.nan
    with pytest.raises(InputError, match=r"training rows.*column 2"):
        ULSIF().fit(train, test)


def test_effective_size_on_paper():
    assert effective_size(np.array([3.0, 1.0])) == pytest.approx(1.6)
