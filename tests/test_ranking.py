from itertools import combinations
from random import Random

import pytest

from cfrec import ranking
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


def test_the_sort_and_the_comparison_follow_printf_at_near_ties():
    rng = Random(0)
    for _ in range(2000):
        centre = (rng.randrange(10**11, 10**12) + rng.choice([0, 0.5])) * 10.0 ** rng.randint(
            -40, 9
        )
        sign = rng.choice([1, -1])
        nudges = (rng.choice([0, 2e-16, -2e-16, 4e-13, 3e-12, 1e-10]) for _ in range(6))
        scores = {index: sign * centre * (1 + nudge) for index, nudge in enumerate(nudges)}
        expected = sorted(scores, key=lambda index: (-float(f"{scores[index]:.12g}"), index))
        assert ranking.best(scores, 6)[0] == expected
        for a, b in combinations(expected, 2):
            assert ranking.precedes(scores[a], a, scores[b], b)
            assert not ranking.precedes(scores[b], b, scores[a], a)
