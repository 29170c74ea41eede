import os
import shlex
import sys
import time
from typing import Any

from cfrec import progress
from cfrec.api import save
from cfrec.cli import options
from cfrec.cli.request import Request
from cfrec.cli.terminal import is_terminal
from cfrec.errors import UsageError
from cfrec.files import MODEL, check_extension, check_targets
from cfrec.recommender import Recommender


@options.command(
    options.without(options.DATA, "model"),
    options.SETTINGS,
    options.READING,
    options.without(options.WORKERS, "shard"),
    options.SAVE_AS,
    options.QUIET,
)
def fit(**params: Any) -> None:
    """Save a model that needs no ratings file.

    \b
    Examples:
      cfrec fit --demo --algo itemcf --k 50 -o toy.cfrec
      cfrec recommend --model toy.cfrec --user 0
    """
    started = time.perf_counter()
    request = Request(params)
    request.choose("jobs", "scheduler", required=False)
    if not os.path.isfile(params["output"]):  # one that exists may turn out to be an input
        model_path(request)
    save_model(request.recommender(), request, started)


def model_path(request: Request) -> str:
    path: str = request.given["output"]
    if path == "-" and is_terminal(sys.stdout):
        raise UsageError("A model is not text. Give -o a file name.")
    check_targets([path], request.inputs)
    check_extension(path, MODEL)
    return path


def save_model(recommender: Recommender, request: Request, started: float) -> None:
    path, given = model_path(request), request.given
    save(recommender, path, jobs=given.get("jobs"), scheduler=given.get("scheduler"))
    recommender.remember()
    if path == "-":
        return
    query = ["cfrec", "recommend", "--model", path, "--user", recommender.ids("user")[0]]
    progress.note(
        f"Saved {path} in {time.perf_counter() - started:.1f} s. Try: {shlex.join(query)}"
    )
