"""The HTTP routes of a session, as docs/server-api.md describes them."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct
from msgspec.structs import astuple

from flygo.protocol import commands
from flygo.protocol.board import Side
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import ImportFly, Query
from flygo.protocol.jobs import ChoiceResult, ChoiceTrial
from flygo.protocol.responses import GameList, ImportedFly
from flygo.server import replays
from flygo.server.context import (
    CONTEXT,
    SessionHandler,
    create_attachment,
    create_json_response,
    create_msgpack_response,
    parse_query,
    read_body,
)
from flygo.server.dispatcher import CommandDispatcher
from flygo.server.event_log import format_csv
from flygo.server.websocket import ViewerConnection, execute_command
from flygo.storage.game_archive import ArchiveRow

NUMBER = r"{number:[0-9]{1,9}}"
FileName = Annotated[str, Meta(max_length=255)]

SESSION_ROUTES: list[tuple[str, str, SessionHandler]] = []
"""Method, path and handler."""


class _NeuronOptions(Struct):
    side: Side = 0


class _JournalOptions(Struct):
    before: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class _UploadOptions(Struct):
    name: FileName = ""


class _RecordOptions(Struct):
    name: FileName = "record"
    game: int | None = None
    encoding: Annotated[str, Meta(max_length=40)] = ""


def _register_route(method: str, path: str) -> Callable[[SessionHandler], SessionHandler]:
    def add_handler(handler: SessionHandler) -> SessionHandler:
        SESSION_ROUTES.append((method, path, handler))
        return handler

    return add_handler


def _get_number(request: web.Request) -> int:
    return int(request.match_info["number"])


async def _send_query(dispatcher: CommandDispatcher, topic: Any, *arguments: object) -> Any:
    return await dispatcher.link.send_query(Query(topic, arguments))


def _require_shared_table(dispatcher: CommandDispatcher) -> None:
    if dispatcher.link.config.is_visitor:
        raise ApiError("forbidden", "Visitors cannot upload flies or pictures.", "visitors_restricted")


def _get_archive_row(request: web.Request, dispatcher: CommandDispatcher) -> ArchiveRow:
    if row := dispatcher.archive.find_game(_get_number(request)):
        return row
    raise ApiError("not_found", f"There is no game {_get_number(request)}. /api/games lists the latest.")


@_register_route("GET", "/ws")
async def open_websocket(request: web.Request, dispatcher: CommandDispatcher) -> web.StreamResponse:
    return await ViewerConnection(request, dispatcher).serve_viewer()


@_register_route("GET", "/api/state")
async def get_state(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(dispatcher.broadcaster.state)


@_register_route("POST", "/api/command")
async def post_command(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    await execute_command(await read_body(request, dispatcher.limits.message_bytes), dispatcher, request.app[CONTEXT])
    return create_json_response({})


@_register_route("GET", "/api/neurons")
async def get_neurons(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_msgpack_response(await _send_query(dispatcher, "neurons"))


@_register_route("GET", f"/api/neurons/{NUMBER}")
async def get_neuron(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    side = parse_query(request, _NeuronOptions).side
    return create_json_response(await _send_query(dispatcher, "neuron", _get_number(request), side))


@_register_route("GET", "/api/circuit/{number:[01]}")
async def get_circuit(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_msgpack_response(await _send_query(dispatcher, "circuit", _get_number(request)))


@_register_route("GET", "/api/why/{number:[01]}")
async def get_explanation(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(await _send_query(dispatcher, "explanation", _get_number(request)))


@_register_route("GET", "/api/flies/{name}")
async def get_fly_profile(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(await _send_query(dispatcher, "fly_profile", request.match_info["name"]))


@_register_route("GET", "/api/flies/{name}/journal")
async def get_journal(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    before = parse_query(request, _JournalOptions).before
    return create_json_response(await _send_query(dispatcher, "journal", request.match_info["name"], before))


@_register_route("GET", "/api/flies/{name}/export")
async def export_fly(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    file_name, content = await _send_query(dispatcher, "fly_file", request.match_info["name"])
    return create_attachment(content, file_name)


@_register_route("POST", "/api/flies")
async def import_fly(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    _require_shared_table(dispatcher)
    name, content = parse_query(request, _UploadOptions).name, await read_body(request, dispatcher.limits.fly_bytes)
    return create_json_response(ImportedFly(await dispatcher.link.send_request(ImportFly(content, name or None))))


@_register_route("GET", "/api/body")
async def get_body(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(await _send_query(dispatcher, "body"))


@_register_route("GET", "/api/body.glb")
async def get_mesh(request: web.Request, dispatcher: CommandDispatcher) -> web.StreamResponse:
    return web.FileResponse(await _send_query(dispatcher, "mesh_path"), headers={"Content-Type": "model/gltf-binary"})


@_register_route("GET", "/api/eyes")
async def get_eyes(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(await _send_query(dispatcher, "eyes"))


@_register_route("POST", "/api/values")
async def compute_move_values(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    content = await read_body(request, dispatcher.limits.message_bytes)
    position = commands.decode_request(content, commands.VALUES_REQUEST_DECODER)
    return create_json_response(await _send_query(dispatcher, "move_values", position))


@_register_route("GET", "/api/games")
async def list_games(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(GameList(list(map(replays.summarize_game, dispatcher.archive.list_games()))))


@_register_route("GET", f"/api/games/{NUMBER}")
async def get_game(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_json_response(await asyncio.to_thread(replays.describe_game, _get_archive_row(request, dispatcher)))


@_register_route("GET", f"/api/games/{NUMBER}.{{format:[a-z]{{3}}}}")
async def export_game(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    file_name, content = replays.export_game(_get_archive_row(request, dispatcher), request.match_info["format"])
    return create_attachment(content, file_name)


@_register_route("GET", "/api/events.csv")
async def export_events(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return create_attachment(dispatcher.events.export_csv(), "flygo-events.csv")


@_register_route("POST", "/api/records")
async def open_record(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    options, content = parse_query(request, _RecordOptions), await read_body(request, dispatcher.limits.record_bytes)
    record = await asyncio.to_thread(replays.open_record, content, options.name, options.game, options.encoding or None)
    return create_json_response(record)


@_register_route("POST", "/api/pictures")
async def upload_picture(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    _require_shared_table(dispatcher)
    name, content = parse_query(request, _UploadOptions).name, await read_body(request, dispatcher.limits.picture_bytes)
    return create_json_response(await dispatcher.jobs.pictures.add_picture(content, name))


@_register_route("GET", "/api/pictures/{id}.png")
async def get_picture(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    return web.Response(body=dispatcher.jobs.pictures.encode_png(request.match_info["id"]), content_type="image/png")


@_register_route("GET", f"/api/jobs/{NUMBER}.csv")
async def export_trials(request: web.Request, dispatcher: CommandDispatcher) -> web.Response:
    result = dispatcher.jobs.get_job(_get_number(request)).result
    if not isinstance(result, ChoiceResult):
        raise ApiError("not_found", "Only a finished two-image choice has a trial log.")
    header = (*ChoiceTrial.__struct_fields__, "fly", "picture_0", "picture_1", "rewarded")
    conditions = (result.fly, *(picture.name for picture in result.pictures), result.rewarded)
    rows = ((*astuple(trial), *conditions) for trial in result.trials)
    return create_attachment(format_csv(header, rows), "flygo-choice.csv")
