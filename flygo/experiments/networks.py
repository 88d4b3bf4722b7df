"""Builds networks with the user's parameters."""

from typing import NamedTuple

import numpy as np

from flygo.agent.calibration import calibrate_circuit
from flygo.agent.circuit_selection import select_circuit
from flygo.agent.settings import TrialSettings
from flygo.agent.trials import TrialRunner
from flygo.arrays import FloatArray
from flygo.connectome.graph import SIGNS, Connectome
from flygo.errors import FlygoError
from flygo.simulation.network import Network
from flygo.simulation.parameters import TICK_S, NeuronParameters
from flygo.simulation.synapses import Synapses
from flygo.simulation.validation import require_choice

CALIBRATION_CHANNEL_COUNT = 25


class Individual(NamedTuple):
    """What `build_network` needs besides the connectome and the parameters."""

    seed: int
    calibrate: bool = False


def compute_signs(connectome: Connectome, parameters: NeuronParameters) -> FloatArray:
    """Return each sender's fast effect, float32[neuron_count], with `parameters.transmitter_signs` applied."""
    signs = np.array(connectome.signs)
    for transmitter, sign in parameters.transmitter_signs.items():
        require_choice("A key of transmitter_signs", transmitter, (*SIGNS, "unclear"))
        names = ("unclear", "") if transmitter == "unclear" else (transmitter,)
        signs[connectome.transmitters.matching(*names)] = sign
    return signs


def build_network(connectome: Connectome, seed: int, parameters: NeuronParameters, calibrate: bool = False) -> Network:
    """With `calibrate`, the network gets the gains of a new fly, which make its mushroom body respond to odours."""
    if calibrate and parameters.tick_s != TICK_S:
        raise FlygoError(f"calibrate needs parameters with a tick_s of {TICK_S}, got {parameters.tick_s}.")
    signs, ids = compute_signs(connectome, parameters), connectome.ids
    synapses = Synapses(connectome.offsets, connectome.targets, connectome.synapses, signs, ids, seed, parameters)
    network = Network(synapses, ids, seed, parameters)
    if calibrate:
        circuit = select_circuit(connectome, seed, CALIBRATION_CHANNEL_COUNT)
        calibrate_circuit(connectome, TrialRunner(network, circuit, TrialSettings()), seed)
    return network
