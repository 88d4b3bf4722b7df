"""Two flies play, and both evaluate every position, so that their spikes can be correlated."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from flygo import randomness
from flygo.experiments.correlation import Correlator
from flygo.experiments.neuron_groups import assign_neuron_groups
from flygo.games.loop import GameLoop
from flygo.games.protocols import Game
from flygo.players.fly_player import FlyPlayer
from flygo.progress import ProgressCallback, ignore_progress


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]  # Threads only slow such small matrices down.
def record_paired_games(
    players: Sequence[FlyPlayer],
    game: Game,
    game_count: int,
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> Correlator:
    """No fly learns. Both get the same seed, so that two copies of one fly also have the same noise."""
    correlator = Correlator(assign_neuron_groups(players[0].fly.connectome), lags=True)
    forks = [player.fork() for player in players]
    for fork in forks:
        fork.fly.agent.network.start_recording()
    for index in range(game_count):
        progress("Comparing brains", index, game_count)
        game_seed = randomness.derive_seed(seed, "correlation", index)
        loop = GameLoop(game, forks[:: 1 - 2 * (index % 2)], game.generate_opening(game_seed), game_seed)
        while loop.outcome is None:
            move_seed = randomness.derive_seed(game_seed, len(loop.state.actions))
            actions = [fork.select_action(loop.state, move_seed) for fork in forks]
            correlator.add_recordings(*(fork.fly.agent.network.take_recording() for fork in forks))
            loop.apply_action(actions[(index + loop.state.current_player) % 2])
    progress("Comparing brains", game_count, game_count)
    return correlator
