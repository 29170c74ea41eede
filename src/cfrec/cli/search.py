from cfrec import progress
from cfrec.cli import request
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.output import Destination, titled
from cfrec.cli.request import Origin
from cfrec.errors import quoted
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions
from cfrec.results import Match


class Sought(Options):
    title = "The list"

    text: tuple[str, ...] = option(..., "TEXT...", "", positional=True)
    n: int = option(10, "N", "Matches to list.", low=1)


@command(without=("no_features", "user_features", "item_features"))
def search(sought: Sought, origin: Origin, reading: ReadOptions, destination: Destination) -> None:
    """Find items by words of their titles, or of their ids where there are no titles.

    \b
    Examples:
      cfrec search --demo data
      cfrec search --data ml-latest-small "lord rings" --n 3
    """
    text, recommender = " ".join(sought.text), request.recommender(origin, reading, ModelOptions())
    matches = recommender.search(text, sought.n)
    destination.write(titled(Match._fields, recommender.names.has_titles), matches)
    if not matches:
        progress.note(f"Nothing is like {quoted(text)}.")
