"""Accepting connections and answering their requests."""

import logging
import os
import signal
import socket
from contextlib import ExitStack, suppress
from typing import Any

import anyio
import msgspec
from anyio.abc import SocketListener, SocketStream, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

from submetrics_client import __version__, connection
from submetrics_client.connection import PROTOCOL
from submetrics_client.environment import surroundings
from submetrics_collector import values
from submetrics_collector.context import Context
from submetrics_collector.log.places import Places
from submetrics_collector.log.validity import invalid_field
from submetrics_ledger import quick_json
from submetrics_ledger.limits import Spend
from submetrics_ledger.rates import known_models

from . import protocol
from .collecting import Collecting
from .current_config import CurrentConfig
from .follower import Follower
from .gate import Gate
from .listener import AlreadyRunningError, inode_of, listening, tell_systemd_ready
from .recovery import Recovery
from .standing import Standing
from .writer import Writer

Reply = dict[str, Any]
FRESH_WAIT_S = 0.8  # less than a hook waits for a verdict
TOP_WAIT_S = 5
FIRST_ROUND_S = 10  # for the sessions that are already open, whose spending the first verdict must know
SOCKET_CHECK_S = 0.5

logger = logging.getLogger(__name__)


async def serve(places: Places) -> None:
    """Run until SIGTERM or SIGINT, then finish the requests that were accepted."""
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals, ExitStack() as held:
        server = Server(places)
        server.current.reload()
        known_models()  # loading the prices takes longer than a hook waits for a verdict
        opened = held.enter_context(listening(places))
        async with anyio.create_task_group() as writing:
            writing.start_soon(server.writer.run)
            async with anyio.create_task_group() as serving:
                serving.start_soon(server.recovery.run)
                serving.start_soon(server.follower.run)
                with anyio.move_on_after(FIRST_ROUND_S):
                    await server.follower.wake().wait()
                serving.start_soon(server.listen, opened, held, serving)
                logger.info("submetrics %s writes %s", __version__, places.log)
                tell_systemd_ready()
                await anext(signals)
                serving.cancel_scope.cancel()
            writing.cancel_scope.cancel()


class Server:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.writer = Writer(places)
        context = Context(**surroundings(), parse=quick_json.parse)
        self.collecting = Collecting(places, context, self.writer, self._reply_to_collector)
        self.recovery = Recovery(places, context, self.writer)
        self.current = CurrentConfig()
        self.gate = Gate(places, self.current)
        self.follower = Follower(places, context, self.current, self.gate.forget)
        self.refused = 0

    async def listen(self, opened: socket.socket, held: ExitStack, tasks: TaskGroup) -> None:
        """If the socket is deleted, as with its folder, open another: without one no budget would hold."""
        while True:
            ours = inode_of(connection.socket_of(self.places.log))
            async with await SocketListener.from_socket(opened) as listener, anyio.create_task_group() as accepting:
                accepting.start_soon(self._accept, listener, tasks)
                while ours and inode_of(connection.socket_of(self.places.log)) == ours:
                    await anyio.sleep(SOCKET_CHECK_S)
                accepting.cancel_scope.cancel()
            held.close()
            opened = await self._listen_again(held)

    async def _listen_again(self, held: ExitStack) -> socket.socket:
        while True:
            try:
                return held.enter_context(listening(self.places))
            except (OSError, AlreadyRunningError):  # the folder is still being deleted, or another daemon was quicker
                await anyio.sleep(SOCKET_CHECK_S)

    async def _accept(self, listener: SocketListener, tasks: TaskGroup) -> None:
        while True:
            try:
                tasks.start_soon(self._converse, await listener.accept())
            except (OSError, anyio.BrokenResourceError) as error:  # out of descriptors, until the silent are dropped
                logger.warning("could not accept a connection: %s", error.__cause__ or error)
                await anyio.sleep(1)

    async def _converse(self, stream: SocketStream) -> None:
        lines = BufferedByteReceiveStream(stream)
        async with stream:
            with suppress(TimeoutError, anyio.IncompleteRead, anyio.BrokenResourceError):
                while True:
                    try:
                        with anyio.fail_after(protocol.SILENCE_S):
                            line = await lines.receive_until(b"\n", protocol.MAX_LINE_BYTES)
                    except anyio.DelimiterNotFound:
                        line = None
                    with anyio.fail_after(protocol.SILENCE_S, shield=True):  # a shutdown waits for this
                        reply = msgspec.to_builtins({"v": PROTOCOL, **await self._reply(line)})
                        await stream.send(values.encode(reply) + b"\n")  # unlike msgspec, it takes any path
                    if line is None:
                        return

    async def _reply(self, line: bytes | None) -> Reply:
        try:
            if line is None or len(line) > protocol.MAX_LINE_BYTES:
                raise ValueError(f"a line may hold {protocol.MAX_LINE_BYTES:,} bytes at most")
            return {"ok": True, **await self._answer(protocol.decode(line))}
        except (msgspec.DecodeError, ValueError, RecursionError, OSError) as error:
            self.refused += 1
            return {"ok": False, "error": str(error)[:500]}
        except Exception as error:  # whatever an event holds, the daemon must go on
            logger.exception("could not answer a request")
            return {"ok": False, "error": repr(error)[:500]}

    async def _reply_to_collector(self, request: Reply) -> Reply:
        return await self._reply(values.encode({"v": PROTOCOL, **request}))

    async def _answer(self, request: protocol.AnyRequest) -> Reply:
        match request:
            case protocol.Collect():
                return {"answer": await self.collecting.collect(request)}
            case protocol.Commit():
                records = msgspec.to_builtins(request.records)
                if name := next(filter(None, map(invalid_field, records)), None):
                    raise ValueError(f"a record's {name} is not valid")
                return {"written": await self.writer.commit(records)}
            case protocol.Watch():
                self.recovery.wake()
                self.follower.wake()
                return {}
            case protocol.Top():
                with anyio.move_on_after(TOP_WAIT_S) as wait:
                    await self.follower.wake().wait()
                sessions, budget = list(self.follower.sessions.values()), self.current.config.budget.fields()
                ended = self.follower.lately_ended()
                return {"sessions": sessions, "budget": budget, "is_behind": wait.cancelled_caught, "ended": ended}
            case protocol.Check():
                if not request.caller and (lead := self.follower.home_of(request.session)):  # a teammate in a pane
                    request.caller, request.session = request.session, lead
                standing = await self._standing(request.session, request.caller)
                return {**self.gate.check(request, standing), "has_budget": standing.budget.is_set}
            case protocol.Limits():
                self.current.reload()
                standing = self.follower.standing(request.session)
                limits = standing.limits_on(Spend(skill=request.skill, prompt_id=request.prompt_id))
                return {"limits": list(map(vars, limits)), "calls": len(standing.calls)}
            case protocol.Ping():
                counts = {"written": self.writer.written, "refused": self.refused}
                paths = {"log": self.places.log, "config": str(self.current.path)}
                return {"version": __version__, "pid": os.getpid(), **paths, **counts}

    async def _standing(self, session: str, caller: str | None) -> Standing:
        self.current.reload()
        if self.current.config.budget.is_set:
            with anyio.move_on_after(FRESH_WAIT_S):  # else the last figures must do
                await self.follower.wake(session, self.follower.home_of(caller) or session).wait()
        return self.follower.standing(self.follower.home_of(caller) or session)
