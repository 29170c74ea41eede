"""Time cfrec beside compiled libraries. A ratio above 1 means that cfrec is ahead."""

import json
import sys
import tempfile
from collections import namedtuple
from functools import cache
from pathlib import Path
from statistics import median

import common
from common import Absent, call, megabytes, row, script, seconds
from measure import Failure, measure

# `speed` and `memory` are the ratios that cfrec must reach and aims for.
Job = namedtuple(
    "Job",
    "title data algo who speed memory peers",
    defaults=(None, None, ("similaripy", "implicit")),
)
LEAN = 1.5, 3
JOBS = {
    "again": Job("one user, asked again", "ml-1m", "usercf", "again", (2, 3)),
    "again-numpy": Job("one user, asked again", "ml-1m", "usercf", "again", peers=("numpy",)),
    "one-usercf": Job("one user, from the CSV", "ml-1m", "usercf", "one", (1, 2)),
    "one-itemcf": Job("one user, from the CSV", "ml-1m", "itemcf", "one", (1, 2)),
    "usercf-1m": Job("all users", "ml-1m", "usercf", "all", (1, 2), LEAN),
    "itemcf-1m": Job("all users", "ml-1m", "itemcf", "all", (0.7, 2), LEAN),
    "itemcf-sparse": Job("all users", "amazon-book", "itemcf", "all", (0.25, 1)),
    "itemcf-10m": Job("all users", "10m", "itemcf", "all", (0.45, 1), LEAN),
    "usercf-10m": Job("all users", "10m", "usercf", "all", (1.5, 3), LEAN),
}
OWN_JOBS = {
    name.removesuffix("-1m"): job._replace(speed=None, memory=None)
    for name, job in JOBS.items()
    if job.data == "ml-1m"
}
FM_JOBS = "fm", "fm-default"
LONG = 5  # seconds
GOOD_RMSE, MOST_SWEEPS = 0.895, 200


def race(commands, runs, verify, cache=None):
    """Alternate the commands; return the median seconds and the peak megabytes of each."""
    # The first round samples memory and gives the output to verify. A long job counts its time too,
    # as sampling takes a twentieth of one core from every side alike.
    first = {name: measure(command, cache=cache, duty=0.05) for name, command in commands.items()}
    verdict = verify()
    peers = {name: result.seconds for name, result in first.items() if name != "cfrec"}
    fastest = min(peers.values())
    long = max(fastest, first["cfrec"].seconds) > LONG
    times = {name: [result.seconds] if long else [] for name, result in first.items()}
    peaks = {name: result.megabytes for name, result in first.items()}
    if not long:  # brief peaks need denser samples
        for name, command in commands.items():
            peaks[name] = max(peaks[name], measure(command, cache=cache, duty=1).megabytes)
    while len(times["cfrec"]) < (runs or (3 if long else 5)):
        for name, command in commands.items():
            if not long or peers.get(name, 0) <= 1.5 * fastest:
                times[name].append(measure(command, cache=cache).seconds)
    return {name: median(values) for name, values in times.items()}, peaks, verdict


def neighbourhood(name, job, args):
    data = source = common.dataset(args.data or job.data, args.work)
    who = "all" if job.who == "all" else common.first_user(data)
    outputs = {side: args.work / "out" / f"{name}.{side}.tsv" for side in ("cfrec", *job.peers)}
    for path in outputs.values():
        path.unlink(missing_ok=True)
    ours = [args.cfrec, "recommend", "--data", data, "--algo", job.algo, "-o", outputs["cfrec"]]
    ours += ["--all-users"] if who == "all" else ["--user", who]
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
        return race(
            commands, args.runs, lambda: call("check", job.algo, data, who, *outputs.values()), kept
        )


@cache
def answer(work, *command):
    measure(command, stdout=work / "out" / "answer.json")
    return json.loads((work / "out" / "answer.json").read_text())


def factorization(name, args):
    """Both sides at the fewest sweeps that reach GOOD_RMSE, or myFM chasing cfrec's default."""
    folder = common.real("ml-100k/u3.base").parent
    ours = [args.cfrec, "evaluate", "--algo", "fm", "--objective", "rating", "--format", "json"]
    ours += ["--data", folder / "u3.base", "--test", folder / "u3.test"]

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
    return race(commands, args.runs, lambda: verdict)


def compare(values, peer, unit, targets):
    """Table cells: ours, the peers' with `peer` first, the ratio and how it stands."""
    ratio = values[peer] / values["cfrec"]
    peers = sorted(values.keys() - {"cfrec"}, key=lambda name: name != peer)
    cells = unit(values["cfrec"]), ", ".join(f"{name} {unit(values[name])}" for name in peers)
    if not targets:
        return *cells, f"{ratio:.2f}", "", "", ""
    standing = "aim" if ratio >= targets[1] else "must" if ratio >= targets[0] else "MISSED"
    return *cells, f"{ratio:.2f}", *targets, standing


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--data", type=Path, help="any file of user, item[, rating] rows")
    parser.add_argument("--runs", type=int, help="default: 5 for short jobs, 3 for long ones")
    parser.add_argument("--peer-reader", choices=("pandas", "numpy"), default="pandas")
    args = parser.parse_args()
    if args.data and not args.data.is_file():
        parser.error(f"{args.data} is not a file")
    if args.runs is not None and args.runs < 1:
        parser.error("--runs is at least 1")
    jobs = OWN_JOBS if args.data else JOBS
    names = common.start(parser, args, [*jobs, *(() if args.data else FM_JOBS)])
    common.print_peer_versions()
    print(f"The peers read CSV with {args.peer_reader}. k 30, n 10.")

    columns = "cfrec", "peers", "ratio", "must", "aim", "reached"
    common.header("job", "wall time of", *columns, "results")
    memory, failed = [], False
    for name in names:
        if name in FM_JOBS:
            goal = GOOD_RMSE if name == "fm" else "of cfrec's defaults"
            job = Job(f"to RMSE {goal}", "ml-100k u3", "fm", None, (1, 2) if name == "fm" else None)
        else:
            job = jobs[name]
        title = f"{job.title}, `{job.algo}`, {args.data.name if args.data else job.data}"
        try:
            times, peaks, verdict = (
                factorization(name, args) if name in FM_JOBS else neighbourhood(name, job, args)
            )
        except (Absent, Failure) as error:
            failed |= isinstance(error, Failure)
            word = "skipped" if isinstance(error, Absent) else "FAILED"
            row(name, title, *[""] * len(columns), f"{word}: {error}")
            continue
        peers = times.keys() - {"cfrec"}
        row(name, title, *compare(times, min(peers, key=times.get), seconds, job.speed), verdict)
        if job.who == "all" and all(peaks.values()):
            leanest = min(peers, key=peaks.get)
            memory.append((name, title, *compare(peaks, leanest, megabytes, job.memory)))
    if memory:
        common.header("job", "peak summed PSS of", *columns)
        for cells in memory:
            row(*cells)
    print("\nRatios are the better peer's figure over cfrec's: above 1, cfrec is ahead.")
    return failed


if __name__ == "__main__":
    sys.exit(main())
