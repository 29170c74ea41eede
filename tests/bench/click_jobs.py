"""The jobs of the click models: `ffm` beside LIBFFM on Frappe, and its time as a log grows."""

import json
import os
from importlib.util import find_spec
from statistics import median

import common
from common import Absent, call, script
from measure import Failure, measure

# The title, the form of the files that cfrec reads, and the ratios that it must reach and aims for.
JOBS = {
    "ffm": ("to LIBFFM's AUC, from CSV", "csv", (1, 2)),
    "ffm-same-file": ("to LIBFFM's AUC, from its format", "ffm", (1, 2)),
    "ffm-default": ("with its defaults, from CSV", "csv", (1, 2)),
}
GROWTH = "ffm-growth"
PARTS = "train", "valid", "test"
MOST_EPOCHS = 10


def beside_libffm(name, args):
    """The commands, and what they reach. LIBFFM has its defaults, and stops early."""
    if not find_spec("pylibffm"):
        raise Absent("pylibffm has no build for this Python")
    tables = [common.real(f"frappe/{part}.csv.gz") for part in PARTS]
    (folder := args.work / "frappe").mkdir(exist_ok=True)
    if not (folder / "test.ffm").exists():
        call("peer_libffm", "convert", folder, *tables)
    theirs = script("peer_libffm", "train", *(folder / n for n in ("train.ffm", "valid.ffm", "m")))
    peers = {"LIBFFM": [*theirs, 1], "LIBFFM on all cores": [*theirs, os.cpu_count()]}
    measure(peers["LIBFFM"])
    goal = float(call("peer_libffm", "auc", folder / "m", folder / "test.ffm"))
    train, valid, test = (folder / f"{part}.{JOBS[name][1]}" for part in PARTS)
    for epochs in [None] if name == "ffm-default" else range(1, MOST_EPOCHS + 1):
        options = ["--data", train, "--valid", valid, "--algo", "ffm"]
        options += ["--epochs", epochs] if epochs else []
        judged = [args.cfrec, "clicks", "evaluate", *options, "--test", test, "--format", "json"]
        measure(judged, stdout=folder / "answer.json")
        auc = json.loads((folder / "answer.json").read_text())[-1]["auc"]
        if auc >= goal:
            ours = [args.cfrec, "clicks", "fit", *options, "-o", folder / "m.cfrec"]
            setting = f"--epochs {epochs}" if epochs else "default"
            verdict = f"AUC {auc:.4f} ({setting}), LIBFFM {goal:.4f}"
            return {"cfrec": ours, **peers}, verdict
    raise Failure(f"cfrec's AUC is {auc:.4f}, below LIBFFM's {goal:.4f}")


def growth(args):
    """`clicks fit` with its defaults, on generated logs whose users and items grow too."""
    common.header("job", "rows", "wall time", "peak PSS", "over a tenth of the rows")
    before = None
    for rows in (10_000, 100_000, 1_000_000):
        if not (path := args.work / f"clicks-{rows}.csv").exists():
            call("click_logs", rows, 0.03, path)
        command = [args.cfrec, "clicks", "fit", "--data", path, "-o", args.work / "out/m.cfrec"]
        peak = measure(command, duty=0.05).megabytes
        time = median(measure(command).seconds for _ in range(args.runs or 1))
        ratio = f"{time / before:.1f}" if before else ""
        common.row(GROWTH, f"{rows:,}", common.seconds(time), common.megabytes(peak), ratio)
        before = time
