"""Which column is the user, the item, the rating and the time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cfrec.data import vocabulary
from cfrec.data.numbers import is_number
from cfrec.data.options import ReadOptions
from cfrec.data.records import LAYOUT_ADVICE
from cfrec.data.table import Table
from cfrec.data.times import looks_like_date, looks_like_epoch
from cfrec.errors import DataError, UsageError, listed, quoted


@dataclass
class Roles:
    columns: dict[str, int] = field(default_factory=dict)
    # Why the time column cannot be told. That matters only if times are needed.
    time_problem: str | None = None
    notes: list[str] = field(default_factory=list)


def roles_of_table(table: Table, options: ReadOptions, roles: Sequence[str]) -> Roles:
    if table.header and not vocabulary.are_placeholders(
        table.header, [row.cells for row in table.rows]
    ):
        return roles_by_name(table.source, table.header, options, roles)
    if table.width < 2:
        raise DataError(
            f"{table.source}, line {table.rows[0].line}: found one column in "
            f"{quoted(table.rows[0].cells[0])}, but a row needs a user and an item. "
            f"Name the separator with --sep. {LAYOUT_ADVICE}"
        )
    if table.is_ragged():
        odd = next(row for row in table.rows if len(row.cells) != len(table.rows[0].cells))
        raise DataError(
            f"{table.source}, line {odd.line}: the lines differ in their number of fields, so "
            f"this is not one interaction a row. {LAYOUT_ADVICE}"
        )
    values = [table.values(column) for column in range(table.width)]
    if table.header and not table.header[0]:
        values[0] = []  # an index
    return roles_by_position(table.source, values, options, roles, table.header)


def roles_by_name(
    source: object, header: Sequence[str], options: ReadOptions, roles: Sequence[str]
) -> Roles:
    found, open_roles = _given(source, header, len(header), options, roles)
    columns = found.columns

    def free_names() -> list[str]:
        return ["" if at in columns.values() else name for at, name in enumerate(header)]

    for role in open_roles:
        matches = vocabulary.candidates(role, free_names())
        if len(matches) == 1:
            columns[role] = matches[0]
        elif matches:
            problem = (
                f"{source}: the {role} column could be any of "
                f"{listed(header[at] for at in matches)}. Choose one with --{role}-col."
            )
            if role != "time":
                raise DataError(problem)
            found.time_problem = problem
    names = free_names()
    if (
        "rating" in open_roles
        and "rating" in columns
        and len(header) > 4
        and vocabulary.plain(header[columns["rating"]]) == "weight"
    ):
        found.notes.append("Reading 'weight' as the rating; --rating-col none leaves it out.")
    spare = [
        at
        for at, name in enumerate(map(vocabulary.plain, names))
        if name not in ("", "index", "unnamed0") and not vocabulary.roles_named([name])
    ]
    missing = [role for role in ("user", "item") if role not in columns]
    if len(missing) == 1 and len(spare) == 1 and vocabulary.could_be_ids(names[spare[0]]):
        role = missing.pop()
        columns[role] = spare.pop()
        found.notes.append(
            f"Reading {quoted(names[columns[role]])} as the {role}; --{role}-col names another."
        )
    if missing:
        raise DataError(
            f"{source}: cannot tell the {' and the '.join(missing)} among the columns "
            f"{listed(header)}. Use {' and '.join(f'--{role}-col' for role in missing)} "
            "with a name or a number; if that line is data, add --has-header no. "
            "Each row must hold one user and one item, so reshape a wide matrix first."
        )
    if "rating" in open_roles and "rating" not in columns:
        found.notes += _no_ratings([names[at] for at in spare])
    return found


def roles_by_position(
    source: object,
    values: list[list[str]],
    options: ReadOptions,
    roles: Sequence[str],
    header: Sequence[str] | None = None,
) -> Roles:
    """Without names the order is user, item, rating, time. `values` samples each column."""
    found, open_roles = _given(source, header, len(values), options, roles)
    columns = found.columns
    free = [at for at, sample in enumerate(values) if sample and at not in columns.values()]
    named_ids = "user" in columns and "item" in columns
    if len(free) > len(open_roles) + 4 - len(roles) and not named_ids:
        raise DataError(
            f"{source} has {len(values)} columns and no header. Number the ones to use with "
            f"--user-col, --item-col, --rating-col and --time-col. {LAYOUT_ADVICE}"
        )
    for role in ("user", "item"):
        if role not in columns:
            if not free:
                raise DataError(f"{source} has no column for the {role}. Check --sep.")
            columns[role] = free.pop(0)
    last_id = max(columns["user"], columns["item"])
    free = [at for at in free if at > last_id]  # an index may stand before the ids
    if "rating" in open_roles and free:
        at, sample = free[0], values[free[0]]
        if len(free) > 2:
            found.notes += _no_ratings([str(at + 1) for at in free])
            return found
        if _mostly(list(map(looks_like_epoch, sample))):
            raise DataError(
                f"{source} has no header, and column {at + 1} looks like times "
                f"({quoted(sample[0])}). Add --time-col {at + 1} if it is, "
                f"or --rating-col {at + 1} if it holds ratings."
            )
        if not _mostly(list(map(looks_like_date, sample))):
            columns["rating"] = free.pop(0)
        elif len(free) > 1:
            raise DataError(
                f"{source} has no header, and a column after its dates. Add --rating-col "
                f"{free[1] + 1} if it holds ratings, or --rating-col none."
            )
    if "time" in open_roles and free:
        sample = values[free[-1]]
        numbered = any(
            len(sample) > fewest
            and values[columns["user"]] == [str(first + at) for at in range(len(sample))]
            for first, fewest in ((0, 2), (1, 9))
        )
        dated = _mostly([looks_like_epoch(value) or looks_like_date(value) for value in sample])
        if numbered and not dated and not named_ids:
            raise DataError(
                f"{source} has no header, and its first column counts the rows. Number the "
                "columns to use, such as --user-col 2 --item-col 3 --rating-col 4."
            )
        if _mostly([is_number(value) or looks_like_date(value) for value in sample]):
            columns["time"] = free[-1]
    return found


def _no_ratings(unused: list[str]) -> list[str]:
    advice = f"If one of the columns {listed(unused, 4)} holds ratings, name it with --rating-col."
    return [f"There is no rating column, so each row counts as 1. {advice}"] if unused else []


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _given(
    source: object,
    header: Sequence[str] | None,
    width: int,
    options: ReadOptions,
    roles: Sequence[str],
) -> tuple[Roles, list[str]]:
    """The columns that options name, and the roles that are still open."""
    found = Roles()
    for role in roles:
        name = options.column(role)
        if name is None or (name == "none" and role in ("rating", "time")):
            continue
        if name.isdecimal() and len(name) < 10:
            matches = [int(name) - 1] if 1 <= int(name) <= width else []
        else:
            cells = list(enumerate(header or ()))
            matches = [at for at, cell in cells if cell == name] or [
                at for at, cell in cells if vocabulary.plain(cell) == vocabulary.plain(name)
            ]
        if len(matches) != 1:
            there = listed(header, 20) if header else f"numbered 1 to {width}, with no header"
            raise DataError(
                f"--{role}-col {quoted(name)} names {'several columns' if matches else 'no column'}"
                f" of {source}. Its columns are {there}."
            )
        if matches[0] in found.columns.values():
            raise UsageError(f"--{role}-col names a column that another option has taken.")
        found.columns[role] = matches[0]
    return found, [role for role in roles if options.column(role) is None]
