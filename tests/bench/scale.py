"""How cfrec grows with the data: fit a model, serve all users from it, then ask it for one."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import common
from common import megabytes, seconds
from measure import Failure, measure

JOBS = [f"{algo}-{data}" for data in ("1m", "10m", "25m", "shop") for algo in ("itemcf", "usercf")]


def cells(result):
    return seconds(result.seconds), megabytes(result.megabytes)


def full(algo, data, args, queries):
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        model, out = Path(folder, "model"), Path(folder, "all.tsv")
        fit = [
            args.cfrec,
            "fit",
            "--data",
            data,
            "--algo",
            algo,
            "-o",
            model,
            "--engine",
            args.engine,
        ]
        ask = [args.cfrec, "recommend", "--model", model, "--engine", args.engine]
        fitted = measure(fit, duty=0.05, limit=args.limit)
        served = measure([*ask, "--all-users", "-o", out], duty=0.05, limit=args.limit)
        one = [*ask, "--user", common.first_user(data)]
        query = queries[algo, data.stem] = median(measure(one).seconds for _ in range(9))
        growth = f"{query / queries[algo, '1m']:.2f}" if (algo, "1m") in queries else ""
        size = megabytes(model.stat().st_size / 2**20)
    return *cells(fitted), size, *cells(served), seconds(query), growth


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--limit", type=float, default=1800, help="seconds before a run is stopped")
    args = parser.parse_args()
    names = common.start(parser, args, JOBS)
    common.header("job", "fit", "memory", "model", "all users", "memory", "one user", "over 1m")
    queries, errors = {}, []
    for name in names:
        algo, shape = name.split("-")
        try:
            data = common.dataset(shape, args.work)
            common.row(name, *full(algo, data, args, queries))
        except Failure as error:
            common.row(name, "FAILED", *[""] * 6)
            errors.append(f"{name}: {error}")
    return "\n".join(errors) or None


if __name__ == "__main__":
    sys.exit(main())
