import os
import shlex

from cfrec import progress
from cfrec.cli.command import command
from cfrec.errors import UsageError
from cfrec.options import Options, option
from cfrec.reading.editions import EDITIONS, LICENCE, OFFICIAL_FOLDER


class Fetching(Options):
    title = "Output"

    name: str = option(..., "NAME", "", choices=EDITIONS, positional=True)
    output: str | None = option(
        None, "PATH", "A file or a folder. Default: ./NAME.zip.", short="-o"
    )
    mirror: str | None = option(None, "URL", "Fetch URL/NAME.zip in place of GroupLens's copy.")


@command()
def download(asked: Fetching) -> None:
    """Fetch a MovieLens data set.

    NAME is ml-latest-small, ml-100k, ml-1m, ml-10m, ml-20m, ml-25m or ml-32m. The zip needs no
    unpacking: --data reads it as it is.

    \b
    Example:
      cfrec download ml-latest-small
    """
    from cfrec.reading.download import fetch

    name = asked.name
    path = asked.output or f"{name}.zip"
    if path == "-":
        raise UsageError("A zip is saved as a file. Give -o a name.")
    if os.path.isdir(path) or not os.path.basename(path):
        path = os.path.join(path, f"{name}.zip")
    fetched = fetch(name, path, asked.mirror or OFFICIAL_FOLDER)
    checked = "checksum verified" if EDITIONS[name] else "zip verified; it has no fixed checksum"
    progress.note(f"{'Saved' if fetched else 'Already here:'} {path} ({checked}).")
    progress.note(LICENCE)
    progress.note(f"Next: cfrec recommend --data {shlex.quote(path)} --user 1")
