"""Carries out the commands that concern the game, the seats and the settings."""

import asyncio
from typing import assert_never

from msgspec.structs import replace

from flygo.errors import FlygoError
from flygo.games.protocols import GameState, Outcome
from flygo.players.pretrained import list_pretrained_flies
from flygo.players.specs import PlayerSpec
from flygo.protocol import commands
from flygo.protocol.board import SIDES, Side
from flygo.protocol.errors import ApiError, ErrorReason
from flygo.protocol.ipc import HUMAN
from flygo.protocol.state import Hint
from flygo.session.game_session import GameSession
from flygo.session.player_validation import validate_player
from flygo.session.queries import QueryHandler
from flygo.session.seat_specs import describe_seat

RESIGNATION = "resignation"


class CommandHandler:
    def __init__(self, session: GameSession, queries: QueryHandler) -> None:
        self._session, self._state, self._queries = session, session.state, queries
        self._game = session.state.view.game

    async def handle_command(
        self, command: commands.SettingCommand | commands.PlayerCommand | commands.MoveCommand
    ) -> None:
        """Playback commands take effect at once. The others wait at most for one move to be applied."""
        state, clock = self._state, self._session.clock
        match command:
            case commands.PauseCommand():
                clock.set_paused(command.paused)
                state.change_settings(paused=command.paused)
            case commands.StepCommand():
                clock.request_step()
                state.change_settings(paused=True)
            case commands.SpeedCommand():
                clock.set_speed(command.speed)
                state.change_settings(speed=command.speed)
            case commands.HintCommand():
                await self._give_hint()
            case _:
                async with state.lock:
                    await self._change_state(command)

    async def _change_state(self, command: commands.GameStateCommand) -> None:
        session, capabilities = self._session, self._state.capabilities
        match command:
            case commands.AutonomyCommand():
                if command.level > 1 and not capabilities.flight.available:
                    raise ApiError("refused", f"Only level 1 works here. {capabilities.flight.detail}", "no_flight")
                self._change_move_settings(autonomy=command.level)
            case commands.SensesCommand():
                if command.senses == "eyes" and not capabilities.sight.available:
                    raise ApiError("refused", f"Only direct senses work here. {capabilities.sight.detail}", "no_sight")
                self._change_move_settings(senses=command.senses)
            case commands.SafetyCommand():
                self._change_move_settings(safety=command.on)
            case commands.ManipulateCommand():
                self._manipulate_group(command)
            case commands.SeatCommand():
                self._seat_players({command.side: await self._validate_seat(command.player)})
            case commands.ResetSeatsCommand():
                self._seat_players(dict(zip(SIDES, session.resources.get_default_players(self._game), strict=True)))
            case commands.CompareCommand():
                trained, naive = [await self._validate_seat(f"{kind}:{command.fly}") for kind in ("fly", "naive")]
                self._state.change_seats({0: trained, 1: naive})
                self._start_game()
            case commands.NewGameCommand():
                self._start_game()
            case commands.PlayCommand():
                await self._play_move(command)
            case commands.UndoCommand():
                self._undo_moves()
            case commands.ResignCommand():
                await self._resign_game(command)
            case _:
                assert_never(command)

    def _change_move_settings(self, **changes: object) -> None:
        previous = self._state.move_settings
        self._state.change_settings(**changes)
        if self._state.move_settings != previous:
            self._session.refresh_turn()

    def _manipulate_group(self, command: commands.ManipulateCommand) -> None:
        old, groups = self._state.seats[command.side], self._session.resources.groups.names
        if describe_seat(old.player).kind not in ("fly", "naive", "pretrained"):
            raise ApiError("no_fly", f"Side {command.side} has no fly. Seat one first.")
        if command.group not in groups:
            raise ApiError("not_found", f"There is no group {command.group!r}. Use {', '.join(groups)}.", field="group")

        def update_groups(names: frozenset[str], mode: str) -> frozenset[str]:
            return names | {command.group} if command.mode == mode else names - {command.group}

        new = replace(
            old, stimulated=update_groups(old.stimulated, "stimulate"), silenced=update_groups(old.silenced, "silence")
        )
        if new != old:
            self._state.seats[command.side] = new
            self._state.publish_seats()
            self._session.refresh_turn()

    async def _validate_seat(self, player: str) -> str:
        return str(await asyncio.to_thread(validate_player, player, self._session.resources, self._game, True))

    def _seat_players(self, players: dict[Side, str]) -> None:
        if changes := {side: player for side, player in players.items() if player != self._state.seats[side].player}:
            self._session.interrupt_turn()
            self._state.change_seats(changes)

    def _start_game(self) -> None:
        self._session.interrupt_turn()
        self._session.start_game()

    def _require_person_to_move(self) -> None:
        state = self._state
        if state.is_finished:
            raise ApiError("not_your_turn", "The game is over. Start a new one.", "game_over")
        if state.seats[state.current_side].player != HUMAN:
            raise ApiError("not_your_turn", "It is not a person's turn. Take a seat, or wait for your turn.")

    def _parse_move(self, text: str, position: GameState) -> int:
        try:
            return self._game.parse_action(position, text)
        except FlygoError as error:
            view = self._state.view
            if view.arena.kind == "stones" and text.strip().lower() in self._state.progress.moves:
                raise ApiError("occupied", f"{text} is taken. Choose an empty point.", move=text) from error
            reason: ErrorReason = "illegal_move" if "not a legal move" in str(error) else "invalid_move"
            raise ApiError("refused", str(error), reason, move=text) from error

    async def _play_move(self, command: commands.PlayCommand) -> None:
        self._require_person_to_move()
        action = self._parse_move(command.point, self._state.loop.state)
        self._state.waits_after_game = command.wait
        self._session.interrupt_turn()
        await self._session.apply_action(action)

    def _undo_moves(self) -> None:
        if not (count := self._state.count_undoable_moves()):
            raise ApiError(
                "refused", "Only a person's move in an unfinished game can be taken back.", "nothing_to_undo"
            )
        self._session.interrupt_turn()
        self._session.compute.submit_call(self._session.slots.abandon_game)
        self._state.undo_moves(count)

    async def _resign_game(self, command: commands.ResignCommand) -> None:
        state = self._state
        sides = (state.current_side, SIDES[1 - state.current_side]) if command.side is None else (command.side,)
        side = next((side for side in sides if state.seats[side].player == HUMAN), None)
        if side is None or state.is_finished:
            reason: ErrorReason | None = "game_over" if state.is_finished else None
            raise ApiError("not_your_turn", "Only a seated person can resign, in an unfinished game.", reason)
        state.waits_after_game = command.wait
        self._session.interrupt_turn()
        self._session.publisher.publish_event("resigned", side=side, player=HUMAN)
        await self._session.end_game(lambda: state.loop.finish(Outcome(1 - state.get_side(side), RESIGNATION)))

    async def _give_hint(self) -> None:
        """The game's teacher gives it, or if there is none a pretrained fly, or else a built-in player."""
        async with self._state.lock:
            self._require_person_to_move()
            position = self._state.loop.state
        pretrained = [] if self._game.default_teacher else list_pretrained_flies(self._game)
        name = self._game.default_teacher or self._game.ladder[-1]
        spec = PlayerSpec("pretrained", pretrained[0]) if pretrained else PlayerSpec("built_in", name)
        choice = await self._queries.select_move(spec, self._state.view, position)
        if position is self._state.loop.state and not self._state.is_finished:
            self._session.publisher.publish_state(hint=Hint(choice.move, str(spec)))
