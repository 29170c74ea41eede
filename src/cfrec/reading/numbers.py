"""Numbers as people write them, with a decimal point or a decimal comma."""

import re

from cfrec.data.arrays import MAX_MAGNITUDE
from cfrec.errors import DataError, named, quoted

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_THOUSANDS = r"[-+]?\d{1,3}(,\d{3})+(\.\d*)?"
_GROUPED = r"[-+]?\d{1,3}([,. \xa0\u202f])\d{3}(\1\d{3})*(?!\1)[.,]\d+"
DECIMAL_ADVICE = (
    f"Name the decimal mark with {named('decimal', 'point')} or {named('decimal', 'comma')}."
)
_SWAP_MARKS = str.maketrans(",.", ".,")


def is_number(cell: str) -> bool:
    return len(cell) < 400 and bool(_NUMBER.fullmatch(cell))


def is_amount(cell: str) -> bool:
    """A number in any spelling that a rating may have."""
    text = cell.replace("\N{MINUS SIGN}", "-")
    grouped = "," in text or "." in text
    return is_number(text) or (
        grouped and any(re.fullmatch(p, text) for p in (_GROUPED, _THOUSANDS))
    )


class NumberReader:
    """Reads one column. Whether 1,234 is a thousand is settled by the column as a whole."""

    def __init__(self, decimal: str | None, sep: str) -> None:
        self._decimal = decimal
        # A point is a decimal point unless the file is of the kind that has decimal commas.
        self._sure_marks: set[str] = set()
        self._point_by_default = sep != ";"
        self._doubtful: dict[str, str] = {}

    def __call__(self, cell: str) -> float:
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        if self._decimal:
            text = text.translate(_SWAP_MARKS) if self._decimal == "comma" else text
            text = text.replace(",", "") if re.fullmatch(_THOUSANDS, text) else text
        elif len(text) > 6 and (grouped := re.fullmatch(_GROUPED, text)):
            text = text.replace(grouped[1], "")  # two kinds of mark leave no doubt
        if not text:
            raise ValueError("is empty")
        if not is_number(text) or (self._decimal and "," in text):
            raise ValueError(f"{quoted(cell.strip())} is not a finite number")
        value = float(text.replace(",", "."))
        if abs(value) > MAX_MAGNITUDE:
            raise ValueError(f"{quoted(text)} is past the limit of {MAX_MAGNITUDE:g}")
        mark = "," if "," in text else "." if "." in text else None
        if mark and not self._decimal:
            if re.fullmatch(_MAYBE_THOUSANDS, text):
                self._doubtful.setdefault(mark, text)
            else:
                self._sure_marks.add(mark)
        return value + 0.0  # -0.0 becomes 0.0

    def take_in(self, later: "NumberReader") -> None:
        """What another reader has seen of the same column."""
        self._sure_marks |= later._sure_marks
        for mark, text in later._doubtful.items():
            self._doubtful.setdefault(mark, text)

    def settle(self, source: object, advice: str) -> None:
        """Call after the last cell."""
        marks = self._sure_marks or ({"."} if self._point_by_default else set())
        for mark, text in self._doubtful.items():
            if marks != {mark}:
                raise DataError(
                    f"{source}: in the number {quoted(text)}, {mark!r} may mark decimals or "
                    f"thousands. {advice}"
                )
