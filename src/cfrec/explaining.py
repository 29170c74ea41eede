"""The parts that add up to one score."""

from math import fsum
from typing import Any, NamedTuple

from cfrec.answers import Lister
from cfrec.members import DISLIKE, Member, Visitor, names_of, of_member
from cfrec.models.base import Model, Term
from cfrec.names import Names
from cfrec.ranking import best


class Contribution(NamedTuple):
    user: str
    item: str
    because: str
    similarity: float | None
    rating: float | None
    contribution: float
    title: str | None  # of `because` where that is an item, else of `item`


def contributions(
    model: Model[Any], lister: Lister, names: Names, member: Member, item: int
) -> list[Contribution]:
    """Largest first."""
    query = of_member(model.interactions, member)
    terms = model.terms(query, item)
    if all(isinstance(term.because, int) for term in terms):
        terms.sort(key=lambda term: term.because)
    kinds = ["item" if query.users is None else model.explains_by] * len(terms)
    disliked = member.disliked if terms and isinstance(member, Visitor) else ()
    if disliked and (loss := lister.dislikes.losses(disliked).get(item)):
        lost = loss.of(fsum(term.contribution for term in terms))
        terms.append(Term(loss.disliked, loss.similarity, DISLIKE, -lost))
        kinds.append("item")
    order, _ = best({at: term.contribution for at, term in enumerate(terms)}, len(terms) or 1)
    rows, subject = [], (*names_of(names, [member]), *names.of("item", [item]))
    for at in order:
        because, *numbers = terms[at]
        about = because if isinstance(because, int) and kinds[at] == "item" else item
        because = names.ids(kinds[at])[because] if isinstance(because, int) else because
        rows.append(Contribution._make((*subject, because, *numbers, names.title(about))))
    return rows
