import shlex
import sys
import time

from cfrec import progress
from cfrec.api import save
from cfrec.cli import request
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.request import Origin
from cfrec.cli.terminal import is_terminal
from cfrec.cli.workers import Sharing
from cfrec.errors import UsageError
from cfrec.files import MODEL
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions
from cfrec.recommender import Recommender


class Saving(Options):
    title = "Output"

    output: str = option(..., "FILE", "The model file to write.", short="-o", writes=MODEL)

    def check(self) -> None:
        if self.output == "-" and is_terminal(sys.stdout):
            raise UsageError("A model is not text. Give -o a file name.")

    def save(self, recommender: Recommender, sharing: Sharing, started: float) -> None:
        path = self.output
        save(recommender, path, jobs=sharing.jobs, scheduler=sharing.scheduler)
        query = ["cfrec", "recommend", "--model", path, "--user", recommender.names.ids("user")[0]]
        if path != "-":
            seconds = time.perf_counter() - started
            progress.note(f"Saved {path} in {seconds:.1f} s. Try: {shlex.join(query)}")


@command(without=("model", "shard"))
def fit(
    origin: Origin, options: ModelOptions, reading: ReadOptions, sharing: Sharing, saving: Saving
) -> None:
    """Save a model that needs no ratings file.

    \b
    Examples:
      cfrec fit --demo --algo itemcf --k 50 -o toy.cfrec
      cfrec recommend --model toy.cfrec --user 0
    """
    started = time.perf_counter()
    saving.save(request.recommender(origin, reading, options, whole=True), sharing, started)
