"""Latencies of commands, records and the Gomocup protocol, and the costs of Gomoku's encoder, expert and search."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import oslex

from flygo.benchmarks.timing import BenchmarkContext, Measurement, generate_positions, measure_seconds
from flygo.games.gomoku.board import Board
from flygo.games.gomoku.game import GomokuGame
from flygo.games.gomoku.records import FORMATS, Record, format_records, parse_records, write_records
from flygo.games.loop import GameLoop
from flygo.players.builtin import create_builtin_player
from flygo.players.engines.command import EngineCommand
from flygo.players.engines.gomocup_client import EnginePlayer, TimeControl
from flygo.players.engines.process import EngineProcess
from flygo.players.fly_player import FlyPlayer

_TIMEOUT_S = 600
_SEARCH_POSITIONS = 64
_GAME = GomokuGame()
_CLASSIC = create_builtin_player("classic", _GAME)


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    yield Measurement("help_command_s", measure_seconds(partial(context.run_command, "--help"), 5), "flygo --help")
    yield from _measure_records(context)
    store_options = ["--connectome", context.connectome.name, "--saves", str(context.store.root)]
    player = f"fly:{context.fly.name}"
    run_move = partial(context.run_command, "move", player, "h8 i9 h9", *store_options)
    yield Measurement("move_command_s", measure_seconds(run_move, 3), "flygo move, from a warm cache")
    yield from _measure_protocol(context, [sys.executable, "-m", "flygo.cli.pbrain", player, *store_options])
    yield from _measure_gomoku(context)


def _measure_mean_ms(function: Callable[[Board], object], positions: list[Board]) -> float:
    function(positions[0])  # Loads the kernels.
    return 1000 * measure_seconds(lambda: list(map(function, positions))) / len(positions)


def _measure_gomoku(context: BenchmarkContext) -> Iterator[Measurement]:
    positions = generate_positions(1 if context.quick else 10)
    for name in ("lines", "threats"):
        mean_ms = _measure_mean_ms(_GAME.get_encoder(name).encode_actions, positions)
        yield Measurement(f"{name}_encoder_ms", mean_ms, f"encoding one Gomoku position with the {name} encoder")
    yield Measurement("expert_move_ms", _measure_mean_ms(_GAME.evaluators["expert"], positions), "a move of expert")
    player = FlyPlayer(context.default_fly, max_positions=_SEARCH_POSITIONS)
    mean_ms = _measure_mean_ms(player.select_action, positions[::8])
    yield Measurement("search_move_ms", mean_ms, f"a Gomoku move of a fly that searches {_SEARCH_POSITIONS} positions")


def _measure_records(context: BenchmarkContext) -> Iterator[Measurement]:
    loops = [GameLoop(_GAME, [_CLASSIC] * 2, _GAME.generate_opening(seed), seed).run() for seed in range(10)]
    records = [Record(_GAME.rules, tuple(loop.state.actions), "classic", "classic") for loop in loops]
    for count in (10,) if context.quick else (10, 5000):
        path = context.scratch_directory / f"{count}-games.sgf"
        write_records(path, records * (count // len(records)))
        seconds = measure_seconds(partial(context.run_command, "record", path, "--game", count), 3)
        yield Measurement(
            f"record_command_{count}_games_s", seconds, f"flygo record, the last of {count:,} games in SGF"
        )
    for record_format in FORMATS:
        seconds = measure_seconds(partial(_format_and_parse, records, record_format), 5) / len(records)
        yield Measurement(
            f"record_{record_format}_ms", 1000 * seconds, f"writing and reading one game as {record_format}"
        )


def _format_and_parse(records: list[Record], record_format: str) -> list[Record]:
    return [parse_records(format_records([record], record_format))[0] for record in records]


def _measure_protocol(context: BenchmarkContext, arguments: list[str]) -> Iterator[Measurement]:
    with closing(EngineProcess(EngineCommand(arguments, None))) as process:
        process.send_lines("START 15")
        seconds = measure_seconds(lambda: next(process.receive_lines(_TIMEOUT_S)))
    yield Measurement("protocol_start_s", seconds, "pbrain-flygo, from launch to OK")

    player = FlyPlayer(context.fly)
    with closing(EnginePlayer(oslex.join(arguments), TimeControl(turn_ms=1000 * _TIMEOUT_S))) as engine:
        seconds = measure_seconds(partial(engine.select_action, Board()))
        yield Measurement("protocol_first_move_s", seconds, "pbrain-flygo, from launch to its first move")
        pairs = [pair for seed in range(4 if context.quick else 20) for pair in _time_moves(player, engine, seed)]
    median_ms = 1000 * statistics.median(protocol_s for _, protocol_s in pairs)
    yield Measurement("protocol_move_ms", median_ms, "a move through the protocol")
    ratio = statistics.median(protocol_s / direct_s for direct_s, protocol_s in pairs)
    yield Measurement("protocol_move_ratio", ratio, "its cost over that of the direct move in the same position")


def _time_moves(player: FlyPlayer, engine: EnginePlayer, seed: int) -> Iterator[tuple[float, float]]:
    """Yield the direct and the protocol time of each move. They alternate, so that system load affects both equally."""
    board = _GAME.generate_opening(seed)
    while not board.is_over:
        start_time = time.perf_counter()
        point = (engine, _CLASSIC)[board.current_player].select_action(board, seed)
        if board.current_player == 0:
            protocol_s = time.perf_counter() - start_time
            yield measure_seconds(partial(player.select_action, board)), protocol_s
        board.apply_action(point)
