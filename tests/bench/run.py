"""Time cfrec beside compiled libraries. A ratio above 1 means that cfrec is ahead."""

import json
import sys
import tempfile
from collections import namedtuple
from functools import cache
from pathlib import Path
from statistics import median

import click_jobs
import common
from common import Absent, call, megabytes, row, script, seconds
from measure import Failure, Stopped, measure

# `speed` and `memory` are the ratios that cfrec must reach and aims for. The Python engine is what
# runs without the fast extra.
Job = namedtuple(
    "Job",
    "title data algo who speed memory peers engine",
    defaults=(None, None, ("similaripy", "implicit"), None),
)
LEAN = 1.5, 3
AGAIN, ONE, ALL = "one user, asked again", "one user, from the CSV", "all users"
JOBS = {
    "again": Job(AGAIN, "ml-1m", "usercf", "again", (3.5, 5)),
    "again-python": Job(AGAIN, "ml-1m", "usercf", "again", (3.5, 5), engine="python"),
    "again-numpy": Job(AGAIN, "ml-1m", "usercf", "again", peers=("numpy",)),
    "one-usercf": Job(ONE, "ml-1m", "usercf", "one", (1, 2)),
    "one-itemcf": Job(ONE, "ml-1m", "itemcf", "one", (1, 2)),
    "one-usercf-python": Job(ONE, "ml-1m", "usercf", "one", (1, 2), engine="python"),
    "one-itemcf-python": Job(ONE, "ml-1m", "itemcf", "one", (1, 2), engine="python"),
    "one-usercf-10m": Job(ONE, "10m", "usercf", "one", (2, 4)),
    "one-itemcf-10m": Job(ONE, "10m", "itemcf", "one", (2, 4)),
    "itemcf-1m": Job(ALL, "ml-1m", "itemcf", "all", (1.5, 2)),
    "usercf-1m": Job(ALL, "ml-1m", "usercf", "all", (1.8, 2.5)),
    "itemcf-sparse": Job(ALL, "amazon-book", "itemcf", "all", (1.5, 2.5)),
    "usercf-sparse": Job(ALL, "amazon-book", "usercf", "all", (1.5, 2.5)),
    "itemcf-10m": Job(ALL, "10m", "itemcf", "all", (3, 5), LEAN),
    "usercf-10m": Job(ALL, "10m", "usercf", "all", (8, 15), LEAN),
    "itemcf-shop": Job(ALL, "shop", "itemcf", "all", (1.5, 4)),
    "usercf-shop": Job(ALL, "shop", "usercf", "all", (1.5, 4)),
}
OWN_JOBS = {
    name.removesuffix("-1m"): job._replace(speed=None, memory=None)
    for name, job in JOBS.items()
    if job.data == "ml-1m"
}
FM_JOBS = "fm", "fm-default"
LONG, VERY_LONG = 2.5, 30  # seconds, from which there are three runs and one
GOOD_RMSE, MOST_SWEEPS = 0.895, 200


def first_round(commands, limit, cache):
    """A peer is stopped at the limit, or once it is plainly not the one to beat."""
    results = {}
    for name, command in commands.items():
        ours = name == "cfrec"
        try:
            results[name] = measure(command, cache=cache, duty=0.05, limit=None if ours else limit)
        except Stopped as stop:
            results[name] = stop.result
        if not ours:
            limit = min(limit, max(VERY_LONG, 1.25 * results[name].seconds))
    return results


def race(commands, args, verify, cache=None):
    """Alternate the commands. Returns a Result for each, of its median time and its peak."""
    # The first round samples memory and gives the output to verify. A long job counts its time too,
    # as sampling takes a twentieth of one core from every side alike.
    first = first_round(commands, args.limit, cache)
    verdict = verify([name for name, result in first.items() if not result.stopped])
    fastest = min(result.seconds for name, result in first.items() if name != "cfrec")
    long = max(fastest, first["cfrec"].seconds) > LONG
    times, runs = {}, {}
    for name, result in first.items():
        beaten = name != "cfrec" and result.seconds > max(LONG, 1.5 * fastest)
        usual = 1 if result.seconds > VERY_LONG else 3 if long else 5
        runs[name] = 1 if beaten or result.stopped else args.runs or usual
        if long or beaten or result.stopped:
            times[name] = [result.seconds]
        else:  # brief peaks need denser samples
            peak = measure(commands[name], cache=cache, duty=1).megabytes
            times[name], first[name] = [], result._replace(megabytes=max(peak, result.megabytes))
    while due := [name for name in commands if len(times[name]) < runs[name]]:
        for name in due:
            times[name].append(measure(commands[name], cache=cache).seconds)
    return {name: first[name]._replace(seconds=median(times[name])) for name in first}, verdict


def neighbourhood(name, job, args):
    data = source = common.dataset(args.data or job.data, args.work)
    who = "all" if job.who == "all" else common.first_user(data)
    outputs = {side: args.work / "out" / f"{name}.{side}.tsv" for side in ("cfrec", *job.peers)}
    for path in outputs.values():
        path.unlink(missing_ok=True)
    ours = [args.cfrec, "recommend", "--data", data, "--algo", job.algo, "-o", outputs["cfrec"]]
    ours += ["--all-users"] if who == "all" else ["--user", who]
    ours += ["--engine", job.engine or args.engine]
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        kept = None
        if job.who == "again":
            source, kept = Path(folder, "arrays"), Path(folder, "cache")
            call("peer_save", data, source)
            measure(ours, cache=kept)
        commands = {"cfrec": ours} | {
            peer: script(f"peer_{peer}", job.algo, source, outputs[peer], who, args.peer_reader)
            for peer in job.peers
        }

        def verify(finished):
            return call("check", job.algo, data, who, *map(outputs.get, finished))

        return race(commands, args, verify, kept)


@cache
def answer(work, *command):
    measure(command, stdout=work / "out" / "answer.json")
    return json.loads((work / "out" / "answer.json").read_text())


def factorization(name, args):
    """Both sides at the fewest sweeps that reach GOOD_RMSE, or myFM chasing cfrec's default."""
    folder = common.real("ml-100k/u3.base").parent
    ours = [args.cfrec, "evaluate", "--algo", "fm", "--objective", "rating", "--format", "json"]
    ours += ["--data", folder / "u3.base", "--test", folder / "u3.test", "--engine", args.engine]

    def rmse(command):
        return next(row["rmse"] for row in answer(args.work, *command) if row["algo"] == "fm")

    goal, setting = rmse(ours), "default"
    if name == "fm":
        if goal > GOOD_RMSE:
            raise Failure(f"cfrec's default RMSE is {goal:.4f}, above {GOOD_RMSE}")
        goal, low, high = GOOD_RMSE, 0, 16
        while high < MOST_SWEEPS and rmse([*ours, "--iterations", high]) > goal:
            low, high = high, min(2 * high, MOST_SWEEPS)
        while high - low > 1:  # the error falls almost steadily, so bisection is near enough
            middle = (low + high) // 2
            reached = rmse([*ours, "--iterations", middle]) <= goal
            low, high = (low, middle) if reached else (middle, high)
        if rmse([*ours, "--iterations", high]) <= goal:
            ours, setting = [*ours, "--iterations", high], f"{high} iterations"
    curve = answer(args.work, *script("peer_myfm", folder, MOST_SWEEPS, "curve"))
    point = next((point for point in curve if point["rmse"] <= goal), curve[-1])
    verdict = f"RMSE {rmse(ours):.4f} ({setting}), myFM {point['rmse']:.4f}"
    verdict += f" ({point['sweeps']} sweeps{', never as good' if point['rmse'] > goal else ''})"
    commands = {"cfrec": ours, "myFM": script("peer_myfm", folder, point["sweeps"])}
    return race(commands, args, lambda _: verdict)


def clicks(name, args):
    commands, verdict = click_jobs.beside_libffm(name, args)
    return race(commands, args, lambda _: verdict)


def compare(results, field, unit, targets):
    """Table cells: ours, the peers' with the best first, the ratio and how it stands."""
    values = {name: getattr(result, field) for name, result in results.items()}
    over = {name: "over " * result.stopped for name, result in results.items()}
    peers = sorted(values.keys() - {"cfrec"}, key=values.get)
    ratio, bound = values[peers[0]] / values["cfrec"], over[peers[0]]
    theirs = ", ".join(f"{name} {over[name]}{unit(values[name])}" for name in peers)
    cells = unit(values["cfrec"]), theirs, f"{bound}{ratio:.2f}"
    if not targets:
        return *cells, "", "", ""
    short = "unknown" if bound else "MISSED"
    return (
        *cells,
        *targets,
        "aim" if ratio >= targets[1] else "must" if ratio >= targets[0] else short,
    )


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--data", type=Path, help="any file of user, item[, rating] rows")
    parser.add_argument("--runs", type=int, help="default: 5, 3 or 1, by the length of a run")
    parser.add_argument("--limit", type=float, default=150, help="seconds before a peer is stopped")
    parser.add_argument("--peer-reader", choices=("pandas", "numpy"), default="pandas")
    args = parser.parse_args()
    if args.data and not args.data.is_file():
        parser.error(f"{args.data} is not a file")
    if args.runs is not None and args.runs < 1:
        parser.error("--runs is at least 1")
    jobs = OWN_JOBS if args.data else JOBS
    others = *FM_JOBS, *click_jobs.JOBS, click_jobs.GROWTH
    names = common.start(parser, args, [*jobs, *(() if args.data else others)])
    common.print_peer_versions()
    print(f"The peers read CSV with {args.peer_reader}. k 30, n 10.")

    columns = "cfrec", "peers", "ratio", "must", "aim", "reached"
    common.header("job", "wall time of", *columns, "results")
    memory, failed = [], False
    for name in (name for name in names if name != click_jobs.GROWTH):
        if name in click_jobs.JOBS:
            title, _, speed = click_jobs.JOBS[name]
            job = Job(title, "frappe", "ffm", None, speed)
        elif name in FM_JOBS:
            goal = GOOD_RMSE if name == "fm" else "of cfrec's defaults"
            job = Job(f"to RMSE {goal}", "ml-100k u3", "fm", None, (1, 2) if name == "fm" else None)
        else:
            job = jobs[name]
            if args.engine == "python" and not job.engine:  # the targets are for the fast extra
                job = job._replace(speed=None, memory=None)
        title = f"{job.title}, `{job.algo}`, {args.data.name if args.data else job.data}"
        try:
            if name in click_jobs.JOBS:
                results, verdict = clicks(name, args)
            elif name in FM_JOBS:
                results, verdict = factorization(name, args)
            else:
                results, verdict = neighbourhood(name, job, args)
        except (Absent, Failure) as error:
            failed |= isinstance(error, Failure)
            word = "skipped" if isinstance(error, Absent) else "FAILED"
            row(name, title, *[""] * len(columns), f"{word}: {error}")
            continue
        row(name, title, *compare(results, "seconds", seconds, job.speed), verdict)
        if job.who == "all" and all(result.megabytes for result in results.values()):
            memory.append((name, title, *compare(results, "megabytes", megabytes, job.memory)))
    if memory:
        common.header("job", "peak summed PSS of", *columns)
        for cells in memory:
            row(*cells)
    if click_jobs.GROWTH in names:
        click_jobs.growth(args)
    print("\nRatios are the better peer's figure over cfrec's: above 1, cfrec is ahead.")
    return failed


if __name__ == "__main__":
    sys.exit(main())
