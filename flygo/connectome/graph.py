"""A prepared connectome: annotated neurons and their edges, stored by sender. It is data and never changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.connectome.annotations import Annotations
from flygo.connectome.cell_indices import mark_indices
from flygo.connectome.populations import PLAYING_RULES, Populations, find_populations
from flygo.connectome.selection import CellSelector, LabelFilter, match_filters, resolve_selector, validate_indices
from flygo.errors import FlygoError

SIGNS = {
    "acetylcholine": 1.0,
    "gaba": -1.0,
    "glutamate": -1.0,
    "glycine": -1.0,
    "histamine": -1.0,
    "dopamine": 0.0,
    "serotonin": 0.0,
    "octopamine": 0.0,
}
UNKNOWN_SIGN = 0.5
STAND_IN_VERSION = 1


class Edges(NamedTuple):
    senders: IntArray
    targets: IntArray
    synapses: IntArray
    edge_indices: IntArray
    """The index of each edge in the connectome's edge arrays."""


@dataclass(frozen=True, eq=False, repr=False)
class Connectome(Annotations):
    name: str
    fingerprint: str
    """Of the source's content: neither the order of its rows nor the order of neurons here changes it."""
    stand_in_version: int
    """0 for wiring that was read from tables."""
    offsets: IntArray
    """int64 [neurons + 1]: neuron i sends the edges from offsets[i] up to offsets[i + 1]."""
    targets: IntArray
    """int32 [edges], ascending for each sender."""
    synapses: IntArray
    """uint16 [edges]."""
    input_totals: FloatArray
    """float32 [neurons]: all the synapses that each receives; 0 for some."""
    position_estimated: BoolArray
    former_fingerprints: tuple[str, ...] = ()
    """What earlier versions computed for the same tables, if they read some spellings differently."""

    def __repr__(self) -> str:
        return f"<Connectome {self.name}: {self.neuron_count:,} neurons, {self.edge_count:,} edges>"

    @property
    def is_stand_in(self) -> bool:
        return self.stand_in_version > 0

    @property
    def title(self) -> str:
        """The display name."""
        return f"{self.name} (generated wiring, not a real fly's)" if self.is_stand_in else self.name

    @property
    def synapse_count(self) -> int:
        return int(self.input_totals.sum(dtype=np.float64))

    @property
    def edge_count(self) -> int:
        return len(self.targets)

    @cached_property
    def signs(self) -> FloatArray:
        """float32 [neurons]: each sender's fast effect."""
        sign_by_code = np.array([SIGNS.get(name, UNKNOWN_SIGN) for name in self.transmitters.names], np.float32)
        return sign_by_code[self.transmitters.codes]

    @cached_property
    def populations(self) -> Populations:
        return find_populations(self)

    @cached_property
    def _id_order(self) -> IntArray:
        return np.argsort(self.ids).astype(np.int32)

    def matches_fingerprint(self, fingerprint: str) -> bool:
        """Return whether a fly that was saved with `fingerprint` belongs to this wiring."""
        return fingerprint == self.fingerprint or fingerprint in self.former_fingerprints

    def require_populations(self, *populations: str) -> None:
        """Raise if any of `populations` is empty. The default is those that a fly needs to play."""
        missing = [name for name in populations or PLAYING_RULES if not len(getattr(self.populations, name))]
        if missing:
            listing = ", ".join(
                f"{name} ({PLAYING_RULES[name]})" if name in PLAYING_RULES else name for name in missing
            )
            raise FlygoError(
                f'Connectome "{self.name}" has no cells of these populations: {listing}. '
                "Annotate them and prepare it again, or pass another --connectome."
            )

    def index_of(self, ids: IntArray | list[int]) -> IntArray:
        """Return the index of each neuron id, in the same shape."""
        try:
            id_array = np.asarray(ids, np.int64)
        except (TypeError, ValueError, OverflowError) as error:
            raise FlygoError(f"ids must be 64-bit integers, got {repr(ids)[:80]}.") from error
        ranks = np.searchsorted(self.ids, id_array, sorter=self._id_order).clip(max=self.neuron_count - 1)
        nearest = self._id_order[ranks]
        is_unknown = self.ids[nearest] != id_array
        if is_unknown.any():
            raise FlygoError(
                f'Connectome "{self.name}" has no neuron with id {id_array[is_unknown][0]}. '
                f"A near id is {self.ids[nearest][is_unknown][0]}."
            )
        return mark_indices(nearest)[()]

    def select(
        self,
        cells: "CellSelector | None" = None,
        *,
        type: LabelFilter = None,
        cell_class: LabelFilter = None,
        superclass: LabelFilter = None,
        subclass: LabelFilter = None,
        side: LabelFilter = None,
        transmitter: LabelFilter = None,
    ) -> IntArray:
        """Return `CellIndices` of the `cells` that pass every filter, in the order given and each once.

        `cells` holds ids, types ("LC4"), sided types ("LC4_R"), type prefixes ("KC*"), populations ("kenyon"),
        a mask of shape bool[neuron_count], or indices that this connectome returned.
        """
        filters = {
            "type": (self.types, type),
            "cell_class": (self.classes, cell_class),
            "superclass": (self.superclasses, superclass),
            "subclass": (self.subclasses, subclass),
            "side": (self.sides, side),
            "transmitter": (self.transmitters, transmitter),
        }
        if all(accepted is None for _, accepted in filters.values()):
            if cells is None:
                raise FlygoError("cells is None and no filter is given. Pass names, ids, a mask or a filter.")
            return resolve_selector(self, cells)
        mask = match_filters(self, filters)
        indices = resolve_selector(self, mask if cells is None else cells)
        return mark_indices(indices[mask[indices]])

    def edges_between(self, senders: CellSelector, receivers: "CellSelector | None" = None) -> Edges:
        """Return the edges that leave `senders`, in their order; with `receivers`, only those that reach one.

        Each argument is an integer array of indices, or anything else that `select` accepts.
        """
        senders = self._resolve_endpoints(senders)
        starts = self.offsets[senders]
        degrees = self.offsets[1:][senders] - starts
        edge_indices = np.arange(degrees.sum()) + np.repeat(starts - (np.cumsum(degrees) - degrees), degrees)
        edge_senders = np.repeat(senders, degrees)
        if receivers is not None:
            is_included = self._create_mask(receivers)[self.targets[edge_indices]]
            edge_senders, edge_indices = edge_senders[is_included], edge_indices[is_included]
        return self._create_edges(edge_senders, edge_indices)

    def find_incoming_edges(self, receivers: CellSelector) -> Edges:
        """Return the edges that reach `receivers`, ordered by sender. This scans every edge once."""
        edge_indices = np.flatnonzero(self._create_mask(receivers)[self.targets])
        return self._create_edges(np.searchsorted(self.offsets, edge_indices, side="right") - 1, edge_indices)

    def _resolve_endpoints(self, cells: CellSelector) -> IntArray:
        is_index_array = isinstance(cells, np.ndarray) and cells.dtype.kind in "iu"
        return validate_indices(self, np.asarray(cells) if is_index_array else self.select(cells))

    def _create_mask(self, cells: CellSelector) -> BoolArray:
        mask = np.zeros(self.neuron_count, bool)
        mask[self._resolve_endpoints(cells)] = True
        return mask

    def _create_edges(self, senders: IntArray, edge_indices: IntArray) -> Edges:
        targets, synapses = self.targets[edge_indices], self.synapses[edge_indices].astype(np.int32)
        return Edges(mark_indices(senders), mark_indices(targets), synapses, edge_indices)

    def matrix(self) -> Any:
        """Return the synapse counts as a SciPy CSR array, [sender, receiver]."""
        from scipy.sparse import csr_array

        parts = (self.synapses.astype(np.float32), self.targets, self.offsets.astype(np.int32))
        return csr_array(parts, shape=(self.neuron_count, self.neuron_count))
