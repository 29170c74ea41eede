"""What a comparison comes to, in a sentence or two."""

from operator import sub
from statistics import fmean

from cfrec.errors import named
from cfrec.evaluation.metrics import margin
from cfrec.evaluation.scoring import Result
from cfrec.models.registry import BLEND, POPULAR

_MANY_REPEATS = 0.1  # of the test pairs


def verdict(results: list[Result], n: int) -> str:
    """The best row, set against popularity and against the runner-up."""
    if rated := [result for result in results if result.row.get("rmse") is not None]:
        errors = ", ".join(f"{result.row['rmse']:.4f} for {result.name}" for result in rated)
        return f"The RMSE is {errors}."
    popular = results[0]
    best, *others = sorted(results, key=lambda result: -result.row["ndcg"])
    if best is popular:
        advice = _next_step(results)
        return f"No model beats popularity here (nDCG@{n} {best.row['ndcg']:.4f}). {advice}"

    def lead(other: Result, name: str) -> str:
        gains = list(map(sub, best.ndcg_by_user, other.ndcg_by_user))
        half_width = margin(gains)
        sure = half_width is not None and fmean(gains) > half_width
        standing = "holds at 95% confidence" if sure else "may be chance"
        return f" Its lead over {name} ({other.row['ndcg']:.4f}) {standing}."

    text = f"Best: {best.name}, with nDCG@{n} {best.row['ndcg']:.4f}."
    text += lead(popular, "popularity")
    if others[0] is not popular:
        text += lead(others[0], f"the runner-up, {others[0].name}")
    return text


def _next_step(results: list[Result]) -> str:
    if all(result.row["algo"] != BLEND for result in results):
        return f"Try {named('algo', BLEND)}, which blends popularity with the other signals."
    if results[0].repeated > _MANY_REPEATS:
        return f"Many test rows are repeats, so try {named('include_seen', True)}."
    return f"Try cfrec tune; or serve {named('algo', POPULAR.algo)} until there is more data."
