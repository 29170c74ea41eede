import sys
import time

from cfrec import progress
from cfrec.cli.clicks.logs import Lessons, Reading
from cfrec.cli.command import command, protect
from cfrec.cli.terminal import is_terminal
from cfrec.clicks.options import Roles, Settings, reading_of
from cfrec.errors import UsageError, counted, quoted
from cfrec.files import MODEL
from cfrec.options import Options, option


class Saving(Options):
    title = "Output"

    output: str = option(..., "FILE", "The model file to write.", short="-o", writes=MODEL)

    def check(self) -> None:
        if self.output == "-" and is_terminal(sys.stdout):
            raise UsageError("A model is not text. Give -o a file name.")


@command()
def fit(logs: Lessons, roles: Roles, settings: Settings, reading: Reading, saving: Saving) -> None:
    """Train a click model, and save it.

    \b
    Example:
      cfrec clicks fit --data shown.csv --label-col clicked --algo fm -o clicks.cfrec
    """
    from cfrec.clicks.fitting import fitter_of

    started = time.perf_counter()
    fitter = fitter_of(logs.data, logs.valid, roles, reading_of(reading), settings.seed)
    protect(fitter.inputs)
    kinds: dict[str, list[str]] = {}
    for field in fitter.encoder.fields:
        kinds.setdefault(field.kind, []).append(quoted(field.column))
    progress.note(
        "Fields: " + "; ".join(f"{', '.join(own)} as {kind}" for kind, own in kinds.items()) + "."
    )
    model, outcome = fitter.fit(settings)
    model.save(saving.output)
    rows = counted(
        len((fitter.valid or fitter.train).labels),
        "validation row" if fitter.valid else "training row",
    )
    progress.note(
        f"Saved {saving.output} in {time.perf_counter() - started:.1f} s: {settings.algo} after "
        f"{counted(outcome.epochs, 'epoch')}, with log loss {outcome.loss:.4f} on {rows}."
    )
