"""The engine's side of the Universal Chess Interface. Commands are answered while a move is being selected."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

from flygo.errors import FlygoError
from flygo.games.chess.notation import parse_action
from flygo.games.chess.state import ChessState, decode_action
from flygo.games.player import Player
from flygo.players.engines.uci_request import SearchRequest, parse_position
from flygo.players.specs import MAX_SEARCH_POSITIONS

if TYPE_CHECKING:
    from flygo.players.engines.uci_analysis import Analysis

NULL_MOVE = "0000"


@dataclass
class SpinOption:
    name: str
    value: int
    min_value: int
    max_value: int

    def set_value(self, text: str) -> None:
        if not (text.isdecimal() and len(text) < 10 and self.min_value <= int(text) <= self.max_value):
            raise FlygoError(f"{self.name} must be between {self.min_value} and {self.max_value}, got {text[:20]!r}.")
        self.value = int(text)


class UciServer:
    """`send_line` must be thread-safe. `abort` receives any failure of the player, and ends the process."""

    def __init__(
        self,
        name: str,
        load_player: Callable[[], Player],
        send_line: Callable[[str], None],
        abort: Callable[[BaseException], None],
        max_positions: int = 1,
        seed: int = 0,
    ) -> None:
        self._name, self._send_line, self._abort, self._seed = name, send_line, abort, seed
        self._search_positions = SpinOption("SearchPositions", max_positions, 1, MAX_SEARCH_POSITIONS)
        self._move_overhead = SpinOption("Move Overhead", 30, 0, 10_000)
        self._options = {option.name.lower(): option for option in (self._search_positions, self._move_overhead)}
        self._state: ChessState | None = ChessState()
        """None after a faulty `position`, so that no move of another position is answered."""
        self._request: SearchRequest | None = None
        self._request_count = 0
        self._executor = ThreadPoolExecutor(1)
        self._player = self._executor.submit(load_player)
        self._player.add_done_callback(self._abort_on_error)
        self._last_reply: Future[None] | None = None
        self._handlers: dict[str, Callable[[Sequence[str]], None]] = {
            "uci": self._send_identity,
            "isready": self._confirm_readiness,
            "setoption": self._set_option,
            "ucinewgame": lambda tokens: self._set_position(["startpos"]),
            "position": self._set_position,
            "go": self._start_search,
            "stop": self._stop_search,
            "ponderhit": self._end_pondering,
        }

    def serve_commands(self, lines: Iterable[str]) -> None:
        """Return after `quit` or the end of `lines`, once every reply that is owed has been sent."""
        for line in lines:
            tokens = line.split()
            # UCI requires that unknown tokens before a command are skipped.
            index = next((index for index, token in enumerate(tokens) if token in (*self._handlers, "quit")), None)
            if index is None:
                continue
            if tokens[index] == "quit":
                self._stop_search()
                break
            try:
                self._handlers[tokens[index]](tokens[index + 1 :])
            except FlygoError as error:
                self._send_error(error)
        if self._request and not self._request.answer_allowed.is_set():
            self._stop_search()
        wait([self._last_reply] if self._last_reply else [])
        self._executor.shutdown(wait=False)

    def _send_error(self, error: FlygoError) -> None:
        self._send_line(f"info string error: {error}")

    def _abort_on_error(self, future: "Future[Player] | Future[None]") -> None:
        if error := future.exception():
            self._abort(error)

    def _queue_reply(self, reply: Callable[[], None]) -> None:
        self._last_reply = self._executor.submit(reply)
        self._last_reply.add_done_callback(self._abort_on_error)

    def _send_identity(self, tokens: Sequence[str]) -> None:
        self._send_line(f"id name flygo {version('flygo')} {self._name}")
        self._send_line("id author the flygo project")
        for option in self._options.values():
            limits = f"min {option.min_value} max {option.max_value}"
            self._send_line(f"option name {option.name} type spin default {option.value} {limits}")
        self._send_line("option name Ponder type check default false")
        self._send_line("uciok")

    def _confirm_readiness(self, tokens: Sequence[str]) -> None:
        """Wait for the player to load, but never for a search."""
        if not self._player.done() and self._request is None:
            self._queue_reply(lambda: self._send_line("readyok"))
        else:
            self._player.add_done_callback(lambda _: self._send_line("readyok"))

    def _set_option(self, tokens: Sequence[str]) -> None:
        name, _, value = " ".join(tokens[1:]).lower().partition(" value ")
        if name in self._options:
            self._options[name].set_value(value)
        elif name != "ponder":
            raise FlygoError(f"There is no option {name[:40]!r}. Use SearchPositions, Move Overhead or Ponder.")

    def _set_position(self, tokens: Sequence[str]) -> None:
        self._state = None
        self._state = parse_position(tokens)

    def _start_search(self, tokens: Sequence[str]) -> None:
        self._stop_search()
        self._request = request = SearchRequest(self._state or ChessState(), tokens)
        if not request.is_pondering:
            request.start_clock(self._move_overhead.value)
        self._request_count += 1
        has_move = self._state is not None and self._state.get_outcome() is None
        max_positions, seed = request.limit_positions(self._search_positions.value), self._seed + self._request_count
        self._queue_reply(lambda: self._answer_request(request, max_positions if has_move else 0, seed))

    def _stop_search(self, tokens: Sequence[str] = ()) -> None:
        if self._request:
            self._request.stop_search()

    def _end_pondering(self, tokens: Sequence[str]) -> None:
        if self._request:
            self._request.start_clock(self._move_overhead.value)

    def _answer_request(self, request: SearchRequest, max_positions: int, seed: int) -> None:
        """`max_positions` is 0 if there is no move to select."""
        moves = [NULL_MOVE]
        if max_positions:
            analysis = self._analyse_request(request, max_positions, seed)
            moves = [decode_action(action).uci() for action in analysis.line]
            elapsed_ms = round(1000 * (time.monotonic() - request.start_time))
            score = f"score {analysis.score} " if analysis.score else ""
            self._send_line(
                f"info depth {len(moves)} nodes {analysis.position_count} time {elapsed_ms} {score}pv {' '.join(moves)}"
            )
        elif outcome := request.state.get_outcome():
            self._send_line(f"info depth 0 score {'cp' if outcome.winner is None else 'mate'} 0")
        request.answer_allowed.wait()
        self._send_line("bestmove " + " ponder ".join(moves[:2]))

    def _analyse_request(self, request: SearchRequest, max_positions: int, seed: int) -> "Analysis":
        from flygo.players.engines.uci_analysis import analyse_position

        allowed_actions = []
        for text in request.move_texts:
            try:
                allowed_actions.append(parse_action(request.state, text))
            except FlygoError as error:
                self._send_error(error)
        should_stop = request.create_stop_predicate()
        return analyse_position(self._player.result(), request.state, allowed_actions, max_positions, seed, should_stop)
