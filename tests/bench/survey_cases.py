"""The survey's cases: each is a name, the name of its plain case or None, and cfrec's arguments.

A dict in place of the arguments is a job for through_api.py.
"""

from itertools import islice

ALGOS = "usercf", "itemcf"
INPUTS = {
    "quoted": "quoted.csv",
    "gzip": "gzip.csv.gz",
    "shuffled": "shuffled.csv",
    "string-ids": "strings.csv",
    "titles": "titled",
}


def on_data(data, folder, model, trials):
    yield from commands(data, folder, model)
    for algo in ALGOS:
        yield from all_users(data, folder, algo)
        yield from through_api(data, folder, algo)
    both = "--data", data, "--algo", "usercf,itemcf"
    searches = {
        "sweep": ["evaluate", *both, "--k", "5,20,80"],
        "tune": ["tune", *both, "--trials", trials, "-o", model],
    }
    for name, arguments in searches.items():
        yield name, None, arguments
        yield f"{name}-python", name, [*arguments, "--engine", "python"]


def commands(data, folder, model):
    with data.open() as file:
        rows = [line.strip().split(",") for line in islice(file, 1, 6)]
    user, item = rows[0][:2]
    liked = [part for row in rows for part in ("--liked", row[1])]
    other = (folder / "unseen.txt").read_text().strip()

    def ask(*options, data=data):
        return ["recommend", "--data", data, *options]

    yield "help", None, ["recommend", "--help"]
    yield "stats", None, ["stats", "--data", data]
    yield "similar-item", None, ["similar", "--data", data, "--item", item]
    yield "similar-user", None, ["similar", "--data", data, "--user", user]
    yield "similar-all-items", None, ["similar", "--data", data, "--all-items"]
    yield "similar-all-users", None, ["similar", "--data", data, "--all-users"]
    yield "popular", None, ask("--all-users", "--algo", "popular")
    for algo in ALGOS:
        use, one, heavy = ("--algo", algo), f"one-{algo}", folder / "heavy-user.csv"
        yield f"fit-{algo}", None, ["fit", "--data", data, *use, "-o", model]
        yield one, None, ask("--user", user, *use)
        yield f"liked-{algo}", one, ask(*liked, *use)
        yield (
            f"explain-{algo}",
            one,
            ["explain", "--data", data, "--user", user, "--item", other, *use],
        )
        yield f"heavy-user-one-{algo}", one, ask("--user", 999999999, *use, data=heavy)
    yield "users-from", "one-usercf", ask("--users-from", folder / "some-users.txt")
    for name, file in INPUTS.items():
        who = f"user-{user}" if name == "string-ids" else user
        yield f"one-{name}", "one-usercf", ask("--user", who, data=folder / file)


def all_users(data, folder, algo):
    """Options are timed on all users, lest reading hide their cost."""
    plain, few = f"all-{algo}", folder / "few-items.txt"

    def case(name, *options, data=data):
        ask = ["recommend", "--data", data, "--all-users", "--algo", algo, *options]
        return f"{name}-{algo}", None if name == "all" else plain, ask

    yield case("all")
    for name, file in INPUTS.items():
        yield case(name, data=folder / file)
    for name in "heavy-user", "common-item":
        yield case(name, data=folder / f"{name}.csv")
    yield case("k5", "--k", 5)
    yield case("k200", "--k", 200)
    yield case("n100", "--n", 100)
    yield case("damping", "--damping", "log")
    yield case("exclude-from", "--exclude-from", folder / "half-items.txt")
    yield case("only-from", "--only-from", few)
    yield case("exclude-pairs", "--exclude-pairs", folder / "pairs.csv")
    yield case("genre", "--genre", "Comedy", data=folder / "titled")
    yield case("include-seen", "--include-seen")
    yield case("min-rating", "--min-rating", 4)
    yield case("binary", "--binary")
    yield case("fallback", "--fallback", "popular", "--only-from", few)
    yield case("json", "--format", "json")
    for form in ("table", "csv", "json", "jsonl") if algo == "itemcf" else ():
        yield case(f"titles-{form}", "--format", form, data=folder / "titled")


def through_api(data, folder, algo):
    plain, job = f"api-{algo}", {"data": data, "algo": algo}
    changes = {name: {"data": folder / file} for name, file in INPUTS.items()} | {
        "k200": {"k": 200},
        "damping": {"damping": "log"},
        "exclude": {"exclude": folder / "half-items.txt"},
        "only": {"only": folder / "few-items.txt"},
        "genre": {"genres": ["Comedy"], "data": folder / "titled"},
    }
    yield plain, None, job
    for name, change in changes.items():
        yield f"api-{name}-{algo}", plain, job | change


def growth(dataset, small, model):
    """Inputs on which cost could outgrow the job. Twice the users should take twice the time."""

    def everyone(shape, *options):
        return ["recommend", "--data", dataset(shape), "--all-users", *options]

    yield "shard", None, everyone("pairs", "--shard", "1/55", "--jobs", 1)
    yield "shard-2-jobs", "shard", everyone("pairs", "--shard", "1/55", "--jobs", 2)
    for shape, sizes in ("twins", (2000, 4000, 8000)), ("baskets", (10_000, 20_000, 40_000)):
        names = [f"{shape}-{size}" for size in sizes]
        for name, half in zip(names, [None, *names]):
            yield name, half, everyone(name)
    if small:
        fit = ["fit", "--data", small, "--algo", "itemcf", "-o", model]
        yield "fit-small", None, fit
        yield "fit-small-damped", "fit-small", [*fit, "--min-overlap", 5, "--damping", "log"]
