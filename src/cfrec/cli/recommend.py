import time
from collections.abc import Iterator, Sequence
from functools import partial

from cfrec import progress
from cfrec.batch import jobs
from cfrec.cli import request
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.output import Destination, titled
from cfrec.cli.request import Origin
from cfrec.cli.served import Listing, Served
from cfrec.cli.workers import Sharing
from cfrec.errors import counted
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions
from cfrec.recommender import Member
from cfrec.results import Recommendation


class Who(Options):
    title = "Who (one of these)"

    user: tuple[str, ...] = option((), "ID", "A user.")
    users_from: str | None = option(
        None, "FILE", "Users, one a line. With -, each is answered as it arrives."
    )
    all_users: bool = option(False, None, "Every user, in id order.")
    random_user: bool = option(False, None, "A user picked at random; --seed repeats the pick.")
    liked: tuple[str, ...] = option((), "ITEM", "A new visitor who liked this item.")

    def check(self) -> None:
        self.one_of(*self.declared, required=True)


@command()
def recommend(
    who: Who,
    listing: Listing,
    origin: Origin,
    options: ModelOptions,
    reading: ReadOptions,
    sharing: Sharing,
    destination: Destination,
) -> None:
    """Recommend items to one user, or to all.

    \b
    Examples:
      cfrec recommend --demo --user 0
      cfrec recommend --demo --liked Python --liked R --algo itemcf
      cfrec recommend --demo --all-users --fallback popular -o tonight.csv
    """
    started, summary = time.perf_counter(), jobs.Summary()
    seed = options.pop("seed", None) if who.random_user else None
    whole = who.all_users or who.users_from is not None
    with sharing.runner() as runner:
        opened = partial(request.recommender, origin, reading, options, whole)
        served = Served(opened, origin.model, listing, reading)
        columns = titled(Recommendation._fields, served.recommender.names.has_titles)
        with destination.open(columns) as writer:
            for members in _bursts(who, served, sharing, reading, seed):
                for rendered, answers in jobs.recommend(
                    served.recommender, members, served.policy, writer.render, runner
                ):
                    writer.write(rendered)
                    summary.add(answers, listing.n)
                if who.users_from == "-":
                    writer.flush()
    if whole or len(who.user) > 1:
        items = len(served.recommender.names.ids("item"))
        progress.note(_describe(summary, items, time.perf_counter() - started))
    elif summary.empty:
        advice = "" if listing.fallback else " --fallback popular would fill it."
        progress.note(f"The list is empty: no item that it may hold has a score.{advice}")


def _bursts(
    who: Who, served: Served, sharing: Sharing, reading: ReadOptions, seed: int | None
) -> Iterator[Sequence[Member]]:
    """The users to serve: all at once, or as they arrive on standard input."""
    recommender, fallback = served.recommender, served.policy.fallback
    users = recommender.names.ids("user")
    if who.all_users:
        yield sharing.part(range(len(users)))
    elif who.random_user:
        from random import Random

        yield sharing.part([Random(seed).randrange(len(users))])
    elif who.liked:
        yield sharing.part([recommender.member(None, who.liked)])
    elif who.users_from is None:
        yield recommender.members(sharing.part(who.user), fallback)
    elif who.users_from != "-":
        from cfrec.reading.lists import read_ids

        names = read_ids(who.users_from, users, "user", reading.encoding)
        yield recommender.members(sharing.part(names), fallback)
    else:
        from cfrec.reading.lists import id_bursts

        yield []  # sends the header, which a coprocess may wait for
        before = 0
        for names in id_bursts(
            lambda: served.refresh().names.ids("user"), "user", reading.encoding
        ):
            yield served.recommender.members(sharing.part(names, before), fallback)
            before += len(names)


def _describe(summary: jobs.Summary, items: int, seconds: float) -> str:
    items = max(items, len(summary.items))  # an earlier model may have had more
    return (
        f"Served {counted(summary.users, 'user')} in {seconds:.1f} s: "
        f"{counted(summary.short, 'short list')}, {counted(summary.empty, 'empty list')}, "
        f"{counted(summary.fallback_rows, 'fallback row')}; catalogue coverage "
        f"{len(summary.items) / items:.1%} ({len(summary.items):,} of {counted(items, 'item')})."
    )
