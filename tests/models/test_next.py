"""`next` against its definition, worked out naively."""

from collections import Counter, defaultdict
from itertools import permutations
from random import Random

import pytest

import cfrec as api
from cfrec.ranking import id_key
from helpers import as_csv, assert_same_list, both_engines, random_rows, write
from oracle import top

DAY = 86400
WALKS = [(f"u{u}", item, 1, DAY * at) for u in range(3) for at, item in enumerate("abc")]
WALKS += [(f"v{u}", item, 1, DAY * at) for u in range(3) for at, item in enumerate("dxy")]


def log(seed, days):
    rng = Random(seed)
    rows = random_rows(seed, users=12, items=130, rows=700)
    return [(user, item, 1, DAY * rng.randrange(days)) for user, item, _ in rows]


def histories(rows):
    own = defaultdict(set)
    for user, item, _, time in rows:
        own[user].add((time, item))
    return {u: sorted(each, key=lambda e: (e[0], id_key(e[1]))) for u, each in own.items()}


def follows(rows, reach, half_life):
    counts, newest = defaultdict(Counter), max(row[3] for row in rows)
    for events in histories(rows).values():
        for (at, (time, first)), (to, (then, second)) in permutations(enumerate(events), 2):
            if first != second and abs(to - at) <= reach:
                age = newest - max(time, then)
                weight = 0.8 ** abs(to - at) * (0.5 ** (age / half_life) if half_life else 1)
                counts[first][second] += weight * (0.4 if then < time else 1)
    users = Counter(item for _, item in {row[:2] for row in rows})
    return {
        h: top({i: t / (users[h] + 3) ** 0.6 / (users[i] + 3) ** 0.2 for i, t in own.items()}, 100)
        for h, own in counts.items()
    }


def scores(table, events, fade):
    places = {event: place for place, event in enumerate(reversed(events))}
    found = Counter()
    for time, own in events:
        tied = [place for event, place in places.items() if event[0] == time]
        weight = sum(fade**place for place in tied if place < 30) / len(tied)
        for item, value in table.get(own, ()):
            found[item] += weight * value
    seen = {item for _, item in events}
    return {item: score for item, score in found.items() if score and item not in seen}


@both_engines
@pytest.mark.parametrize("seed", range(6))
def test_lists_follow_the_definition(seed):
    rng = Random(seed)
    rows, reach, fade = log(seed, [3, 40, 999][seed % 3]), rng.choice([1, 10, 40]), rng.random()
    half_life = rng.choice([None, 9 * DAY])
    options = {"reach": reach, "fade": fade, "half_life": half_life}
    model = api.Recommender(api.from_rows(rows, times=True), "next", **options)
    table = follows(rows, reach, half_life)
    for user, events in histories(rows).items():
        found = [row[2:4] for row in model.recommend(user, 8)]
        assert_same_list(found, top(scores(table, events, fade), 8))
        today = [(1e12 + at, item) for at, item in enumerate(["4", "0", "4"])]
        found = [row[2:4] for row in model.recommend(user, 8, liked=["4", "0", "4"])]
        assert_same_list(found, top(scores(table, events + today, fade), 8))
    assert_same_list(list(model.similar_items("0", 5).items()), table["0"][:5])


def test_the_order_of_liked_counts(cfrec):
    write("log.csv", as_csv(WALKS, "user,item,rating,timestamp"))
    ask = "recommend --data log.csv --algo next --n 1 "
    assert cfrec.pairs(ask + "--liked a --liked d")[0][0] == "x"
    assert cfrec.pairs(ask + "--liked d --liked a")[0][0] == "b"


def test_a_disliked_item_of_ones_own_leads_to_nothing():
    model = api.Recommender(api.from_rows([*WALKS, ("me", "a", 1, 0)], times=True), "next")
    assert {row.item for row in model.recommend("me", liked=["d"], disliked=["a"])} == {"x", "y"}


def test_it_says_what_it_needs(cfrec):
    write("log.csv", as_csv(row[:3] for row in WALKS))
    cfrec.error("recommend --data log.csv --algo next --user u0", "needs times", "--time-col")
    write("log.csv", as_csv(WALKS, "user,item,rating,timestamp"))
    cfrec.error("similar --data log.csv --algo next --user u0", "items, not users", status=2)
