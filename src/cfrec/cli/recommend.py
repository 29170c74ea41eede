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
from cfrec.errors import counted, quoted
from cfrec.filters import Filters, as_ids, make_policy
from cfrec.recommender import Recommender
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
        recommender = request.recommender(whole=who in ("users_from", "all_users"))
        data = recommender.data
        policy = make_policy(data, n, _filters(request, recommender), params["fallback"])
        columns = titled(Recommendation._fields, "title" in data.catalog)
        with request.destination.open(columns, request.inputs) as writer:
            for members in _bursts(request, who, recommender, policy.fallback):
                for rendered, part in jobs.recommend(
                    recommender, members, policy, writer.render, runner
                ):
                    writer.write(rendered)
                    summary.add(part)
                if params["users_from"] == "-":
                    writer.flush()
    recommender.remember()
    if is_batch:
        progress.note(
            _describe(summary, len(recommender.ids("item")), time.perf_counter() - started)
        )
    elif summary.empty:
        advice = "" if policy.fallback else " --fallback popular would fill it."
        progress.note(f"The list is empty: no item that it may hold has a score.{advice}")


def _bursts(
    request: Request, who: str, recommender: Recommender, fallback: bool
) -> Iterator[Sequence[jobs.Member]]:
    """The users to serve: all at once, or as they arrive on standard input."""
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
        from cfrec.data.lists import id_bursts, read_ids

        encoding, before = request.read_options.encoding, 0
        if value == "-":
            yield []  # sends the header, which a coprocess may wait for
        bursts = (
            id_bursts(users, "user", encoding)
            if value == "-"
            else [read_ids(value, users, "user", encoding)]
        )
        for names in bursts:
            yield jobs.members_named(recommender, request.shard(names, before), fallback)
            before += len(names)


def _filters(request: Request, recommender: Recommender) -> Filters:
    given = request.given
    exclude, only, pairs = list(given.get("exclude", ())), None, []
    if given.keys() & {"exclude_from", "only_from", "exclude_pairs"}:
        from cfrec.data.lists import read_ids, read_pairs

        items, encoding = recommender.ids("item"), request.read_options.encoding
        for path in given.get("exclude_from", ()):
            exclude += read_ids(path, items, "item", encoding)
        if "only_from" in given:
            only = read_ids(given["only_from"], items, "item", encoding)
        for path in given.get("exclude_pairs", ()):
            pairs += read_pairs(path, request.read_options)
        for names, what in (
            (exclude, "excluded items"),
            (only, "allowed items"),
            ([item for _, item in pairs], "pairs' items"),
        ):
            if names and set(items.find_all(names)) == {None}:
                progress.note(
                    f"None of the {what} is in the data; the first is {quoted(names[0])}."
                )
    return Filters(exclude, only, pairs, given.get("genre", ()), "include_seen" in given)


def _describe(summary: jobs.Summary, items: int, seconds: float) -> str:
    return (
        f"Served {counted(summary.users, 'user')} in {seconds:.1f} s: "
        f"{counted(summary.short, 'short list')}, {counted(summary.empty, 'empty list')}, "
        f"{counted(summary.fallback_rows, 'fallback row')}; catalogue coverage "
        f"{len(summary.items) / items:.1%} ({len(summary.items):,} of {counted(items, 'item')})."
    )
