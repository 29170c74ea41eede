"""A lane that overflowed would make the best item look like the worst."""

import pytest

from cfrec.kernels.jobs import Cut
from cfrec.kernels.python.shortlist import Lanes, Shortlister


@pytest.mark.parametrize(
    "count",
    [
        pytest.param(26, id="more rows than a lane holds"),
        pytest.param(219, id="more than a double lane holds at 30 levels"),
    ],
)
def test_long_sums_keep_their_best_item(count):
    values = bytes([10, 0, 9, 0, 1, 0])
    shortlister = Shortlister(Lanes([1] * len(values)), size=1, largest=10, unit=1.0)
    rows = {1.0: [int.from_bytes(values, "little")] * count}
    found = shortlister.scores(rows, lambda item: count * values[item], 99, Cut((), None, 1))
    assert found == {0: 10 * count}
