import time
from collections.abc import Sequence
from typing import Any

from cfrec import progress
from cfrec.batch import jobs
from cfrec.cli import options
from cfrec.cli.options import COUNT, option, section
from cfrec.cli.output import titled
from cfrec.cli.request import Request
from cfrec.errors import counted
from cfrec.filters import as_ids

WHAT = section(
    "Similar to what (one of the first four)",
    option("--item", "ID", "An item. Repeatable.", multiple=True),
    option("--user", "ID", "A user. Repeatable.", multiple=True),
    option("--all-items", None, "Every item, in id order."),
    option("--all-users", None, "Every user, in id order."),
    option("--n", "N", "Neighbours to list for each. Default: 10.", type=COUNT, default=10),
)


@options.command(
    WHAT, options.DATA, options.SETTINGS, options.READING, options.WORKERS, options.OUTPUT
)
def similar(n: int, **params: Any) -> None:
    """List the most similar items, or users.

    \b
    Examples:
      cfrec similar --demo --item "Big Data"
      cfrec similar --demo --user 0 --n 5
      cfrec similar --demo --all-items -o related.csv
    """
    started = time.perf_counter()
    request = Request(params)
    what = request.choose("item", "user", "all_items", "all_users")
    kind, everyone = "item" if "item" in what else "user", what.startswith("all")
    with request.runner() as runner:
        recommender = request.recommender(whole=everyone)
        members: Sequence[int] = range(len(recommender.ids(kind)))
        if not everyone:
            members = recommender.indexes(kind, as_ids(params[kind]))
        members = request.shard(members)
        has_titles = kind == "item" and "title" in recommender.data.catalog
        columns = titled((kind, "rank", "neighbour", "similarity", "title"), has_titles)
        found = False
        with request.destination.open(columns, request.inputs) as writer:
            for rendered in jobs.similar(recommender, kind, members, n, writer.render, runner):
                writer.write(rendered)
                found = found or bool(rendered)
    recommender.remember()
    if everyone:
        seconds = time.perf_counter() - started
        progress.note(f"Listed the neighbours of {counted(len(members), kind)} in {seconds:.1f} s.")
    elif not found:
        progress.note(f"No other {kind} is similar.")
