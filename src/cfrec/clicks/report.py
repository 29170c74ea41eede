"""A comparison of click models as one self-contained HTML page."""

from cfrec.clicks.comparing import Result
from cfrec.evaluation.charts import Series, chart
from cfrec.evaluation.page import COLOURS, page, table

_BEST = {"auc": max, "log_loss": min}


def verdict(results: list[Result]) -> str:
    base, best = results[0].row, min((each.row for each in results), key=lambda r: r["log_loss"])
    if best is base:
        return f"No model beats the base rate here (log loss {base['log_loss']:.4f})."
    return (
        f"Lowest log loss: {best['algo']}, with {best['log_loss']:.4f} against the base rate's "
        f"{base['log_loss']:.4f}, and AUC {best['auc']:.4f}."
    )


def html_report(results: list[Result], about: str, command: str) -> str:
    rows = [result.row for result in results]
    colours = dict(zip((row["algo"] for row in rows), COLOURS))
    roc = [Series(colours[r.row["algo"]], [(x, y, "") for x, y in r.roc]) for r in results]
    top = max(max(mean, rate) for result in results for mean, rate, _ in result.calibration)
    calibration = [Series(COLOURS[0], [(0, 0, ""), (top, top, "")])]
    for row, _, groups in results[1:]:
        points = [
            (x, y, f"{row['algo']}: {x:.2%} predicted, {y:.2%} of {n:,} rows") for x, y, n in groups
        ]
        calibration.append(Series(colours[row["algo"]], points))
    return page(
        "Which model predicts clicks best?",
        about,
        verdict(results),
        table(rows, _BEST),
        {
            "ROC curve": chart(roc, "share of the other rows", "share of the clicks"),
            "Calibration": chart(calibration, "predicted probability", "click rate"),
        },
        colours,
        command,
        "The base rate gives every row the training rows' share of clicks. A point of calibration "
        "is a tenth of the rows, by probability; the calibration error is their mean distance from "
        "the diagonal.",
    )
