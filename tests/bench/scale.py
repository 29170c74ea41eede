"""How cfrec grows with the data: fit a model, serve all users from it, then ask it for one."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import common
from common import megabytes, seconds
from measure import Failure, measure

JOBS = [f"{algo}-{data}" for data in ("1m", "10m", "25m", "shop") for algo in ("itemcf", "usercf")]
SHARDS = 100


def cells(result):
    return seconds(result.seconds), megabytes(result.megabytes)


def estimate(algo, data, args):
    """All users, from one shard: reading is paid once, and the rest grows with the users."""
    ask = [args.cfrec, "recommend", "--data", data, "--algo", algo]
    one = measure([*ask, "--user", common.first_user(data)], limit=args.limit)
    part = measure([*ask, "--all-users", "--shard", f"1/{SHARDS}"], duty=0.05, limit=args.limit)
    total = one.seconds + SHARDS * max(0, part.seconds - one.seconds)
    note = f"about {seconds(total)} without a model, estimated from 1/{SHARDS} of the users"
    return "", "", "", note, megabytes(part.megabytes), "", ""


def full(algo, data, args, queries):
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        model, out = Path(folder, "model"), Path(folder, "all.tsv")
        fit = [args.cfrec, "fit", "--data", data, "--algo", algo, "-o", model]
        ask = [args.cfrec, "recommend", "--model", model]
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
    parser.add_argument("--no-estimate", action="store_true", help="run usercf-shop in full")
    args = parser.parse_args()
    names = common.start(parser, args, JOBS)
    common.header("job", "fit", "memory", "model", "all users", "memory", "one user", "over 1m")
    queries, errors = {}, []
    for name in names:
        algo, shape = name.split("-")
        try:
            data = common.dataset(shape, args.work)
            if name == "usercf-shop" and not args.no_estimate:
                common.row(name, *estimate(algo, data, args))
            else:
                common.row(name, *full(algo, data, args, queries))
        except Failure as error:
            common.row(name, "FAILED", *[""] * 6)
            errors.append(f"{name}: {error}")
    return "\n".join(errors) or None


if __name__ == "__main__":
    sys.exit(main())
