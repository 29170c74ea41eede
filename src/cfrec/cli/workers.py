"""The options that share out a batch."""

import re
from collections.abc import Sequence
from typing import TypeVar

from cfrec.batch.runner import Runner, Workers
from cfrec.errors import UsageError, quoted
from cfrec.options import option

T = TypeVar("T")


class Sharing(Workers):
    shard: str = option("1/1", "I/N", "Do only every Nth user or item, starting at the Ith.")

    def check(self) -> None:
        self.one_of("jobs", "scheduler")
        self.part([])

    def runner(self) -> Runner:
        return Runner(self.jobs, self.scheduler)

    def part(self, members: Sequence[T], before: int = 0) -> Sequence[T]:
        """This shard's part of `members`, which follow `before` others."""
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", self.shard.strip())
        index, count = map(int, match.groups() if match else "00")
        if not 1 <= index <= count:
            raise UsageError(
                f"--shard takes I/N with I from 1 to N, such as 2/8; not {quoted(self.shard)}."
            )
        return members[(index - 1 - before) % count :: count]
