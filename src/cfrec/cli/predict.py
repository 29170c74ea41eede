from typing import Any

import click

from cfrec.cli import options
from cfrec.cli.options import FILE, option, section
from cfrec.cli.output import titled
from cfrec.cli.request import Request
from cfrec.results import Prediction

PAIRS = section(
    "What to predict",
    option(
        "--pairs",
        "FILE",
        "Rows of user, item; other columns are ignored.",
        type=FILE,
        required=True,
    ),
    option(
        "--fallback",
        "average",
        "Treat an unknown user or item as an average one, not as an error.",
        type=click.Choice(["average"]),
    ),
)


@options.command(
    PAIRS,
    options.DATA,
    options.without(
        options.MODEL, "algo", "k", "binary", "min_rating", "log_scale", "half_life", "window"
    ),
    options.without(options.LEARNED, "objective", "max_items"),
    options.READING,
    options.OUTPUT,
)
def predict(**params: Any) -> None:
    """Predict ratings with a factorization machine.

    With --data in place of --model, it first trains as --algo fm --objective rating does.

    \b
    Examples:
      cfrec fit --data ratings.csv --algo fm --objective rating -o stars.cfrec
      cfrec predict --model stars.cfrec --pairs pairs.csv
    """
    request = Request(params)
    if "model" not in request.given:
        request.settings |= {"algo": "fm", "objective": "rating"}
    recommender = request.recommender(whole=True)
    pairs = request.pairs(params["pairs"], recommender.data)
    rows = recommender.predict(pairs, fallback=params["fallback"])
    columns = titled(Prediction._fields, "title" in recommender.data.catalog)
    request.destination.write(columns, rows, request.inputs)
    recommender.remember()
