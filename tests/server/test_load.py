"""Costly questions, clients that leave, senders that stall, and a daemon without memory."""

import re
import resource
import socket
import struct

import numpy as np
import pytest
from support import oracle
from support.daemon import wait_until
from support.wire import Wire, encode, kind, resident_mib


def reset(wire):
    wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    wire.close()


@pytest.mark.parametrize("how", ["while read", "while the queue is full", "after its half close"])
def test_a_connection_that_is_reset_has_its_questions_cancelled(serve, how):
    flags = ["--max-queued-records", 1000, "--max-batch", 1000] if how == "while the queue is full" else []
    daemon, wire = serve("--backend", "reference", *flags, size=20000)
    leaver = Wire(daemon)
    leaver.send(("SCORE", "book", oracle.records(1000).tobytes() * 500))
    if how == "after its half close":
        leaver.socket.shutdown(socket.SHUT_WR)
    wait_until(lambda: wire.info("queued_records") == "500000", "the job is accepted")
    reset(leaver)
    wait_until(lambda: wire.info("queued_records") == "0", "the job is gone")
    assert int(wire.info("requests_total")) < 250_000
    assert wire.info("connected_clients") == "1"


def test_a_connection_that_is_only_half_closed_gets_its_answers(serve):
    _, wire = serve("--backend", "reference", size=1000)
    requests = oracle.records(2000, seed=1)
    wire.send(("SCORE", "book", requests))
    wire.socket.shutdown(socket.SHUT_WR)
    assert wire.read() == oracle.best(oracle.records(1000), requests).tobytes()


@pytest.mark.release_only
@pytest.mark.parametrize("question", [("SCORES", "book"), ("WITHIN", "book"), ("TOP", "book", 256)])
def test_costly_records_are_launched_a_few_at_a_time_even_after_cheap_ones(serve, question):
    daemon, wire = serve("--max-launch", "200us", size=100_000)
    requests = oracle.records(40, seed=1)
    tight = requests.copy()
    tight["bound"] = 1
    wire.must(*question, tight)
    before = daemon.metric("glyphd_batches_total")
    wire.must(*question, requests)
    assert daemon.metric("glyphd_batches_total") - before >= 10


def test_callers_that_have_closed_give_way_to_a_live_one(serve):
    daemon, wire = serve("--backend", "reference", size=2000)
    requests = oracle.records(1000, seed=1).tobytes()
    for _ in range(9):
        leaver = Wire(daemon)
        leaver.send(("SCORE", "book", requests * 100))
        leaver.close()
    wait_until(lambda: wire.info("queued_records") == "900000", "their jobs are accepted")
    before, _ = wire.pipeline(("INFO",), ("SCORE", "book", requests * 5))
    scored = int(wire.info("requests_total")) - int(re.search(rb"requests_total:(\d+)", before)[1])
    assert 5000 <= scored < 10_000  # Equal shares would be 50,000


@pytest.mark.release_only
def test_a_sender_that_stalls_holds_only_what_it_has_sent(serve):
    daemon, wire = serve(size=300)
    command, before = encode("TOP", "book", 256, oracle.records(1000).tobytes() * 100), resident_mib(daemon)
    senders = [Wire(daemon) for _ in range(4)]
    for sender in senders:
        sender.send(command[:-100])  # 4.8 MB, whose answers would take 205 MB
    wire.must("SCORE", "book", oracle.records(3000))
    assert wire.info("requests_total") == "3000" and resident_mib(daemon) - before < 40


@pytest.mark.release_only
def test_within_takes_little_more_memory_than_its_reply(serve):
    daemon, wire = serve(size=20000)
    before = resident_mib(daemon)
    size = sum(map(len, wire.must("WITHIN", "book", oracle.records(600, seed=1)))) / 2**20
    assert size > 90 and resident_mib(daemon, "VmHWM") - before < size + 40


@pytest.mark.release_only
def test_a_question_that_runs_out_of_memory_fails_alone(serve):
    daemon, wire = serve(size=20000)
    requests = oracle.records(1000, seed=1)
    expected = wire.must("SCORE", "book", requests)
    limit = int((resident_mib(daemon, "VmData") + 24) * 2**20)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))
    for command in [
        ("SCORE", "book", requests.tobytes() * 1300),
        ("TOP", "book", 256, requests.tobytes() * 100),
        ("SCORES", "book", requests.tobytes() * 6),
        ("WITHIN", "book", requests),
        ("SCORES", "book", requests[:200].tobytes().hex(), "TEXT"),
    ]:
        reply = wire.call(*command)
        assert kind(reply) == "LIMIT" and "memory" in reply, command[0]
        assert wire.must("SCORE", "book", requests) == expected


@pytest.mark.release_only
def test_a_kernel_is_not_built_where_memory_is_short_and_the_host_answers(start_daemon):
    daemon = start_daemon()
    wire, codes = Wire(daemon), oracle.records(3000)
    wire.must("CREATE", "book")
    wire.must("ADD", "book", codes)
    wire.must("SCORE", "book", codes)
    limit = int((resident_mib(daemon, "VmData") + 24) * 2**20)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))
    wire.must("CREATE", "codes", "MODEL", 'cell = "hamming"')
    wire.must("ADD", "codes", codes)
    assert not np.frombuffer(wire.must("SCORE", "codes", codes), oracle.RESULT)["score"].any()
    wait_until(lambda: "of memory is left" in daemon.log(), "the daemon has declined to build")
    assert wire.must("PING") == "PONG"


def test_margin_keeps_only_the_matches_near_the_best(serve):
    _, wire = serve()
    requests = oracle.records(50, seed=1)
    full = np.frombuffer(wire.must("TOP", "book", 8, requests), oracle.RESULT).reshape(50, 8)
    margin = int(np.median(full["score"][:, 3] - full["score"][:, 0]))
    expected = full.copy()
    outside = full["score"] - full["score"][:, :1] > margin
    expected["id"][outside], expected["score"][outside] = 0xFFFFFFFF, 0xFFFF
    assert 0 < outside.sum() < 350
    assert wire.must("TOP", "book", 8, requests, "margin", margin) == expected.tobytes()
    assert wire.must("TOP", "book", 8, requests, "MARGIN", 10**6) == full.tobytes()
    for words in [("TOP", "book", 8, requests, "MARGIN", -1), ("SCORE", "book", requests, "MARGIN", 1)]:
        assert kind(wire.call(*words)) == "ERR"


@pytest.mark.parametrize("command", ["ADD", "LEARN"])
def test_binary_records_are_never_taken_for_hexadecimal(serve, command):
    _, wire = serve(size=0)
    assert "cannot tell" in wire.call(command, "book", b"3" * 48 + b"a" * 48, "LABELS", "x", "TEXT")
    sent = [bytes([digit]) * 48 for digit in b"3a7f"]
    assert kind(wire.call(command, "book", b"".join(sent), "LABELS", "w", "x", "y", "text")) == "ERR"
    wire.must(command, "book", sent[0], "LABELS", "text")
    assert wire.must("RECORDS", "book", 0)[0][:42] == sent[0][:42]
    assert wire.must("ADD", "book", oracle.records(1).tobytes().hex(), "LABELS", "x", "TEXT") > 0
