"""The authoritative state of a session: its `GameLoop`, seats, settings and score.

Only the event loop calls these methods. Those that change the game or the seats need `lock`.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from flygo import randomness
from flygo.games.loop import FORFEIT, GameLoop
from flygo.games.player import Player
from flygo.games.protocols import GameState
from flygo.protocol.board import SIDES, Side
from flygo.protocol.explanation import Explanation
from flygo.protocol.ipc import HUMAN, GameProgress, SeatRequest, SessionConfig, SessionSnapshot
from flygo.protocol.messages import EventCode
from flygo.protocol.state import Capabilities, GameResult, MoveSettings, Score, Seat
from flygo.session.game_views import GameView
from flygo.session.player_slot import FlySlot, PlayerSlot
from flygo.session.publisher import Publisher
from flygo.session.seat_specs import describe_seat
from flygo.storage.game_archive import StoredGame

NAME_SEPARATOR = " / "


class SeatPlayer(Player):
    """Represents a side in the `GameLoop`, whoever sits there at the moment."""

    def __init__(self, get_slot: Callable[[], PlayerSlot], list_movers: Callable[[], list[str]]) -> None:
        self._get_slot, self._list_movers = get_slot, list_movers

    @property
    def name(self) -> str:  # type: ignore[override]
        return NAME_SEPARATOR.join(self._list_movers())

    def select_action(self, state: GameState, seed: int = 0) -> int:
        player = self._get_slot().player
        assert player is not None
        return player.select_action(state, seed)

    def observe_action(self, state: GameState, action: int) -> None:
        if player := self._get_slot().player:
            player.observe_action(state, action)

    def finish_game(self, state: GameState, player: int, score: float, opponent_name: str) -> None:
        """A fly counts a game only if it made all of its side's moves, and at least one."""
        slot = self._get_slot()
        if isinstance(slot, FlySlot) and (self._list_movers() != [str(slot.spec)] or len(state.actions) <= player):
            slot.player.abandon_game()
        elif slot.player:
            slot.player.finish_game(state, player, score, opponent_name)

    def discard_game(self) -> None:
        if player := self._get_slot().player:
            player.discard_game()


class SessionState:
    def __init__(
        self,
        config: SessionConfig,
        view: GameView,
        slots: list[PlayerSlot],
        capabilities: Capabilities,
        publisher: Publisher,
    ) -> None:
        self.view, self.capabilities = view, capabilities
        self._seed, self._slots, self._publisher = config.seed, slots, publisher
        self._swaps_sides = not config.is_visitor
        """A visitor moves first in every game."""
        self.lock = asyncio.Lock()
        self.seats, self.settings, self.score = (
            list(config.snapshot.seats),
            config.snapshot.settings,
            config.snapshot.score,
        )
        self.explanations: dict[Side, Explanation] = {}
        self.waits_after_game = False
        self.progress = config.snapshot.progress
        self.loop = self._create_loop(view.replay_moves(self.progress.moves))
        self.is_finished = False
        """Whether the result has been published. The compute thread sets `loop.outcome` a moment earlier."""

    @property
    def move_settings(self) -> MoveSettings:
        """The requested settings, limited to what the connectome supports."""
        autonomy = (self.settings.autonomy or 3) if self.capabilities.flight.available else 1
        senses = (self.settings.senses or "eyes") if self.capabilities.sight.available else "direct"
        return MoveSettings(autonomy, senses, self.settings.safety)

    @property
    def current_side(self) -> Side:
        return self.get_side(self.loop.state.current_player)

    @property
    def black_side(self) -> Side:
        return self.get_side(self.view.game.side_names.index("black"))

    def get_side(self, player: int) -> Side:
        """Return the side of a player index, and equally the player index of a side."""
        return SIDES[player ^ self.progress.first_side]

    def list_movers(self, side: Side) -> list[str]:
        """Return everyone who has moved for `side` in this game, or else who sits there."""
        movers = [player for mover_side, player in self.progress.movers if mover_side == side]
        return list(dict.fromkeys(movers)) or [self.seats[side].player]

    def count_undoable_moves(self) -> int:
        """Return the number of moves from the last one of a seated person to the end."""
        movers = () if self.is_finished else self.progress.movers[::-1]
        counts = (count for count, (side, player) in enumerate(movers, 1) if player == self.seats[side].player == HUMAN)
        return next(counts, 0)

    def start_game(self) -> None:
        self.progress = self._get_next_game()
        self.loop, self.is_finished, self.waits_after_game = self._create_loop(None), False, False
        self.announce_game()

    def announce_game(self) -> None:
        self._clear_decisions()
        self.publish_game(result=None, waiting=False, correlation=None)
        black, white = (self.seats[side].player for side in (self.black_side, 1 - self.black_side))
        self._publisher.publish_event("game_started", black=black, white=white)

    def undo_moves(self, count: int) -> None:
        moves = self.progress.moves[:-count]
        lessons = tuple(lesson for lesson in self.progress.lessons if lesson.number <= len(moves))
        self.progress = replace(self.progress, moves=moves, movers=self.progress.movers[:-count], lessons=lessons)
        self.loop = self._create_loop(self.view.replay_moves(moves))
        self._clear_decisions()
        self.publish_game()
        self._publisher.publish_event("undone", moves=count)

    def add_mover(self, action: int) -> None:
        """Credit `action` to the seated player, just before the loop applies it."""
        side, progress = self.current_side, self.progress
        moves = (*progress.moves, self.view.game.format_action(action))
        self.progress = replace(progress, moves=moves, movers=(*progress.movers, (side, self.seats[side].player)))

    def finish_game(self) -> None:
        """Count, archive and publish the loop's outcome."""
        outcome, view, move_count = self.loop.outcome, self.view, len(self.progress.moves)
        assert outcome is not None
        winner = None if outcome.winner is None else self.get_side(outcome.winner)
        names = [NAME_SEPARATOR.join(self.list_movers(side)) for side in SIDES]
        line, self.is_finished = view.get_winning_line(self.loop.state), True
        if outcome.reason != FORFEIT:
            first, second = (self.score.wins[side] + (side == winner) for side in SIDES)
            self.score = Score((first, second), self.score.draws + (winner is None))
        game = StoredGame(
            connectome=self._publisher.state.connectome,
            rules=dict(view.game.options),
            black=names[self.black_side],
            white=names[1 - self.black_side],
            winner="none" if outcome.winner is None else view.get_color(outcome.winner),
            moves=list(self.progress.moves),
            line=line,
            game=view.name,
            reason=outcome.reason,
            lessons=list(self.progress.lessons),
        )
        self._publisher.channel.send(game)
        result = GameResult(winner, line, outcome.reason, (self.list_movers(0), self.list_movers(1)))
        self.publish_game(result=result, waiting=self.waits_after_game)
        details: dict[str, Any] = {} if winner is None else {"side": winner, "player": names[winner]}
        code: EventCode = "game_drawn" if winner is None else "game_won"
        self._publisher.publish_event(code, moves=move_count, outcome=outcome.reason, **details)

    def change_seats(self, players: dict[Side, str]) -> None:
        for side, player in players.items():
            self.seats[side] = SeatRequest(player)
            self._publisher.publish_event("seated", side=side, player=player)
            self._clear_decisions((side,))
        self.score = Score()
        self.publish_seats()
        self.publish_game()

    def rename_players(self, rename: Callable[[str], str]) -> None:
        self.seats = [replace(seat, player=rename(seat.player)) for seat in self.seats]
        self.progress = replace(
            self.progress, movers=tuple((side, rename(name)) for side, name in self.progress.movers)
        )
        self.publish_seats()

    def change_settings(self, **changes: Any) -> None:
        self.settings = replace(self.settings, **changes)
        requested = self.move_settings
        self._publisher.publish_state(
            paused=self.settings.paused,
            speed=self.settings.speed,
            autonomy=requested.autonomy,
            senses=requested.senses,
            safety=requested.safety,
        )
        self._send_snapshot()

    def publish_game(self, **extra_values: Any) -> None:
        self._send_snapshot()
        state, moves, published = self.loop.state, list(self.progress.moves), self._publisher.state
        position = self.view.describe_position(state, with_legal_moves=not self.is_finished)
        self._publisher.publish_state(
            moves=moves,
            notation=self._update_notation(published.moves, published.notation),
            position=replace(position, to_move=None) if self.is_finished else position,
            black=self.black_side,
            turn=None if self.is_finished else self.current_side,
            score=self.score,
            can_undo=self.count_undoable_moves() > 0,
            hint=published.hint if moves == published.moves and not self.is_finished else None,
            **extra_values,
        )

    def publish_seats(self) -> None:
        self._send_snapshot()
        self._publisher.publish_state(seats=tuple(map(self._describe_seat, SIDES)))

    def _describe_seat(self, side: Side) -> Seat:
        request, slot = self.seats[side], self._slots[side]
        fields: dict[str, Any] = {"stimulated": sorted(request.stimulated), "silenced": sorted(request.silenced)}
        if str(slot.spec) != request.player:
            return replace(describe_seat(request.player), **fields)
        if isinstance(slot, FlySlot):
            fields |= {"rate_hz": slot.rate_hz, **slot.flight_counts}
        return replace(describe_seat(slot.spec), **slot.seat_fields, **fields)

    def _update_notation(self, old_moves: list[str], old_notation: list[str]) -> list[str]:
        """Return the notation of the game, reusing that of the moves that were published before."""
        state, notation = self.loop.state.copy(), list[str]()
        moves = list(self.progress.moves)
        while (count := len(state.actions)) > len(old_notation) or moves[:count] != old_moves[:count]:
            action = state.actions[-1]
            state.undo_action()
            notation.append(self.view.format_notation(state, action))
        return [*old_notation[:count], *reversed(notation)]

    def _get_next_game(self) -> GameProgress:
        return GameProgress(self.progress.number + 1, SIDES[self.progress.first_side ^ self._swaps_sides])

    def _send_snapshot(self) -> None:
        progress = self._get_next_game() if self.is_finished else self.progress
        seats = self.seats[0], self.seats[1]
        self._publisher.publish_snapshot(
            SessionSnapshot(self.view.name, self.view.rules, seats, self.settings, progress, self.score)
        )

    def _clear_decisions(self, sides: tuple[Side, ...] = SIDES) -> None:
        for side in sides:
            self.explanations.pop(side, None)
            self._publisher.publish_side("decisions", side, None)
            self._publisher.publish_side("sight", side, None)

    def _create_loop(self, state: GameState | None) -> GameLoop:
        def create_player(side: Side) -> SeatPlayer:
            return SeatPlayer(lambda: self._slots[side], lambda: self.list_movers(side))

        players = [create_player(self.get_side(player)) for player in range(len(SIDES))]
        return GameLoop(self.view.game, players, state, randomness.derive_seed(self._seed, self.progress.number))
