"""The signals: which there are, what each needs of the data, and what a shopper is told."""

from typing import NamedTuple

FM_ITEMS = 20_000  # with more, scoring each of them for each user would outlast all else


class Kind(NamedTuple):
    """Signals that say the same."""

    label: str
    reason: str  # {} is the user's item that counts most


class Signal(NamedTuple):
    name: str  # saved models hold it
    part: str  # the class that gives its scores, and the name of that one's state
    history: str  # how a user's items count: "plain", "liked" or "latest"
    needs: str  # of "times", "ratings", "repeats", "numpy" and "few-items"
    usual: float  # its weight where there is too little to learn from
    kind: Kind


_POPULAR = Kind("popularity", "how popular it is")
_LATELY = Kind("recent popularity", "how popular it is lately")
_USERS = Kind("similar users", "people with your taste have it")
_FANS = Kind("similar users", "how people with your taste rate it")
_ITEMS = Kind("similar items", "it goes with {}")
_NEXT = Kind("what comes next", "it often follows {}")
_EASE = _ITEMS._replace(label="EASE")
_FM = Kind("FM", "how it fits your taste as a whole")
REPEATS = Kind("repeats", "")

# The same for everyone.
GENERAL = (
    Signal("popular", "Everyone", "", "", 0.5, _POPULAR),
    Signal("season", "Season", "", "times", 0.3, _LATELY),
    Signal("trend", "Trend", "", "times", 0.3, _LATELY),
)
PERSONAL = (
    Signal("peers", "Peers", "plain", "", 2.5, _USERS),
    Signal("fans", "Peers", "liked", "ratings", 0.5, _FANS),
    Signal("alike", "Alike", "plain", "", 1.0, _ITEMS),
    Signal("leads", "Leads", "plain", "", 1.0, _ITEMS),
    Signal("leads-liked", "Leads", "liked", "ratings", 0.3, _ITEMS),
    Signal("leads-latest", "Leads", "latest", "times", 0.5, _ITEMS),
    Signal("next", "Follows", "latest", "times", 1.5, _NEXT),
    Signal("often", "Repeats", "plain", "repeats", 3.0, REPEATS),
    Signal("again", "Repeats", "latest", "repeats times", 3.0, REPEATS),
    Signal("ease", "Regression", "plain", "numpy", 2.0, _EASE),
    Signal("ease-liked", "Regression", "liked", "numpy ratings", 0.3, _EASE),
    Signal("ease-latest", "Regression", "latest", "numpy times", 0.3, _EASE),
    Signal("fm", "Factors", "plain", "numpy few-items", 1.0, _FM),
)
SIGNALS = {signal.name: signal for signal in GENERAL + PERSONAL}


def allowed(has: set[str]) -> list[Signal]:
    return [signal for signal in SIGNALS.values() if has.issuperset(signal.needs.split())]
