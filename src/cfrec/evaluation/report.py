"""An evaluation as one self-contained HTML page."""

from collections import defaultdict
from itertools import cycle
from operator import sub
from statistics import fmean
from typing import Any

from cfrec.evaluation.charts import Series, chart
from cfrec.evaluation.judge import HEAD_PERCENTS
from cfrec.evaluation.metrics import ListScores, margin
from cfrec.evaluation.page import COLOURS, page, table
from cfrec.evaluation.scoring import Result

_IN_THE_GAIN_COLUMN = ("ndcg_gain", "gain_low", "gain_high")
_HIGHER_IS_BETTER = (*ListScores._fields, "coverage", "pooled_recall")


def html_report(results: list[Result], n: int, about: str, command: str) -> str:
    by_model: defaultdict[str, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.row["k"] or 0):
        row = result.row
        trending = row["algo"] == results[0].row["algo"] and result is not results[0]
        by_model[row["algo"] + ", recent" * trending].append(result)
    colours = dict(zip(by_model, cycle(COLOURS)))
    return page(
        "Which model recommends best?",
        about,
        verdict(results, n),
        _table([result.row for result in results]),
        dict(_charts(by_model, colours, n)),
        colours,
        command,
        f"Metrics are at {n}, by trec_eval's definitions, and averaged over test users. Coverage "
        "is the share of the items that reach any list. Popularity is the mean ln(1 + users) of "
        "the items listed.",
    )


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

    def gain(row: dict[str, Any]) -> str:
        if row is rows[0] or row["gain_low"] is None:
            return ""
        return f"{row['gain_low']:+.4f} to {row['gain_high']:+.4f}"

    shown = [{name: row[name] for name in names} | {"nDCG gain, 95%": gain(row)} for row in rows]
    return table(shown, dict.fromkeys(_HIGHER_IS_BETTER, max))
