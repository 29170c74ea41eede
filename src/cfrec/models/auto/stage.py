"""The signals of a rehearsal: their trials, and how a blend of them fares."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count

from cfrec.data.arrays import Arrays, Lists, stretches
from cfrec.data.dataset import Dataset
from cfrec.kernels.blending.loops import Mix
from cfrec.models.auto import AutoSettings
from cfrec.models.auto.mixing import Blend, as_mix, mixed
from cfrec.models.auto.panel import Panel
from cfrec.models.auto.rehearsal import Rehearsal
from cfrec.models.auto.signals import Signal
from cfrec.models.auto.trials import Trials, queries_of, trials
from cfrec.models.popular import Popular, PopularSettings
from cfrec.models.usercf import UserCF, UserCFSettings
from cfrec.ranking import ndcg

N = 10  # the length of the lists that are judged


class Stage(Panel):
    """A panel that knows nothing of the held-out rows."""

    is_final = False

    def __init__(
        self,
        data: Dataset,
        rehearsal: Rehearsal,
        settings: AutoSettings,
        signals: Sequence[Signal],
        state: Arrays,
    ) -> None:
        super().__init__(data.with_interactions(rehearsal.known), settings, signals, state)
        self._held, self._mixes = rehearsal.held, dict[str, Mix]()
        pairs = zip(rehearsal.held.by_user, rehearsal.known.by_user)
        self._has_repeats = any(own and not set(own).isdisjoint(known) for own, known in pairs)

    def trials(self, users: Sequence[int]) -> Trials:
        return trials(
            self, self.mix(Blend.usual(self.signals)), self._held, self._has_repeats, users
        )

    def marks(self, blend: Blend, with_seen: bool, users: Sequence[int]) -> list[list[float]]:
        """For each user with something to find: the nDCG of the blend, usercf and popularity."""
        found = []
        for block in stretches(len(users), self.blender.block):
            queries = queries_of(self.interactions, users[block], with_seen)
            asked = self.mix(blend), queries.items, queries.blocked, None, N
            lists: list[Lists] = [self.blender.top(self.evidence(queries), *asked)]
            lists += [rival.top(queries, N) for rival in self._rivals]
            for at, user in enumerate(users[block]):
                if came := set(self._held.by_user[user]).difference(queries.blocked[at]):
                    hits = (map(came.__contains__, each.indexes[at]) for each in lists)
                    found.append(
                        [ndcg(tuple(compress(count(1), own)), len(came), N) for own in hits]
                    )
        return found

    def mix(self, blend: Blend) -> Mix:
        if (key := repr(blend)) not in self._mixes:
            self._mixes[key] = as_mix(mixed(blend, self))
        return self._mixes[key]

    @cached_property
    def _rivals(self) -> tuple[UserCF, Popular]:
        popular = Popular.fitted(self.data, PopularSettings())
        return UserCF(self.data, UserCFSettings(binary=self.settings.binary), {}), popular
