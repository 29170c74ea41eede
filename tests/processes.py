"""Starting and watching real processes."""

import signal
import sys
from contextlib import suppress
from pathlib import Path


def with_start_method(method):
    script = (
        f"import multiprocessing as m, cfrec.cli as c; m.set_start_method({method!r}); c.main()"
    )
    return [sys.executable, "-c", script]


def members_of_group(leader):
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group = path.read_text().rpartition(")")[2].split()[:3]
            if int(group) == leader and state != "Z":
                found[int(path.parent.name)] = (path.parent / "cmdline").read_text()
    return found


def heed_signals():
    """A test run in the background, or under nohup, would pass its deafness on."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
