"""Clients that misbehave, or come in crowds, harm nobody else."""

import resource
import runpy
import socket
import struct
from pathlib import Path

from support import oracle
from support.daemon import wait_until
from support.wire import Wire, encode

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


def test_a_thousand_connections_get_their_own_answers(serve):
    daemon, wire = serve()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    clients = [Wire(daemon) for _ in range(1000)]
    for each, client in enumerate(clients):
        client.send(("SCORE", "book", REQUESTS[3 * each :][:3]))
    assert b"".join(client.read() for client in clients) == EXPECTED
    assert wire.info("connected_clients") == "1001"
    for client in clients:
        client.close()


def test_pipelined_commands_share_batches(serve):
    daemon, wire = serve()
    assert b"".join(wire.pipeline(*(("SCORE", "book", REQUESTS[each:][:1]) for each in range(3000)))) == EXPECTED
    assert daemon.metric("glyphd_requests_total") == 3000
    assert daemon.metric("glyphd_batches_total") <= 30


def test_a_short_soak_has_no_wrong_answer(start_daemon):
    soak = runpy.run_path(str(Path(__file__).with_name("soak.py")))["soak"]
    totals, _ = soak(start_daemon(), seconds=2, pause=0.001)
    assert totals["changes"] > 0 and totals["disconnects"] > 0
