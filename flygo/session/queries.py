"""Answers viewers' queries about neurons, flies and positions. Nothing here changes the session.

A seated fly is read only in the compute thread, and playback only in the event loop, so neither changes meanwhile.
"""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from flygo.agent.fly import Fly
from flygo.arrays import IntArray
from flygo.connectome.graph import Connectome
from flygo.connectome.labels import Labels
from flygo.embodiment.vision.columns import describe_eyes
from flygo.experiments.decision_circuit import sample_decision_circuit
from flygo.games.player import Player
from flygo.games.protocols import Game, GameState
from flygo.physics.parts import PARTS
from flygo.players.flies import get_fly_game
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import FLY_KINDS, PlayerSpec
from flygo.protocol import responses
from flygo.protocol.board import Side
from flygo.protocol.commands import ValuesRequest
from flygo.protocol.errors import ApiError, label_errors
from flygo.protocol.explanation import Explanation
from flygo.protocol.ipc import Query
from flygo.session.compute_thread import ComputeThread
from flygo.session.fly_errors import translate_fly_errors
from flygo.session.fly_profile import create_fly_profile, read_journal_page
from flygo.session.game_session import GameSession
from flygo.session.game_views import GameView, create_game_view
from flygo.session.player_validation import require_fly, validate_player
from flygo.simulation.network import NO_CELLS
from flygo.storage import sharing

PARTNER_COUNT = 8
ResultT = TypeVar("ResultT")


def describe_neurons(connectome: Connectome, groups: Labels) -> responses.Neurons:
    positions, estimated = connectome.positions.astype("<f4").tobytes(), connectome.position_estimated.tobytes()
    return responses.Neurons(connectome.neuron_count, positions, estimated, groups.codes.tobytes(), list(groups.names))


def describe_circuit(fly: Fly) -> responses.Circuit:
    circuit = sample_decision_circuit(fly)
    endpoints = np.stack([circuit.edges.senders, circuit.edges.targets], axis=1)
    return responses.Circuit(
        neurons=circuit.neurons.astype("<i4").tobytes(),
        role=circuit.roles.codes.astype(np.uint8).tobytes(),
        roles=list(circuit.roles.names),
        edges=np.searchsorted(circuit.neurons, endpoints).astype("<u2").tobytes(),
        synapses=circuit.edges.synapses.astype("<u2").tobytes(),
    )


class QueryHandler:
    def __init__(self, session: GameSession) -> None:
        self._session, self._resources = session, session.resources
        self._connectome, self._store = session.resources.connectome, session.resources.store
        self._unseated_thread = ComputeThread()
        self._unseated: tuple[object, Player] | None = None
        """The last unseated player, with the key under which it stays valid."""

    def close(self) -> None:
        self._unseated_thread.close()

    async def answer_query(self, query: Query) -> Any:
        return await getattr(self, f"get_{query.topic}")(*query.arguments)

    async def get_neurons(self) -> responses.Neurons:
        return describe_neurons(self._connectome, self._resources.groups)

    async def get_neuron(self, index: int, side: Side) -> responses.Neuron:
        connectome, playback = self._connectome, self._session.runner.playbacks.get(side)
        if index >= connectome.neuron_count:
            raise ApiError("not_found", f"index must be between 0 and {connectome.neuron_count - 1}, got {index}.")
        inputs = await asyncio.to_thread(connectome.find_incoming_edges, np.array([index]))
        outputs = connectome.edges_between(np.array([index]))
        return responses.Neuron(
            index=index,
            id=str(connectome.ids[index]),
            type=connectome.types[index],
            superclass=connectome.superclasses[index],
            side=connectome.sides[index],
            transmitter=connectome.transmitters[index],
            group=self._resources.groups[index],
            position_estimated=bool(connectome.position_estimated[index]),
            rate_hz=playback.get_rate_hz(index) if playback else None,
            inputs=self._list_strongest_partners(inputs.senders, inputs.synapses),
            outputs=self._list_strongest_partners(outputs.targets, outputs.synapses),
        )

    async def get_circuit(self, side: Side) -> responses.Circuit | None:
        """Any viewer can change a seat while another's query is under way, so a side without a fly is no error."""
        await self._session.slots_prepared.wait()
        if (slot := self._session.slots.fly_slots.get(side)) is None:
            return None
        return await asyncio.to_thread(describe_circuit, slot.fly)  # It reads only what never changes.

    async def get_explanation(self, side: Side) -> Explanation | None:
        return self._session.state.explanations.get(side)

    async def get_fly_profile(self, name: str) -> responses.FlyProfile:
        def create_profile(player: Any) -> responses.FlyProfile:
            return create_fly_profile(player.fly, self._store)

        name = require_fly(name, self._resources)
        with translate_fly_errors(name, "storage_failed"):
            game = get_fly_game(name, self._store.read_header(name).config)
            return await self._use_player(PlayerSpec("fly", name), game, create_profile)

    async def get_journal(self, name: str, before: int | None) -> responses.JournalPage:
        with translate_fly_errors(name, "storage_failed"):
            return await asyncio.to_thread(read_journal_page, self._store, require_fly(name, self._resources), before)

    async def get_fly_file(self, name: str) -> tuple[str, bytes]:
        name = require_fly(name, self._resources)
        await self._session.compute.submit_call(self._session.slots.save_flies)
        with translate_fly_errors(name, "storage_failed"):
            return name + sharing.SUFFIX, await asyncio.to_thread(sharing.export_fly, self._store, name)

    async def get_body(self) -> responses.Body:
        bodies = self._session.runner.bodies
        return responses.Body(bodies.body.kind, list(PARTS), msgspec.convert(bodies.arena.to_dict(), responses.Arena))

    async def get_eyes(self) -> responses.Eyes:
        return msgspec.convert(await asyncio.to_thread(describe_eyes, self._connectome), responses.Eyes)

    async def get_mesh_path(self) -> Path:
        return self._session.runner.bodies.body.mesh_path

    async def get_move_values(self, request: ValuesRequest) -> responses.MoveValues:
        view = self._session.state.view
        if request.rules or request.game not in (None, view.name):
            with label_errors("invalid_rules"):
                view = create_game_view(request.game or "gomoku", request.rules)
        with label_errors("illegal_move"):
            position = await asyncio.to_thread(view.replay_moves, request.moves, request.start)
        if position.get_outcome():
            message = "The game is over, so there is no move to choose. Give an earlier position."
            raise ApiError("refused", message, "game_over")
        spec = await asyncio.to_thread(validate_player, request.player, self._resources, view.game)
        return await self.select_move(spec, view, position)

    async def select_move(self, spec: PlayerSpec, view: GameView, position: GameState) -> responses.MoveValues:
        """Return what a player would do, with direct senses, no manipulation and no learning."""

        def select_action(player: Player) -> responses.MoveValues:
            if isinstance(player, FlyPlayer):
                player = FlyPlayer(fork_unperturbed_fly(player.fly), view.game, max_positions=spec.max_positions)
            action, search = player.select_action(position), getattr(player, "search_result", None)
            line = list(map(view.game.format_action, search.line)) if search else []
            values = view.format_values(player.rank_action_values(position, action))
            return responses.MoveValues(view.game.format_action(action), values, line)

        with translate_fly_errors(spec.name):
            return await self._use_player(spec._replace(max_positions=1), view.game, select_action)

    async def _use_player(self, spec: PlayerSpec, game: Game, use: Callable[[Player], ResultT]) -> ResultT:
        """Call `use` in a thread. A seated fly that is learning is newer than its save."""
        for slot in self._session.slots.fly_slots.values():
            if slot.spec[:2] == spec[:2] and (slot.is_writer or spec.kind == "pretrained"):
                return await self._session.compute.submit_call(use, slot.player)
        return await self._unseated_thread.submit_call(lambda: use(self._load_unseated(spec, game)))

    def _load_unseated(self, spec: PlayerSpec, game: Game) -> Player:
        if spec.kind not in FLY_KINDS:
            return self._resources.load_player(spec, game)
        key = spec, None if spec.kind == "pretrained" else self._store.read_header(spec.name)
        if self._unseated is None or self._unseated[0] != key:
            self._unseated = None  # Frees its weights before the next are built.
            self._unseated = key, self._resources.load_player(spec, game)
        return self._unseated[1]

    def _list_strongest_partners(self, partners: IntArray, synapse_counts: IntArray) -> list[responses.Partner]:
        ids, types, edges = self._connectome.ids, self._connectome.types, np.argsort(-synapse_counts, kind="stable")
        return [
            responses.Partner(index, str(ids[index]), types[index], int(synapse_counts[edge]))
            for edge, index in zip(edges, partners[edges[:PARTNER_COUNT]].tolist(), strict=False)
        ]


def fork_unperturbed_fly(fly: Fly) -> Fly:
    fork = fly.fork()
    fork.agent.network.set_background_drive(NO_CELLS, 0)
    fork.agent.apply_control()
    return fork
