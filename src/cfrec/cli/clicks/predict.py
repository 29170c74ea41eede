from array import array

from cfrec.cli.clicks.logs import Dialect, Logs
from cfrec.cli.command import command, protect
from cfrec.cli.output import Destination
from cfrec.clicks.options import reading_of
from cfrec.data.arrays import stretches
from cfrec.options import option

_ROWS_AT_ONCE = 1 << 16


class Inputs(Logs):
    model: str = option(..., "FILE", "A model saved by clicks fit.")


@command()
def predict(inputs: Inputs, reading: Dialect, destination: Destination) -> None:
    """Give each row its probability of a click, in order. Rows count from 1.

    \b
    Example:
      cfrec clicks predict --model clicks.cfrec --data tomorrow.csv -o chances.csv
    """
    from cfrec.clicks.log import Log
    from cfrec.clicks.model import open_clicks

    model = open_clicks(inputs.model)
    log = Log(inputs.data, reading_of(reading), model.columns[0])
    protect(log.inputs)
    chances = model.chances_in(log)
    with destination.open(("row", "probability")) as writer:
        for part in stretches(len(chances), _ROWS_AT_ONCE):
            rows = array("I", range(part.start + 1, part.stop + 1))
            writer.write(writer.render([rows, chances[part]]))
