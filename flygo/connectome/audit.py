"""Checks a connectome for the common errors of reading one: direction, signs and missing populations."""

import numpy as np

from flygo.arrays import IntArray
from flygo.connectome import published
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import SIGNS, Connectome
from flygo.connectome.registry import MALECNS
from flygo.errors import FlygoError

_EXPECTED_SIGNS = {
    "kenyon": ("Kenyon cells", 1),
    "apl": ("APL cells", -1),
    "pam": ("PAM cells", 0),
    "ppl1": ("PPL1 cells", 0),
    "photoreceptors": ("photoreceptors", -1),
}
_EFFECTS = {1: "excite", -1: "inhibit", 0: "have no fast effect"}


def audit_connectome(connectome: Connectome) -> list[CheckResult]:
    results = [_check_direction(connectome), _check_signs(connectome), _check_populations(connectome)]
    return [*results, _check_published_counts(connectome)] if connectome.name == MALECNS else results


def _count_synapses(connectome: Connectome, senders: IntArray, receivers: IntArray) -> int:
    return int(connectome.edges_between(senders, receivers).synapses.sum())


def _check_direction(connectome: Connectome) -> CheckResult:
    cells, motor = connectome.populations, np.flatnonzero(connectome.superclasses.matching("vnc_motor"))
    pathways = {
        "Kenyon cells send {:,} synapses to MBONs and get {:,} back.": (cells.kenyon, cells.mbon),
        "Descending neurons send {:,} synapses to motor neurons and get {:,} back.": (cells.descending, motor),
    }
    counts = {
        template: (_count_synapses(connectome, senders, receivers), _count_synapses(connectome, receivers, senders))
        for template, (senders, receivers) in pathways.items()
    }
    counts = {template: pair for template, pair in counts.items() if any(pair)}
    if not counts:
        return CheckResult("direction", "not applicable", "There is no Kenyon-to-MBON or descending-to-motor pathway.")
    is_forward = all(forward > backward for forward, backward in counts.values())
    detail = " ".join(template.format(*pair) for template, pair in counts.items())
    advice = "" if is_forward else " Are body_pre and body_post swapped?"
    return create_check_result("direction", is_forward, detail + advice)


def _check_signs(connectome: Connectome) -> CheckResult:
    # Version 0.1 stored any spelling, such as "glut", as a transmitter of unknown sign.
    if unrecognised := sorted(set(connectome.transmitters.names) - {*SIGNS, "unclear", ""}):
        detail = f"These transmitter names have no sign: {', '.join(unrecognised[:10])}. Prepare the tables again."
        return CheckResult("signs", "fail", detail)
    fractions = {}
    for population, (label, sign) in _EXPECTED_SIGNS.items():
        if len(cells := getattr(connectome.populations, population)):
            fractions[f"{label} {_EFFECTS[sign]}"] = float((connectome.signs[cells] == sign).mean())
    unknown_text = f"{int((~connectome.transmitters.matching(*SIGNS)).sum()):,} neurons have no known transmitter."
    if not fractions:
        return CheckResult("signs", "not applicable", unknown_text)
    listing = ", ".join(f"{fraction:.0%} of {claim}" for claim, fraction in fractions.items())
    return create_check_result("signs", min(fractions.values()) > 0.5, f"{listing}. {unknown_text}")


def _check_populations(connectome: Connectome) -> CheckResult:
    try:
        connectome.require_populations()
    except FlygoError as error:
        return CheckResult("populations", "fail", str(error))
    absent = ", ".join(name for name, cells in connectome.populations.to_dict().items() if not len(cells))
    detail = "A fly has all that it needs to play." + f" Absent: {absent}." * bool(absent)
    return CheckResult("populations", "pass", detail)


def _check_published_counts(connectome: Connectome) -> CheckResult:
    figures, cells = published.load_published_figures(), connectome.populations
    transmitter_counts, mushroom_body = connectome.transmitters.counts(), figures["kenyon_to_mbon"]
    pairs = {
        "neurons": (connectome.neuron_count, figures["neurons"]),
        "edges": (connectome.edge_count, figures["edges"]),
        "synapses": (connectome.synapse_count, figures["synapses"]),
        "Kenyon-to-MBON synapses": (_count_synapses(connectome, cells.kenyon, cells.mbon), mushroom_body["synapses"]),
        "MBON-to-Kenyon synapses": (
            _count_synapses(connectome, cells.mbon, cells.kenyon),
            mushroom_body["reverse_synapses"],
        ),
        **{name: (len(getattr(cells, name)), count) for name, count in figures["populations"].items()},
        **{
            name or "no transmitter": (transmitter_counts.get(name, 0), count)
            for name, count in figures["transmitters"].items()
        },
    }
    mismatches = [
        f"{name} {actual:,} (published: {expected:,})"
        for name, (actual, expected) in pairs.items()
        if actual != expected
    ]
    detail = f"These differ: {'; '.join(mismatches)}." if mismatches else f"All {len(pairs)} agree."
    return create_check_result("published counts", not mismatches, detail)
