"""Reads selected columns of a Feather, Parquet or CSV table, under the column names of the MaleCNS layout."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from flygo.errors import FlygoError

TABLE_SUFFIXES = (".feather", ".arrow", ".ipc", ".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz")

_MALECNS_COLUMNS = {
    "bodyId": ("bodyId", "body"),
    "body_pre": ("body_pre", "bodyId_pre"),
    "body_post": ("body_post", "bodyId_post"),
    **{
        name: (name,)
        for name in (
            "superclass", "class", "subclass", "type", "somaSide", "rootSide", "somaLocation", "tosomaLocation",
            "assignedOlHex1", "assignedOlHex2", "consensus_nt", "weight",
        )
    },
}  # fmt: skip
_FLYWIRE_COLUMNS = {
    "bodyId": ("root_id", "pt_root_id"),
    "body_pre": ("pre_root_id", "pre_pt_root_id", "Presynaptic_ID"),
    "body_post": ("post_root_id", "post_pt_root_id", "Postsynaptic_ID"),
    "weight": ("syn_count", "Connectivity"),
    "superclass": ("super_class",),
    "class": ("class", "cell_class"),
    "subclass": ("sub_class", "cell_sub_class"),
    "type": ("primary_type", "Primary Cell Type", "cell_type"),
    "somaSide": ("side", "Soma side"),
    "consensus_nt": ("nt_type", "Predicted NT type", "top_nt"),
    **{name: (name,) for name in ("hemibrain_type", "position", "label", "p", "q")},
}
_KEY_COLUMNS = ("bodyId", "body_pre", "body_post")
_CSV_DELIMITERS = ",;\t|"
_CSV_NULLS = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "None", "NULL", "null")
_MAX_HEADER_BYTES = 1 << 16
_MAX_HEADER_LINE = 20
_BATCHES_PER_PARTITION = 32


class TableReader(ABC):
    """One table file. Text columns are returned as plain strings, and CSV files have only text columns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._report_errors():
            self._file_columns = self._read_column_names()
        self.is_flywire, self.columns = _match_columns(self._file_columns)
        """`columns` maps each recognised column to its index in the file."""

    def has_columns(self, *columns: str) -> bool:
        return all(column in self.columns for column in columns)

    def get_column_name(self, column: str) -> str:
        """Return a column's name in the file, or the name that its layout expects."""
        if column in self.columns:
            return self._file_columns[self.columns[column]]
        return _FLYWIRE_COLUMNS.get(column, (column,))[0] if self.is_flywire else column

    def require_columns(self, *columns: str) -> None:
        if missing := [self.get_column_name(column) for column in columns if column not in self.columns]:
            advice = "See docs/data.md for the layout." if self._file_columns else "CSV needs a header and UTF-8."
            raise FlygoError(f"{self.path} has no column {', '.join(missing)}. {advice}")

    def list_partitions(self) -> list[range]:
        """Return the parts of the table that can be read in parallel."""
        return [range(1)]

    def iterate_batches(self, columns: Sequence[str], partition: range) -> Iterator[Any]:
        indices = sorted(self.columns[column] for column in columns)
        names = sorted(columns, key=self.columns.__getitem__)
        with self._report_errors():
            for batch in self._read_batches(indices, partition):
                yield pa.record_batch([_decode_strings(array) for array in batch.columns], names)

    def read_table(self, required: Sequence[str], optional: Sequence[str] = ()) -> Any:
        """Return a PyArrow table. An `optional` column that the file lacks is all null."""
        self.require_columns(*required)
        columns = [column for column in (*required, *optional) if column in self.columns]
        batches = [batch for partition in self.list_partitions() for batch in self.iterate_batches(columns, partition)]
        table = pa.Table.from_batches(batches) if batches else pa.table({column: pa.nulls(0) for column in columns})
        for column in optional:
            if column not in columns:
                table = table.append_column(column, pa.nulls(table.num_rows))
        return table

    @abstractmethod
    def _read_column_names(self) -> list[str]: ...

    @abstractmethod
    def _read_batches(self, indices: list[int], partition: range) -> Iterator[Any]: ...

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise FlygoError(f"Could not read {self.path}: {error}. Copy or export it again.") from error


class _FeatherReader(TableReader):
    def list_partitions(self) -> list[range]:
        batches = range(self._batch_count)
        return [batches[start : start + _BATCHES_PER_PARTITION] for start in batches[::_BATCHES_PER_PARTITION]]

    def _read_column_names(self) -> list[str]:
        with pa.OSFile(str(self.path)) as file:
            reader = pa.ipc.open_file(file)
            self._batch_count = reader.num_record_batches
            return list(reader.schema.names)

    def _read_batches(self, indices: list[int], partition: range) -> Iterator[Any]:
        with pa.OSFile(str(self.path)) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=indices, use_threads=False))
            yield from map(reader.get_batch, partition)


class _ParquetReader(TableReader):
    def list_partitions(self) -> list[range]:
        return [range(row_group, row_group + 1) for row_group in range(self._row_group_count)]

    def _open_file(self) -> Any:
        from pyarrow import parquet

        return parquet.ParquetFile(self.path)

    def _read_column_names(self) -> list[str]:
        with self._open_file() as file:
            self._row_group_count = file.num_row_groups
            return list(file.schema_arrow.names)

    def _read_batches(self, indices: list[int], partition: range) -> Iterator[Any]:
        with self._open_file() as file:
            yield from file.iter_batches(row_groups=partition, columns=[self._file_columns[index] for index in indices])


class _CsvReader(TableReader):
    def _read_column_names(self) -> list[str]:
        """Return the fields of the first line that names an id column. Titles and comments above it are skipped."""
        with pa.input_stream(self.path) as stream:
            lines = stream.read(_MAX_HEADER_BYTES).splitlines(keepends=True)[:_MAX_HEADER_LINE]
        self._data_offset = 0
        for line in lines:
            self._data_offset += len(line)
            text = line.decode("utf-8-sig", "replace")
            for delimiter in _CSV_DELIMITERS:
                fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                if len(fields) > 1 and _match_columns(fields)[1].keys() & set(_KEY_COLUMNS):
                    self._delimiter = delimiter
                    return fields
        return []

    def _read_batches(self, indices: list[int], partition: range) -> Iterator[Any]:
        from pyarrow import csv as arrow_csv

        names = [str(index) for index in range(len(self._file_columns))]
        with pa.input_stream(self.path) as stream:
            stream.read(self._data_offset)
            for batch in arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(column_names=names, use_threads=False),
                arrow_csv.ParseOptions(
                    delimiter=self._delimiter, newlines_in_values=True, invalid_row_handler=_skip_blank_row
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), include_columns=[names[index] for index in indices]
                ),
            ):
                yield _clean_csv_batch(batch)


def open_table(path: Path) -> TableReader:
    reader_type: type[TableReader] = _FeatherReader
    if path.suffix.lower() == ".parquet":
        reader_type = _ParquetReader
    elif path.suffix.lower() in (".csv", ".tsv", ".gz"):
        reader_type = _CsvReader
    return reader_type(path)


def _match_columns(file_columns: Sequence[str]) -> tuple[bool, dict[str, int]]:
    """Return whether the columns are FlyWire's, and the index of each recognised one."""

    def normalize_name(name: str) -> str:
        return re.sub(r"[\s_.-]", "", name).lower()

    indices = {normalize_name(name): index for index, name in reversed(list(enumerate(file_columns)))}

    def match_layout(layout: dict[str, tuple[str, ...]]) -> dict[str, int]:
        return {
            column: file_columns.index(alias) if alias in file_columns else indices[normalize_name(alias)]
            for column, aliases in layout.items()
            for alias in reversed(aliases)
            if normalize_name(alias) in indices
        }

    malecns, flywire = match_layout(_MALECNS_COLUMNS), match_layout(_FLYWIRE_COLUMNS)
    is_flywire = not malecns.keys() & set(_KEY_COLUMNS) and bool(flywire.keys() & set(_KEY_COLUMNS))
    return is_flywire, flywire if is_flywire else malecns


def _decode_strings(array: Any) -> Any:
    """Convert the dictionary and view encodings of pandas and Polars, which most Arrow functions do not accept."""
    if pa.types.is_dictionary(array.type):
        return _decode_strings(array.dictionary).take(array.indices)
    return array.cast(pa.string()) if array.type in (pa.string_view(), pa.large_string()) else array


def _skip_blank_row(row: Any) -> str:
    return "error" if row.text.strip(f" \r\n\x1a{_CSV_DELIMITERS}") else "skip"


def _clean_csv_batch(batch: Any) -> Any:
    """Trim every cell, convert the spellings of a missing value to null, and drop rows that are all null."""
    arrays = [pc.utf8_trim_whitespace(array) for array in batch.columns]
    arrays = [pc.if_else(pc.is_in(array, pa.array(_CSV_NULLS)), None, array) for array in arrays]
    return pa.record_batch(arrays, batch.schema.names).filter(pc.is_valid(pc.coalesce(*arrays)))
