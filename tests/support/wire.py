"""A bare RESP client, for tests that must see errors as values and control every byte."""

import socket
from pathlib import Path


class Refusal(str):
    """An error reply."""

    @property
    def kind(self):
        return self.split()[0]


def kind(reply):
    """The kind of an error reply, or None for any other."""
    return reply.kind if isinstance(reply, Refusal) else None


def encode(*words):
    parts = [word.tobytes() if hasattr(word, "itemsize") and word.ndim else word for word in words]
    parts = [part if isinstance(part, bytes) else str(part).encode() for part in parts]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(part), part) for part in parts)


def resident_mib(daemon, field="VmRSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


class Wire:
    def __init__(self, place, tls=None):
        """`place` is a daemon, or the path of a Unix socket."""
        if isinstance(place, Path):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(str(place))
        else:
            self.socket = socket.create_connection(("127.0.0.1", place.port))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(120)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.reader = self.socket.makefile("rb")

    def send(self, *commands):
        self.socket.sendall(b"".join(each if isinstance(each, bytes) else encode(*each) for each in commands))

    def read(self):
        line = self.reader.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError("the daemon closed the connection")
        text = line[1:-2]
        match line[:1]:
            case b"+":
                return text.decode()
            case b"-":
                return Refusal(text.decode(errors="replace"))
            case b":":
                return int(text)
            case b"_":
                return None
            case b"$":
                return None if text == b"-1" else self.reader.read(int(text) + 2)[:-2]
            case b"*":
                return [self.read() for _ in range(int(text))]
            case b"%":
                return {self.read(): self.read() for _ in range(int(text))}
        raise AssertionError(f"not a reply: {line[:80]!r}")

    def pipeline(self, *commands):
        self.send(*commands)
        return [self.read() for _ in commands]

    def call(self, *words):
        """The reply, which may be a Refusal."""
        return self.pipeline(words)[0]

    def must(self, *words):
        reply = self.call(*words)
        assert not isinstance(reply, Refusal), reply
        return reply

    def fields(self, *words):
        """A map reply in RESP2, as a dictionary."""
        reply = self.must(*words)
        return {key.decode(): value for key, value in zip(reply[::2], reply[1::2], strict=True)}

    def info(self, name):
        return self.must("INFO").decode().split(f"\r\n{name}:")[1].split("\r\n")[0]

    def ended(self):
        """Waits for the daemon's next move, and says whether it was to close the connection."""
        try:
            return self.reader.read(1) == b""
        except ConnectionResetError:
            return True

    def close(self):
        self.reader.close()
        self.socket.close()
