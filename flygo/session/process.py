"""The entry point of a session in a worker process: starts it, answers the server's requests, and saves at the end."""

import asyncio
import gc
import traceback
from typing import Any

from threadpoolctl import threadpool_limits

from flygo.errors import FlygoError
from flygo.protocol import commands
from flygo.protocol.errors import describe_error
from flygo.protocol.ipc import (
    Channel,
    ImportFly,
    LendFly,
    PrepareResources,
    Query,
    Request,
    Response,
    SessionConfig,
    ValidateJob,
)
from flygo.protocol.state import State
from flygo.session import startup
from flygo.session.command_handler import CommandHandler
from flygo.session.compute_thread import ComputeThread
from flygo.session.fly_manager import FlyManager
from flygo.session.game_session import GameSession
from flygo.session.progress import ProgressTracker, SessionClosedError
from flygo.session.publisher import FRAME_INTERVAL_S, Publisher
from flygo.session.queries import QueryHandler
from flygo.session.seat_specs import create_initial_state

VISITOR_FRAME_INTERVAL_S = 0.08
COLLECTION_DELAY_S = 0.1

threadpool_limits(1)


class RequestHandler:
    def __init__(self, session: GameSession) -> None:
        self.flies, self.queries = FlyManager(session), QueryHandler(session)
        self._commands, self._publisher = CommandHandler(session, self.queries), session.publisher

    async def respond(self, request: Request) -> None:
        try:
            response = Response(request.id, await self._handle_request(request.body))
        except (FlygoError, OSError) as error:
            response = Response(request.id, error=describe_error(error))
        except Exception as error:
            if not isinstance(request.body, Query):
                raise
            traceback.print_exc()  # A query changes nothing, so the game can continue.
            response = Response(request.id, error=describe_error(FlygoError(f"The query failed: {error!r}")))
        self._publisher.flush_changes()
        self._publisher.channel.send(response)

    async def _handle_request(self, body: Any) -> Any:
        if isinstance(body, Query):
            return await self.queries.answer_query(body)
        if isinstance(body, LendFly):
            return await self.flies.lend_fly(body.fly)
        if isinstance(body, ValidateJob):
            return await asyncio.to_thread(self.flies.validate_job, body)
        if isinstance(body, ImportFly):
            return await self.flies.import_fly(body)
        if isinstance(body, commands.FlyCommand):
            return await self.flies.handle_command(body)
        return await self._commands.handle_command(body)


class SessionTask:
    """An unexpected exception ends the task after its flies are saved, and the server starts it again."""

    def __init__(self, channel: Channel, config: SessionConfig) -> None:
        self._channel, self._config = channel, config
        interval_s = VISITOR_FRAME_INTERVAL_S if config.is_visitor else FRAME_INTERVAL_S
        self._publisher = Publisher(channel, create_initial_state(config), interval_s)
        self._tracker, self._compute = ProgressTracker(self._publisher), ComputeThread()
        self._session: GameSession | None = None

    async def run(self) -> None:
        start = asyncio.create_task(self._start_session())
        # The server sends no request before the status is "playing", so an earlier message can only close the channel.
        message = asyncio.create_task(self._channel.receive())
        try:
            await asyncio.wait((start, message), return_when=asyncio.FIRST_COMPLETED)
            if start.done():
                await self._serve_session(*start.result(), message)
        except* SessionClosedError:
            pass
        except* (FlygoError, OSError) as errors:
            self._publisher.publish_state(status="failed", failure=describe_error(errors.exceptions[0]))
        finally:
            start.cancel()
            message.cancel()
            await self._release_resources()
            self._publisher.flush_changes()

    async def _start_session(self) -> tuple[GameSession, RequestHandler]:
        session = self._session = await startup.create_session(
            self._config, self._publisher, self._tracker, self._compute
        )
        await startup.seat_players(session, self._tracker)
        handler = RequestHandler(session)
        await handler.flies.publish_flies()
        self._publisher.publish_state(status="playing", progress=[])
        return session, handler

    async def _serve_session(
        self, session: GameSession, handler: RequestHandler, first_message: asyncio.Task[Any]
    ) -> None:
        async with asyncio.TaskGroup() as group:
            play = group.create_task(session.run())
            queries = {group.create_task(handler.flies.watch_store())}
            request = await first_message
            while request is not None:
                task = group.create_task(handler.respond(request))
                if isinstance(request.body, Query):
                    queries.add(task)
                    task.add_done_callback(queries.discard)
                request = await self._channel.receive()
            self._tracker.closed.set()
            for query in list(queries):
                query.cancel()
            handler.queries.close()
            await session.close()
            await play

    async def _release_resources(self) -> None:
        self._tracker.closed.set()
        # The exclusive process of a table that has not started holds nothing to save, and may be compiling.
        if self._session and (self._config.is_visitor or self._publisher.state.status != "starting"):
            await self._compute.submit_call(self._session.slots.close)
            self._session.runner.bodies.close()
        self._compute.close()


async def _prepare_resources(channel: Channel, config: SessionConfig) -> None:
    publisher = Publisher(channel, State())
    try:
        channel.send(await asyncio.to_thread(startup.prepare_visitor_resources, config, ProgressTracker(publisher)))
        gc.collect()
        gc.freeze()  # What is loaded now stays, so the collection after each session need not scan it.
    except (FlygoError, OSError) as error:
        publisher.publish_state(status="failed", failure=describe_error(error))
        publisher.flush_changes()


async def run_task(channel: Channel, argument: SessionConfig | PrepareResources) -> None:
    if isinstance(argument, PrepareResources):
        await _prepare_resources(channel, argument.config)
    else:
        await SessionTask(channel, argument).run()
        # A session's few large arrays are in reference cycles, and too few objects to trigger a collection.
        asyncio.get_running_loop().call_later(COLLECTION_DELAY_S, gc.collect)
