"""Clients that misbehave, or come in crowds, harm nobody else."""

import contextlib
import os
import resource
import runpy
import signal
import socket
import struct
from pathlib import Path

import pytest
from support import oracle
from support.daemon import wait_until
from support.wire import Wire, encode, resident_mib

REQUESTS = oracle.records(3000, seed=1)
EXPECTED = oracle.best(oracle.records(64), REQUESTS).tobytes()


def test_clients_that_vanish_leave_nothing_behind(serve):
    daemon, wire = serve()
    frame = encode("SCORE", "book", REQUESTS)
    unfinished = [frame[:3], frame[:100], frame[:-1], encode("ADD", "book", REQUESTS)[:-1], frame * 20]
    unfinished += [encode("MULTI") + encode("DROP", "book"), encode("RESTORE", "new", 0, "page")]
    for reset in (0, 1):
        for sent in unfinished:
            client = Wire(daemon)
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
            client.send(sent)
            client.close()
            assert wire.must("SCORE", "book", REQUESTS) == EXPECTED
    wait_until(lambda: (wire.info("connected_clients"), wire.info("queued_records")) == ("1", "0"), "they are gone")
    assert wire.must("LIBRARIES") == [b"book"] and wire.fields("DESCRIBE", "book")["size"] == 64


def test_a_client_that_sends_a_byte_at_a_time_holds_nobody_up(serve):
    daemon, wire = serve()
    slow = Wire(daemon)
    for byte in encode("SCORE", "book", REQUESTS[:1]):
        slow.send(bytes([byte]))
        assert wire.must("SCORE", "book", REQUESTS[:2]) == EXPECTED[:16]
    assert slow.read() == EXPECTED[:8]


def test_a_client_that_half_closes_gets_all_its_replies(serve):
    _, wire = serve()
    wire.send(*[("TOP", "book", 100, REQUESTS), ("CREATE", "new"), ("SCORE", "book", REQUESTS)] * 5, b"*2\r\n$4\r\nEC")
    wire.socket.shutdown(socket.SHUT_WR)
    replies = [wire.read() for _ in range(15)]
    assert {len(reply) for reply in replies[::3]} == {2_400_000} and replies[2::3] == [EXPECTED] * 5
    assert wire.ended()


@pytest.mark.parametrize("loops", [1, 3])
def test_a_thousand_connections_get_their_own_answers(serve, loops):
    daemon, wire = serve("--event-loops", loops)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    clients = [Wire(daemon) for _ in range(1000)]
    for each, client in enumerate(clients):
        client.send(("SCORE", "book", REQUESTS[3 * each :][:3]))
    assert b"".join(client.read() for client in clients) == EXPECTED
    assert wire.info("connected_clients") == "1001"
    for client in clients:
        client.close()


@contextlib.contextmanager
def frozen(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)
    yield
    daemon.process.send_signal(signal.SIGCONT)


def ask_at_once(daemon, clients, commands_of):
    """Every client's commands are there when the daemon next looks."""
    assert all(client.must("PING") == "PONG" for client in clients)
    with frozen(daemon):
        for each, client in enumerate(clients):
            client.send(*commands_of(each))
    return [[client.read() for _ in commands_of(each)] for each, client in enumerate(clients)]


@pytest.mark.parametrize("flags", [(), ("--backend", "opencl"), ("--backend", "reference")])
def test_callers_that_send_one_record_each_share_a_batch_for_every_question(serve, flags):
    daemon, wire = serve("--event-loops", 1, *flags)
    clients = [Wire(daemon) for _ in range(100)]
    for question in [
        lambda each: ("SCORE", "book", REQUESTS[each:][:1]),
        lambda each: ("SCORE", "book", REQUESTS[each:][:1], "IDS", struct.pack("<2I", each, 5)),
        lambda each: ("TOP", "book", 3, REQUESTS[each:][: each % 3], "DISTINCT"),
        lambda each: ("WITHIN", "book", REQUESTS[each:][:1]),
        lambda each: ("SCORES", "book", REQUESTS[each:][:1].tobytes().hex(), "TEXT"),
        lambda each: ("MATCH", "book", 2, 2, bytes([0, 255, each, 0])),
    ]:
        expected = [[wire.must(*question(each))] for each in range(100)]
        before = daemon.metric("glyphd_batches_total")
        assert ask_at_once(daemon, clients, lambda each, question=question: [question(each)]) == expected
        assert daemon.metric("glyphd_batches_total") - before <= 4  # A first launch is cut short, to be timed


def test_callers_in_one_batch_keep_their_own_order_protocol_errors_and_accounts(serve):
    daemon, wire = serve("--event-loops", 1)
    clients = [Wire(daemon) for _ in range(30)]
    for client in clients[::2]:
        client.must("HELLO", 3)

    def commands_of(each):
        one = REQUESTS[each:][:1]
        return [
            ("SCORE", "book", one),
            ("ECHO", each),
            ("SCORE", "book", b"short") if each % 3 == 0 else ("SCORE", "book", one, "IDS", b""),
            ("SCORE", "book", one.tobytes().hex(), "TEXT", "IDS", b""),
            ("SCORE", "book", REQUESTS[: each % 4]),
        ]

    replies = ask_at_once(daemon, clients, commands_of)
    assert daemon.metric("glyphd_batches_total") == 3
    for each, client in enumerate(clients):
        assert f" records={2 + (each % 3 > 0) + each % 4} " in client.must("CLIENT", "INFO").decode()
        assert replies[each] == [client.call(*command) for command in commands_of(each)]


def test_a_caller_does_not_wait_behind_the_long_job_of_one_that_shares_its_run(serve):
    daemon, wire = serve("--event-loops", 1, "--backend", "reference", "--max-queue-time", "10min", size=5000)
    busy, other = Wire(daemon), Wire(daemon)
    busy.send(("SCORE", "book", REQUESTS.tobytes() * 100))
    wait_until(lambda: wire.info("queued_records") == "300000", "the long job is accepted")
    with frozen(daemon):
        for client in (busy, other):
            client.send(("SCORE", "book", REQUESTS[:20]))
    assert other.read() == oracle.best(oracle.records(5000), REQUESTS[:20]).tobytes()
    assert wire.info("queued_records") == "300000"


@pytest.mark.release_only
def test_a_slow_reader_keeps_only_its_own_part_of_shared_answers(serve):
    daemon, wire = serve("--event-loops", 1, size=30000)
    slow, before = Wire(daemon), resident_mib(daemon)
    slow.send(*[("ECHO", bytes(1 << 20))] * 12, ("CLIENT", "SETNAME", "slow"))  # The replies fill its socket
    # What it sent must have left the socket too, or the next send would wait for the frozen daemon.
    wait_until(lambda: b"name=slow" in wire.must("CLIENT", "LIST"), "the daemon has read every ECHO")
    for _ in range(40):
        with frozen(daemon):
            slow.send(("SCORES", "book", REQUESTS[:1]))
            wire.send(("SCORES", "book", REQUESTS[:80]))
        assert len(wire.read()) == 80 * 30000 * 2
    assert resident_mib(daemon) - before < 100  # All the answers would be 185 MiB


def test_the_clients_of_every_event_loop_are_listed_and_can_be_ended(serve):
    daemon, wire = serve("--event-loops", 3)
    clients = [Wire(daemon) for _ in range(6)]
    for each, client in enumerate(clients):
        client.must("CLIENT", "SETNAME", f"number-{each}")
    assert wire.must("CLIENT", "LIST").count(b"name=number-") == 6
    for client in clients:
        assert wire.must("CLIENT", "KILL", "ID", client.must("CLIENT", "ID")) == 1 and client.ended()
    assert wire.must("CLIENT", "LIST").count(b"\n") == 1


def test_a_learn_is_logged_only_if_it_adds(serve):
    daemon, wire = serve(size=0)
    for _ in range(3):
        wire.must("LEARN", "book", REQUESTS[:1])
    assert daemon.log().count("LEARN book") == 1


def test_pipelined_commands_share_batches(serve):
    daemon, wire = serve()
    assert b"".join(wire.pipeline(*(("SCORE", "book", REQUESTS[each:][:1]) for each in range(3000)))) == EXPECTED
    assert daemon.metric("glyphd_requests_total") == 3000
    assert daemon.metric("glyphd_batches_total") <= 30


def test_a_short_soak_has_no_wrong_answer(start_daemon):
    soak = runpy.run_path(str(Path(__file__).with_name("soak.py")))["soak"]
    totals, _ = soak(start_daemon("--event-loops", 3), seconds=2, pause=0.001)
    assert totals["changes"] > 0 and totals["disconnects"] > 0
