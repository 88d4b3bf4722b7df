"""Assembles a site: the built page, the data files, and the manifest that lists them."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from flygo import paths
from flygo.agent.fly import Fly
from flygo.agent.settings import SELECTION
from flygo.connectome import registry
from flygo.connectome.graph import Connectome
from flygo.embodiment.vision.columns import has_eyes
from flygo.errors import FlygoError
from flygo.experiments.capabilities import screen_sight
from flygo.experiments.image_loading import SCREEN_PIXELS
from flygo.experiments.neuron_groups import assign_neuron_groups
from flygo.games.protocols import Game
from flygo.physics.flight_library import FlightLibrary
from flygo.physics.parts import PARTS
from flygo.physics.registry import Body
from flygo.players.flies import IncompatibleGameError
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import FLY_KINDS, PlayerSpec, create_player, parse_player_spec
from flygo.progress import ProgressCallback, ignore_progress
from flygo.protocol import responses
from flygo.protocol.ipc import HUMAN
from flygo.protocol.limits import Limits
from flygo.protocol.state import MoveSettings, State
from flygo.session.game_views import create_game_view, get_game_view
from flygo.session.player_slot import STAT_NAMES, STIMULATION_SPIKES_PER_TICK
from flygo.session.queries import describe_circuit, describe_neurons
from flygo.session.seat_specs import describe_seat
from flygo.session.visitor_games import VISITOR_GAMES
from flygo.site import fixtures
from flygo.site.data_files import DataFiles
from flygo.site.directory import read_inventory, write_site_directory
from flygo.site.encoders import describe_encoder
from flygo.site.image_choice import describe_tether
from flygo.site.networks import add_edge_files, describe_agent, describe_model, describe_network
from flygo.storage.checkpoint_store import CheckpointStore

PAGE_DIRECTORY = Path(__file__).with_name("static")
MANIFEST_NAME = "site.json"


class SiteSummary(msgspec.Struct):
    directory: str
    connectome: str
    players: list[str]
    games: list[str]
    image_choice: bool
    image_choice_reason: str | None
    """Why the two-image choice is off."""
    files: int
    bytes: int
    largest_file_bytes: int


def export_site(
    directory: Path, store: CheckpointStore, player_texts: Sequence[str], body: Body,
    progress: ProgressCallback = ignore_progress,
) -> SiteSummary:  # fmt: skip
    """Write the site. A saved fly is exported together with its untrained clone."""
    read_inventory(directory)
    page, specs = _read_page_files(), _parse_specs(player_texts, store)
    files, connectome = DataFiles(), store.connectome
    players = [_load_player(spec, store, progress) for spec in specs]
    basic_games = (create_game_view(each.game, each.rules).game for each in VISITOR_GAMES)
    games = list(dict.fromkeys((*(player.game for player in players), *basic_games)))
    variants = [
        _describe_variant(files, bound, body, progress) for game in games if (bound := _bind_players(players, game))
    ]
    tether, tether_reason = _add_tether(files, players, progress)
    max_tick_count = max(SELECTION.tick_count, *(player.fly.config.trial.tick_count for player in players))
    manifest = {
        "title": connectome.title,
        "state": _create_initial_state(connectome, body),
        "limits": Limits(),
        "human_seat": _describe_loaded_seat(HUMAN),
        "stimulation_rate": STIMULATION_SPIKES_PER_TICK,
        "model_file": files.add_document(describe_model(connectome, players[0].fly.agent.network, max_tick_count)),
        "neurons_file": files.add_document(describe_neurons(connectome, assign_neuron_groups(connectome))),
        "mesh_file": files.add_bytes(body.mesh_path.read_bytes()),
        "edge_chunks": add_edge_files(files, connectome),
        "players": {player.name: _describe_player(files, player) for player in players},
        "variants": variants,
        "tether": tether,
        "file_sizes": {path: len(content) for path, content in files.contents.items()},
    }
    contents = files.contents | page | {"credits.txt": _format_credits(connectome).encode()}
    contents[MANIFEST_NAME] = msgspec.json.encode(manifest)
    write_site_directory(directory, contents)
    sizes = list(map(len, contents.values()))
    return SiteSummary(
        str(directory), connectome.name, [player.name for player in players], [each["title"] for each in variants],
        tether is not None, tether_reason, len(sizes), sum(sizes), max(sizes),
    )  # fmt: skip


def _read_page_files() -> dict[str, bytes]:
    if not (PAGE_DIRECTORY / "index.html").is_file():
        raise FlygoError("The site's page has not been built. Run `npm --prefix web run build` in the checkout.")
    page_paths = sorted(path for path in PAGE_DIRECTORY.rglob("*") if path.is_file())
    return {path.relative_to(PAGE_DIRECTORY).as_posix(): path.read_bytes() for path in page_paths}


def _parse_specs(texts: Sequence[str], store: CheckpointStore) -> list[PlayerSpec]:
    specs = [parse_player_spec(text, store.has_fly) for text in texts]
    for spec in specs:
        if spec.kind not in FLY_KINDS or spec.max_positions > 1:
            raise FlygoError(f"--players takes fly:NAME, naive:NAME or pretrained:NAME, got {str(spec)[:80]!r}.")
    clones = [spec._replace(kind="naive") for spec in specs if spec.kind == "fly"]
    return list(dict.fromkeys(specs + clones))


def _load_player(spec: PlayerSpec, store: CheckpointStore, progress: ProgressCallback) -> FlyPlayer:
    player = create_player(str(spec), store, progress=progress)
    assert isinstance(player, FlyPlayer)
    if player.fly.config.control == "shuffled-wiring":
        raise FlygoError(f"{spec} has shuffled wiring, and a site holds only one graph. Remove it from --players.")
    return player


def _bind_players(players: Sequence[FlyPlayer], game: Game) -> list[FlyPlayer]:
    """Return those that can play `game`, beginning with those that were created for it."""
    bound = []
    for player in sorted(players, key=lambda player: player.game != game):
        with suppress(IncompatibleGameError):
            bound.append(player.bind_game(game))
    return bound


def _describe_loaded_seat(player_name: str, fly: Fly | None = None) -> Any:
    stats = {name: getattr(fly.stats, name) for name in STAT_NAMES} if fly else {}
    spec = parse_player_spec(player_name, lambda name: True)
    return msgspec.structs.replace(describe_seat(spec), loading=False, **stats)


def _describe_player(files: DataFiles, player: FlyPlayer) -> dict[str, Any]:
    fly = player.fly
    return {
        "seat": _describe_loaded_seat(player.name, fly),
        "file": files.add_document({"network": describe_network(files, fly), "agent": describe_agent(fly)}),
        "circuit_file": files.add_document(describe_circuit(fly)),
    }


def _describe_variant(
    files: DataFiles, players: Sequence[FlyPlayer], body: Body, progress: ProgressCallback
) -> dict[str, Any]:
    view = get_game_view(players[0].game)
    point_positions = np.array([view.arena.get_surface_position(point) for point in range(view.arena.point_count)])
    flights = FlightLibrary(body, view.arena).export(progress) | {"point_positions": point_positions}
    entries = {}
    for player in players:
        decisions = itertools.islice(fixtures.iterate_decisions(player), fixtures.DECISION_COUNT)
        entries[player.name] = {
            "encoder_file": files.add_document(describe_encoder(player.encoder)),
            "fixtures_file": files.add_document(
                {
                    "decisions": list(decisions),
                    "manipulated": fixtures.record_manipulated_decisions(player),
                    "encoded_games": fixtures.list_encoded_games(player),
                }
            ),
        }
        progress(f"Recording fixtures for {view.game}", len(entries), len(players))
    return {
        "title": str(view.game),
        "game": view.name,
        "rules": view.rules,
        "body": responses.Body(body.kind, list(PARTS), msgspec.convert(view.arena.to_dict(), responses.Arena)),
        "flights_file": files.add_document(flights),
        "players": entries,
    }


def _add_tether(
    files: DataFiles, players: Sequence[FlyPlayer], progress: ProgressCallback
) -> tuple[dict[str, Any] | None, str | None]:
    """Tether the first fly that is no control. Return its manifest entry, or else why there is none."""
    fly = next((player.fly for player in players if player.fly.config.control == "none"), None)
    if fly is None:
        return None, "Every exported fly is a control."
    stored = registry.read_capabilities(fly.connectome.name)
    sight = stored.sight if stored else screen_sight(fly.connectome)
    if not (sight.available and has_eyes(fly.connectome)):
        return None, sight.reason
    path = files.add_document(describe_tether(files, fly, progress))
    return {"fly": fly.name, "file": path, "screen_pixels": SCREEN_PIXELS}, None


def _create_initial_state(connectome: Connectome, body: Body) -> State:
    return State(
        connectome=connectome.name, is_stand_in=connectome.is_stand_in, neurons=connectome.neuron_count,
        edges=connectome.edge_count, body=body.kind, flight_replayed=True, autonomy=1, senses="direct",
        in_force=MoveSettings(1, "direct", False), viewers=1,
    )  # fmt: skip


def _format_credits(connectome: Connectome) -> str:
    entries = msgspec.json.decode((paths.ASSETS / "honesty.json").read_bytes())["credits"]
    paragraphs = [f"{entry['source']}\n{entry['credit']['en']}" for entry in entries]
    header = f"This site simulates the connectome {connectome.title}. flygo draws on these sources."
    return "\n\n".join([header, *paragraphs, "Libraries: see licences.txt and licences-worker.txt.\n"])
