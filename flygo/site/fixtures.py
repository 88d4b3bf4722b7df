"""Python's results, which the browser's self-check must reproduce. Moves are in the game's own notation."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from flygo import randomness
from flygo.arrays import IntArray
from flygo.games.protocols import GameState
from flygo.players.fly_player import FlyPlayer
from flygo.session.player_slot import STIMULATION_SPIKES_PER_TICK

DECISION_COUNT = 100
ENCODED_POSITION_COUNT = 400
_MANIPULATED_DECISION_COUNT = 2
_MAX_DECISIONS_PER_GAME = 40
_MAX_RANDOM_PLIES = 250


def compute_pair_digest(rows: IntArray, columns: IntArray) -> int:
    """Return a 32-bit hash of a set of (row, column) pairs, whatever their order."""
    bits = rows.astype(np.uint32) * np.uint32(0x9E3779B1) + (columns + 1).astype(np.uint32) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> np.uint32(15)) * np.uint32(0xC2B2AE35)
    return int((bits ^ bits >> np.uint32(13)).sum(dtype=np.uint32))


def _format_moves(player: FlyPlayer, state: GameState) -> list[str]:
    return list(map(player.game.format_action, state.actions))


def iterate_decisions(player: FlyPlayer) -> Iterator[dict[str, Any]]:
    """Yield each decision of the fly's games against itself, with a digest of the tick and neuron of every spike."""
    player = player.fork()
    network = player.fly.agent.network
    network.start_recording()
    for game_index in itertools.count():
        state = player.game.generate_opening(game_index)
        for _ in range(_MAX_DECISIONS_PER_GAME):
            if state.get_outcome():
                break
            seed = game_index * _MAX_DECISIONS_PER_GAME + len(state.actions)
            action, recording = player.select_action(state, seed), network.take_recording()
            ticks = np.repeat(np.arange(recording.tick_count), np.diff(recording.offsets))
            yield {
                "moves": _format_moves(player, state),
                "seed": seed,
                "move": player.game.format_action(action),
                "spike_digest": compute_pair_digest(ticks, recording.neurons),
            }
            state.apply_action(action)


def record_manipulated_decisions(player: FlyPlayer) -> dict[str, Any]:
    """Return a few decisions with overlapping sets of driven and silenced cells, inside the circuit and outside it."""
    player = player.fork()
    network, circuit = player.fly.agent.network, player.fly.agent.circuit
    stimulated = np.unique(np.concatenate((circuit.projection[::7], circuit.kenyon[::50], circuit.mbon[::3])))
    silenced = np.concatenate((circuit.projection[::5], circuit.kenyon[::4]))
    network.set_background_drive(stimulated, STIMULATION_SPIKES_PER_TICK)
    network.silence_cells(silenced)
    decisions = list(itertools.islice(iterate_decisions(player), _MANIPULATED_DECISION_COUNT))
    return {"stimulated": stimulated.tolist(), "silenced": silenced.tolist(), "decisions": decisions}


def list_encoded_games(player: FlyPlayer) -> list[dict[str, Any]]:
    """Return games of random candidates, which reach rare positions, with a digest of the stimuli before each move."""
    games: list[dict[str, Any]] = []
    while sum(len(game["moves"]) for game in games) < ENCODED_POSITION_COUNT:
        state, digests = player.game.create_state(), list[int]()
        while not state.get_outcome() and len(digests) < _MAX_RANDOM_PLIES:
            actions, stimuli = player.encoder.encode_actions(state)
            rows, channels = np.nonzero(stimuli)
            digests.append(compute_pair_digest(actions[rows], channels))
            state.apply_action(int(actions[randomness.draw_integer(len(actions), "site", len(games), len(digests))]))
        outcome = state.get_outcome()
        games.append({"moves": _format_moves(player, state), "digests": digests, "reason": outcome and outcome.reason})
    return games
