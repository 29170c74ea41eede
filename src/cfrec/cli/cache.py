import os

import click

from cfrec.cli.terminal import printable
from cfrec.errors import CfrecError, counted
from cfrec.jit.places import engines_in
from cfrec.machine import cache_folder
from cfrec.store import cache as store


@click.group()
def cache() -> None:
    """Look at or empty the automatic cache.

    \b
    Example:
      cfrec cache info
    """


@cache.command()
def info() -> None:
    """Show the cache's folder, size and limit.

    CFREC_CACHE_DIR moves the cache, and CFREC_CACHE_MB sets its limit.

    \b
    Example:
      cfrec cache info
    """
    store.sweep()
    entries = _entries()
    click.echo(f"folder   {printable(cache_folder())}")
    click.echo(f"entries  {len(entries)}")
    click.echo(f"size     {sum(status.st_size for status in entries.values()) / 2**20:.1f} MB")
    click.echo(f"limit    {store.limit_bytes() >> 20} MB")


@cache.command()
def clear() -> None:
    """Delete the cache's files. Nothing is lost but time.

    \b
    Example:
      cfrec cache clear
    """
    entries = _entries()
    for path in entries:
        try:
            os.unlink(path)
        except FileNotFoundError:
            pass  # another run was quicker
        except OSError as error:
            raise CfrecError(f"Cannot delete {path}: {error.strerror}. Check its owner.") from error
    click.echo(f"Deleted {counted(len(entries), 'file')}.", err=True)


def _entries() -> dict[str, os.stat_result]:
    """A read-only install keeps its machine code here too."""
    return store.entries() | engines_in(cache_folder())
