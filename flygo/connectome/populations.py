"""The groups of neurons that flygo uses, chosen from annotations alone."""

from dataclasses import dataclass, fields

import numpy as np

from flygo.arrays import IntArray
from flygo.connectome.annotations import Annotations
from flygo.connectome.cell_indices import mark_indices

PLAYING_RULES = {
    "kenyon": 'class "Kenyon_Cell"',
    "mbon": 'class "MBON"',
    "pam": 'type "PAM..."',
    "ppl1": 'type "PPL1..."',
    "projection": 'class "ALPN"',
    "descending": 'superclass "descending_neuron"',
}
"""The populations without which no fly can play, and how the tables mark them."""


@dataclass(frozen=True, eq=False)
class Populations:
    """Each population's ascending `CellIndices`."""

    kenyon: IntArray
    mbon: IntArray
    pam: IntArray
    ppl1: IntArray
    apl: IntArray
    dpm: IntArray
    projection: IntArray
    local: IntArray
    photoreceptors: IntArray
    l1: IntArray
    """Only those with an eye column, as for `l2`."""
    l2: IntArray
    visual_projection: IntArray
    descending: IntArray
    front_legs: IntArray
    middle_legs: IntArray
    hind_legs: IntArray
    wings: IntArray
    halteres: IntArray
    neck: IntArray
    tactile: IntArray

    def to_dict(self) -> dict[str, IntArray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def find_populations(cells: Annotations) -> Populations:
    types, classes, superclasses, subclasses = cells.types, cells.classes, cells.superclasses, cells.subclasses
    # Sensory and descending neurons fill the subclass column with the same words as motor neurons.
    is_motor = superclasses.matching("vnc_motor")
    has_eye_column = cells.hex[:, 0] >= 0
    masks = {
        "kenyon": classes.matching("Kenyon_Cell"),
        "mbon": classes.matching("MBON"),
        "pam": types.match_prefix("PAM"),
        "ppl1": types.match_prefix("PPL1"),
        "apl": types.matching("APL"),
        "dpm": types.matching("DPM"),
        "projection": classes.matching("ALPN"),
        "local": classes.matching("ALLN"),
        "photoreceptors": classes.matching("visual"),
        "l1": types.matching("L1") & has_eye_column,
        "l2": types.matching("L2") & has_eye_column,
        "visual_projection": superclasses.matching("visual_projection"),
        "descending": superclasses.matching("descending_neuron"),
        "front_legs": is_motor & subclasses.matching("fl"),
        "middle_legs": is_motor & subclasses.matching("ml"),
        "hind_legs": is_motor & subclasses.matching("hl"),
        "wings": is_motor & subclasses.matching("wm"),
        "halteres": is_motor & subclasses.matching("hm"),
        "neck": superclasses.matching("vnc_motor", "cb_motor") & subclasses.matching("nm"),
        "tactile": superclasses.matching("vnc_sensory") & classes.matching("mechanosensory_tactile"),
    }
    return Populations(**{name: mark_indices(np.flatnonzero(mask)) for name, mask in masks.items()})
