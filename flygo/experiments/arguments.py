"""Converts the Python API's cell and path arguments, with errors that name the parameter."""

import os
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from flygo.arrays import IntArray
from flygo.connectome.graph import Connectome
from flygo.connectome.selection import CellSelector
from flygo.errors import FlygoError

OptionalCells: TypeAlias = "CellSelector | None"
CellGroups: TypeAlias = "CellSelector | Mapping[str, CellSelector]"
"""A list of names is one group for each name, and a dict one group for each key."""


def select_cells(connectome: Connectome, name: str, cells: CellSelector) -> IntArray:
    """Return the indices of `cells`, the value of the parameter `name`, in the order given."""
    try:
        return np.asarray(connectome.select(cells))
    except FlygoError as error:
        raise FlygoError(f"{name}: {error}") from None


def select_groups(connectome: Connectome, name: str, groups: CellGroups) -> dict[str, IntArray]:
    """Return the indices of each non-empty group, by label."""
    if isinstance(groups, str):
        groups = [groups]
    if isinstance(groups, list | tuple) and all(isinstance(group, str) for group in groups):
        groups = {str(group): group for group in groups}
    labelled = groups if isinstance(groups, Mapping) else {"cells": groups}
    selected = {str(label): select_cells(connectome, name, cells) for label, cells in labelled.items()}
    if not selected or not all(len(indices) for indices in selected.values()):
        raise FlygoError(f"{name} must select at least one cell in each group, got {reprlib.repr(groups)}.")
    return selected


def describe_cells(connectome: Connectome, indices: IntArray) -> dict[str, Any]:
    """Return the table columns that identify the cells at `indices`."""
    return {
        "id": connectome.ids[indices],
        "type": connectome.types.texts(indices),
        "superclass": connectome.superclasses.texts(indices),
        "side": connectome.sides.texts(indices),
    }


def require_path(name: str, path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise FlygoError(f"{name} must be a path, got {reprlib.repr(path)}.")
    return Path(path).expanduser()
