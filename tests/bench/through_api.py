"""All users' lists through the Python API, in cfrec's own environment: through_api.py JSON"""

import json
import sys
from collections import deque
from pathlib import Path

import cfrec


def main(engine, data, algo, exclude=None, only=None, genres=(), **options):
    cfrec.set_engine(engine)
    lists = {"exclude": exclude, "only": only}
    ids = {name: Path(path).read_text().split() for name, path in lists.items() if path}
    model = cfrec.Recommender(cfrec.load(data), algo, **options)
    filters = cfrec.Filters(genres=genres, **ids)
    if not deque(cfrec.recommend_many(model, filters=filters, jobs=None), 1):
        sys.exit("no lists")


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
