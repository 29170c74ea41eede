import time
from typing import TYPE_CHECKING

from cfrec import progress
from cfrec.cli.clicks.logs import Lessons, Reading
from cfrec.cli.command import command, protect
from cfrec.cli.fit import Saving
from cfrec.clicks.options import Roles, Settings, reading_of
from cfrec.errors import counted, listed

if TYPE_CHECKING:
    from cfrec.clicks.fitting import Fitter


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
    progress.note(_described(fitter))
    model, outcome = fitter.fit(settings)
    model.save(saving.output)
    kind = "validation" if fitter.valid else "training"
    rows = counted(len((fitter.valid or fitter.train).labels), f"{kind} row")
    progress.note(
        f"Saved {saving.output} in {time.perf_counter() - started:.1f} s: {settings.algo} after "
        f"{counted(outcome.epochs, 'epoch')}, with log loss {outcome.loss:.4f} on {rows}, "
        f"where the base rate has {outcome.blind:.4f}."
    )


def _described(fitter: "Fitter") -> str:
    kinds: dict[str, list[str]] = {}
    roles = {column: f"the {role}" for role, column in fitter.roles.items()}
    for field in fitter.encoder.fields:
        kinds.setdefault(roles.get(field.column, field.kind), []).append(field.column)
    return f"Fields: {'; '.join(f'{listed(own, 30)} as {kind}' for kind, own in kinds.items())}."
