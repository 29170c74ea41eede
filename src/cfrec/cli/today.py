"""The options that say what someone likes today, alone or on top of a user's own items."""

from cfrec.members import Opinions, opinions
from cfrec.options import Options, option
from cfrec.recommender import Recommender


class Today(Options):
    title = "A visitor's items, or today's on top of one --user"

    liked: tuple[str, ...] = option((), "ITEM", "They liked this item, or have it in their basket.")
    disliked: tuple[str, ...] = option(
        (), "ITEM", "They disliked it: never list it, and count it against the items most like it."
    )
    history: str | None = option(None, "FILE", "Ids or titles, with or without ratings.")

    def opinions(self, recommender: Recommender, encoding: str | None) -> Opinions:
        given = opinions(self.liked, self.disliked)
        if self.history is None:
            return given
        from cfrec.history import read_history

        return opinions(read_history(self.history, recommender.names, encoding)) + given
