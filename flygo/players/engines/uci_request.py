"""The `position` and `go` commands of the Universal Chess Interface, and the limits that they set."""

import itertools
import math
import re
import threading
import time
from collections.abc import Callable, Sequence

from flygo.errors import FlygoError
from flygo.games.chess.notation import parse_action
from flygo.games.chess.state import ChessState

_DEFAULT_MOVES_TO_GO = 30
_MAX_CLOCK_FRACTION = 0.5
_NUMERIC_PARAMETERS = ("wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime")
_PARAMETERS = (*_NUMERIC_PARAMETERS, "searchmoves", "ponder", "infinite")
_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]*)?")


def parse_position(tokens: Sequence[str]) -> ChessState:
    """Parse the arguments of `position`. The GUI decides on draws, so the state is over only without a legal move."""
    start = list(itertools.takewhile("moves".__ne__, tokens))
    if start != ["startpos"] and (len(start) < 2 or start[0] != "fen"):
        raise FlygoError(f"position must be followed by startpos or fen FEN, got {' '.join(start)[:100]!r}.")
    state = ChessState(" ".join(start[1:]))
    for text in tokens[len(start) + 1 :]:
        state.apply_action(parse_action(state, text))
    state.waive_draw()
    return state


class SearchRequest:
    """One `go` command. Unknown tokens are ignored, as UCI requires."""

    def __init__(self, state: ChessState, tokens: Sequence[str]) -> None:
        self.state, self.start_time = state, time.monotonic()
        self.numbers = {
            name: int(float(text))
            for name, text in itertools.pairwise(tokens)
            if name in _NUMERIC_PARAMETERS and _NUMBER.fullmatch(text)
        }
        following = tokens[tokens.index("searchmoves") + 1 :] if "searchmoves" in tokens else ()
        self.move_texts = list(itertools.takewhile(lambda token: token not in _PARAMETERS, following))
        """The moves of `searchmoves`; empty if every move is allowed."""
        self.is_infinite, self.is_pondering = "infinite" in tokens, "ponder" in tokens
        self.answer_allowed = threading.Event()
        """UCI forbids `bestmove` during `go infinite` and `go ponder`, until `stop` or `ponderhit`."""
        self._deadline = math.inf

    def start_clock(self, overhead_ms: int) -> None:
        """Begin the time that this move may take. `overhead_ms` is reserved for communication."""
        if self.is_infinite:
            return
        side, numbers = "wb"[self.state.current_player], self.numbers
        budget_ms: float = numbers.get("movetime", math.inf)
        if (clock_ms := numbers.get(f"{side}time")) is not None:
            moves_to_go = max(numbers.get("movestogo", 0), 0) or _DEFAULT_MOVES_TO_GO
            allotted_ms = clock_ms / moves_to_go + numbers.get(f"{side}inc", 0)
            budget_ms = min(budget_ms, allotted_ms, clock_ms * _MAX_CLOCK_FRACTION)
        self._deadline = min(self._deadline, time.monotonic() + (budget_ms - overhead_ms) / 1000)
        self.answer_allowed.set()

    def stop_search(self) -> None:
        self._deadline = -math.inf
        self.answer_allowed.set()

    def create_stop_predicate(self) -> Callable[[], bool]:
        """Return a predicate that is true once another step as slow as the slowest so far would miss the deadline."""
        last_poll_time, max_step_s = time.monotonic(), 0.0

        def should_stop() -> bool:
            nonlocal last_poll_time, max_step_s
            now = time.monotonic()
            max_step_s, last_poll_time = max(max_step_s, now - last_poll_time), now
            return now + max_step_s >= self._deadline

        return should_stop

    def limit_positions(self, max_positions: int) -> int:
        """Lower `max_positions` to `nodes`, and to 2 ** (`depth` - 1). No limit ever switches search on."""
        depth = min(max(self.numbers.get("depth", 32), 1), 32)
        return max(1, min(max_positions, self.numbers.get("nodes", max_positions), 1 << depth - 1))
