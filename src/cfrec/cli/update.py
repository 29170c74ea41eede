import time

from cfrec import updating
from cfrec.cli.command import command, protect
from cfrec.cli.fit import Saving
from cfrec.cli.workers import Sharing
from cfrec.errors import UsageError
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions, SideFiles


class Changes(Options):
    title = "Data"

    model: str = option(..., "FILE", "The model to go on from. -o may name it too.", renewed=True)
    data: tuple[str, ...] = option(
        (), "PATH", "A new file, or a folder of files. Those that the model has add nothing."
    )
    forget_user: tuple[str, ...] = option((), "ID", "Erase this user.")
    forget_item: tuple[str, ...] = option((), "ID", "Erase this item.")


@command(without=("shard",))
def update(changes: Changes, reading: ReadOptions, sharing: Sharing, saving: Saving) -> None:
    """Add new files to a saved model, or erase users or items.

    The result is what a fit on all the files would give. The model's reading options still hold.

    \b
    Examples:
      cfrec update --model shop.cfrec --data orders/ -o shop.cfrec
      cfrec update --model shop.cfrec --forget-user 17850 -o shop.cfrec
    """
    started = time.perf_counter()
    if changes.changed().keys() == {"model"} and not reading.changed().keys() & SideFiles.declared:
        raise UsageError("Nothing to do. Give --data, --forget-user, --forget-item or --catalog.")
    updated = updating.update(
        changes.model,
        changes.data,
        forget_users=changes.forget_user,
        forget_items=changes.forget_item,
        **reading.changed(),
    )
    protect(updated.data.inputs)
    saving.save(updated, sharing, started)
