"""The context that every benchmark receives, and the measurements that it yields."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from flygo.agent.fly import Fly
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, Board
from flygo.games.gomoku.openings import STONES
from flygo.games.loop import GameLoop
from flygo.games.registry import create_game
from flygo.players.builtin import create_builtin_player
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.storage.migrations import FORMAT_1_ENCODER
from flygo.training.fly_setup import pretrain_fly


@dataclass(frozen=True)
class Measurement:
    key: str
    """The JSON key, ending in its unit, such as `record_command_s`."""
    value: float
    description: str


@dataclass
class BenchmarkContext:
    connectome: Connectome
    scratch_directory: Path
    """An empty directory that is removed afterwards."""
    quick: bool
    """Skip the large inputs."""
    backend: str = "cpu"

    @cached_property
    def store(self) -> CheckpointStore:
        return CheckpointStore(self.scratch_directory / "saves", self.connectome)

    @cached_property
    def fly(self) -> Fly:
        """A fly of 20 games with the `lines` encoder, whose times are comparable between releases. It is in `store`."""
        return pretrain_fly(self.store, "bench", encoder=FORMAT_1_ENCODER)

    @cached_property
    def default_fly(self) -> Fly:
        """A fly of 20 games with the default encoder. It is in `store`."""
        return pretrain_fly(self.store, "bench-default")

    def run_command(self, *arguments: object) -> None:
        """Run `flygo ARGUMENTS` in a new process, as a user would."""
        process = subprocess.run([sys.executable, "-m", "flygo", *map(str, arguments)], capture_output=True, text=True)
        if process.returncode:
            raise FlygoError(f"flygo {arguments[0]} failed during the benchmark: {process.stderr.strip()}")


def generate_positions(game_count: int) -> list[Board]:
    """Return every position of one side in games of `teacher` against `classic`."""
    game = create_game()
    players = [create_builtin_player(name, game) for name in ("teacher", "classic")]
    games = (
        GameLoop(game, players, game.generate_opening(seed), seed).run().state.actions for seed in range(game_count)
    )
    return [Board(FREESTYLE, actions[:ply]) for actions in games for ply in range(STONES, len(actions), 2)]


def measure_seconds(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median wall time of `function`."""
    times = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        function()
        times.append(time.perf_counter() - start_time)
    return statistics.median(times)
