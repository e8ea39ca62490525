"""The workload, a running daemon, and entrants that go through its socket."""

import socket

import numpy as np
import tomllib
from in_process import serial_score
from race import Entrant
from support.daemon import ROOT
from support.oracle import NO_MATCH, RECORD


def command(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(map(bulk, parts))


def bulk(data):
    return b"$%d\r\n%b\r\n" % (len(data), data)


def bulk_each(results):
    return b"".join(bulk(result.tobytes()) for result in results)


def random_records(count, seed, with_metrics=False):
    rng, made = np.random.default_rng(seed), np.zeros(count, RECORD)
    made["cells"], made["metrics"] = rng.integers(0, 256, (count, 32)), rng.integers(0, 256, (count, 7))
    made["known"], made["classes"], made["bound"], made["limit"] = 127 * with_metrics, 0xFFFF, 0xFFFF, NO_MATCH
    return made


class Rig:
    def __init__(self, workload, daemon, rounds, thinning):
        """Only one in `thinning` of the requests is used."""
        self.daemon, self.rounds, self.thinning = daemon, rounds, thinning
        self.requests = np.load(workload / "requests.npy")[::thinning].copy()
        self.libraries = {size: np.load(workload / f"library-{size}.npy") for size in (1024, 65536)}
        self.models = {name: (workload / f"{name}.toml").read_text() for name in ("squared", "irregular")}
        self.expected = {name: np.load(workload / f"expected-{name}-1024.npy")[::thinning] for name in self.models}
        self.models["default"] = (ROOT / "config" / "default-model.toml").read_text()
        self.square_weights = [costs[1] for costs in tomllib.loads(self.models["squared"])["metrics"].values()]
        self.client = daemon.client(protocol=2)

    def vectors(self, records):
        """71 values whose squared distance is the score under the squared model."""
        return np.hstack(
            [records["cells"] >> 4, records["cells"] & 15, records["metrics"] * np.sqrt(self.square_weights)]
        )

    def connect(self):
        connection = socket.create_connection(("127.0.0.1", self.daemon.port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def library(self, model, size, records=None):
        """The name of a library in the daemon, once its kernel is built."""
        name = f"{model}-{size}"
        if name.encode() not in self.client.execute_command("LIBRARIES"):
            self.client.execute_command("CREATE", name, "MODEL", self.models[model])
            self.client.execute_command("ADD", name, (self.libraries[size] if records is None else records).tobytes())
            launches = self.launches()
            while self.launches() == launches:
                self.client.execute_command("SCORE", name, self.requests[:1000].tobytes())
        return name

    def launches(self):
        return self.client.info()["kernel_launches_total"]

    def through_socket(self, name, sent, expected, repeats=5):
        """From the first byte sent to the last received. The reply must be `expected`, and come from a launch."""
        connection, reply = self.connect(), bytearray(len(expected))
        launches = self.launches()

        def run():
            connection.sendall(sent)
            if connection.recv(1, socket.MSG_PEEK) == b"-":
                raise SystemExit(f"{name}: {connection.recv(500).decode()}")
            connection.recv_into(reply, len(reply), socket.MSG_WAITALL)

        def check(_):
            nonlocal launches
            before, launches = launches, self.launches()
            right, reply[:] = reply == expected, bytes(len(reply))
            return right and launches > before

        return Entrant(name, run, check, repeats=repeats)

    def packed(self, name, library, expected, requests=None, repeats=5):
        records = (self.requests if requests is None else requests).tobytes()
        return self.through_socket(name, command("SCORE", library, records), bulk(expected.tobytes()), repeats)

    def serial(self, name, model, size, expected, step=1):
        """The serial loop on one request in `step`."""
        sample = self.requests[::step].copy()
        return Entrant(
            name,
            lambda: serial_score(self.models[model], self.libraries[size], sample),
            equal_to(expected[::step]),
            scale=len(self.requests) / len(sample),
        )


def equal_to(expected):
    return lambda answer: np.array_equal(answer, expected)
