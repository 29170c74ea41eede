import tracemalloc

import pytest

np = pytest.importorskip("numpy")

from cfrec.models.ease.solver import fit_ease, peak_bytes, tick_count  # noqa: E402


@pytest.fixture(scope="module")
def seen():
    """Histories from empty to long, so that both ways of counting pairs are used."""
    return np.random.default_rng(0).random((200, 700)) < np.linspace(0, 0.4, 200)[:, None] ** 2


def histories(seen):
    return np.cumsum([0, *seen.sum(axis=1)]), np.nonzero(seen)[1]


@pytest.mark.parametrize(("damping", "dropout", "discount"), [(0, 0, 0), (0.5, 1.5, 0.1)])
def test_weights_follow_the_formula_on_a_subset(seen, monkeypatch, damping, dropout, discount):
    kept = np.random.default_rng(1).permutation(700)[:600]
    matrix = seen[:, kept].astype(float)
    gram = matrix.T * np.maximum(matrix.sum(axis=1), 1) ** -damping @ matrix
    gram *= matrix.sum() / gram.trace()
    inverse = np.linalg.inv(gram + np.diag(5 + dropout * gram.diagonal()))
    expected = -inverse / inverse.diagonal() / np.maximum(matrix.sum(axis=0), 1) ** discount
    np.fill_diagonal(expected, 0)
    for name, value in {"DAMPING": damping, "DROPOUT": dropout, "DISCOUNT": discount}.items():
        monkeypatch.setattr(f"cfrec.models.ease.solver.{name}", value)
    weights = fit_ease(*histories(seen), kept, 5, int)
    assert weights.dtype == np.float32
    assert np.abs(weights - expected).max() < 1e-5


def test_the_estimates_of_memory_and_ticks_hold(seen):
    ticks = []
    tracemalloc.start()
    fit_ease(*histories(seen), np.arange(700), 5, lambda: ticks.append(1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak <= peak_bytes(700, seen.sum())
    assert len(ticks) == tick_count(700)


def test_one_item_has_nothing_to_predict_it():
    assert fit_ease(np.array([0, 1]), np.array([0]), np.array([0]), 5, int).tolist() == [[0]]
