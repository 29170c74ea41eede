"""All ways of counting give the oracle's neighbours, for every measure."""

from random import Random

import pytest

import cfrec
from cfrec.jit import choice
from cfrec.kernels.compiled import layout
from cfrec.kernels.engine import AnyFinder
from cfrec.kernels.python import planes
from cfrec.kernels.python.search import Search
from helpers import assert_same_list, needs_numba, random_rows
from oracle import Oracle

MEASURES = [
    {},
    {"similarity": "jaccard"},
    {"similarity": "jaccard", "shrink": 3, "damping": "log"},
    {"alpha": 0.2},
    {"alpha": 1},
    {"alpha": 0},
    {"shrink": 10},
    {"min_overlap": 3},
    {"damping": "log"},
    {"damping": "linear", "alpha": 1, "beta": 0.65},
    {"damping": "linear", "min_overlap": 2, "exponent": 3},
]


# Of the compiled search: the words in a bitset, and the holders that earn a link one.
LAYOUTS = {"lists": (0, 2**32), "bitsets": (99, 0), "both": (1, 4)}


@pytest.fixture(
    params=[
        *("inverted index", "walking", "planes", "planes without room"),
        *(pytest.param(name, marks=needs_numba) for name in LAYOUTS),
    ]
)
def counting(request, monkeypatch):
    def choose_bitsets(links_of, members, holders, bitset_of):
        words, least = LAYOUTS[request.param]
        count = choice.compiled(layout.number_bitsets)(holders, least, bitset_of)
        return min(words, -(-len(members) // 64)), count

    monkeypatch.setattr(layout, "_choose_bitsets", choose_bitsets)
    monkeypatch.setenv("CFREC_ENGINE", "compiled" if request.param in LAYOUTS else "python")
    saving = -1 if request.param == "inverted index" else 1e18
    monkeypatch.setattr(Search, "_saving", lambda self, links: saving)
    if request.param == "walking":
        monkeypatch.setattr(Search, "_saving", lambda self, links: 1e-9)
        monkeypatch.setattr(Search, "_is_dense", lambda self, links: not self._graph.weights)
    if request.param == "planes without room":
        monkeypatch.setattr(planes, "MAX_BITSET_BYTES", 100)


@pytest.mark.parametrize("measure", MEASURES, ids=str)
def test_neighbours_equal_the_oracle(counting, measure):
    for seed in range(5):
        rng = Random(seed)
        rows = random_rows(
            seed, rng.choice([3, 40, 90]), rng.choice([4, 30, 70]), rng.choice([20, 500])
        )
        oracle, model = Oracle(rows, **measure), cfrec.Recommender(cfrec.from_rows(rows), **measure)
        for kind, similar in (("user", model.similar_users), ("item", model.similar_items)):
            for member in list(oracle.links[kind]):
                k = rng.choice([1, 2, 5, 20, 1000])
                assert_same_list(similar(member, k).items(), oracle.neighbours(kind, member, k))


@pytest.mark.parametrize("measure", MEASURES, ids=str)
def test_peers_equal_the_oracle_where_most_baskets_lie_within_another(counting, measure):
    for seed, (items, rows) in enumerate([(4, 150), (9, 200), (30, 400)]):
        rng, rows = Random(seed), random_rows(seed, 90, items, rows)
        oracle, model = Oracle(rows, **measure), cfrec.Recommender(cfrec.from_rows(rows), **measure)
        users = model.names.ids("user")
        for index, user in enumerate(users):
            k = rng.choice([1, 2, 5, 20, 1000])
            ((peers, similarities),) = model.model.sharpened(model.model.table.rows([index], k))
            found = list(zip(map(users.__getitem__, peers), similarities))
            assert_same_list(found, oracle.neighbours("user", user, k, peers=True))


@pytest.mark.parametrize("measure", [{}, {"damping": "log"}], ids=str)
def test_an_item_that_everybody_has(counting, measure):
    rows = random_rows(1, 400, 300, 900)
    rows += [(user, "bag", 1) for user in sorted({row[0] for row in rows})]
    oracle, model = Oracle(rows, **measure), cfrec.Recommender(cfrec.from_rows(rows), **measure)
    for user in list(oracle.links["user"])[::9]:
        assert_same_list(model.similar_users(user, 7).items(), oracle.neighbours("user", user, 7))
    assert_same_list(model.similar_items("bag", 7).items(), oracle.neighbours("item", "bag", 7))


def test_equal_similarities_that_differ_in_the_last_bit_tie_by_id(counting):
    # 1 / sqrt(3 * 2) and 3 / sqrt(3 * 18) are one number, but not one float.
    for small, large in (("1", "2"), ("2", "1")):
        rows = [("me", item) for item in "xyz"] + [(small, "x"), (small, "p")]
        rows += [(large, item) for item in "xyzabcdefghijklmno"]
        assert list(cfrec.Recommender(cfrec.from_rows(rows)).similar_users("me", 1)) == ["1"]


@pytest.mark.parametrize(
    "measure", [{}, {"alpha": 1}, {"damping": "log", "min_overlap": 2}], ids=str
)
def test_equal_histories_share_one_search_and_long_ties_are_cut_by_id(
    counting, measure, monkeypatch
):
    rng = Random(0)
    rows = [(str(user), rng.choice("aaabbcde"), 1) for user in range(300) for _ in range(3)]
    searched, nearest = [], AnyFinder.nearest
    monkeypatch.setattr(AnyFinder, "nearest", lambda *a: searched.extend(a[1]) or nearest(*a))
    oracle, model = Oracle(rows, **measure), cfrec.Recommender(cfrec.from_rows(rows), **measure)
    everyone = range(300)
    for peers, found in enumerate(
        [model.model.similar("user", everyone, 4), model.model.table.rows(everyone, 4)]
    ):
        for user, (others, similarities) in list(enumerate(found))[::7]:
            expected = oracle.neighbours("user", str(user), 4, peers=peers)
            assert_same_list(list(zip(map(str, others), similarities)), expected)
    assert len(searched) == 2 * len({frozenset(items) for items in oracle.links["user"].values()})


def test_overlaps_above_65535(counting):
    rows = [
        (user, item) for user, size in enumerate((70_000, 66_000, 65_536)) for item in range(size)
    ]
    model = cfrec.Recommender(cfrec.from_rows([*rows, (3, 0), (3, "other")]))
    expected = [(66_000 / 70_000) ** 0.5, (65_536 / 70_000) ** 0.5, 140_000**-0.5]
    assert_same_list(model.similar_users(0).items(), list(zip("123", expected)))


def test_only_the_rows_asked_for_are_computed(monkeypatch):
    monkeypatch.setenv("CFREC_ENGINE", "python")
    asked, search = [], Search.neighbours
    monkeypatch.setattr(Search, "neighbours", lambda s, m, k: asked.extend(m) or search(s, m, k))
    rows = random_rows(2)
    cfrec.Recommender(cfrec.from_rows(rows), "itemcf").recommend("20")
    assert len(asked) == len({item for user, item, _ in rows if user == "20"}) > 0
