"""A score's parts, in words that a shopper can read."""

from collections import defaultdict
from math import fsum

from cfrec.data.arrays import Rows
from cfrec.kernels.blending.loops import part
from cfrec.models.again import had_it
from cfrec.models.auto.block import Block
from cfrec.models.auto.mixing import Blend
from cfrec.models.auto.panel import Panel
from cfrec.models.auto.signals import REPEATS
from cfrec.models.base import Queries, Term

# A negative weight takes back what several signals count at once, popularity above all.
_LESS = "less, as such reasons overlap"


def reasons(panel: Panel, blend: Blend, query: Queries, item: int) -> list[Term]:
    """Signals that say the same are one part."""
    if item not in panel.listable:
        return []
    block, is_seen = panel.block(query), item in query.items.values
    strengths = [panel.strengths(signal)[item] for signal in panel.general]
    strengths += panel.blender.strengths(panel.evidence(query), Rows.of([[item]]))
    parts = defaultdict(list, {REPEATS.reason: [blend.seen_bias * is_seen]})
    for signal, strength in zip([*panel.general, *panel.personal], strengths):
        parts[signal.kind.reason].append(part(strength, *blend.of(signal, is_seen)))

    def words(reason: str) -> str:
        if reason == REPEATS.reason:
            return had_it(panel.interactions, block.timelines[0], item)
        return reason.format(_own_item(panel, block, reason, item)) if "{}" in reason else reason

    totals = {reason: fsum(values) for reason, values in parts.items()}
    terms = [
        Term(words(reason), None, None, total) for reason, total in totals.items() if total > 0
    ]
    if less := fsum(total for total in totals.values() if total < 0):
        terms.append(Term(_LESS, None, None, less))
    return terms


def _own_item(panel: Panel, block: Block, reason: str, item: int) -> str:
    """The name of the user's item that does the most for this one."""
    shares: defaultdict[int, float] = defaultdict(float)
    for signal in (signal for signal in panel.personal if signal.kind.reason == reason):
        terms = panel.part(signal).terms(signal.history, block, item)
        helping = {own: term for own, term in terms if term > 0}
        whole = fsum(helping.values())
        for own, term in helping.items():
            shares[own] += term / whole
    if not shares:
        return "your items"
    strongest, titles = max(sorted(shares), key=shares.__getitem__), panel.data.catalog.get("title")
    return (titles[strongest] if titles else "") or panel.interactions.items[strongest]
