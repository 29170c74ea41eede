import time
from collections.abc import Iterator, Sequence
from functools import partial

from cfrec import progress
from cfrec.batch import jobs
from cfrec.cli import request
from cfrec.cli.command import ModelOptions, as_flags, command
from cfrec.cli.output import Destination, titled
from cfrec.cli.request import Origin
from cfrec.cli.served import Listing, Rerank, Served
from cfrec.cli.today import Today
from cfrec.cli.workers import Sharing
from cfrec.errors import UsageError, counted, named
from cfrec.jit import choice
from cfrec.members import Member
from cfrec.models import registry
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions
from cfrec.results import Recommendation

_A_STREAM = 0.5  # seconds of work: enough to load machine code that has been built


class Who(Options):
    title = "Who (one of these; or nobody, for the bestsellers of --algo popular)"

    user: tuple[str, ...] = option((), "ID", "A user.")
    users_from: str | None = option(
        None, "FILE", "Users, one a line or in a table. With -, each is answered as it arrives."
    )
    all_users: bool = option(False, None, "Every user, in id order.")
    random_user: bool = option(False, None, "A user picked at random; --seed repeats the pick.")
    queries_from: str | None = option(
        None, "FILE", "Queries, one JSON object a line; each gets a line of JSON at once."
    )

    def check(self) -> None:
        self.one_of(*self.declared)


@command()
def recommend(
    who: Who,
    today: Today,
    listing: Listing,
    rerank: Rerank,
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
    whole = who.all_users or who.users_from is not None or who.queries_from is not None
    if today.changed() and (who.changed().keys() - {"user"} or len(who.user) > 1):
        raise UsageError(f"{named(min(today.changed()))} goes alone, or with one --user.")
    may_be_popular = (
        origin.model or listing.fallback or options.get("algo") == registry.POPULAR.algo
    )
    if not (who.changed() or today.changed() or may_be_popular):
        raise UsageError(
            f"Give one of {', '.join(map(named, [*who.declared, *today.declared]))}; "
            "or --algo popular for the bestsellers."
        )
    clicks = None
    if rerank.rerank is not None:
        from cfrec.cli.reranking import ClickFiles

        clicks = ClickFiles(rerank, origin, reading, options, who.queries_from is not None)
        reading = clicks.reading
    opened = partial(request.recommender, origin, reading, options, whole)
    serve = partial(Served, opened, origin.model, listing, reading, clicks)
    if who.queries_from is not None:
        for name in sharing.changed():
            raise UsageError(f"{named(name)} is for batches. One process answers --queries-from.")
        if destination.format not in (None, "jsonl"):
            raise UsageError("--queries-from answers in JSON lines. Leave out --format.")
        _respond(who.queries_from, serve(), destination)
        return
    with sharing.runner() as runner:
        served = serve()
        columns = titled(Recommendation._fields, served.recommender.names.has_titles)
        with destination.open(columns) as writer:
            for members in _bursts(who, today, served, sharing, reading, seed):
                items = len(served.recommender.names.ids("item"))
                for rendered, answers in jobs.recommend(
                    served.recommender, members, served.policy, writer.render, runner
                ):
                    writer.write(rendered)
                    summary.add(answers, listing.n, items)
                if who.users_from == "-":
                    writer.flush()
    if whole or len(who.user) > 1:
        progress.note(_describe(summary, items, time.perf_counter() - started))
    elif summary.empty:
        advice = "" if listing.fallback else " --fallback popular would fill it."
        progress.note(f"The list is empty: no item that it may hold has a score.{advice}")


def _respond(path: str, served: Served, destination: Destination) -> None:
    from cfrec.queries import Responder, lines
    from cfrec.reading.sources import Source, opened

    def arriving() -> Iterator[bytes]:  # a generator, so that a failed write is no failed read
        with opened(Source(path), None) as stream:
            yield from lines(stream)

    responder = Responder(served.recommender, served.policy, as_flags)
    if not choice.compiles(_A_STREAM):
        choice.set_engine("python")  # or some query would wait for the compiler
    with destination.replace(format="jsonl").open(()) as writer:
        for line in arriving():
            served.refresh()
            if served.policy is not responder.policy:
                responder = Responder(served.recommender, served.policy, as_flags)
            writer.write(responder.respond(line))
            writer.flush()


def _bursts(
    who: Who, today: Today, served: Served, sharing: Sharing, reading: ReadOptions, seed: int | None
) -> Iterator[Sequence[Member]]:
    """The users to serve: all at once, or as they arrive on standard input."""
    recommender, fallback = served.recommender, served.policy.fallback
    users = recommender.names.ids("user")
    if who.all_users:
        yield sharing.part(range(len(users)))
    elif who.random_user:
        from random import Random

        yield sharing.part([Random(seed).randrange(len(users))])
    elif today.changed() or not who.changed():
        user, opinions = next(iter(who.user), None), today.opinions(recommender, reading.encoding)
        yield sharing.part([recommender.member(user, opinions, fallback)])
    elif who.users_from is None:
        yield recommender.members(sharing.part(who.user), fallback)
    elif who.users_from != "-":
        from cfrec.reading.lists import read_ids

        names = read_ids(who.users_from, recommender.data, "user", reading.encoding)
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
    listed = summary.items()
    items = max(items, listed)  # an earlier model may have had more
    return (
        f"Served {counted(summary.users, 'user')} in {seconds:.1f} s: "
        f"{counted(summary.short, 'short list')}, {counted(summary.empty, 'empty list')}, "
        f"{counted(summary.fallback_rows, 'fallback row')}; catalogue coverage "
        f"{listed / items:.1%} ({listed:,} of {counted(items, 'item')})."
    )
