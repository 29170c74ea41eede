from collections.abc import Iterator
from typing import Any

from cfrec import progress
from cfrec.cli import request
from cfrec.cli.command import command
from cfrec.cli.output import Destination
from cfrec.cli.request import Origin
from cfrec.cli.table import symbol
from cfrec.cli.terminal import printable
from cfrec.data.stats import Histogram, describe, histograms
from cfrec.reading.options import ReadOptions


@command(without=("no_features", "user_features", "item_features"))
def stats(origin: Origin, reading: ReadOptions, destination: Destination) -> None:
    """Show how a file is read, and what is in it.

    \b
    Examples:
      cfrec stats --demo
      cfrec stats --demo --format json
    """
    data = request.dataset(origin, reading, times="if readable")
    facts = describe(data)
    with destination.open(list(facts)) as writer:
        if destination.chosen_format() == "table":
            block = symbol("\N{FULL BLOCK}", "#", writer.encoding)
            lines = list(_summary(facts))
            for title, histogram in histograms(data).items():
                lines += ["", title, *_bars(histogram, block, writer.width or 80)]
            writer.write_text("".join(printable(line) + "\n" for line in lines))
        else:
            writer.write(writer.render(list(zip(facts.values()))))
    if problem := data.reading.get("time_problem") or data.interactions.rating_problem:
        progress.note(f"The times are not usable as they are. {problem}")


def _summary(facts: dict[str, Any]) -> Iterator[str]:
    roles = [name.removesuffix("_col") for name in facts if name.endswith("_col") and facts[name]]
    rule = "" if facts["repeats"] == "latest" else f", by their {facts['repeats']}"
    header = {"yes": "with", "no": "without"}.get(facts["header"], "with and without")
    is_format = facts["separator"] in ("JSON lines", "Parquet", "xlsx")
    form = f"{'in' if is_format else 'separated by'} {facts['separator']}"
    lines = {
        "read as": f"{facts['layout']}, {form}, {header} a header",
        "columns": ", ".join(f"{role} = {facts[f'{role}_col']}" for role in roles),
        "users": f"{facts['users']:,}",
        "items": f"{facts['items']:,}",
        "interactions": f"{facts['interactions']:,}",
        "repeats merged": f"{facts['repeats_merged']:,}{rule}",
        "rows left out": facts["rows_left_out"] and f"{facts['rows_left_out']:,}",
        "lines skipped": facts["skipped_lines"] and f"{facts['skipped_lines']:,}",
        "density": f"{100 * facts['density']:.3g}%",
        "times": facts["first_time"] and f"{facts['first_time']} to {facts['last_time']}",
    }
    return (f"{label:<16}{text}" for label, text in lines.items() if text)


def _bars(histogram: Histogram, block: str, width: int) -> Iterator[str]:
    most = max(count for _, count in histogram)
    label_width, count_width = max(len(label) for label, _ in histogram), len(f"{most:,}")
    room = max(5, min(40, width - label_width - count_width - 7))
    for label, count in histogram:
        bar = block * -(-count * room // most)
        yield f"  {label:>{label_width}}  {count:>{count_width},}  {bar}".rstrip()
