import pytest

np = pytest.importorskip("numpy")

from cfrec.models.fm.gaussians import draw_gaussians  # noqa: E402
from cfrec.models.fm.posterior import PosteriorMean  # noqa: E402


@pytest.mark.parametrize(("count", "calls"), [(20, 300), (6000, 1)])
def test_draws_have_the_stated_mean_and_covariance(count, calls):
    rng = np.random.default_rng(0)
    matrix, right_side = np.array([[2, 1, 0], [1, 2, 1], [0, 1, 2.0]]), np.array([1, -2, 3.0])
    systems = np.tile(matrix, (count, 1, 1)), np.tile(right_side, (count, 1))
    means, draws = np.hstack([draw_gaussians(*systems, 4.0, rng) for _ in range(calls)])
    assert np.allclose(means, np.linalg.solve(matrix, right_side))
    assert draws.mean(axis=0) == pytest.approx(means[0], abs=0.03)
    assert np.cov(draws.T) == pytest.approx(np.linalg.inv(4 * matrix), abs=0.02)


def test_compression_keeps_an_average_whose_rank_fits():
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(30, 4))
    posterior, total = PosteriorMean(user_count=20, rank=4), 0
    for _ in range(15):
        left, right = rng.normal(size=(25, 3)), basis @ rng.normal(size=(4, 3))
        posterior.add(left, right)
        total += left[:, :1] + right[:, 0] + left[:, 1:] @ right[:, 1:].T
    left, right = posterior.result(scale=2.0)
    assert left.shape == (25, 5)
    scores = left[:, :1] + right[:, 0] + left[:, 1:] @ right[:, 1:].T
    assert scores == pytest.approx(2 * total / 15, abs=1e-5)
