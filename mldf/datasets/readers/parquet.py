"""Parquet, through pyarrow."""

from pathlib import Path
from typing import Any

import pandas as pd

from mldf.datasets.grid import Grid
from mldf.datasets.limits import check_bytes, check_shape
from mldf.datasets.readers.sheet import Request, Sheet, parsing


def read(path: Path, request: Request) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with path.open("rb") as stream, parsing("a Parquet file"):
        source = pa.BufferReader(stream.read())
        outline = pq.ParquetFile(source)
        _check_size(outline.metadata, source.size())
        # As dictionaries, a long string that is repeated a million times is held once.
        shared = _dictionary_strings(outline.metadata)
        table = pq.ParquetFile(source, read_dictionary=shared).read(use_threads=False)
        table.validate(full=True)
        columns = {
            position: _series(column, declared=pa.types.is_dictionary(field.type))
            for position, (field, column) in enumerate(
                zip(outline.schema_arrow, table.columns, strict=True)
            )
        }
        frame = pd.DataFrame(columns).set_axis(table.column_names, axis=1)
    return Sheet(Grid.of(frame, keep=request.as_text))


def _chunks(metadata: Any) -> list[tuple[int, Any]]:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return [(n, group.column(n)) for group in groups for n in range(metadata.num_columns)]


def _check_size(metadata: Any, packed: int) -> None:
    check_shape(metadata.num_rows, metadata.num_columns)
    size = 0
    for position, chunk in _chunks(metadata):
        # A run of equal values takes next to no room, even before compression.
        width = max(1, metadata.schema.column(position).length)
        size += max(chunk.total_uncompressed_size, chunk.num_values * width, 0)
    check_bytes(size, packed)


def _dictionary_strings(metadata: Any) -> list[str]:
    strings = [chunk for _, chunk in _chunks(metadata) if chunk.physical_type == "BYTE_ARRAY"]
    delta = {chunk.path_in_schema for chunk in strings if "DELTA" in "".join(chunk.encodings)}
    return sorted({chunk.path_in_schema for chunk in strings} - delta)


def _series(column: Any, declared: bool) -> pd.Series:
    # Integers with gaps stay integers, since they may be long identifiers.
    series = column.to_pandas(integer_object_nulls=True, date_as_object=False, use_threads=False)
    if isinstance(series.dtype, pd.CategoricalDtype) and not declared:
        return series.astype(object)
    return series
