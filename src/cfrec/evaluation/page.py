"""The frame of a self-contained HTML report. All text that it is given stays text."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

from cfrec.version import __version__

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#8a8a8a", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #5b6470; --line: #dde1e6; --paper: #fff }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ed; --soft: #9da6b1; --line: #363d46; --paper: #15181d }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1240px; margin: 2rem auto; padding: 0 1.2rem }
h1 { margin: 0; font-size: 1.6rem } h2 { font-size: 1rem; margin: 1.4rem 0 .3rem }
p { margin: .4rem 0; overflow-wrap: anywhere } .soft { color: var(--soft) }
.wide { overflow-x: auto; margin-top: 1rem }
table { border-collapse: collapse; width: 100%; font-size: 14px;
  font-variant-numeric: tabular-nums }
th, td { padding: .25rem .55rem; text-align: right; white-space: nowrap;
  border-bottom: 1px solid var(--line) }
th { color: var(--soft); font-weight: 600 } tr > :first-child { text-align: left }
.charts { display: grid; gap: 0 1.5rem;
  grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)) }
svg text { font-size: 12px; fill: var(--soft) } .grid { stroke: var(--line) }
.key { margin-right: 1.2rem } pre { white-space: pre-wrap; overflow-wrap: anywhere }
"""


def page(
    question: str,
    about: str,
    verdict: str,
    table: str,
    charts: Mapping[str, str],
    colours: Mapping[str, str],
    command: str,
    footnote: str,
) -> str:
    """`table` is HTML, and so is each chart under its title."""
    legend = "".join(
        f'<span class="key"><span style="color:{colour}">&#9679;</span> {escape(name)}</span>'
        for name, colour in colours.items()
    )
    sections = "".join(f"<section><h2>{escape(t)}</h2>{svg}</section>" for t, svg in charts.items())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cfrec evaluation</title><style>{_STYLE}</style>
<h1>{escape(question)}</h1>
<p class="soft">{escape(about)}</p>
<p>{escape(verdict)}</p>
<div class="wide">{table}</div>
<div class="charts">{sections}</div><p>{legend}</p>
<h2>To reproduce it</h2><pre>{escape(command)}</pre>
<p class="soft">Made by cfrec {__version__}. {escape(footnote, quote=False)}</p>
</html>
"""


def table(rows: Sequence[Mapping[str, Any]], best: Mapping[str, Callable[..., Any]]) -> str:
    """In some columns the `best` value, which `max` or `min` finds, is bold."""

    def cell(name: str, value: Any) -> str:
        text = f"{value:.4f}" if isinstance(value, float) else escape(str(value or ""))
        is_best = name in best and value == best[name](row[name] for row in rows)
        return f"<td><b>{text}</b></td>" if is_best else f"<td>{text}</td>"

    head = "".join(f"<th>{escape(name.replace('_', ' '))}</th>" for name in rows[0])
    body = "".join(f"<tr>{''.join(map(cell, row, row.values()))}</tr>\n" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"
