"""Parquet, through pyarrow."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mldf.tables import frames
from mldf.tables.limits import check_bytes, check_shape
from mldf.tables.reading import FileInfo, Request, parsing
from mldf.tables.source import Source


def recognises(source: Source) -> bool:
    return source.suffix == ".parquet" or source.start.startswith(b"PAR1\x15")


def read(source: Source, request: Request) -> tuple[pd.DataFrame, FileInfo]:
    content = pa.py_buffer(source.content())
    with parsing("a Parquet file"):
        file = pq.ParquetFile(content)
        _check_size(content, file.metadata)
        table = file.read(use_threads=False)
        table.validate(full=True)
        # pandas stores its index last, where the labels are expected.
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        names = table.column_names
        order = sorted(range(len(names)), key=lambda position: names[position] not in index)
        frame = pd.DataFrame({position: _series(table[position]) for position in order})
        frame.columns = [names[position] for position in order]
    return frames.with_text_names(frame), FileInfo(real_nulls=True)


def _series(column: Any) -> pd.Series:
    # Integers with gaps stay integers, since they may be long identifiers.
    return column.to_pandas(integer_object_nulls=True, date_as_object=False, use_threads=False)


def _check_size(content: Any, metadata: Any) -> None:
    """A repeated value takes next to no room in the file, even before compression."""
    check_shape(metadata.num_rows, metadata.num_columns)
    size = 0
    strings = set()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for position in range(metadata.num_columns):
            chunk = group.column(position)
            width = max(1, metadata.schema.column(position).length)
            size += max(chunk.total_uncompressed_size, chunk.num_values * width, 0)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                strings.add(chunk.path_in_schema)
    check_bytes(size, content.size)

    size = 0
    file = pq.ParquetFile(content, read_dictionary=sorted(strings))
    for group in range(metadata.num_row_groups if strings else 0):
        table = file.read_row_group(group, columns=sorted(strings), use_threads=False)
        table.validate(full=True)
        size += sum(_string_bytes(chunk) for column in table.columns for chunk in column.chunks)
        check_bytes(size, content.size)


def _string_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_string_bytes, array.flatten()))
    return _string_bytes(array.values) if pa.types.is_nested(array.type) else 0
