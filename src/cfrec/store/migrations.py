"""Bringing a model of an earlier format up to this one, a format a step."""

from cfrec import progress
from cfrec.store.archive import VERSION, Archive


def migrated(saved: Archive, name: str) -> Archive:
    for step in range(saved.facts["format"], VERSION):
        saved = _STEPS[step](saved, name)
    return saved


def _from_format_1(saved: Archive, name: str) -> Archive:
    """There, any user could be a peer, and a dislike was a link. Such a fit is set aside."""
    settings, data = saved.facts["settings"], saved.facts["interactions"]
    kept_dislikes = settings["min_rating"] is None or settings["min_rating"] < 0
    linked_dislikes = data["has_negatives"] and kept_dislikes and settings["objective"] != "rating"
    if not (linked_dislikes or settings["algo"] == "usercf"):
        return saved
    progress.note(f"{name} was saved under older scoring rules. Fit it again to make it quick.")
    facts = saved.facts | {"interactions": data | {"rating_problem": None}}
    return Archive(facts, {n: a for n, a in saved.arrays.items() if not n.startswith("model.")})


_STEPS = {1: _from_format_1}
