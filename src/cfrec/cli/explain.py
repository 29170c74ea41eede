from math import fsum

from cfrec import progress
from cfrec.cli import request
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.output import Destination, titled
from cfrec.cli.request import Origin
from cfrec.cli.today import Today
from cfrec.errors import UsageError
from cfrec.explaining import Contribution
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions


class Score(Options):
    title = "What to explain"

    user: str | None = option(None, "ID", "The user.")
    item: str = option(..., "ID", "The item.")


@command()
def explain(
    score: Score,
    today: Today,
    origin: Origin,
    options: ModelOptions,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Show the parts that add up to an item's score.

    \b
    Examples:
      cfrec explain --demo --user 0 --item MongoDB
      cfrec explain --demo --user 0 --item MapReduce --algo itemcf
    """
    if score.user is None and not today.changed():
        raise UsageError("Give one of --user, --liked, --disliked, --history.")
    recommender = request.recommender(origin, reading, options)
    member = recommender.member(score.user, today.opinions(recommender, reading.encoding))
    rows, names = recommender.parts(member, score.item), recommender.names
    destination.write(titled(Contribution._fields, names.has_titles), rows)
    if not rows:
        progress.note("Nothing contributes to this item, so its score is 0.")
    elif destination.chosen_format() == "table":
        title = names.title(*names.require("item", score.item))
        total = fsum(row.contribution for row in rows)
        progress.note(f"Together: {total:.6g}, the score of {title or rows[0].item}.")
