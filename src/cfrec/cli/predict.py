from typing import Literal

from cfrec.cli import request
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.output import Destination, titled
from cfrec.cli.request import Origin
from cfrec.models.registry import RATER, all_options
from cfrec.options import Options, option
from cfrec.predicting import Prediction
from cfrec.reading.options import ReadOptions

_USABLE = RATER.declared.keys() - {"objective", "binary", "min_rating", "half_life", "window"}


class Pairs(Options):
    title = "What to predict"

    pairs: str = option(..., "FILE", "Rows of user, item; other columns are ignored.")
    fallback: Literal["average"] | None = option(
        None, "", "Treat an unknown user or item as an average one, not as an error."
    )


@command(without=all_options().keys() - _USABLE)
def predict(
    asked: Pairs,
    origin: Origin,
    options: ModelOptions,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Predict ratings with a factorization machine.

    With --data in place of --model, it first trains as --algo fm --objective rating does.

    \b
    Examples:
      cfrec fit --data ratings.csv --algo fm --objective rating -o stars.cfrec
      cfrec predict --model stars.cfrec --pairs pairs.csv
    """
    from cfrec.reading.lists import read_pairs

    if not origin.model:
        options.update(RATER.changed(), algo=RATER.algo)
    recommender = request.recommender(origin, reading, options, whole=True)
    pairs = read_pairs(asked.pairs, reading, recommender.data)
    rows = recommender.predict(pairs, fallback=asked.fallback)
    destination.write(titled(Prediction._fields, recommender.names.has_titles), rows)
