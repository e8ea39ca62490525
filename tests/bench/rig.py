"""The workload, running daemons, and entrants that go through their sockets."""

import os
import socket

import numpy as np
from in_process import serial_score
from race import Entrant, settle
from support.oracle import RESULT


def command(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(map(bulk, parts))


def bulk(data):
    return b"$%d\r\n%b\r\n" % (len(data), data)


def bulk_each(results):
    return b"".join(bulk(result.tobytes()) for result in results)


def on_the_wire(reply):
    return b"*%d\r\n" % len(reply) + b"".join(map(bulk, reply)) if isinstance(reply, list) else bulk(reply)


def equal_to(expected):
    return lambda answer: np.array_equal(answer, expected)


class Rig:
    """One daemon. `referee` is a rig whose daemon runs the serial loop, and `other` is one of another build."""

    def __init__(self, workload, start, flags, options, referee=None, other=None):
        """`start(*flags)` gives a daemon."""
        self.workload, self.daemon, self.referee, self.other = workload, start(*flags), referee, other
        self.beside = lambda *more: Rig(workload, start, more, options, referee)
        self.launching = referee is not None and "host" not in flags
        self.rounds, self.thinning, self.only = options.rounds, options.thinning, options.only
        self.check_step, self.cores = options.check_step, len(os.sched_getaffinity(0))
        self.requests, self.libraries, self.models = workload.requests, workload.libraries, workload.models
        self.client = self.daemon.client(protocol=2)
        self._best = {}

    def connect(self):
        connection = socket.create_connection(("127.0.0.1", self.daemon.port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def library(self, model, size, records=None):
        """The name of a library in the daemon, once its kernel is built. The workload's own are labelled."""
        name = f"{model}-{size}"
        if name.encode() not in self.client.execute_command("LIBRARIES"):
            labels = ["LABELS", *self.workload.labels(self.libraries[size])] if records is None else []
            entries = self.libraries[size] if records is None else records
            self.client.execute_command("CREATE", name, "MODEL", self.models[model])
            self.client.execute_command("ADD", name, entries.tobytes(), *labels)
            settle(self.daemon.process.pid)
            launches = self.launches()
            while self.launching and self.launches() == launches:
                self.client.execute_command("SCORE", name, entries[:1000].tobytes())
                settle(self.daemon.process.pid)
        return name

    def launches(self):
        return self.client.info()["kernel_launches_total"]

    def words(self, question, library, requests):
        """The command for a question such as "TOP 2 DISTINCT". `library` holds the arguments of `library()`."""
        verb, *words = question.split()
        before, after = (words[:1], words[1:]) if verb == "TOP" else ([], words)
        return verb, self.library(*library), *before, requests.tobytes(), *after

    def answer(self, question, library, requests):
        """The reply, which must be the referee's too for a sample of the requests that takes it a few seconds."""
        reply = self.client.execute_command(*self.words(question, library, requests))
        if self.referee:
            rows = reply if isinstance(reply, list) else np.frombuffer(reply, np.uint8).reshape(len(requests), -1)
            step = max(self.check_step, len(requests) * library[1] * self.thinning // 2**26)
            sample, right = rows[::step], self.referee.answer(question, library, requests[::step])
            if right != (sample if isinstance(reply, list) else sample.tobytes()):
                raise SystemExit(f"wrong answer to {question} against {self.library(*library)}")
        return reply

    def best(self, model, size, records=None):
        """The checked results of SCORE for the workload's requests."""
        if (model, size) not in self._best:
            reply = self.answer("SCORE", (model, size, records), self.requests)
            self._best[model, size] = np.frombuffer(reply, RESULT)
        return self._best[model, size]

    def asking(self, name, question, library, requests, reply, repeats=5):
        sent = command(*self.words(question, library, requests))
        return self.through_socket(name, sent, on_the_wire(reply), repeats)

    def through_socket(self, name, sent, expected, repeats=5):
        """From the first byte sent to the last received. The reply must be `expected`, and come from a launch."""
        connection, reply = self.connect(), bytearray(len(expected))

        def run():
            connection.sendall(sent)
            if connection.recv(1, socket.MSG_PEEK) == b"-":
                raise SystemExit(f"{name}: {connection.recv(500).decode()}")
            connection.recv_into(reply, len(reply), socket.MSG_WAITALL)

        def check(_):
            right, reply[:] = reply == expected, bytes(len(reply))
            return right

        return self.counted(Entrant(name, run, check, repeats=repeats))

    def counted(self, entrant):
        """Makes the entrant's check demand a launch, and keep the launches and pairs of its latest run."""

        def totals():
            info = self.client.info()
            return np.array([info["kernel_launches_total"], info["pairs_total"] - info["skipped_pairs_total"]], float)

        def prepare():
            before[:] = totals()

        def check(answer):
            entrant.launches, entrant.pairs_scored = totals() - before
            return own_check(answer) and (entrant.launches > 0) == self.launching

        before, own_check = np.zeros(2), entrant.check
        entrant.prepare, entrant.check, entrant.pid = prepare, check, self.daemon.process.pid
        return entrant

    def packed(self, name, library, expected, requests=None, repeats=5):
        records = (self.requests if requests is None else requests).tobytes()
        return self.through_socket(name, command("SCORE", library, records), bulk(expected.tobytes()), repeats)

    def serial(self, name, model, size):
        """The serial loop, timed on about eight million pairs."""
        step = max(1, len(self.requests) * size // 2**23)
        sample = self.requests[::step].copy()
        return Entrant(
            name,
            lambda: serial_score(self.models[model], self.libraries[size], sample),
            equal_to(self.best(model, size)[::step]),
            scale=len(self.requests) / len(sample),
        )
