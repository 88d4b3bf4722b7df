"""A dictionary-encoded text column with one value for each neuron."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flygo.arrays import BoolArray, IntArray


@dataclass(frozen=True, eq=False)
class Labels:
    codes: IntArray
    names: tuple[str, ...]
    """Sorted, so that codes sort as their names do. A neuron without a value has the empty name."""

    @classmethod
    def from_texts(cls, values: Sequence[str | None]) -> "Labels":
        names = tuple(sorted({value or "" for value in values}))
        code_by_name = {name: code for code, name in enumerate(names)}
        return cls(np.array([code_by_name[value or ""] for value in values], np.int32), names)

    @classmethod
    def from_codes(cls, codes: IntArray, names: Sequence[str]) -> "Labels":
        """Build labels from indices into `names`, which may be unsorted, repeated or unused."""
        used_codes, inverse = np.unique(codes, return_inverse=True)
        return cls.from_texts([names[code] for code in used_codes]).take(inverse)

    def __getitem__(self, neuron: int) -> str:
        return self.names[int(self.codes[neuron])]

    def texts(self, neurons: IntArray | slice = slice(None)) -> list[str]:
        return [self.names[code] for code in self.codes[neurons].tolist()]

    def matching(self, *values: str) -> BoolArray:
        """Return bool[neuron_count]: the neurons whose name is one of `values`."""
        return np.array([name in values for name in self.names], bool)[self.codes]

    def match_prefix(self, *prefixes: str) -> BoolArray:
        return np.array([name.startswith(prefixes) for name in self.names], bool)[self.codes]

    def counts(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.codes, minlength=len(self.names)).tolist(), strict=True))

    def take(self, neurons: IntArray) -> "Labels":
        return Labels(self.codes[neurons], self.names)

    def map_names(self, function: Callable[[str], str]) -> "Labels":
        return Labels.from_codes(self.codes, [function(name) for name in self.names])

    def assign_name(self, mask: BoolArray, name: str) -> "Labels":
        return Labels.from_codes(np.where(mask, len(self.names), self.codes), (*self.names, name))

    def fill_empty(self, fallback: "Labels") -> "Labels":
        """Replace each empty name by the neuron's name in `fallback`."""
        codes = np.where(self.matching(""), fallback.codes + len(self.names), self.codes)
        return Labels.from_codes(codes, (*self.names, *fallback.names))
