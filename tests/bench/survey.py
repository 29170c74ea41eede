"""Time other commands, options and awkward inputs, each beside its plain case, to find cliffs."""

import json
import shutil
import sys
from pathlib import Path
from statistics import median

import common
import survey_cases
from common import megabytes, seconds
from measure import Failure, measure

SHORT, RUNS = 1.5, 3  # a run of fewer seconds is repeated


def column(cases, engine, cfrec):
    """Name -> the name of its plain case, and its command."""
    python = Path(shutil.which(cfrec) or cfrec).with_name("python")
    made = {}
    for name, plain, job in cases:
        if isinstance(job, dict):
            order = json.dumps(job | {"engine": engine}, default=str)
            made[name] = plain, [python, common.HERE / "through_api.py", order]
        else:
            made[name] = plain, [cfrec, *job, *([] if "--engine" in job else ["--engine", engine])]
    return made


def on_data(name, model, args):
    data = common.dataset(Path(name) if Path(name).is_file() else name, args.work)
    folder = args.work / f"{data.stem}-variants"
    if not folder.exists():
        common.call("variants", data, folder)
        common.settled(folder)
    return column(survey_cases.on_data(data, folder, model, args.trials), args.engine, args.cfrec)


def growth(model, args):
    try:
        small = common.real("ml-latest-small/ratings.csv")
    except common.Absent as error:
        small = None
        print(f"The cases fit-small and fit-small-damped are skipped: {error}.")
    cases = list(survey_cases.growth(lambda name: common.dataset(name, args.work), small, model))
    engines = ["python"] if args.engine == "python" else ["python", "compiled"]
    return {engine: column(cases, engine, args.cfrec) for engine in engines}


def timed(command, limit):
    result = measure(command, duty=0.05, limit=limit)
    more = [measure(command).seconds for _ in range(RUNS - 1) if result.seconds < SHORT]
    return result._replace(seconds=median([result.seconds, *more]))


def table(columns, chosen, limit):
    """Prints it, and yields the failures."""
    plain_of = {name: plain for name, (plain, _) in next(iter(columns.values())).items()}
    needed = {*chosen, *map(plain_of.get, chosen)}
    if names := [name for name in plain_of if name in needed]:
        heads = (f"{label} {what}" for label in columns for what in ("time", "ratio", "memory"))
        common.header("case", "plain case", *heads)
    times = {}
    for name in names:
        cells = []
        for label, cases in columns.items():
            try:
                result = timed(cases[name][1], limit)
            except Failure as error:
                cells += "FAILED", "", ""
                yield f"{name}, {label}: {error}"
                continue
            times[label, name], base = result.seconds, times.get((label, plain_of[name]))
            ratio = f"{result.seconds / base:.2f}" if base else ""
            cells += seconds(result.seconds), ratio, megabytes(result.megabytes)
        common.row(name, plain_of[name] or "", *cells)


def main():
    parser = common.parser(__doc__)
    parser.add_argument(
        "--data", default="1m", help="files, ml-1m or generated shapes, with commas (default: 1m)"
    )
    parser.add_argument("--limit", type=float, default=300, help="seconds before a run is stopped")
    parser.add_argument("--trials", type=int, default=10, help="for tune")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    model = args.work / "out" / "survey.model"
    try:
        inputs = {Path(name).name: on_data(name, model, args) for name in args.data.split(",")}
        tables = inputs, growth(model, args)
    except (common.Absent, Failure) as error:
        parser.error(str(error))
    names = common.start(parser, args, [x for each in tables for x in next(iter(each.values()))])
    measure([args.cfrec, "--help"])  # writes the bytecode
    errors = [error for columns in tables for error in table(columns, names, args.limit)]
    print("\nA ratio is a case's time over its plain case's.")
    return "\n".join(errors) or None


if __name__ == "__main__":
    sys.exit(main())
