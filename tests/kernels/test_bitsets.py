from random import Random

import pytest

from cfrec.kernels.python import bitsets


@pytest.mark.parametrize("seed", range(20))
def test_planes_do_the_arithmetic_of_lists(seed):
    rng = Random(seed)
    width = rng.choice([1, 9, 64, 700])
    sets = [
        rng.sample(range(width), rng.randint(1, min(width, 30))) for _ in range(rng.randint(1, 40))
    ]
    weights = [rng.randint(1, 50) for _ in sets]
    sums = [sum(w for w, s in zip(weights, sets) if at in s) for at in range(width)]
    as_bits = [bitsets.Maker(range(width)).bitset(each) for each in sets]
    assert [bitsets.positions(bits) for bits in as_bits] == [sorted(each) for each in sets]
    holders = [[at for at, each in enumerate(sets) if value in each] for value in range(width)]
    assert list(map(bitsets.positions, bitsets.transposed(sets, width))) == holders

    planes = bitsets.weighted_tally(list(zip(weights, as_bits)))
    assert bitsets.counts_at(planes, range(width)) == sums
    everyone, limit = (1 << width) - 1, rng.choice(sums)
    above = bitsets.exceeding(planes, bitsets.weighted_tally([(limit, everyone)]))
    assert bitsets.positions(above) == [at for at in range(width) if sums[at] > limit]
