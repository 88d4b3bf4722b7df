"""Game records and opening lists: psq, SGF, pos and Gomocup offsets."""

from flygo.games.gomoku.records.files import (
    FORMATS,
    format_records,
    parse_records,
    read_all_records,
    read_records,
    scan_records,
    write_records,
)
from flygo.games.gomoku.records.record import Record
from flygo.games.gomoku.records.text import MAX_BYTES

__all__ = [
    "FORMATS",
    "MAX_BYTES",
    "Record",
    "format_records",
    "parse_records",
    "read_all_records",
    "read_records",
    "scan_records",
    "write_records",
]
