from random import Random

import pytest

from cfrec.ranking import best, id_key, in_id_order
from oracle import top


def test_whole_numbers_come_first_by_value():
    ordered = ["007", "7", "10", "-1", "7.0", "NA", "a", "\N{SUPERSCRIPT TWO}", "\u0663"]
    assert in_id_order(ordered[::-1]) == sorted(ordered, key=id_key) == ordered


@pytest.mark.parametrize("seed", range(30))
def test_best_compares_at_twelve_digits(seed):
    rng = Random(seed)
    bases = [rng.uniform(-3, 3) for _ in range(4)]
    indexes = rng.sample(range(999), rng.choice([3, 60, 500]))
    scores = {
        i: rng.choice(bases) * (1 + rng.choice([0, 1e-15, 1e-12, 1e-9]) * rng.random())
        for i in indexes
    }
    n = rng.choice([1, 10, 999])
    expected = top({str(index): score for index, score in scores.items()}, n)
    assert [(str(index), score) for index, score in zip(*best(scores, n))] == expected
