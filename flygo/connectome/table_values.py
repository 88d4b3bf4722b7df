"""Converts table columns to ids, labels and coordinates, whichever type or spelling their writer chose."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.labels import Labels
from flygo.connectome.table_reader import TableReader
from flygo.errors import FlygoError

_MISSING = ("", "na", "nan", "none", "null")
SIDE_SPELLINGS = {
    "L": ("l", "left", "lhs"),
    "R": ("r", "right", "rhs"),
    "M": ("m", "mid", "middle", "midline", "center", "centre"),
    "": (*_MISSING, "unknown", "unclear", "bilateral"),
}
TRANSMITTER_SPELLINGS = {
    "acetylcholine": ("acetylcholine", "ach", "cholinergic"),
    "gaba": ("gaba", "gabaergic"),
    "glutamate": ("glutamate", "glut", "glu", "glutamatergic"),
    "glycine": ("glycine", "gly", "glycinergic"),
    "histamine": ("histamine", "hist", "his", "ha", "histaminergic"),
    "dopamine": ("dopamine", "da", "dop", "dopaminergic"),
    "serotonin": ("serotonin", "ser", "5ht", "serotonergic"),
    "octopamine": ("octopamine", "oct", "oa", "octopaminergic"),
    "unclear": ("unclear", "unknown"),
    "": _MISSING,
}
"""Spellings are compared in lower case, without spaces and punctuation."""

_MAX_LISTED_VALUES = 10
_MAX_SCIENTIFIC_INTEGER = 1e11
"""From this value on, spreadsheets write rounded scientific notation. Below it, only exact values are so written."""
_NUMBER = r"-?\d+\.?\d*(?:[eE][-+]?\d+)?"
_POINT_PATTERN = rf"^[^-\d]*(?P<x>{_NUMBER})[,;\s]+(?P<y>{_NUMBER})[,;\s]+(?P<z>{_NUMBER})\D*$"


def parse_integers(reader: TableReader, table: Any, column: str) -> IntArray:
    """Return a column as int64. Floats and text are accepted only if they cannot have been rounded."""
    values = table[column]
    location = f"Column {reader.get_column_name(column)} of {reader.path}"
    if values.null_count:
        raise FlygoError(f"{location} has empty cells. Fill in or remove those rows.")
    try:
        if pa.types.is_string(values.type):
            values = _parse_integer_texts(values)
        elif pa.types.is_floating(values.type):
            _require_exact_integers(values, 2.0 ** (np.finfo(values.type.to_pandas_dtype()).nmant + 1))
        integers: IntArray = values.cast(pa.int64()).to_numpy()
    except (pa.ArrowException, ValueError) as error:
        raise FlygoError(f"{location} must hold exact integers: {error}. Export it as int64.") from error
    return integers


def _parse_integer_texts(texts: Any) -> Any:
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        if len(ambiguous := texts.filter(pc.match_substring_regex(texts, r"^\d{1,3}\.\d{3}$"))):
            raise ValueError(f"the point in {ambiguous[0]} may be a thousands separator") from None
        texts = pc.replace_substring_regex(texts, r"^\+?(\d+)(\.0*)?$", r"\1")
    is_plain = pc.match_substring_regex(texts, r"^-?\d+$")
    floats = pc.if_else(is_plain, "0", texts).cast(pa.float64())
    _require_exact_integers(floats, _MAX_SCIENTIFIC_INTEGER)
    return pc.if_else(is_plain, texts, floats.cast(pa.int64()).cast(pa.string()))


def _require_exact_integers(values: Any, limit: float) -> None:
    numbers = values.to_numpy()
    is_exact = (np.abs(numbers) < limit) & (numbers == np.floor(numbers))
    if not is_exact.all():
        raise ValueError(f"{numbers[~is_exact][0]} is a fraction or may have been rounded")


def parse_floats(reader: TableReader, table: Any, column: str) -> FloatArray:
    """Return a column as float64, with NaN for null."""
    try:
        numbers: FloatArray = table[column].cast(pa.float64()).to_numpy()
    except pa.ArrowException as error:
        raise FlygoError(
            f"Column {reader.get_column_name(column)} of {reader.path} must hold numbers: {error}."
        ) from error
    return numbers


def parse_points(reader: TableReader, table: Any, column: str) -> FloatArray:
    """Return float32[row_count, 3] from lists or from text such as "[1 2 3]", with NaN for a missing point."""
    values, points = table[column].combine_chunks(), np.full((table.num_rows, 3), np.nan, np.float32)
    try:
        if pa.types.is_string(values.type):
            for axis, texts in enumerate(pc.extract_regex(values, _POINT_PATTERN).flatten()):
                points[:, axis] = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
        elif values.null_count < len(values):
            lists = values.cast(pa.list_(pa.float64()))
            is_point = pc.equal(pc.list_value_length(lists), 3).fill_null(False)
            coordinates = lists.filter(is_point).flatten().to_numpy(zero_copy_only=False)
            points[np.flatnonzero(is_point)] = coordinates.reshape(-1, 3)
    except pa.ArrowException as error:
        raise FlygoError(
            f"Column {reader.get_column_name(column)} of {reader.path} must hold [x, y, z]: {error}."
        ) from error
    points[~np.isfinite(points).all(axis=1)] = np.nan
    return points


def parse_labels(reader: TableReader, table: Any, column: str) -> Labels:
    try:
        texts = table[column].cast(pa.string()).fill_null("")
    except pa.ArrowException as error:
        raise FlygoError(
            f"Column {reader.get_column_name(column)} of {reader.path} must hold text: {error}."
        ) from error
    if pa.types.is_floating(table[column].type):
        # pandas stores a column without any value as NaN.
        texts = pc.if_else(pc.equal(texts, "nan"), "", texts)
    names = pc.unique(texts).sort()
    return Labels(pc.index_in(texts, names).to_numpy(), tuple(names.to_pylist()))


def normalize_labels(
    reader: TableReader, column: str, labels: Labels, spellings: Mapping[str, tuple[str, ...]]
) -> Labels:
    """Replace each name of `labels` by its key in `spellings`, or raise an error that lists the unknown names."""
    canonical_names = {spelling: name for name, variants in spellings.items() for spelling in variants}
    keys = {name: re.sub(r"[\W_]", "", name).lower() for name in labels.names}
    if unknown := [repr(name[:40]) for name, key in keys.items() if key not in canonical_names]:
        raise FlygoError(
            f"Column {reader.get_column_name(column)} of {reader.path} has unknown values: "
            f"{', '.join(unknown[:_MAX_LISTED_VALUES])}{', ...' * (len(unknown) > _MAX_LISTED_VALUES)}. "
            f"Use {', '.join(filter(None, spellings))}, or leave the cell empty."
        )
    return labels.map_names(lambda name: canonical_names[keys[name]])


def match_rows(ids: IntArray, row_ids: IntArray) -> IntArray:
    """Return for each of `ids` the index of its first occurrence in `row_ids`, or -1."""
    rows: IntArray = pc.index_in(ids, pa.array(row_ids, pa.int64())).fill_null(-1).to_numpy()
    return rows
