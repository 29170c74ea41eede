"""nDCG@10 of auto on real data, beside popularity, usercf and the best of its own signals.

CFREC_TEST_DATA=folder make accuracy ARGS="retail beauty"
"""

import os
import sys
from hashlib import md5
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import fmean

import cfrec
from cfrec.data.arrays import under
from cfrec.data.merging import unmerged
from cfrec.models.auto import fitting
from cfrec.models.auto.mixing import Blend, mixed
from cfrec.models.auto.panel import Panel
from cfrec.models.auto.signals import allowed
from cfrec.ranking import ndcg

SHOP = {"where": ["CustomerID!=", "Quantity>0"], "title_col": "none"}
# Name: the path, how to read it, the split, and whether seen items count.
SETS = {
    "ML-1M": ("ml-1m", {}, "md5", False),
    "Last.fm": ("lastfm/user_artists.dat", {}, "md5", False),
    "FilmTrust": ("filmtrust/ratings.txt", {}, "md5", False),
    "groceries": ("groceries/groceries.csv", {"layout": "baskets"}, "md5", False),
    "amazon-book": ("amazon-book/adjacency.txt.gz", {"layout": "adjacency"}, "md5", False),
    "ML-100K": ("ml-100k/u.data", {}, "last", False),
    "ml-latest-small": ("ml-latest-small/ratings.csv", {}, "last", False),
    "beauty": ("beauty/purchases.csv.gz", {}, "last", False),
    "retail": ("retail", SHOP, "time", False),
    "retail-repeats": ("retail", SHOP, "time", True),
}


def rows_of(path, reading, timed):
    """(user, item, rating[, time]), each user's in the order of the file."""
    data = cfrec.load(Path(os.environ["CFREC_TEST_DATA"], path), times=timed, **reading)
    rows = unmerged(data.interactions)
    users = (user for user, own in zip(rows.users, rows.by_user) for _ in own)
    items = map(list(rows.items).__getitem__, rows.by_user.values)
    return list(zip(users, items, rows.ratings or [1] * len(rows), *[rows.times] * timed))


def divided(rows, split):
    if split == "md5":
        held = [int(md5(f"{row[0]},{row[1]}".encode()).hexdigest(), 16) % 5 == 0 for row in rows]
    elif split == "time":
        cut = sorted(row[3] for row in rows)[int(0.8 * len(rows))]
        held = [row[3] >= cut for row in rows]
    else:
        rows = [
            own
            for _, of_one in groupby(rows, itemgetter(0))
            for own in sorted(of_one, key=itemgetter(3))
        ]
        held = [row[0] != after[0] for row, after in zip(rows, [*rows[1:], [None]])]
    return ([row for row, flag in zip(rows, held) if flag == side] for side in (False, True))


def relevant(train, test, with_seen):
    """Users without training rows are left out."""
    known, seen, found = {row[0] for row in train}, {row[:2] for row in train}, {}
    for user, item, *_ in test:
        if user in known and (with_seen or (user, item) not in seen):
            found.setdefault(user, set()).add(item)
    return found


def judged(model, truth, with_seen):
    ranks, filters = {user: [] for user in truth}, cfrec.Filters(include_seen=with_seen)
    for row in cfrec.recommend_many(model, truth, filters=filters, jobs=None):
        ranks[row.user] += [row.rank] * (row.item in truth[row.user])
    return fmean(ndcg(tuple(ranks[user]), len(own), 10) for user, own in truth.items())


def signals_alone(auto):
    """Each signal that the data allows, as a model. Popularity only breaks its ties."""
    data, settings = auto.data.replace(), auto.settings
    signals = allowed(fitting.what_it_has(data, settings))
    whole = Panel(data, settings, signals, {})
    state = whole.fit(lambda work: [work.prepare(), work.function(whole, work.members)][1:])
    for signal in signals:
        own = list(dict.fromkeys([signals[0], signal]))
        weights = [1e-9, 0, 1, 0][-2 * len(own) :]
        mix = mixed(Blend(own, weights, weights, 0), Panel(data, settings, own, state))
        arrays = {"signals": " ".join(each.name for each in own).encode()}
        arrays |= under("panel", state) | under("mix", mix)
        yield signal.name, cfrec.Recommender(data, settings).with_state(arrays)


def main(names):
    print("| data | split | popular | `usercf` | best signal | `auto` | with numpy | `auto` |")
    print("|---" * 8 + "|")
    for name in names:
        path, reading, split, with_seen = SETS[name]
        train, test = divided(rows_of(path, reading, split != "md5"), split)
        data, truth = cfrec.from_rows(train, times=split != "md5"), relevant(train, test, with_seen)
        models = [cfrec.Recommender(data, algo) for algo in ("popular", "usercf")]
        cells = [f"{judged(model, truth, with_seen):.4f}" for model in models]
        full, alone = cfrec.Recommender(data, "auto"), {}
        for signal, model in signals_alone(full):
            alone[signal] = judged(model, truth, with_seen)
        for auto in full.under(full.settings.replace(counts_only=True)), full:
            usable = [each.name for each in allowed(fitting.what_it_has(data, auto.settings))]
            best = max(usable, key=alone.__getitem__)
            cells += [f"{alone[best]:.4f}, {best}", f"{judged(auto, truth, with_seen):.4f}"]
        print(f"| {name} | {split} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
