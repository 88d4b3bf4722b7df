"""A tethered fly between two screens: it views images, is conditioned by dopamine, and turns its head."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.agent.dopamine import Eligibility, compute_eligibility_traces, compute_mbon_factors
from flygo.agent.fly import Fly
from flygo.agent.individual import get_wiring
from flygo.arrays import FloatArray, IntArray
from flygo.embodiment.motor.calibration import create_motor_controller
from flygo.embodiment.motor.controller import MOTOR
from flygo.embodiment.vision.association import calibrate_visual_pathway, find_visual_pathway
from flygo.embodiment.vision.columns import get_eye_columns
from flygo.embodiment.vision.pathway import create_individual_eyes
from flygo.embodiment.vision.settings import TETHER
from flygo.physics.optics import compute_brightness
from flygo.physics.signals import SensoryCues
from flygo.progress import ProgressCallback, ignore_progress

STEERING_PERIOD_S = 0.02
CENTRING_ITERATION_COUNT = 5


class ChoiceResponse(NamedTuple):
    left_value: float
    right_value: float
    turn: float
    """Positive to the left: the neck's turn, from -1 to 1, or with one eye the difference in value."""


def adapt_brightness(brightness: FloatArray) -> FloatArray:
    """Normalise one eye's input to a common mean and approximately equal contrast.

    Kenyon cells would otherwise encode little but the mean brightness. A uniform image keeps part of its mean.
    """
    attenuation = TETHER.min_contrast / (brightness.std() + TETHER.min_contrast)
    mean = 0.5 + (brightness.mean() - 0.5) * TETHER.retained_mean_fraction * attenuation**2
    adapted: FloatArray = (
        mean + (brightness - brightness.mean()) * attenuation * TETHER.adapted_contrast / TETHER.min_contrast
    )
    for _ in range(CENTRING_ITERATION_COUNT):
        adapted += mean - np.clip(adapted, 0, 1).mean()
    return np.clip(adapted, 0, 1)


def _generate_image(seed: int) -> FloatArray:
    """Return a grid of random colours, coarse or fine."""
    patch_count = (2, 3, 4, 8)[randomness.draw_integer(4, seed)]
    return randomness.draw_uniform(seed, np.arange(3 * patch_count**2)).reshape(patch_count, patch_count, 3)


class Tether:
    """Works on an untrained copy of `fly`. Images are float[side, side, 3], RGB from 0 to 1."""

    def __init__(self, fly: Fly, progress: ProgressCallback = ignore_progress) -> None:
        self._columns = get_eye_columns(fly.connectome)
        self._eyes = create_individual_eyes(self._columns, fly.seed)
        self.fly = fly = fly.copy_untrained()
        fly.extras = dict(fly.extras)
        wiring = get_wiring(fly.connectome, fly.config)
        self.pathway = find_visual_pathway(wiring, fly, [eye.side for eye in self._eyes])
        self.checks = calibrate_visual_pathway(wiring, fly, self.pathway, self._measure_calibration_spikes, progress)
        self.motor = create_motor_controller(fly) if len(self._eyes) == 2 else None
        """With one eye there is no side to turn to."""

    def _measure_calibration_spikes(self, iteration: int) -> IntArray:
        seeds = [
            randomness.derive_seed(self.fly.seed, "practice", iteration, index)
            for index in range(TETHER.calibration_image_count)
        ]
        all_cells = np.arange(self.fly.connectome.neuron_count)
        return np.array(
            [self._present_images([_generate_image(seed)] * len(self._eyes), seed, all_cells) for seed in seeds]
        )

    def _present_images(self, images: Sequence[FloatArray], seed: int, monitored: IntArray) -> IntArray:
        """Present one image to each eye, simultaneously and from rest. Return the spikes of `monitored`."""
        sway_rad = np.radians(TETHER.sway_deg) * (2 * randomness.draw_uniform(seed, np.arange(3)) - 1)
        brightness = np.concatenate(
            [
                adapt_brightness(eye.sample_screen(compute_brightness(image), sway_rad))
                for eye, image in zip(self._eyes, images, strict=True)
            ]
        )
        self.fly.agent.network.seed_noise(seed)
        spikes: IntArray = self._columns.present_images(
            self.fly.agent.network, 1 - brightness[None], TETHER.exposure_ticks, monitored
        )[0]
        return spikes

    def observe_images(self, images: Sequence[FloatArray], seed: int) -> Eligibility:
        """Return a row for each eye, from the Kenyon cells and MBONs on its side."""
        circuit, pathway = self.fly.agent.circuit, self.pathway
        spikes = self._present_images(images, seed, np.concatenate((circuit.mbon, circuit.kenyon)))
        mbon, kenyon = spikes[: len(circuit.mbon)], spikes[len(circuit.mbon) :] * pathway.kenyon
        approach, avoid = (
            (mbon * kind).sum(axis=1) / np.maximum(kind.sum(axis=1), 1)
            for kind in (pathway.mbon & (circuit.valence > 0), pathway.mbon & (circuit.valence < 0))
        )
        return Eligibility(
            (approach - avoid) / TETHER.spikes_per_value,
            compute_eligibility_traces(
                kenyon, TETHER.kenyon_active_fraction * pathway.kenyon.sum(axis=1, keepdims=True)
            ),
            compute_mbon_factors(mbon, TETHER.mbon_spikes, circuit.valence) * pathway.mbon,
        )

    def reset_learning(self) -> None:
        self.fly.agent.plastic.set_gains(np.zeros_like(self.fly.agent.plastic.gains))

    def run_conditioning(
        self, rewarded: FloatArray, punished: FloatArray, seed: int, progress: ProgressCallback = ignore_progress
    ) -> None:
        """Present each image in turn on both screens, and follow it with dopamine for the error in its value."""
        for pairing in range(TETHER.pairing_count):
            for image, sign in ((rewarded, 1), (punished, -1)):
                eligibility = self.observe_images(
                    [image] * len(self._eyes), randomness.derive_seed(seed, "pairing", pairing, sign)
                )
                self.fly.agent.release_dopamine(
                    eligibility, sign * TETHER.target_value - eligibility.values, TETHER.learning_rate
                )
            progress("Conditioning", pairing + 1, TETHER.pairing_count)

    def measure_response(self, left: FloatArray, right: FloatArray, seed: int) -> ChoiceResponse:
        """The two sides' values drive the descending neurons of the neck, and its motor neurons turn the head."""
        if self.motor is None:
            first, second = (
                float(self.observe_images([image], randomness.derive_seed(seed, index)).values[0])
                for index, image in enumerate((left, right))
            )
            return ChoiceResponse(first, second, first - second)
        first, second = self.observe_images([left, right], seed).values.tolist()
        cues = SensoryCues(MOTOR.full_turn_rad * (first - second) / TETHER.full_turn_value)
        self.motor.reset_state(seed)
        turns = [
            self.motor.compute_command(cues, STEERING_PERIOD_S).head
            for _ in range(round(TETHER.turn_s / STEERING_PERIOD_S))
        ]
        return ChoiceResponse(first, second, float(np.mean(turns)))
