"""The latency of vision and of the two-image choice."""

import io
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.embodiment.vision.board_estimate import Vision
from flygo.embodiment.vision.calibration import calibrate_vision
from flygo.embodiment.vision.tether import Tether
from flygo.experiments.board_reading import generate_records, read_boards, sample_positions
from flygo.experiments.capabilities import screen_sight
from flygo.experiments.image_choice import run_trials
from flygo.experiments.image_loading import decode_image
from flygo.games.gomoku.board import FREESTYLE, MAX_SIZE, Board, Rules
from flygo.players.fly_player import FlyPlayer

_BOARD_COUNT = 10
_TRIAL_COUNT = 40


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    if not screen_sight(context.connectome).available:
        return
    fly = context.fly.fork()
    fly.extras = {}
    yield Measurement("sight_lessons_s", measure_seconds(partial(calibrate_vision, fly)), "calibrating a fly's vision")
    for size in (FREESTYLE.size,) if context.quick else (FREESTYLE.size, MAX_SIZE):
        positions = sample_positions(generate_records(Rules(size), _BOARD_COUNT, seed=0), _BOARD_COUNT, seed=0)
        latency_ms = read_boards(Vision(fly), positions, jobs=1).to_dict()["ms_per_board"]
        yield Measurement(f"sight_survey_{size}_ms", latency_ms, f"reading a {size}x{size} board through the eyes")
    move = partial(
        FlyPlayer(fly, senses="eyes").select_action, Board.from_text("h8 i9 h9 h10 g8 i8 i10 j11", FREESTYLE)
    )
    yield Measurement("sight_move_ms", 1000 * measure_seconds(move, 9), "a move with eyes")
    if not context.quick:
        yield from _benchmark_image_choice(context)


def _benchmark_image_choice(context: BenchmarkContext) -> Iterator[Measurement]:
    photograph = io.BytesIO()
    Image.linear_gradient("L").resize((8000, 6000)).convert("RGB").save(photograph, "JPEG")
    read = partial(decode_image, photograph.getvalue())
    yield Measurement("choice_picture_s", measure_seconds(read), "reading a JPEG of 48 megapixels")
    images = read(), np.rot90(read())
    latency_s = measure_seconds(lambda: run_trials(Tether(context.fly), images, 0, _TRIAL_COUNT))
    yield Measurement("choice_s", latency_s, f"a two-image choice: calibration, conditioning and {_TRIAL_COUNT} trials")
