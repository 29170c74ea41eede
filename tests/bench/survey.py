"""Time cfrec's other commands, options and awkward inputs once each, to find cliffs."""

import sys
from itertools import islice
from pathlib import Path

import common
from common import megabytes, seconds
from measure import Failure, measure


def cases(data, folder, model):
    """Name -> arguments. Options are timed on all users, lest reading hide their cost."""
    with data.open() as file:
        rows = [line.strip().split(",") for line in islice(file, 1, 6)]
    user, item = rows[0][:2]
    liked = [part for row in rows for part in ("--liked", row[1])]

    def ask(*options, data=data):
        return ["recommend", "--data", data, *options]

    def everyone(*options, data=data):
        return ask("--all-users", *options, data=data)

    other, heavy = (folder / "unseen.txt").read_text().strip(), folder / "heavy-user.csv"
    yield "help", ["--help"]
    yield "stats", ["stats", "--data", data]
    yield "similar-item", ["similar", "--data", data, "--item", item]
    yield "similar-user", ["similar", "--data", data, "--user", user]
    yield "similar-all-items", ["similar", "--data", data, "--all-items"]
    yield "similar-all-users", ["similar", "--data", data, "--all-users"]
    yield "popular", everyone("--algo", "popular")
    yield "users-from", ask("--users-from", folder / "some-users.txt")
    for algo in "usercf", "itemcf":
        use = "--algo", algo
        yield f"one-{algo}", ask("--user", user, *use)
        yield f"liked-{algo}", ask(*liked, *use)
        yield f"explain-{algo}", ["explain", "--data", data, "--user", user, "--item", other, *use]
        yield f"fit-{algo}", ["fit", "--data", data, *use, "-o", model]
        yield f"all-{algo}", everyone(*use)
        yield f"k5-{algo}", everyone(*use, "--k", 5)
        yield f"k200-{algo}", everyone(*use, "--k", 200)
        yield f"n100-{algo}", everyone(*use, "--n", 100)
        yield f"exclude-from-{algo}", everyone(*use, "--exclude-from", folder / "half-items.txt")
        yield f"only-from-{algo}", everyone(*use, "--only-from", folder / "few-items.txt")
        yield f"heavy-user-one-{algo}", ask("--user", 999999999, *use, data=heavy)
        yield f"heavy-user-all-{algo}", everyone(*use, data=heavy)
        yield f"common-item-{algo}", everyone(*use, data=folder / "common-item.csv")
    yield "exclude", everyone("--exclude", item)
    yield "exclude-pairs", everyone("--exclude-pairs", folder / "pairs.csv")
    yield "genre", everyone("--genre", "Comedy", data=folder / "titled")
    yield "include-seen", everyone("--include-seen")
    yield "min-rating", everyone("--min-rating", 4)
    yield "binary", everyone("--binary")
    yield "fallback", everyone("--fallback", "popular", "--only-from", folder / "few-items.txt")
    for form in "table", "tsv", "csv", "json", "jsonl":
        yield (
            f"format-{form}",
            everyone("--algo", "itemcf", "--format", form, data=folder / "titled"),
        )
    yield "string-ids", ask("--user", f"user-{user}", data=folder / "strings.csv")
    yield "shuffled", ask("--user", user, data=folder / "shuffled.csv")
    yield "quoted", ask("--user", user, data=folder / "quoted.csv")
    yield "gzip", ask("--user", user, data=folder / "gzip.csv.gz")


def prepare(name, work):
    data = common.dataset(Path(name) if Path(name).is_file() else name, work)
    folder = work / f"{data.stem}-variants"
    if not folder.exists():
        common.call("variants", data, folder)
        common.settled(folder)
    return dict(cases(data, folder, work / "out" / "survey.model"))


def main():
    parser = common.parser(__doc__)
    parser.add_argument(
        "--data", default="100k,1m", help="files, ml-1m or generated shapes (default: %(default)s)"
    )
    parser.add_argument("--limit", type=float, default=120, help="seconds before a run is stopped")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    try:
        inputs = {Path(name).name: prepare(name, args.work) for name in args.data.split(",")}
    except (common.Absent, Failure) as error:
        parser.error(str(error))
    names = common.start(parser, args, next(iter(inputs.values())))
    common.header("case", *(f"{name} {what}" for name in inputs for what in ("time", "memory")))
    measure([args.cfrec, "--help"])  # writes the bytecode
    errors = []
    for name in names:
        cells = []
        for label, commands in inputs.items():
            try:
                result = measure([args.cfrec, *commands[name]], duty=0.05, limit=args.limit)
                cells += seconds(result.seconds), megabytes(result.megabytes)
            except Failure as error:
                cells += "FAILED", ""
                errors.append(f"{name}, {label}: {error}")
        common.row(name, *cells)
    return "\n".join(errors) or None


if __name__ == "__main__":
    sys.exit(main())
