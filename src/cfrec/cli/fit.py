import os
import shlex
import time
from typing import Any

from cfrec import progress
from cfrec.api import save
from cfrec.cli import options
from cfrec.cli.request import Request
from cfrec.errors import UsageError
from cfrec.files import check_target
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
    save_model(request.recommender(), request, started)


def model_path(request: Request) -> str:
    path: str = request.given["output"]
    if path == "-" and os.isatty(1):
        raise UsageError("A model is not text. Give -o a file name.")
    check_target(path, request.inputs)
    return "/dev/stdout" if path == "-" else path


def save_model(recommender: Recommender, request: Request, started: float) -> None:
    path, given = model_path(request), request.given
    save(recommender, path, jobs=given.get("jobs"), scheduler=given.get("scheduler"))
    recommender.remember()
    query = ["cfrec", "recommend", "--model", path, "--user", recommender.ids("user")[0]]
    progress.note(
        f"Saved {path} in {time.perf_counter() - started:.1f} s. Try: {shlex.join(query)}"
    )
