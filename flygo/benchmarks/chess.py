"""The chess encoder, PGN import, a fly's move and search, and games over UCI."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import chess.engine
import numpy as np

from flygo.benchmarks import peers
from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.games.chess.files import DECOMPRESSORS
from flygo.games.chess.game import ChessGame
from flygo.games.chess.state import ChessState, encode_move
from flygo.games.loop import GameLoop
from flygo.players.builtin import create_builtin_player
from flygo.players.fly_player import FlyPlayer
from flygo.players.pretrained import load_pretrained_fly

GAME = ChessGame()
CLOCK_S, INCREMENT_S = 5.0, 0.05
_MAX_PLIES = 80


class RefereeResult(NamedTuple):
    move_times_s: list[float]
    illegal_count: int
    late_count: int


def referee_games(engine: chess.engine.SimpleEngine, game_count: int, clock_s: float = CLOCK_S) -> RefereeResult:
    """Play `engine` against `greedy`, with alternating colors. An illegal move or an expired clock ends a game."""
    opponent, move_times_s, illegal_count, late_count = create_builtin_player("greedy", GAME), [], 0, 0
    for seed in range(game_count):
        state, left_s = GAME.generate_opening(seed), clock_s
        while state.get_outcome() is None and left_s > 0:
            if state.current_player != seed % 2:
                state.apply_action(opponent.select_action(state, seed + len(state.actions)))
                continue
            limit = chess.engine.Limit(
                white_clock=left_s, black_clock=left_s, white_inc=INCREMENT_S, black_inc=INCREMENT_S
            )
            start_time = time.perf_counter()
            try:
                move = engine.play(state.board, limit, game=seed).move
            except chess.engine.EngineError:
                move = None
            move_times_s.append(time.perf_counter() - start_time)
            if not move:
                illegal_count += 1
                break
            left_s -= move_times_s[-1]
            late_count += left_s <= 0
            left_s += INCREMENT_S * (left_s > 0)
            state.apply_action(encode_move(move))
    return RefereeResult(move_times_s, illegal_count, late_count)


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    player = FlyPlayer(load_pretrained_fly("chess", context.connectome))
    loops = [
        GameLoop(GAME, [player, player], GAME.generate_opening(seed), seed).run()
        for seed in range(1 if context.quick else 6)
    ]
    games = [loop.state.actions[:_MAX_PLIES] for loop in loops]
    states = [ChessState("", actions[:ply]) for actions in games for ply in range(len(actions))]
    encoding_s = np.mean([measure_seconds(partial(player.encoder.encode_actions, state)) for state in states])
    yield Measurement("chess_encode_ms", 1000 * float(encoding_s), "the channels of every move of a chess position")
    yield from _measure_moves(context, player, states)
    yield from _measure_import(
        context, GAME.format_records([loop.create_record() for loop in loops], "pgn"), len(loops)
    )
    yield from _measure_uci(context)


def _measure_moves(context: BenchmarkContext, player: FlyPlayer, states: list[ChessState]) -> Iterator[Measurement]:
    matrix = peers.create_weight_matrix(player.fly.agent.network)
    scipy_s = measure_seconds(partial(matrix.dot, np.zeros(matrix.shape[1], np.float32)), 15)
    move_s = float(np.mean([measure_seconds(partial(player.select_action, state)) for state in states]))
    yield Measurement("chess_move_ms", 1000 * move_s, "a move of pretrained:chess in its own games")
    yield Measurement("chess_move_scipy_steps_ratio", move_s / scipy_s, "that move over a SciPy step")
    searcher = FlyPlayer(player.fly, max_positions=64)
    search_times_s = [measure_seconds(partial(searcher.select_action, state)) for state in states[::20]]
    yield Measurement("chess_search_64_move_ms", 1000 * float(np.mean(search_times_s)), "a move of pretrained:chess+64")


def _measure_import(context: BenchmarkContext, content: bytes, game_count: int) -> Iterator[Measurement]:
    path = context.scratch_directory / "games.pgn.zst"
    for count in (60,) if context.quick else (60, 6000):
        with DECOMPRESSORS[path.suffix](path, "wb") as file:
            file.write(content * (count // game_count))
        start_time = time.perf_counter()
        ply_count = sum(len(record.actions) for record in GAME.read_records(path))
        rate = ply_count / (time.perf_counter() - start_time)
        yield Measurement(f"pgn_{count}_games_plies_per_s", rate, f"reading {count} games of compressed PGN")


def _measure_uci(context: BenchmarkContext) -> Iterator[Measurement]:
    command = [sys.executable, "-m", "flygo.cli.uci", "--connectome", context.connectome.name]
    game_count, start_time = 2 if context.quick else 100, time.perf_counter()
    with chess.engine.SimpleEngine.popen_uci(command, timeout=120) as engine:
        yield Measurement("uci_handshake_s", time.perf_counter() - start_time, "starting uci-flygo, until uciok")
        engine.ping()
        yield Measurement("uci_ready_s", time.perf_counter() - start_time, "the same, until readyok")
        result = referee_games(engine, game_count)
    description = f"in {game_count} games at {CLOCK_S:g} s + {INCREMENT_S:g} s, refereed by python-chess"
    yield Measurement("uci_move_ms", 1000 * float(np.mean(result.move_times_s)), f"a move over UCI {description}")
    yield Measurement("uci_illegal_move_count", result.illegal_count, f"illegal moves {description}")
    yield Measurement("uci_late_move_count", result.late_count, f"late moves {description}")
