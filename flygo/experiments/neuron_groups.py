"""Assigns every neuron to one of a few groups, for charts, colours and correlations."""

import numpy as np

from flygo.arrays import BoolArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.connectome.labels import Labels


def assign_neuron_groups(connectome: Connectome) -> Labels:
    """Return each neuron's group: the first one in `members` that contains it."""
    cells, superclasses = connectome.populations, connectome.superclasses
    members: dict[str, IntArray | BoolArray] = {
        "kenyon": cells.kenyon,
        "mbon": cells.mbon,
        "pam": cells.pam,
        "ppl1": cells.ppl1,
        "apl": cells.apl,
        "projection": cells.projection,
        "descending": cells.descending,
        "visual_projection": cells.visual_projection,
        "optic": superclasses.match_prefix("ol_", "visual_"),
        "wing_motor": np.concatenate([cells.wings, cells.halteres]),
        "leg_motor": np.concatenate([cells.front_legs, cells.middle_legs, cells.hind_legs]),
        "neck_motor": cells.neck,
        "sensory": superclasses.matching(*(name for name in superclasses.names if "sensory" in name)),
        "cord": superclasses.match_prefix("vnc_", "ascending"),
        "central": np.ones(connectome.neuron_count, bool),
    }
    names = tuple(sorted(members))
    codes = np.empty(connectome.neuron_count, np.uint8)
    for name in reversed(members):
        codes[members[name]] = names.index(name)
    return Labels(codes, names)
