"""An evaluation as one self-contained HTML page."""

from collections import defaultdict
from itertools import cycle
from typing import Any

from cfrec.evaluation.charts import Series, chart
from cfrec.evaluation.judge import HEAD_PERCENTS
from cfrec.evaluation.metrics import ListScores
from cfrec.evaluation.page import COLOURS, page, table
from cfrec.evaluation.scoring import Result

_IN_THE_GAIN_COLUMN = ("ndcg_gain", "gain_low", "gain_high")
_HIGHER_IS_BETTER = (*ListScores._fields, "coverage", "pooled_recall")


def html_report(results: list[Result], n: int, about: str, verdict: str, command: str) -> str:
    by_model: defaultdict[str, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.row["k"] or 0):
        by_model[result.family].append(result)
    colours = dict(zip(by_model, cycle(COLOURS)))
    return page(
        "Which model recommends best?",
        about,
        verdict,
        _table([result.row for result in results]),
        dict(_charts(by_model, colours, n)),
        colours,
        command,
        f"Metrics are at {n}, by trec_eval's definitions, and averaged over test users. Coverage "
        "is the share of the items that reach any list. Popularity is the mean ln(1 + users) of "
        "the items listed.",
    )


def _charts(
    by_model: dict[str, list[Result]], colours: dict[str, str], n: int
) -> list[tuple[str, str]]:
    by_k, by_coverage, by_popularity = [], [], []
    for name, results in by_model.items():
        rows = [result.row for result in results]
        labels = [f"{result.name}: {result.row['ndcg']:.4f}" for result in results]
        points = [(row["k"] or 0, row["ndcg"], label) for row, label in zip(rows, labels)]
        by_k.append(Series(colours[name], points, level=rows[0]["k"] is None))
        points = [(100 * row["coverage"], row["ndcg"], label) for row, label in zip(rows, labels)]
        by_coverage.append(Series(colours[name], points))
        best = max(results, key=lambda result: result.row["ndcg"])
        shares = zip(HEAD_PERCENTS, best.by_popularity)
        points = [(band, 100 * share, f"{best.name}: {share:.1%}") for band, share in shares]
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
