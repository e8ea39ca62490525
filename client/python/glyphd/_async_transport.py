"""The connections of AsyncClient."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NamedTuple

import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from ._transport import Call, Transport, Value, Word, translated


class _Waiting(NamedTuple):
    packed: list[bytes]
    change: bool
    reply: "asyncio.Future[Any]"


class _SharedConnection:
    """Writes all the commands that wait as one pipeline, and reads their replies. The next gather meanwhile."""

    def __init__(self, connection: Any, address: str) -> None:
        self.loop = asyncio.get_running_loop()
        self.under_way: dict[str, asyncio.Task[Any]] = {}
        self._connection, self._address = connection, address
        self._waiting: list[_Waiting] = []
        self._serving: asyncio.Task[None] | None = None

    async def call(self, words: tuple[Word, ...], change: bool) -> Any:
        sent = _Waiting([], change, self.loop.create_future())
        try:
            sent.packed.extend(self._connection.pack_command(*words))
            self._waiting.append(sent)
            if self._serving is None or self._serving.done():
                self._serving = self.loop.create_task(self._serve())
            return await sent.reply
        except redis.RedisError as failure:
            # A command that never left still has its bytes.
            raise translated(failure, self._address, change and not sent.packed) from failure

    async def close(self) -> None:
        if self._serving is not None:
            self._serving.cancel()
            await asyncio.wait([self._serving])
        for each in self._waiting:
            each.reply.cancel()
        await self._connection.disconnect(nowait=True)

    async def _serve(self) -> None:
        while self._waiting:
            pipeline, self._waiting = [each for each in self._waiting if not each.reply.done()], []
            try:
                await self._exchange(pipeline)
            except BaseException as failure:
                for each in pipeline:
                    if not each.reply.done():
                        each.reply.set_exception(failure) if isinstance(failure, Exception) else each.reply.cancel()
                await self._connection.disconnect(nowait=True)
                if not isinstance(failure, Exception):
                    raise

    async def _exchange(self, pipeline: list[_Waiting]) -> None:
        connection, busy = self._connection, False
        if connection.is_connected and await self._closed_by_daemon():
            await connection.disconnect(nowait=True)
        await connection.connect()
        pieces = [piece for each in pipeline for piece in each.packed]
        for each in pipeline:
            each.packed.clear()
        await connection.send_packed_command(b"".join(pieces), check_health=False)
        for each in pipeline:
            try:
                reply = await connection.read_response()
            except redis.ResponseError as refusal:
                reply, busy = refusal, busy or str(refusal).startswith(("BUSY", "SHUTDOWN"))
            if not each.reply.done():
                each.reply.set_exception(reply) if isinstance(reply, Exception) else each.reply.set_result(reply)
        if busy:
            await connection.disconnect(nowait=True)  # A proxy may know a better daemon

    async def _closed_by_daemon(self) -> bool:
        try:
            return bool(await self._connection.can_read())
        except redis.RedisError:
            return True


class AsyncTransport(Transport):
    """One connection for all calls, and one more for each dump or restore, which keeps its place in it."""

    _shared: _SharedConnection | None = None

    def _set_up(self, kind: str, options: dict[str, Any]) -> None:
        self._kind = getattr(redis.asyncio, kind)
        self._options = options | {"retry": Retry(NoBackoff(), 0)}

    def _connection(self, alone: bool = False) -> _SharedConnection:
        if alone:
            return _SharedConnection(self._kind(**self._options), self.address)
        if self._shared is None or self._shared.loop is not asyncio.get_running_loop():
            self._shared = self._connection(alone=True)
        return self._shared

    async def once(self, key: str, work: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        tasks = self._connection().under_way
        if key not in tasks or tasks[key].done():
            tasks[key] = asyncio.create_task(work())
        value: Value = await asyncio.shield(tasks[key])
        return value

    async def close(self) -> None:
        await self._connection().close()

    async def _sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _run_once(self, commands: Callable[[Call], Awaitable[Value]], alone: bool) -> Value:
        connection = self._connection(alone)
        try:
            return await commands(connection.call)
        finally:
            if alone:
                await connection.close()
