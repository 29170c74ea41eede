"""myFM on ML-100K fold u3, with user and item features: peer_myfm.py FOLDER SWEEPS [curve]

Prints the RMSE as JSON, as cfrec does. With `curve`, prints what every number of sweeps up to
SWEEPS would give: the seed is fixed, so a shorter chain is the start of a longer one.
"""

import json
import sys

import myfm
import numpy as np
from scipy.sparse import csr_matrix, hstack, identity

RANK = 10


def burn_in(sweeps):
    return min(5, sweeps - 1)


def one_hot(values):
    codes = np.unique(values, return_inverse=True)[1]
    return csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def features(folder):
    """The column groups of users and of items. Both files list ids from 1, in order."""
    with open(f"{folder}/u.user") as file:
        _, age, sex, job, postcode = zip(*(line.strip().split("|") for line in file))
    with open(f"{folder}/u.item", encoding="latin-1") as file:
        films = [line.strip().split("|") for line in file]
    user = [[int(a) // 5 for a in age], sex, job, [code[0] for code in postcode]]
    year = one_hot([film[2][-4:] for film in films])
    genres = csr_matrix(np.array([film[5:] for film in films], float))
    return [identity(len(age)), *map(one_hot, user)], [identity(len(films)), year, genres]


def main(folder, sweeps, curve=False):
    sweeps, sides = int(sweeps), features(folder)
    tables = [hstack(groups, format="csr") for groups in sides]

    def read(name):
        # Relation blocks hold each user's and item's features once, which is myFM's fast path.
        rows = np.loadtxt(f"{folder}/{name}", dtype=np.int64)
        blocks = [myfm.RelationBlock(rows[:, i] - 1, table) for i, table in enumerate(tables)]
        return blocks, rows[:, 2].astype(float)

    (train, ratings), (test, truth) = read("u3.base"), read("u3.test")
    model = myfm.MyFMRegressor(rank=RANK, random_seed=42).fit(
        None,
        ratings,
        X_rel=train,
        group_shapes=[group.shape[1] for groups in sides for group in groups],
        n_iter=sweeps,
        n_kept_samples=sweeps if curve else sweeps - burn_in(sweeps),
    )

    def row(count, predicted):
        return {"sweeps": count, "rmse": np.sqrt(np.mean((predicted.clip(1, 5) - truth) ** 2))}

    if not curve:
        return [row(sweeps, model.predict(None, test))]
    empty = csr_matrix((len(truth), 0))
    each = np.array([sample.predict_score(empty, test) for sample in model.predictor_.samples])
    return [row(s, each[burn_in(s) : s].mean(axis=0)) for s in range(1, sweeps + 1)]


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
