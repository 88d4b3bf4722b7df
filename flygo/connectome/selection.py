"""Resolves names, ids, masks and annotation filters to neuron indices."""

import difflib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from flygo.arrays import Array, BoolArray, IntArray
from flygo.connectome.cell_indices import CellIndex, CellIndices, mark_indices
from flygo.connectome.labels import Labels
from flygo.errors import FlygoError

if TYPE_CHECKING:
    from flygo.connectome.graph import Connectome

CellSelector: TypeAlias = "str | int | np.integer | Array | Iterable[CellSelector]"
LabelFilter: TypeAlias = str | Iterable[str] | None

_MAX_QUOTED_LENGTH = 80


def resolve_selector(connectome: "Connectome", cells: CellSelector) -> IntArray:
    """Return the indices of `cells` in the order given, each once."""
    indices = _resolve_with_duplicates(connectome, cells)
    _, first_occurrences = np.unique(indices, return_index=True)
    return mark_indices(indices[np.sort(first_occurrences)])


def validate_indices(connectome: "Connectome", indices: IntArray) -> IntArray:
    """Return `indices` as a plain one-dimensional array, or raise if one is out of range."""
    indices = np.asarray(indices).ravel()
    out_of_range = (indices < 0) | (indices >= connectome.neuron_count)
    if out_of_range.any():
        raise FlygoError(
            f'Neuron indices of "{connectome.name}" must be between 0 and {connectome.neuron_count - 1}, '
            f"got {indices[out_of_range][0]}. Convert ids to indices with select()."
        )
    return indices


def match_filters(connectome: "Connectome", filters: Mapping[str, tuple[Labels, LabelFilter]]) -> BoolArray:
    """Return bool[neuron_count]: the cells that pass every filter. Keys are parameter names, for error messages."""
    mask = np.ones(connectome.neuron_count, bool)
    for parameter, (labels, accepted) in filters.items():
        if accepted is None:
            continue
        values = list(accepted) if isinstance(accepted, Iterable) and not isinstance(accepted, str) else [accepted]
        matches = np.zeros_like(mask)
        for value in values:
            if not isinstance(value, str):
                raise FlygoError(f"{parameter} must be a string or a list of strings, got {_quote_value(value)}.")
            if not (match := _match_pattern(labels, value)).any():
                raise FlygoError(
                    f'Connectome "{connectome.name}" has no cells with {parameter}={_quote_value(value)}. '
                    + (_suggest_names(value, labels.names) or f"Values include {', '.join(labels.names[-8:])}.")
                )
            matches |= match
        mask &= matches
    return mask


def _resolve_with_duplicates(connectome: "Connectome", cells: object) -> IntArray:
    if isinstance(cells, CellIndices | CellIndex):
        return validate_indices(connectome, np.asarray(cells))
    if isinstance(cells, str | int | np.integer) and not isinstance(cells, bool):
        return np.asarray(_resolve_name(connectome, str(cells)))
    if hasattr(cells, "__array__"):
        array = np.asarray(cells).ravel()
        if array.dtype == bool:
            return _resolve_mask(connectome, array)
        if array.dtype.kind in "iu":
            return np.asarray(connectome.index_of(array))
        cells = array.tolist()
    if not isinstance(cells, Iterable) or isinstance(cells, bytes):
        raise FlygoError(
            f"cells must be names, integer ids, a boolean mask or a result of select(), got {_quote_value(cells)}."
        )
    items = list(cells)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        return _resolve_mask(connectome, np.array(items))
    return np.concatenate([np.empty(0, np.int32), *(_resolve_with_duplicates(connectome, item) for item in items)])


def _resolve_mask(connectome: "Connectome", mask: BoolArray) -> IntArray:
    if len(mask) != connectome.neuron_count:
        raise FlygoError(f"A mask for cells must have {connectome.neuron_count} elements, got {len(mask)}.")
    return np.flatnonzero(mask)


def _resolve_name(connectome: "Connectome", name: str) -> IntArray:
    if name.isdecimal() and len(name) < 20 and int(name) < 2**63:
        return connectome.index_of([int(name)])
    mask = _match_pattern(connectome.types, name)
    if not mask.any() and name.endswith(("_L", "_R")):
        mask = connectome.types.matching(name[:-2]) & connectome.sides.matching(name[-1])
    populations = connectome.populations.to_dict()
    indices = np.flatnonzero(mask) if name and mask.any() else populations.get(name)
    if indices is None or not len(indices):
        advice = (
            _suggest_names(name, (*populations, *connectome.types.names)) or "`flygo info --types` lists its types."
        )
        raise FlygoError(f'Connectome "{connectome.name}" has no cells of type "{name[:_MAX_QUOTED_LENGTH]}". {advice}')
    return indices


def _match_pattern(labels: Labels, pattern: str) -> BoolArray:
    return labels.match_prefix(pattern[:-1]) if pattern.endswith("*") else labels.matching(pattern)


def _suggest_names(name: str, candidates: Iterable[str]) -> str:
    by_lower_case = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    matches = difflib.get_close_matches(name[:_MAX_QUOTED_LENGTH].lower(), by_lower_case, 5)
    return f"Near matches: {', '.join(by_lower_case[match] for match in matches)}." if matches else ""


def _quote_value(value: object) -> str:
    return repr(value)[:_MAX_QUOTED_LENGTH]
