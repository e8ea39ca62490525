"""Client and AsyncClient: the methods of a library, with its name first, and those of the daemon."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, cast

from . import _remote
from ._arguments import File
from ._async_transport import AsyncTransport
from ._library import Arguments, Library, Value, blocking, finish
from ._remote import RemoteLibrary
from ._transport import BlockingTransport, Transport


class _Connected:
    _transport_type: type[Transport]

    def __init__(
        self,
        address: File = "127.0.0.1:7878",
        *,
        password: str | None = None,
        tls: bool = False,
        ca_file: File | None = None,
        timeout: float = 120.0,
        retry_for: float = 5.0,
    ) -> None:
        """`address` is HOST:PORT, a Unix socket's path, or a redis://, rediss:// or unix:// URL. `password` defaults to
        the URL's, or else $GLYPHD_PASSWORD; `ca_file` implies `tls`. `timeout` is the seconds to wait for a reply, and
        `retry_for` to keep retrying what is safe to retry."""
        self._transport = self._transport_type(address, password, tls, ca_file, timeout, retry_for)
        self._libraries: dict[str, RemoteLibrary] = {}

    def _library(self, name: str) -> RemoteLibrary:
        return self._libraries.get(name) or self._libraries.setdefault(name, RemoteLibrary(self._transport, name))


def _of_library(
    method: Callable[Concatenate[RemoteLibrary, Arguments], Coroutine[Any, Any, Value]],
) -> Callable[Concatenate[Any, str, Arguments], Coroutine[Any, Any, Value]]:
    @functools.wraps(method)
    async def call(self: _Connected, library: str, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        return await method(self._library(library), *arguments, **keywords)

    signature = inspect.signature(method)
    first, *others = signature.parameters.values()
    library = inspect.Parameter("library", first.kind, annotation=str)
    vars(call)["__signature__"] = signature.replace(parameters=[first, library, *others])
    return cast("Callable[..., Any]", call)


def _of_daemon(
    function: Callable[Concatenate[Transport, Arguments], Coroutine[Any, Any, Value]],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Value]]:
    @functools.wraps(function)
    async def call(self: _Connected, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        return await function(self._transport, *arguments, **keywords)

    return call


class AsyncClient(_Connected):
    """Client for asyncio. Calls that wait at the same time share one connection, one write and the daemon's batches.

    A call that is cancelled after it was sent may still take effect.
    """

    _transport_type = AsyncTransport

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    score = _of_library(Library.score)
    top = _of_library(Library.top)
    within = _of_library(Library.within)
    scores = _of_library(Library.scores)
    match = _of_library(Library.match)
    add = _of_library(Library.add)
    add_many = _of_library(Library.add_many)
    learn = _of_library(Library.learn)
    amend = _of_library(Library.amend)
    annotate = _of_library(Library.annotate)
    remove = _of_library(Library.remove)
    relabel = _of_library(Library.relabel)
    remodel = _of_library(Library.remodel)
    notes = _of_library(Library.notes)
    labels = _of_library(Library.labels)
    records = _of_library(Library.records)
    describe = _of_library(Library.describe)
    dump = _of_library(Library.dump)
    restore = _of_library(Library.restore)
    create = _of_library(RemoteLibrary.create)
    drop = _of_library(RemoteLibrary.drop)
    libraries = _of_daemon(_remote.libraries)
    ping = _of_daemon(_remote.ping)
    info = _of_daemon(_remote.info)
    execute = _of_daemon(_remote.execute)


class Client(_Connected):
    """Connects on first use, and may be shared between threads."""

    _transport_type = BlockingTransport

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        finish(self._transport.close())

    score = blocking(AsyncClient.score)
    top = blocking(AsyncClient.top)
    within = blocking(AsyncClient.within)
    scores = blocking(AsyncClient.scores)
    match = blocking(AsyncClient.match)
    add = blocking(AsyncClient.add)
    add_many = blocking(AsyncClient.add_many)
    learn = blocking(AsyncClient.learn)
    amend = blocking(AsyncClient.amend)
    annotate = blocking(AsyncClient.annotate)
    remove = blocking(AsyncClient.remove)
    relabel = blocking(AsyncClient.relabel)
    remodel = blocking(AsyncClient.remodel)
    notes = blocking(AsyncClient.notes)
    labels = blocking(AsyncClient.labels)
    records = blocking(AsyncClient.records)
    describe = blocking(AsyncClient.describe)
    dump = blocking(AsyncClient.dump)
    restore = blocking(AsyncClient.restore)
    create = blocking(AsyncClient.create)
    drop = blocking(AsyncClient.drop)
    libraries = blocking(AsyncClient.libraries)
    ping = blocking(AsyncClient.ping)
    info = blocking(AsyncClient.info)
    execute = blocking(AsyncClient.execute)
