import hashlib

import numpy as np
import pytest

from flygo.agent.individual import create_network
from flygo.connectome import published
from flygo.connectome.synthetic.generator import generate_connectome

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def generated():
    return generate_connectome("generated")


def compute_input_fractions(connectome, edges):
    return edges.synapses / connectome.input_totals[edges.targets]


def test_stand_in_is_identical_on_every_platform(generated, stand_in):
    assert generated.fingerprint == stand_in.fingerprint == "fefa31ac7afb59af"
    assert hashlib.sha256(generated.positions.astype("<f4")).hexdigest()[:16] == "44d82288401daa5e"


def test_the_small_variant_is_pinned_and_a_seed_changes_it(small):
    assert generate_connectome("small", small=True).fingerprint == small.fingerprint == "b1a9b4a50fc6e28c"
    assert generate_connectome("small", seed=1, small=True).fingerprint != small.fingerprint


def test_stand_in_has_the_published_neurons_transmitters_and_flows(generated):
    figures, codes, names = (
        published.load_published_figures(),
        generated.superclasses.codes,
        generated.superclasses.names,
    )
    assert (generated.neuron_count, generated.edge_count, generated.synapse_count) == (166_700, 25_582_938, 124_177_617)
    assert generated.superclasses.counts() == figures["superclasses"]
    assert generated.transmitters.counts() == figures["transmitters"]
    for source, expected in figures["flows_as_edges_and_synapses"].items():
        edges = generated.edges_between(np.flatnonzero(generated.superclasses.matching(source)))
        sinks = codes[edges.targets]
        flows = zip(names, np.bincount(sinks), np.bincount(sinks, edges.synapses), strict=False)
        assert {sink: [count, synapses] for sink, count, synapses in flows if count} == expected


def test_weights_and_degrees_are_heavy_tailed(generated):
    at_least = np.cumsum(np.bincount(generated.synapses[::5])[::-1])[::-1] * 5
    for weight in (2, 5, 10, 20, 50):
        assert at_least[weight] == pytest.approx(
            published.load_published_figures()["edges_with_at_least"][str(weight)], rel=0.15
        )
    degrees = np.diff(generated.offsets)
    assert np.median(degrees) == pytest.approx(112, rel=0.1)
    assert degrees.max() > 5000


def test_mushroom_body_has_the_published_statistics(generated):
    cells = generated.populations
    projection_edges, recurrent = (
        generated.edges_between(cells.projection, cells.kenyon),
        generated.edges_between(cells.kenyon, cells.kenyon),
    )
    assert np.median(np.bincount(projection_edges.targets)) == 6
    assert len(set(projection_edges.senders)) == 314
    assert recurrent.synapses.sum() / generated.input_totals[cells.kenyon].sum() == pytest.approx(0.55, abs=0.01)
    assert generated.edges_between(cells.kenyon, cells.mbon).synapses.sum() == pytest.approx(463_640, rel=0.001)
    assert len(set(generated.edges_between(cells.apl, cells.kenyon).targets)) == 4064
    assert len(set(generated.edges_between(cells.visual_projection, cells.kenyon).senders)) == 252


def test_tm1_takes_a_fifth_of_its_input_from_l2_of_its_own_column(generated):
    edges = generated.edges_between(generated.populations.l2, generated.select("Tm1"))
    strong = compute_input_fractions(generated, edges) >= 0.2
    same_column = (generated.hex[edges.senders] == generated.hex[edges.targets]).all(axis=1)
    same_side = generated.sides.codes[edges.senders] == generated.sides.codes[edges.targets]
    assert (strong & same_column & same_side).sum() > 0.95 * len(generated.select("Tm1"))


def test_positions_lie_in_the_malecns_frame(generated):
    x, z = generated.positions[:, 0], generated.positions[:, 2]
    assert x[generated.sides.matching("R")].max() <= x[generated.sides.matching("L")].min()
    assert (
        z[generated.superclasses.match_prefix("vnc_")].min()
        > 60_000
        > z[generated.superclasses.match_prefix("cb_", "ol_")].max()
    )


@pytest.mark.parametrize(("driven", "pool"), [("DNxfl*", "front_legs"), ("SNxfl*", "front_legs"), ("DNxwm*", "wings")])
def test_motor_paths_fire_their_own_side(small, driven, pool):
    left, cells, motor = small.sides.matching("L"), small.select(driven), small.select(pool)
    spikes = create_network(small, 0).run_trials(cells, 0.3 * left[cells][None], 100, motor)[0]
    assert spikes[left[motor]].mean() > 4 > 10 * spikes[~left[motor]].mean()


@pytest.mark.parametrize("name", ["stand_in", "small"])
def test_activity_stops_after_half_of_the_excitatory_cells_are_driven(request, name):
    connectome = request.getfixturevalue(name)
    network, driven = create_network(connectome, 4), np.flatnonzero(connectome.signs > 0)[::2]
    network.set_drive(driven, 0.5)
    network.run(10)
    assert np.count_nonzero(network.counts) > 1.5 * len(driven)
    network.set_drive([], 0)
    network.run(150)
    network.clear_counts()
    network.run(50)
    assert not network.counts.any()
