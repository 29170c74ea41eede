"""Save ratings as numpy arrays, for the peers' repeated queries: peer_save.py RATINGS.csv FOLDER"""

import sys
from pathlib import Path

import numpy as np
from peer_common import load

if __name__ == "__main__":
    ratings, users, items = load(sys.argv[1])
    if users.dtype == object:  # which numpy would pickle
        users, items = users.astype(str), items.astype(str)
    by_item = ratings.tocsc()
    arrays = {name: getattr(ratings, name) for name in ("data", "indices", "indptr")}
    arrays |= {"users": users, "items": items, "holders": by_item.indices, "starts": by_item.indptr}
    folder = Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / name, array)
