"""Facts about a dataset, and histograms of its ratings and activity."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from cfrec.data.dataset import Dataset

Histogram = list[tuple[str, int]]
_MOST_BARS = 12


def describe(data: Dataset) -> dict[str, Any]:
    interactions, reading = data.interactions, data.reading
    ratings, times = interactions.ratings, interactions.times
    users, items = len(interactions.users), len(interactions.items)
    hidden = len(interactions.below_min.values) if interactions.below_min else 0
    files = reading.get("files", [reading])
    return {
        "users": users,
        "items": items,
        "interactions": len(interactions),
        "repeats_merged": reading["rows"] - len(interactions) - hidden,
        "skipped_lines": reading["skipped"],
        "density": len(interactions) / (users * items),
        "min_rating": min(ratings) if ratings else None,
        "max_rating": max(ratings) if ratings else None,
        "first_time": _iso(min(times)) if times else None,
        "last_time": _iso(max(times)) if times else None,
        "layout": reading["layout"],
        "separator": _each_once(file["separator"] for file in files),
        "header": _each_once("yes" if file["header"] else "no" for file in files),
        **{
            f"{role}_col": _each_once(file["columns"].get(role) for file in files)
            for role in ("user", "item", "rating", "time", "title")
        },
        "repeats": interactions.repeats,
        "rows_left_out": reading.get("left_out", 0),
    }


def histograms(data: Dataset) -> dict[str, Histogram]:
    interactions = data.interactions
    found = {"Ratings": _ratings(interactions.ratings)} if interactions.ratings else {}
    found["Users, by how many items they have"] = _doublings(interactions.by_user.lengths)
    found["Items, by how many users they have"] = _doublings(interactions.by_item.lengths)
    return found


def _each_once(values: Iterable[str | None]) -> str | None:
    """Several files may each be read in their own way."""
    return " / ".join(dict.fromkeys(filter(None, values))) or None


def _iso(seconds: float) -> str:
    earliest = -62_135_596_800  # the year 1
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=max(seconds, earliest))
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _ratings(ratings: Sequence[float]) -> Histogram:
    counts = Counter(ratings)
    low, high = min(counts), max(counts)
    if len(counts) <= _MOST_BARS:
        return [(f"{value:g}", counts[value]) for value in sorted(counts)]
    if low >= 0 and high > 200 and all(value.is_integer() for value in counts):  # play counts
        return _doublings(list(map(int, ratings)))
    step, bins = (high - low) / 10, [0] * 10
    for value, count in counts.items():
        bins[min(9, int((value - low) / step))] += count
    return [(f"{low + at * step:.4g} to {low + (at + 1) * step:.4g}", bins[at]) for at in range(10)]


def _doublings(values: Sequence[int]) -> Histogram:
    counts = Counter(map(int.bit_length, values))
    return [
        (f"{1 << bits - 1}-{(1 << bits) - 1}" if bits > 1 else str(bits), counts[bits])
        for bits in range(min(counts), max(counts) + 1)
    ]
