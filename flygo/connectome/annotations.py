"""The attributes of each neuron, and the order in which neurons are stored."""

from dataclasses import dataclass, fields

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.labels import Labels

LABEL_COLUMNS = ("types", "superclasses", "classes", "subclasses", "sides", "transmitters")


@dataclass(frozen=True, eq=False)
class Annotations:
    ids: IntArray
    """int64. Too long for a float or for JavaScript."""
    types: Labels
    superclasses: Labels
    classes: Labels
    subclasses: Labels
    sides: Labels
    """"L", "R", "M" or ""."""
    transmitters: Labels
    """Lower case; "unclear" where the source says so, and "" where it has no row."""
    hex: IntArray
    """int16 [neurons, 2]: the eye column, or -1."""
    positions: FloatArray
    """float32 [neurons, 3] in 8 nm voxels; right is -x, dorsal -y, anterior -z. NaN until estimated."""

    @property
    def neuron_count(self) -> int:
        return len(self.ids)


def reorder_neurons(annotations: Annotations, order: IntArray) -> Annotations:
    columns = {field.name: getattr(annotations, field.name) for field in fields(Annotations)}
    return Annotations(
        **{name: column.take(order) if name in LABEL_COLUMNS else column[order] for name, column in columns.items()}
    )


def compute_locality_order(annotations: Annotations) -> IntArray:
    """Return an order that depends on content alone and makes co-active cells contiguous in memory."""
    types, classes, superclasses = annotations.types, annotations.classes, annotations.superclasses
    zones = [
        classes.matching("Kenyon_Cell"),
        classes.matching("MBON") | types.matching("APL", "DPM"),
        classes.matching("DAN") | types.match_prefix("PAM", "PPL1"),
        classes.matching("ALPN"),
        classes.matching("ALLN", "ALIN", "ALON", "olfactory"),
        superclasses.matching("descending_neuron"),
        superclasses.match_prefix("cb_"),
        superclasses.match_prefix("visual_"),
        superclasses.match_prefix("ol_"),
    ]
    zone = np.select(zones, range(len(zones)), len(zones))
    hex1, hex2 = annotations.hex.T
    order: IntArray = np.lexsort(
        (annotations.ids, hex2, hex1, types.codes, superclasses.codes, annotations.sides.codes, zone)
    )
    return order
