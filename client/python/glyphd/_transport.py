"""Connections, and the decision to try again. redis-py's own retries are off: they would repeat a change."""

import os
import random
import re
import ssl
import sys
import time
import urllib.parse
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ._arguments import File
from ._errors import BusyError, Error, OutcomeUnknownError, UnreachableError, from_reply

Word = str | bytes | int
Value = TypeVar("Value")
Call = Callable[[tuple[Word, ...], bool], Awaitable[Any]]  # Sends one command; the flag says that it is a change


def translated(failure: redis.RedisError, address: str, change_sent: bool) -> Exception:
    if isinstance(failure, redis.DataError):
        return TypeError(str(failure))
    if failure.status_code or isinstance(failure, redis.ResponseError):
        return from_reply(failure.status_code or str(failure).partition(" ")[0], str(failure))
    if change_sent:
        return OutcomeUnknownError("CONNECTION", f"no reply from {address}; the change may have been made: {failure}")
    return UnreachableError("CONNECTION", f"no answer from glyphd at {address}: {failure}")


def _may_pass(error: Error) -> bool:
    cause = error.__cause__
    lasting = isinstance(cause, redis.TimeoutError) or isinstance(
        cause and cause.__context__, ssl.SSLCertVerificationError
    )
    return isinstance(error, BusyError | UnreachableError) and not lasting


def _parts_of_url(url: str) -> tuple[str, str | None, bool]:
    """The address, the password, and whether it asks for TLS. No error quotes the URL, for the password's sake."""
    parts = urllib.parse.urlsplit(url)
    query = dict(urllib.parse.parse_qsl(parts.query))
    password = query.pop("password", parts.password and urllib.parse.unquote(parts.password))
    if query.pop("db", "0") != "0" or (parts.scheme != "unix" and parts.path not in ("", "/", "/0")):
        raise ValueError("glyphd has only database 0: libraries are told apart by name")
    if query:
        raise ValueError(f"a URL takes no option {next(iter(query))!r}: pass Client's own arguments")
    if parts.scheme == "unix":
        return urllib.parse.unquote(parts.path), password, False
    if parts.scheme not in ("redis", "rediss"):
        raise ValueError("a URL starts with redis://, rediss:// or unix://")
    host = parts.hostname or "127.0.0.1"
    return f"{f'[{host}]' if ':' in host else host}:{parts.port or 7878}", password, parts.scheme == "rediss"


def _process_name() -> str:
    """By which the dashboard groups a program's connections."""
    return f"{re.sub(r'[^!-~]', '_', os.path.basename(sys.argv[0]))[:64] or 'python'}:{os.getpid()}"


class Transport(ABC):
    def __init__(
        self, address: File, password: str | None, tls: bool, ca_file: File | None, timeout: float, retry_for: float
    ) -> None:
        address = address if isinstance(address, str) else os.path.abspath(address)
        address, in_url, secure = _parts_of_url(address) if "://" in address else (address, None, False)
        self.address, self.timeout, self._retry_for = address, timeout, retry_for
        self.password = (in_url or os.environ.get("GLYPHD_PASSWORD")) if password is None else password
        self.ca_file = None if ca_file is None else os.fspath(ca_file)
        self.tls = tls or secure or ca_file is not None
        # As a greeting, a name brings out why a connection is refused; redis-py ignores errors for its own.
        options: dict[str, Any] = {"client_name": _process_name(), "driver_info": None, "protocol": 2}
        options.update(password=self.password, socket_timeout=timeout)
        host, _, port = address.rpartition(":")
        if "/" in address:
            if self.tls:
                raise ValueError("TLS is for TCP addresses; a Unix socket is always plain")
            options.update(path=address)
        elif host and port.isdecimal() and 0 < int(port) < 65536:
            options.update(host=host.strip("[]"), port=int(port), socket_connect_timeout=min(timeout, 10))
        else:
            raise ValueError(f"the address must be HOST:PORT, a URL, or a path with a slash in it, not {address!r}")
        if self.tls:
            ssl.create_default_context(cafile=self.ca_file)  # Fails here for a bad file, instead of at each connection
            options.update(ssl_ca_certs=self.ca_file, ssl_check_hostname=True)
        kind = "UnixDomainSocketConnection" if "/" in address else "SSLConnection" if self.tls else "Connection"
        self._set_up(kind, options)

    async def call(self, *words: Word, change: bool = False) -> Any:
        return await self.run(lambda call: call(words, change), alone=False)

    async def run(self, commands: Callable[[Call], Awaitable[Value]], alone: bool = True) -> Value:
        """Runs `commands` on one connection; and from the start on another, while that is safe and may help."""
        deadline, pause = None, 0.01
        while True:
            try:
                return await self._run_once(commands, alone)
            except Error as error:
                deadline = deadline or time.monotonic() + self._retry_for
                if not _may_pass(error) or time.monotonic() >= deadline:
                    raise
            await self._sleep(random.uniform(0, pause))
            pause = min(2 * pause, 0.5)

    async def once(self, key: str, work: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        """Those who ask with the same key at the same time may share one outcome."""
        return await work()

    @abstractmethod
    async def close(self) -> None: ...
    @abstractmethod
    def _set_up(self, kind: str, options: dict[str, Any]) -> None: ...
    @abstractmethod
    async def _run_once(self, commands: Callable[[Call], Awaitable[Value]], alone: bool) -> Value: ...
    @abstractmethod
    async def _sleep(self, seconds: float) -> None: ...


class BlockingTransport(Transport):
    """A connection for each thread that is in a call."""

    def _set_up(self, kind: str, options: dict[str, Any]) -> None:
        self._pool = redis.ConnectionPool(getattr(redis, kind), 1 << 20, retry=Retry(NoBackoff(), 0), **options)

    async def close(self) -> None:
        self._pool.disconnect()

    async def _sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def _run_once(self, commands: Callable[[Call], Awaitable[Value]], alone: bool) -> Value:
        async def call(words: tuple[Word, ...], change: bool) -> Any:
            try:
                connection.send_command(*words)
                return connection.read_response()
            except redis.RedisError as failure:
                raise translated(failure, self.address, change) from failure

        try:
            connection: Any = self._pool.get_connection()
        except redis.RedisError as failure:
            raise translated(failure, self.address, change_sent=False) from failure
        try:
            return await commands(call)
        except BaseException as error:
            # After BUSY or SHUTDOWN a proxy may know a better daemon; after an interrupt a reply may be left unread.
            if isinstance(error, BusyError) or not isinstance(error, Error):
                connection.disconnect()
            raise
        finally:
            self._pool.release(connection)
