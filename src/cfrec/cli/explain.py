from math import fsum
from typing import Any

from cfrec import progress
from cfrec.cli import options
from cfrec.cli.options import option, section
from cfrec.cli.output import titled
from cfrec.cli.request import Request
from cfrec.filters import as_id
from cfrec.results import Contribution

WHAT = section(
    "What to explain",
    option("--user", "ID", "The user."),
    option("--liked", "ITEM", "Or a new visitor who liked this item. Repeatable.", multiple=True),
    option("--item", "ID", "The item.", required=True),
)


@options.command(WHAT, options.DATA, options.SETTINGS, options.READING, options.OUTPUT)
def explain(item: str, **params: Any) -> None:
    """Show the parts that add up to an item's score.

    \b
    Examples:
      cfrec explain --demo --user 0 --item MongoDB
      cfrec explain --demo --user 0 --item MapReduce --algo itemcf
    """
    request = Request(params)
    request.choose("user", "liked")
    recommender = request.recommender()
    rows = recommender.explain(params["user"], item, liked=params["liked"])
    columns = titled(Contribution._fields, "title" in recommender.data.catalog)
    request.destination.write(columns, rows, request.inputs)
    recommender.remember()
    if not rows:
        progress.note("Nothing contributes to this item, so its score is 0.")
    elif request.destination.chosen_format() == "table":
        title = recommender.title(recommender.ids("item").require(as_id(item), "item"))
        total = fsum(row.contribution for row in rows)
        progress.note(f"Together: {total:.6g}, the score of {title or rows[0].item}.")
