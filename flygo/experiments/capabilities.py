"""Tests whether play, flight and sight work on a connectome: in full for `flygo prepare --check`, or in a moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.agent.action_selection import count_selective_pools
from flygo.agent.calibration import check_calibration, find_persistent_cells
from flygo.agent.fly import Fly
from flygo.connectome.findings import Capabilities, Capability, CheckResult, create_check_result
from flygo.connectome.graph import Connectome
from flygo.embodiment.motor.calibration import check_motor_calibration, create_motor_controller
from flygo.embodiment.motor.controller import MOTOR
from flygo.embodiment.vision.board_estimate import Vision
from flygo.embodiment.vision.columns import (
    count_wired_columns,
    get_eye_columns,
    has_eyes,
    measure_convergence_distances,
)
from flygo.embodiment.vision.settings import VISION
from flygo.errors import FlygoError
from flygo.experiments.board_reading import read_boards
from flygo.experiments.flight import carry_stones
from flygo.physics.parts import LEGS
from flygo.physics.registry import load_body
from flygo.physics.signals import SensoryCues
from flygo.physics.world import PERIOD_S
from flygo.players.builtin import create_builtin_player
from flygo.players.flies import create_fly
from flygo.players.fly_player import FlyPlayer
from flygo.progress import ProgressCallback, ignore_progress
from flygo.storage.migrations import FORMAT_1_ENCODER
from flygo.training.fly_setup import PRETRAINING_GAMES
from flygo.training.match import play_match
from flygo.training.trainer import play_training_game


@dataclass(frozen=True)
class AcceptanceCriteria:
    rest_ticks: int = 500
    min_selective_fraction: float = 0.9
    evaluation_game_count: int = 40
    min_score: float = 0.4
    max_round_count: int = 3
    """Of pretraining and then evaluation, so that one unlucky evaluation does not reject a connectome."""
    stone_count: int = 4
    board_size: int = 15
    position_count: int = 10
    min_point_accuracy: float = 0.99
    response_period_count: int = 16
    min_yaw_difference: float = 0.3
    """Between the mean yaw commands for a goal on the left and one on the right."""


CRITERIA = AcceptanceCriteria()


class CapabilityReport(NamedTuple):
    capabilities: Capabilities
    checks: list[CheckResult]


def check_capabilities(connectome: Connectome, progress: ProgressCallback = ignore_progress) -> CapabilityReport:
    """Test a new fly, which is not saved.

    A decision or motor calibration outside its tolerance is reported, but only behaviour decides a capability.
    """
    step = f"Calibrating a trial fly on {connectome.name}"
    progress(step, 0, 1)
    try:
        # This encoder has the fewest channels, so its fly learns within a few games.
        fly = create_fly(connectome, "trial", seed=0, encoder_name=FORMAT_1_ENCODER)
    except FlygoError as error:
        unavailable = Capability(False, str(error))
        return CapabilityReport(Capabilities(*[unavailable] * 3), [CheckResult("circuit", "fail", str(error))])
    progress(step, 1, 1)
    calibration = check_calibration(fly.agent.runner)
    play = [check_rest(fly), check_action_pools(fly), check_learning(fly, progress)]
    flight, sight = check_flight(fly, progress), check_sight(fly, progress)
    capabilities = Capabilities(_summarize_checks(play), _summarize_checks(flight[1:]), _summarize_checks(sight))
    return CapabilityReport(capabilities, [*calibration, *play, *flight, *sight])


def screen_flight(fly: Fly) -> Capability:
    """Test without physics whether the fly's motor pools steer and burst. This stores a motor calibration in it."""
    return _summarize_checks([_check_motor_response(fly)])


def screen_sight(connectome: Connectome) -> Capability:
    """Test from the wiring alone whether the eye columns are retinotopic and enough of them can be decoded."""
    return _summarize_checks([check_eye_columns(connectome)])


def _summarize_checks(checks: Sequence[CheckResult]) -> Capability:
    failure = next((check for check in checks if check.verdict == "fail"), None)
    return Capability(failure is None, (failure or checks[-1]).detail)


def check_rest(fly: Fly) -> CheckResult:
    network = fly.agent.network
    network.reset_state()
    network.run(CRITERIA.rest_ticks)
    spike_count = int(network.counts.sum())
    persistent_count = len(find_persistent_cells(fly.agent.runner))
    detail = (
        f"{spike_count:,} spikes at rest, and {persistent_count:,} neurons still firing after a stimulus. "
        "Both must be 0."
    )
    return create_check_result("rest", spike_count == persistent_count == 0, detail)


def check_action_pools(fly: Fly) -> CheckResult:
    selective_count = count_selective_pools(fly.agent.runner)
    pool_count, min_fraction = len(fly.agent.circuit.pool_inputs), CRITERIA.min_selective_fraction
    detail = f"{selective_count} of {pool_count} fire their own descending neurons most; {min_fraction:.0%} must."
    return create_check_result("buckets", selective_count >= min_fraction * pool_count, detail)


def check_learning(fly: Fly, progress: ProgressCallback = ignore_progress) -> CheckResult:
    player = FlyPlayer(fly)
    classic = create_builtin_player("classic", player.game)
    for seed in range(CRITERIA.max_round_count):
        for game in range(PRETRAINING_GAMES):
            play_training_game(fly)
            progress("Training the trial fly", game + 1, PRETRAINING_GAMES)
        match = play_match(player, classic, player.game, CRITERIA.evaluation_game_count, seed, progress=progress)
        if match.score >= CRITERIA.min_score:
            break
    detail = f"After {fly.stats.games} games, against classic: {match}. It must score {CRITERIA.min_score}."
    return create_check_result("schooling", match.score >= CRITERIA.min_score, detail)


def check_flight(fly: Fly, progress: ProgressCallback = ignore_progress) -> list[CheckResult]:
    """Return the checks of the calibration, of the pools' responses and, if those pass, of flights at level 3."""
    motors = [create_motor_controller(fly), create_motor_controller(fly)]
    checks = [check_motor_calibration(fly.connectome, motors[0].calibration), _check_motor_response(fly)]
    if checks[-1].verdict == "pass":
        count = CRITERIA.stone_count
        log = carry_stones(load_body(progress=progress), motors, 3, count, CRITERIA.board_size, 0, progress)
        detail = f"{log.placed_at_level_count} of {count} stones were placed at level 3 with no fallback. All must be."
        checks.append(create_check_result("flight", log.placed_at_level_count == count, detail))
    return checks


def _check_motor_response(fly: Fly) -> CheckResult:
    motor = create_motor_controller(fly)

    def sample_commands(cues: SensoryCues) -> tuple[float, float]:
        """Return the mean yaw command and the fraction of periods with a burst, after the first half."""
        motor.reset_state(0)
        commands = [motor.compute_command(cues, PERIOD_S) for _ in range(CRITERIA.response_period_count)]
        yaw, *_, burst = np.mean(commands[len(commands) // 2 :], axis=0)
        return yaw, burst

    (left_yaw, _), (right_yaw, _) = (sample_commands(SensoryCues(sign * 2 * MOTOR.full_turn_rad)) for sign in (1, -1))
    _, burst_fraction = sample_commands(SensoryCues(claw_contacts=(True,) * len(LEGS)))
    faults = ["the wing pools do not turn the fly towards its goal"] * int(
        left_yaw - right_yaw < CRITERIA.min_yaw_difference
    ) + ["the leg pools do not burst when the claws touch"] * int(burst_fraction < 0.5)
    if not faults:
        return CheckResult("motor response", "pass", "The wing pools steer, and the leg pools burst on contact.")
    cause = check_motor_calibration(fly.connectome, motor.calibration).detail
    return CheckResult("motor response", "fail", f"{' and '.join(faults).capitalize()}. {cause}")


def check_sight(fly: Fly, progress: ProgressCallback = ignore_progress) -> list[CheckResult]:
    """Return the checks of the wiring, the calibration and the reading of boards, up to the first that fails."""
    checks = [check_eye_columns(fly.connectome)]
    if checks[-1].verdict == "pass":
        vision = Vision(fly, allow_unusable=True)
        checks.append(vision.calibration_check)
    if checks[-1].verdict == "pass":
        draws = randomness.draw_uniform(0, np.arange(CRITERIA.position_count * CRITERIA.board_size**2))
        positions = np.digitize(draws, (0.7, 0.85)).reshape(CRITERIA.position_count, -1)
        accuracy = read_boards(vision, list(positions), progress=progress).to_dict()["points_right"]
        detail = (
            f"{accuracy:.1%} of the points of {len(positions)} boards were read correctly; "
            f"{CRITERIA.min_point_accuracy:.0%} must be."
        )
        checks.append(create_check_result("sight", accuracy >= CRITERIA.min_point_accuracy, detail))
    return checks


def check_eye_columns(connectome: Connectome) -> CheckResult:
    if not has_eyes(connectome):
        return CheckResult(
            "eye columns", "fail", "No L1 or L2 cell has a side and hex coordinates, so there is no eye."
        )
    distances = measure_convergence_distances(connectome)
    if len(distances) and np.median(distances) > VISION.max_convergence_distance:
        detail = (
            f"The wiring has no retinotopy: a cell's two strongest lamina inputs lie a median of "
            f"{np.median(distances):.0f} columns apart, and sight needs at most {VISION.max_convergence_distance:g}."
        )
        return CheckResult("eye columns", "fail", detail)
    wired_count = count_wired_columns(connectome)
    detail = (
        f"{wired_count:,} of {len(get_eye_columns(connectome)):,} eye columns have a target cell of their own, "
        f"and sight needs {VISION.min_column_count}."
    )
    return create_check_result("eye columns", wired_count >= VISION.min_column_count, detail)
