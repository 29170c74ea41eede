"""One usercf answer from peer_save.py's arrays, with nothing imported but numpy.

A repeated query is nearly all start-up, so this is the hardest peer to beat there.

    peer_numpy.py usercf FOLDER OUT.tsv USER
"""

import sys

import numpy as np

K, N = 30, 10


def main(folder, out, who):
    data, indices, indptr, users, items, holders, starts = (
        np.asarray(np.load(f"{folder}/{name}.npy", mmap_mode="r"))
        for name in ("data", "indices", "indptr", "users", "items", "holders", "starts")
    )
    user = np.flatnonzero(users == (int(who) if who.isdigit() else who))[0]
    seen = indices[indptr[user] : indptr[user + 1]]
    others = np.concatenate([holders[starts[item] : starts[item + 1]] for item in seen])
    similar = np.bincount(others, minlength=len(users)) / np.sqrt(np.diff(indptr) * len(seen))
    similar[user] = 0
    scores = np.zeros(len(items))
    for peer in np.argsort(-similar)[:K]:
        span = slice(indptr[peer], indptr[peer + 1])
        scores[indices[span]] += similar[peer] * data[span]
    scores[seen] = 0
    with open(out, "w", encoding="utf-8") as file:
        file.write("user\trank\titem\tscore\n")
        for rank, item in enumerate(np.argsort(-scores)[:N], 1):
            if scores[item] > 0:
                file.write(f"{who}\t{rank}\t{items[item]}\t{scores[item]:.7g}\n")


if __name__ == "__main__":
    main(*sys.argv[2:5])
