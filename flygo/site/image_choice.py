"""A calibrated tethered fly, as data for the browser's two-image choice."""

from typing import Any

import numpy as np

from flygo import randomness
from flygo.agent.dopamine import INNERVATION_SCALE
from flygo.agent.fly import Fly
from flygo.agent.settings import DOPAMINE
from flygo.arrays import BoolArray
from flygo.connectome.motor_pathways import NECK_POOLS, find_motor_pools
from flygo.embodiment.motor.controller import MOTOR, MotorController, read_pool_cells
from flygo.embodiment.vision.columns import get_eye_columns
from flygo.embodiment.vision.pathway import create_individual_eyes
from flygo.embodiment.vision.settings import TETHER
from flygo.embodiment.vision.tether import CENTRING_ITERATION_COUNT, STEERING_PERIOD_S, Tether
from flygo.experiments.image_choice import run_trials
from flygo.physics.optics import OPTICS
from flygo.progress import ProgressCallback
from flygo.simulation.plasticity import GAIN_RANGE
from flygo.site.data_files import DataFiles
from flygo.site.fixtures import compute_pair_digest
from flygo.site.networks import describe_network

_FIXTURE_IMAGE_SHAPE = (2, 4, 4, 3)
_FIXTURE_TRIAL_COUNT = 4


def describe_tether(files: DataFiles, fly: Fly, progress: ProgressCallback) -> dict[str, Any]:
    tether, columns = Tether(fly, progress), get_eye_columns(fly.connectome)
    circuit = tether.fly.agent.circuit
    return {
        "network": describe_network(files, tether.fly),
        "settings": TETHER,
        "optics": OPTICS,
        "centring_iteration_count": CENTRING_ITERATION_COUNT,
        "eye_rays": [eye.rays @ eye.frame.T for eye in create_individual_eyes(columns, fly.seed)],
        "lamina": columns.lamina,
        "column_indices": columns.column_indices,
        "kenyon": circuit.kenyon,
        "mbon": circuit.mbon,
        "valence": circuit.valence.tolist(),
        "eye_kenyon": list(tether.pathway.kenyon),
        "eye_mbon": list(tether.pathway.mbon),
        "plasticity": _describe_plasticity(tether),
        "neck": tether.motor and _describe_neck(tether.fly, tether.motor),
        "fixture": _create_fixture(tether, progress),
    }


def _mark_visual_synapses(tether: Tether) -> BoolArray:
    """Only the plastic synapses of visual Kenyon cells can have an eligibility trace."""
    return np.asarray(tether.pathway.kenyon.any(axis=0))[tether.fly.agent.plastic.senders]


def _describe_plasticity(tether: Tether) -> dict[str, Any]:
    agent, populations = tether.fly.agent, tether.fly.connectome.populations
    plastic, is_visual = agent.plastic, _mark_visual_synapses(tether)
    uses_compartments = agent.config.plasticity == "compartment"
    return {
        **{name: getattr(plastic, name)[is_visual] for name in ("edge_indices", "senders", "receivers", "innate")},
        "gain_range": GAIN_RANGE,
        "dopamine": DOPAMINE,
        "dopamine_cells": np.concatenate((populations.pam, populations.ppl1)),
        "pam_count": len(populations.pam),
        "innervation": agent._dopamine._innervation / INNERVATION_SCALE if uses_compartments else None,
    }


def _describe_neck(fly: Fly, motor: MotorController) -> dict[str, Any]:
    calibration = motor.calibration
    return {
        "settings": MOTOR,
        "period_s": STEERING_PERIOD_S,
        "driver_pools": read_pool_cells(fly.connectome, calibration, "input"),
        "motor_pools": find_motor_pools(fly.connectome)[NECK_POOLS],
        "private_edges": motor.network.private_edges._asdict(),
        "baseline_hz": float(calibration["level"][-1]),
        "span_hz": float(calibration["span"][-1]),
    }


def _create_fixture(tether: Tether, progress: ProgressCallback) -> dict[str, Any]:
    """This conditions `tether`, so it comes after everything else has been read from it."""
    draws = randomness.draw_uniform(0, np.arange(np.prod(_FIXTURE_IMAGE_SHAPE)))
    images = list(draws.astype(np.float32).reshape(_FIXTURE_IMAGE_SHAPE))
    result = run_trials(tether, images, 0, _FIXTURE_TRIAL_COUNT, progress=progress)
    gains = tether.fly.agent.plastic.gains[_mark_visual_synapses(tether)]
    gain_digest = compute_pair_digest(np.arange(len(gains)), gains.view(np.uint32))
    return {"images": images, "trials": result.to_dict()["trials"], "gain_digest": gain_digest}
