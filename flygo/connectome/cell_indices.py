"""The array type that distinguishes neuron indices from neuron ids, which are integers too."""

from typing import Any

import numpy as np

from flygo.arrays import IntArray

_SUBSET_FUNCTIONS = (np.concatenate, np.hstack, np.append, np.unique, np.union1d, np.intersect1d, np.setdiff1d)


class CellIndex(np.int32):
    """One element of `CellIndices`."""


class CellIndices(np.ndarray[Any, np.dtype[np.int32]]):
    """int32 indices into a connectome's arrays. `Connectome.select` reads all other integers as ids.

    Elements, slices, concatenations and set operations keep the type. Arithmetic returns plain arrays.
    """

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return CellIndex(item) if type(item) is np.int32 else item

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(function, types, args, kwargs)
        keeps_type = function in _SUBSET_FUNCTIONS and isinstance(result, np.ndarray) and result.dtype == np.int32
        return result.view(CellIndices) if keeps_type else result

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def mark_indices(indices: IntArray) -> IntArray:
    """Return `indices` as `CellIndices`, without a copy if they are int32 already."""
    return np.asarray(indices, np.int32).view(CellIndices)
