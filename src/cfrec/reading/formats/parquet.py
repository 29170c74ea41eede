"""Parquet, through pyarrow."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from cfrec.errors import DataError, missing_extra
from cfrec.reading.formats.cells import ROWS_A_BLOCK, cell, in_blocks
from cfrec.reading.sources import Source, opened


def blocks(source: Source) -> Iterator[str]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise missing_extra(f"{source} is a Parquet file. Reading it", "formats") from None

    def texts(column: Any) -> list[str]:
        kind = column.type
        if pyarrow.types.is_timestamp(kind):  # in UTC; Python's own times have no nanoseconds
            column = column.cast(pyarrow.timestamp(kind.unit)).cast("string")
        elif pyarrow.types.is_float32(kind):  # 4.1, and not 4.099999904632568
            column = column.cast("string").cast("float64")
        return list(map(cell, column.to_pylist()))

    def flat(table: Any) -> Any:
        is_nested = any(map(pyarrow.types.is_struct, table.schema.types))
        return flat(table.flatten()) if is_nested else table

    with opened(source) as file:
        try:
            whole = parquet.ParquetFile(file)
            names = flat(whole.schema_arrow.empty_table()).column_names
            header = ["" if name.startswith("__index_level_") else name for name in names]
            tables = (flat(pyarrow.table(batch)) for batch in whole.iter_batches(ROWS_A_BLOCK))
            rows = (row for table in tables for row in zip(*map(texts, table.columns)))
            yield from in_blocks(chain([header], rows))
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise DataError(f"Cannot read {source} as Parquet ({error}). Save it again.") from error
