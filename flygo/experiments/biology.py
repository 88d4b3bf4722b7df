"""Tests a connectome against known fly biology."""

import numpy as np

from flygo import randomness
from flygo.agent.agent import Agent
from flygo.agent.stimuli import draw_random_stimuli
from flygo.arrays import BoolArray, FloatArray
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.experiments import conditioning
from flygo.experiments.capabilities import check_rest
from flygo.experiments.reflexes import check_reflexes, report_missing_types
from flygo.experiments.simulation import Simulation
from flygo.players.flies import create_fly
from flygo.progress import ProgressCallback, ignore_progress

STAND_IN_CAVEAT = "The stand-in was generated with these pathways in it, so its anatomy checks prove nothing."

STIMULUS_COUNT = 60
MAX_KENYON_FRACTION = 0.2
MIN_INCREASE_WITHOUT_APL = 1.1
STIMULUS_PAIR_COUNT = 6
PAIRING_COUNT = 10
PAIRING_ERROR = 0.2
PAIRING_LEARNING_RATE = 0.25
TEST_TRIAL_COUNT = 8
MAX_UNPAIRED_FRACTION = 1 / 3
"""Upper bound of the unpaired stimulus's change in value, relative to the paired one's."""


def check_biology(
    connectome: Connectome, seed: int = 0, progress: ProgressCallback = ignore_progress
) -> list[CheckResult]:
    """Reflexes are tested on raw wiring, and the mushroom body on a calibrated fly that is not saved."""
    reflex_results = check_reflexes(connectome, seed, progress)
    progress("Checking the mushroom body", 0, 1)
    try:
        fly = create_fly(connectome, "check", seed, encoder_name="lines")
    except FlygoError as error:
        names = ("rest", "sparse", "conditioning", *conditioning.CHECK_NAMES)
        results = [CheckResult(name, "not applicable", str(error)) for name in names]
    else:
        results = [check_rest(fly), check_sparseness(fly.agent), check_conditioning(fly.agent)]
        results += conditioning.check_odour_conditioning(Simulation(connectome, fly.agent.network), seed)
    progress("Checking the mushroom body", 1, 1)
    return [results[0], *reflex_results, *results[1:]]


def check_sparseness(agent: Agent) -> CheckResult:
    if missing := report_missing_types(agent.connectome, "sparse", "APL"):
        return missing
    config, apl = agent.config, agent.connectome.populations.apl
    seed = randomness.derive_seed(config.seed, "odours")
    stimuli = draw_random_stimuli(seed, STIMULUS_COUNT, len(config.channel_names), config.trial.typical_active_count)
    intact, lesioned = agent.fork(), agent.fork()
    lesioned.network.silence_cells(apl)
    intact_fraction, lesioned_fraction = (
        (clone.runner.present_stimuli(stimuli, agent.circuit.kenyon) > 0).mean() for clone in (intact, lesioned)
    )
    return create_check_result(
        "sparse",
        0 < intact_fraction <= MAX_KENYON_FRACTION and lesioned_fraction >= MIN_INCREASE_WITHOUT_APL * intact_fraction,
        f"A stimulus fires {intact_fraction:.1%} of Kenyon cells, which calibration aims for, and "
        f"{lesioned_fraction:.1%} without APL. APL fires {intact.network.counts[apl].mean() / len(stimuli):.1f} "
        "spikes in a trial.",
    )


def check_conditioning(agent: Agent) -> CheckResult:
    """Reward one of two stimuli that share no channel, by the rule of game-playing flies. This erases learning."""
    channel_count, active_count = len(agent.config.channel_names), agent.config.trial.typical_active_count
    changes = []
    for pair in range(STIMULUS_PAIR_COUNT):
        seed = randomness.derive_seed(agent.config.seed, "pair", pair)
        channels = randomness.draw_permutation(seed, np.arange(channel_count))[: 2 * active_count]
        stimuli = np.eye(channel_count, dtype=bool)[channels].reshape(2, active_count, -1).max(axis=1)
        before = _measure_values(agent, stimuli)
        for _ in range(PAIRING_COUNT):
            agent.apply_dopamine(stimuli[:1], np.array([PAIRING_ERROR]), PAIRING_LEARNING_RATE)
        changes.append(_measure_values(agent, stimuli) - before)
        agent.learned_gains = np.zeros_like(agent.learned_gains)
    paired, unpaired = np.mean(changes, axis=0)[0], np.abs(changes).mean(axis=0)[1]
    return create_check_result(
        "conditioning",
        paired > 0 and unpaired <= MAX_UNPAIRED_FRACTION * paired,
        f"Reward changes the value of the paired stimulus by {paired:+.3f}, and of an unpaired one by {unpaired:.3f}.",
    )


def _measure_values(agent: Agent, stimuli: BoolArray) -> FloatArray:
    agent.network.seed_noise(0)
    values = agent.evaluate_stimuli(np.tile(stimuli, (TEST_TRIAL_COUNT, 1)))
    mean_values: FloatArray = values.reshape(TEST_TRIAL_COUNT, -1).mean(axis=0)
    return mean_values
