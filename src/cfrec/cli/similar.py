import time

from cfrec import progress
from cfrec.batch import jobs
from cfrec.cli import request
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.output import Destination, titled
from cfrec.cli.request import Origin
from cfrec.cli.served import Stock
from cfrec.cli.workers import Sharing
from cfrec.errors import UsageError, counted, named
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions


class Likeness(Options):
    title = "Similar to what (one of these)"

    item: tuple[str, ...] = option((), "ID", "An item.")
    user: tuple[str, ...] = option((), "ID", "A user.")
    all_items: bool = option(False, None, "Every item, in id order.")
    all_users: bool = option(False, None, "Every user, in id order.")

    def check(self) -> None:
        self.one_of("item", "user", "all_items", "all_users", required=True)


@command()
def similar(
    what: Likeness,
    stock: Stock,
    origin: Origin,
    options: ModelOptions,
    reading: ReadOptions,
    sharing: Sharing,
    destination: Destination,
) -> None:
    """List the most similar items, or users.

    \b
    Examples:
      cfrec similar --demo --item "Big Data"
      cfrec similar --demo --user 0 --n 5
      cfrec similar --demo --all-items -o related.csv
    """
    started, found = time.perf_counter(), False
    kind, some = "item" if what.item or what.all_items else "user", what.item or what.user
    for name in sorted(stock.changed().keys() - {"n"}) if kind == "user" else ():
        raise UsageError(f"{named(name)} filters items, and these lists hold users. Leave it out.")
    with sharing.runner() as runner:
        recommender = request.recommender(origin, reading, options, whole=not some)
        names = recommender.names
        policy = recommender.sieve.policy(stock.n, stock.filters(recommender, reading))
        members = sharing.part(names.require(kind, some) if some else range(len(names.ids(kind))))
        columns = (kind, "rank", "neighbour", "similarity", "title")
        with destination.open(titled(columns, kind == "item" and names.has_titles)) as writer:
            for rendered in jobs.similar(recommender, kind, members, policy, writer.render, runner):
                writer.write(rendered)
                found = found or bool(rendered)
    if not some:
        seconds = time.perf_counter() - started
        progress.note(f"Listed the neighbours of {counted(len(members), kind)} in {seconds:.1f} s.")
    elif not found:
        allowed = "" if policy.permitted is None else " that the filters allow"
        progress.note(f"No other {kind}{allowed} is similar.")
