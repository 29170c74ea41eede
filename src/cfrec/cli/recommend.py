import time
from collections.abc import Iterator, Sequence
from typing import Any

import click

from cfrec import progress
from cfrec.batch import jobs
from cfrec.cli import options
from cfrec.cli.options import COUNT, FILE, option, section
from cfrec.cli.output import titled
from cfrec.cli.request import Request
from cfrec.cli.served import Served
from cfrec.errors import counted
from cfrec.filters import as_ids
from cfrec.results import Recommendation

WHO = section(
    "Who (one of these)",
    option("--user", "ID", "A user. Repeatable.", multiple=True),
    option(
        "--users-from",
        "FILE",
        "Users, one a line. With -, each is answered as it arrives.",
        type=FILE,
    ),
    option("--all-users", None, "Every user, in id order."),
    option("--random-user", None, "A user picked at random; --seed repeats the pick."),
    option("--liked", "ITEM", "A new visitor who liked this item. Repeatable.", multiple=True),
)
LIST = section(
    "The list",
    option("--n", "N", "Items in each list. Default: 10.", type=COUNT, default=10),
    option("--exclude", "ITEM", "Never list this item. Repeatable.", multiple=True),
    option(
        "--exclude-from",
        "FILE",
        "Never list these items, one a line. Repeatable.",
        type=FILE,
        multiple=True,
    ),
    option("--only-from", "FILE", "List only these items, one a line.", type=FILE),
    option(
        "--exclude-pairs",
        "FILE",
        "Rows of user, item: hide that item from that user. Repeatable.",
        type=FILE,
        multiple=True,
    ),
    option(
        "--genre", "NAME", "List only this genre. Repeat it to allow any of several.", multiple=True
    ),
    option("--include-seen", None, "Also list what the user already has."),
    option(
        "--fallback",
        "popular",
        "Fill short lists, and serve unknown users, from popularity.",
        type=click.Choice(["popular"]),
    ),
)


@options.command(
    WHO, LIST, options.DATA, options.SETTINGS, options.READING, options.WORKERS, options.OUTPUT
)
def recommend(n: int, **params: Any) -> None:
    """Recommend items to one user, or to all.

    \b
    Examples:
      cfrec recommend --demo --user 0
      cfrec recommend --demo --liked Python --liked R --algo itemcf
      cfrec recommend --demo --all-users --fallback popular -o tonight.csv
    """
    started = time.perf_counter()
    request = Request(params)
    who = request.choose("user", "users_from", "all_users", "random_user", "liked")
    if who == "random_user":
        request.settings.pop("seed", None)
    is_batch = who in ("users_from", "all_users") or len(params["user"]) > 1
    summary = jobs.Summary()
    with request.runner() as runner:
        served = Served(request, n, whole=who in ("users_from", "all_users"))
        columns = titled(Recommendation._fields, "title" in served.recommender.data.catalog)
        with request.destination.open(columns, request.inputs) as writer:
            for members in _bursts(request, who, served):
                for rendered, part in jobs.recommend(
                    served.recommender, members, served.policy, writer.render, runner
                ):
                    writer.write(rendered)
                    summary.add(part)
                if params["users_from"] == "-":
                    writer.flush()
    served.recommender.remember()
    if is_batch:
        items = len(served.recommender.ids("item"))
        progress.note(_describe(summary, items, time.perf_counter() - started))
    elif summary.empty:
        advice = "" if served.policy.fallback else " --fallback popular would fill it."
        progress.note(f"The list is empty: no item that it may hold has a score.{advice}")


def _bursts(request: Request, who: str, served: Served) -> Iterator[Sequence[jobs.Member]]:
    """The users to serve: all at once, or as they arrive on standard input."""
    if request.given.get("users_from") == "-":
        yield []  # sends the header, which a coprocess may wait for
        yield from _arrivals(request, served)
        return
    recommender, fallback = served.recommender, served.policy.fallback
    users, value = recommender.ids("user"), request.given[who]
    if who == "all_users":
        yield request.shard(range(len(users)))
    elif who == "random_user":
        from random import Random

        yield request.shard([Random(request.given.get("seed")).randrange(len(users))])
    elif who == "liked":
        yield request.shard([recommender.subject(None, value)])
    elif who == "user":
        yield jobs.members_named(recommender, request.shard(as_ids(value)), fallback)
    else:
        from cfrec.data.lists import read_ids

        names = read_ids(value, users, "user", request.read_options.encoding)
        yield jobs.members_named(recommender, request.shard(names), fallback)


def _arrivals(request: Request, served: Served) -> Iterator[Sequence[jobs.Member]]:
    from cfrec.data.lists import id_bursts

    before = 0
    for names in id_bursts(served.current_users(), "user", request.read_options.encoding):
        served.refresh()
        own = request.shard(names, before)
        yield jobs.members_named(served.recommender, own, served.policy.fallback)
        before += len(names)


def _describe(summary: jobs.Summary, items: int, seconds: float) -> str:
    items = max(items, len(summary.items))  # an earlier model may have had more
    return (
        f"Served {counted(summary.users, 'user')} in {seconds:.1f} s: "
        f"{counted(summary.short, 'short list')}, {counted(summary.empty, 'empty list')}, "
        f"{counted(summary.fallback_rows, 'fallback row')}; catalogue coverage "
        f"{len(summary.items) / items:.1%} ({len(summary.items):,} of {counted(items, 'item')})."
    )
