"""Connections, and the decision to try again. redis-py's own retries are off: they would repeat a change."""

import random
import ssl
import time
from collections.abc import Callable
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ._errors import BusyError, Error, OutcomeUnknownError, UnreachableError, from_reply

Word = str | bytes | int
Value = TypeVar("Value")


def _translated(failure: redis.RedisError, address: str, change_sent: bool) -> Error:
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


class Session:
    """One connection, for as long as a run of commands needs it."""

    def __init__(self, connection: Any, address: str) -> None:
        self._connection = connection
        self._address = address

    def call(self, *words: Word, change: bool = False) -> Any:
        try:
            self._connection.send_command(*words)
            return self._connection.read_response()
        except redis.DataError as failure:
            raise TypeError(str(failure)) from None
        except redis.RedisError as failure:
            raise _translated(failure, self._address, change) from failure


class Transport:
    def __init__(
        self, address: str, password: str | None, tls: bool, ca_file: str | None, timeout: float, retry_for: float
    ) -> None:
        self.address, self.password, self.tls, self.ca_file, self.timeout = address, password, tls, ca_file, timeout
        options: dict[str, Any] = {}
        host, _, port = address.rpartition(":")
        if "/" in address:
            if tls:
                raise ValueError("TLS is for TCP addresses; a Unix socket is always plain")
            options.update(connection_class=redis.UnixDomainSocketConnection, path=address)
        elif host and port.isdecimal() and 0 < int(port) < 65536:
            options.update(host=host.strip("[]"), port=int(port), socket_connect_timeout=min(timeout, 10))
        else:
            raise ValueError(f"the address must be HOST:PORT, or a path with a slash in it, not {address!r}")
        if tls:
            ssl.create_default_context(cafile=ca_file)  # Fails here for a bad file, instead of at each connection
            options.update(connection_class=redis.SSLConnection, ssl_ca_certs=ca_file, ssl_check_hostname=True)
        self._pool = redis.ConnectionPool(
            password=password,
            protocol=2,
            # As a greeting, a name brings out why a connection is refused; redis-py ignores errors for its own.
            client_name="glyphd-python",
            driver_info=None,
            socket_timeout=timeout,
            retry=Retry(NoBackoff(), 0),
            max_connections=1 << 20,
            **options,
        )
        self._retry_for = retry_for

    def close(self) -> None:
        self._pool.disconnect()

    def call(self, *words: Word, change: bool = False) -> Any:
        return self.run(lambda session: session.call(*words, change=change))

    def run(self, commands: Callable[[Session], Value]) -> Value:
        """Runs `commands` on one connection; and from the start on another, while that is safe and may help."""
        deadline, pause = None, 0.01
        while True:
            try:
                return self._run_once(commands)
            except Error as error:
                deadline = deadline or time.monotonic() + self._retry_for
                if not _may_pass(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 0.5)

    def _run_once(self, commands: Callable[[Session], Value]) -> Value:
        try:
            connection: Any = self._pool.get_connection()
        except redis.RedisError as failure:
            raise _translated(failure, self.address, change_sent=False) from failure
        try:
            return commands(Session(connection, self.address))
        except BaseException as error:
            # After BUSY or SHUTDOWN a proxy may know a better daemon; after an interrupt a reply may be left unread.
            if isinstance(error, BusyError) or not isinstance(error, Error):
                connection.disconnect()
            raise
        finally:
            self._pool.release(connection)
