"""An evaluation as one self-contained HTML page."""

from collections import defaultdict
from html import escape
from itertools import cycle
from operator import sub
from statistics import fmean
from typing import Any

from cfrec.evaluation.charts import Series, chart
from cfrec.evaluation.judge import HEAD_PERCENTS
from cfrec.evaluation.metrics import ListScores, margin
from cfrec.evaluation.scoring import Result
from cfrec.version import __version__

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#8a8a8a", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_IN_THE_GAIN_COLUMN = ("ndcg_gain", "gain_low", "gain_high")
_HIGHER_IS_BETTER = (*ListScores._fields, "coverage", "pooled_recall")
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


def html_report(results: list[Result], n: int, about: str, command: str) -> str:
    by_model: defaultdict[str, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.row["k"] or 0):
        row = result.row
        trending = row["algo"] == results[0].row["algo"] and result is not results[0]
        by_model[row["algo"] + ", recent" * trending].append(result)
    colours = dict(zip(by_model, cycle(_COLOURS)))
    legend = "".join(
        f'<span class="key"><span style="color:{colour}">&#9679;</span> {escape(name)}</span>'
        for name, colour in colours.items()
    )
    charts = "".join(
        f"<section><h2>{title}</h2>{svg}</section>" for title, svg in _charts(by_model, colours, n)
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cfrec evaluation</title><style>{_STYLE}</style>
<h1>Which model recommends best?</h1>
<p class="soft">{escape(about)}</p>
<p>{escape(verdict(results, n))}</p>
<div class="wide">{_table([result.row for result in results])}</div>
<div class="charts">{charts}</div><p>{legend}</p>
<h2>To reproduce it</h2><pre>{escape(command)}</pre>
<p class="soft">Made by cfrec {__version__}. Metrics are at {n}, by trec_eval's definitions, and
averaged over test users. Coverage is the share of the items that reach any list. Popularity is
the mean ln(1 + users) of the items listed.</p>
</html>
"""


def verdict(results: list[Result], n: int) -> str:
    """The best row, set against popularity and against the runner-up."""
    if rated := [result.row for result in results if result.row.get("rmse") is not None]:
        errors = ", ".join(f"{row['rmse']:.4f} for {_name(row)}" for row in rated)
        return f"The RMSE is {errors}."
    popular = results[0]
    best, *others = sorted(results, key=lambda result: -result.row["ndcg"])
    if best is popular:
        return f"No model beats popularity here (nDCG@{n} {best.row['ndcg']:.4f})."

    def lead(other: Result, name: str) -> str:
        gains = list(map(sub, best.ndcg_by_user, other.ndcg_by_user))
        half_width = margin(gains)
        sure = half_width is not None and fmean(gains) > half_width
        standing = "holds at 95% confidence" if sure else "may be chance"
        return f" Its lead over {name} ({other.row['ndcg']:.4f}) {standing}."

    text = f"Best: {_name(best.row)}, with nDCG@{n} {best.row['ndcg']:.4f}."
    text += lead(popular, "popularity")
    if others[0] is not popular:
        text += lead(others[0], f"the runner-up, {_name(others[0].row)}")
    return text


def _name(row: dict[str, Any]) -> str:
    return f"{row['algo']}, k {row['k']}" if row["k"] else str(row["algo"])


def _charts(
    by_model: dict[str, list[Result]], colours: dict[str, str], n: int
) -> list[tuple[str, str]]:
    by_k, by_coverage, by_popularity = [], [], []
    for name, results in by_model.items():
        rows = [result.row for result in results]
        labels = [f"{_name(row)}: {row['ndcg']:.4f}" for row in rows]
        points = [(row["k"] or 0, row["ndcg"], label) for row, label in zip(rows, labels)]
        by_k.append(Series(colours[name], points, level=rows[0]["k"] is None))
        points = [(100 * row["coverage"], row["ndcg"], label) for row, label in zip(rows, labels)]
        by_coverage.append(Series(colours[name], points))
        best = max(results, key=lambda result: result.row["ndcg"])
        shares = zip(HEAD_PERCENTS, best.by_popularity)
        points = [(band, 100 * share, f"{_name(best.row)}: {share:.1%}") for band, share in shares]
        by_popularity.append(Series(colours[name], points))
    ks = sorted({k for series in by_k for k, _, _ in series.points if k}) or [1]
    ndcg, heads = f"nDCG@{n}", "the most popular items, % of all"
    spread = chart(by_popularity, heads, "% of the rows, at the best k", HEAD_PERCENTS)
    return [
        ("Accuracy against k", chart(by_k, "neighbours (k)", ndcg, ks)),
        ("Accuracy against coverage", chart(by_coverage, "coverage, %", ndcg)),
        ("Recommendations by item popularity", spread),
    ]


def _table(rows: list[dict[str, Any]]) -> str:
    names = [
        name
        for name in rows[0]
        if name not in (*_IN_THE_GAIN_COLUMN, "users") and any(row[name] for row in rows)
    ]

    def cell(row: dict[str, Any], name: str) -> str:
        value = row[name]
        text = f"{value:.4f}" if isinstance(value, float) else escape(str(value or ""))
        is_best = name in _HIGHER_IS_BETTER and value == max(other[name] for other in rows)
        return f"<td><b>{text}</b></td>" if is_best else f"<td>{text}</td>"

    def gain(row: dict[str, Any]) -> str:
        if row is rows[0] or row["gain_low"] is None:
            return "<td></td>"
        return f"<td>{row['gain_low']:+.4f} to {row['gain_high']:+.4f}</td>"

    head = "".join(f"<th>{name.replace('_', ' ')}</th>" for name in [*names, "nDCG gain, 95%"])
    body = "".join(
        f"<tr>{''.join(cell(row, name) for name in names)}{gain(row)}</tr>\n" for row in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"
