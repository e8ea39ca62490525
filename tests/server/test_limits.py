"""Every stated limit, and overload."""

import contextlib
import os
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import wait_until
from support.wire import Wire, encode, kind, resident_mib


def refused(reply, setting):
    return kind(reply) == "LIMIT" and setting in reply


def test_a_frame_that_announces_too_much_is_refused_at_once(serve):
    daemon, wire = serve("--max-frame", "64KiB", "--max-arguments", 100)
    for header, setting in [
        (b"*2\r\n$4\r\nECHO\r\n$65536\r\n", "max_frame"),
        (b"*2\r\n$4\r\nECHO\r\n$999999999999\r\n", "max_frame"),
        (b"*3\r\n$40000\r\n" + bytes(40000) + b"\r\n$40000\r\n", "max_frame"),
        (b"ECHO " + b"x" * 70000, "max_frame"),
        (b"*101\r\n", "max_arguments"),
        (b"ECHO " * 101 + b"\n", "max_arguments"),
        (encode("ECHO", bytes(30_000_000)), "max_frame"),
    ]:
        client = Wire(daemon)
        client.send(header)
        assert refused(client.read(), setting) and client.ended()
    assert wire.must("ECHO", bytes(65000)) == bytes(65000)


@pytest.mark.release_only
def test_memory_follows_what_arrives_not_what_is_announced(serve):
    daemon, wire = serve()
    before, clients = resident_mib(daemon), [Wire(daemon) for _ in range(40)]
    for client in clients:
        client.send(("PING",), b"*1000000\r\n$60000000\r\nxyz")
        assert client.read() == "PONG"
    assert resident_mib(daemon) - before < 20


def test_only_the_command_whose_reply_is_too_large_gets_limit(serve):
    _, wire = serve("--max-reply", "64KiB", size=2000)
    requests = oracle.records(9000, seed=1)
    for small, large in [
        (("SCORE", "book", requests[:8192]), ("SCORE", "book", requests[:8193])),
        (("TOP", "book", 256, requests[:30]), ("TOP", "book", 256, requests[:33])),
        (("SCORES", "book", requests[:16]), ("SCORES", "book", requests[:17])),
        (("WITHIN", "book", requests[:4]), ("WITHIN", "book", requests[:5])),
        (
            ("WITHIN", "book", requests[:1].tobytes().hex(), "TEXT"),
            ("WITHIN", "book", requests[:4].tobytes().hex(), "TEXT"),
        ),
        (("RECORDS", "book", *range(1000)), ("RECORDS", "book", *range(2000))),
        (("ECHO", bytes(65536)), ("ECHO", bytes(65537))),
        (("LEARN", "book", requests[:8192]), ("LEARN", "book", requests[:8193])),
    ]:
        expected = wire.must(*small)
        replies = wire.pipeline(small, small, large, small, large, small, small)
        assert ["LIMIT" if refused(reply, "max_reply") else reply == expected for reply in replies] == [
            True, True, "LIMIT", True, "LIMIT", True, True,
        ]  # fmt: skip


def test_a_run_of_within_with_shortlists_is_split_to_fit(serve):
    _, wire = serve("--max-reply", "64KiB", size=2000)
    rng, requests = np.random.default_rng(1), oracle.records(12, seed=1)
    commands = [
        ("WITHIN", "book", requests[: rng.integers(13)], "IDS", rng.permutation(2000)[:900].astype("<u4"))
        for _ in range(30)
    ]
    replies = wire.pipeline(*commands)
    assert replies == [wire.call(*command) for command in commands]
    assert [kind(reply) == "LIMIT" for reply in replies] == [len(command[2]) > 9 for command in commands]


def test_limits_on_groups_restores_and_libraries(serve):
    _, wire = serve("--max-multi", "10KiB", "--max-restore", "10KiB", "--max-libraries", 2, "--max-library-size", 70)
    replies = wire.pipeline(("MULTI",), ("DROP", "book"), ("ECHO", bytes(11000)), ("PING",), ("EXEC",))
    assert replies[:2] == ["OK", "QUEUED"] and all(refused(reply, "max_multi") for reply in replies[2:])
    assert refused(wire.pipeline(*(("RESTORE", "new", page, bytes(6000)) for page in range(2)))[1], "max_restore")
    assert refused(wire.call("ADD", "book", oracle.records(7)), "max_library_size")
    assert wire.must("ADD", "book", oracle.records(6)) == 64
    assert refused(wire.pipeline(("CREATE", "second"), ("CREATE", "third"))[1], "max_libraries")
    assert wire.must("LIBRARIES") == [b"book", b"second"]


def test_one_connection_too_many_is_told_why(serve):
    daemon, wire = serve("--max-connections", 2)
    second = Wire(daemon)
    assert second.must("PING") == "PONG"
    third = Wire(daemon)
    assert refused(third.read(), "max_connections") and third.ended()
    second.close()
    wait_until(lambda: wire.info("connected_clients") == "1", "the daemon sees the second go")
    assert Wire(daemon).must("PING") == "PONG"


def test_connections_leave_descriptors_for_changes(serve):
    daemon, wire = serve(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160)))
    clients = [Wire(daemon) for _ in range(170)]
    assert refused(clients[-1].read(), "descriptors")
    assert wire.pipeline(("CREATE", "second"), ("ADD", "second", bytes(48))) == ["OK", 0]


@pytest.mark.release_only  # The sanitizers need descriptors of their own
def test_running_out_of_descriptors_is_survived(serve):
    daemon, wire = serve()
    pid, limits = daemon.process.pid, resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (len(list(Path(f"/proc/{pid}/fd").iterdir())), limits[1]))
    clients = [Wire(daemon) for _ in range(10)]
    assert refused(clients[-1].read(), "descriptors")
    assert wire.must("SCORE", "book", oracle.records(64)) == oracle.best(*[oracle.records(64)] * 2).tobytes()
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    assert Wire(daemon).must("CREATE", "second") == "OK"


def leave_unread(client, mebibytes):
    with contextlib.suppress(ConnectionError):
        client.send(*[("ECHO", bytes(1 << 20))] * mebibytes)


def test_a_client_that_never_reads_is_closed_past_its_limit(serve):
    daemon, wire = serve("--max-reply", "1MiB", "--max-unread", "16MiB")
    leave_unread(wire, 15)
    assert all(len(wire.read()) == 1 << 20 for _ in range(15))
    hog = Wire(daemon)
    leave_unread(hog, 60)
    wait_until(lambda: "max_unread" in daemon.log(), "the daemon closes it")
    assert (wire.must("PING"), wire.info("connected_clients")) == ("PONG", "1")


def test_past_the_limit_for_all_the_worst_client_is_closed(serve):
    daemon, wire = serve(
        "--max-reply", "1MiB", "--max-unread", "48MiB", "--max-unread-total", "48MiB", "--event-loops", 2
    )
    hog = Wire(daemon)
    leave_unread(hog, 47)
    leave_unread(wire, 24)
    wait_until(lambda: "max_unread_total" in daemon.log(), "the daemon closes one")
    assert all(len(wire.read()) == 1 << 20 for _ in range(24))
    assert wire.info("connected_clients") == "1"


def test_busy_comes_while_a_long_batch_runs(serve):
    daemon, wire = serve("--backend", "reference", "--max-launch", "10min", "--max-queue-time", "500ms", size=5000)
    wire.send(("SCORE", "book", oracle.records(1000).tobytes() * 130))
    other = Wire(daemon)
    wait_until(lambda: int(other.info("queued_records")) > 0, "the long job is accepted", seconds=30)
    assert kind(other.call("SCORE", "book", oracle.records(1000))) == "BUSY"
    assert other.must("ADD", "book", oracle.records(1)) == 5000
    assert daemon.metric("glyphd_requests_total") == 0


def test_under_overload_every_request_is_answered_once_and_memory_stays_flat(serve):
    flags = ["--max-queued-records", 20000, "--max-batch", 500, "--max-queue-time", "20ms"]
    daemon, wire = serve("--backend", "reference", *flags, size=1000)
    requests = oracle.records(400, seed=2)
    expected = oracle.best(oracle.records(1000), requests)
    # Each has its own margin, so that it waits in the queue by itself and not as part of a run.
    burst = b"".join(encode("TOP", "book", 1, requests[each:][:300], "MARGIN", each) for each in range(100))
    sizes = []

    def flood(client):
        sender = threading.Thread(target=lambda: [client.send(burst) for _ in range(12)])
        sender.start()
        answered = 0
        for each in range(1200):
            reply = client.read()
            assert kind(reply) == "BUSY" or reply == expected[each % 100 :][:300].tobytes()
            answered += kind(reply) is None
            if each % 100 == 0:
                sizes.append(resident_mib(daemon))
        sender.join()
        assert client.must("PING") == "PONG"
        return answered

    before = resident_mib(daemon)
    with ThreadPoolExecutor() as pool:
        answered = sum(pool.map(flood, [Wire(daemon) for _ in range(4)]))
    assert 0 < answered <= 4800 / 10
    assert daemon.metric('glyphd_errors_total{kind="BUSY"}') == 4800 - answered
    # The clients sent 66 MiB.
    assert os.environ.get("GLYPHD_SANITIZED") or max(sizes) - before < 20


def test_a_full_queue_pauses_the_file_job_but_not_a_lone_client(serve):
    flags = ["--max-queued-records", 2000, "--max-batch", 100]
    daemon, wire = serve("--backend", "reference", *flags, size=5000)
    wire.socket.settimeout(1)
    with pytest.raises(TimeoutError):
        wire.send(*[("SCORE", "book", oracle.records(2000))] * 400)
    lone = Wire(daemon)
    assert 0 < int(lone.info("queued_records")) <= 8000
    assert lone.must("SCORE", "book", oracle.records(5000)[:1]) == bytes(8)


def test_one_job_that_fills_the_queue_shuts_out_no_large_command(serve):
    daemon, wire = serve("--backend", "reference", "--max-queued-records", 2000, "--max-batch", 100, size=5000)
    wire.must("CREATE", "empty")
    wire.send(("SCORE", "book", oracle.records(1000).tobytes() * 500))
    other = Wire(daemon)
    wait_until(lambda: int(other.info("queued_records")) > 0, "the long job is accepted")
    assert len(other.must("SCORE", "empty", oracle.records(1000))) == 8000
    assert int(other.info("queued_records")) == 500_000


def test_a_full_queue_of_changes_holds_up_no_question(serve):
    daemon, wire = serve("--backend", "reference", "--max-queued-bytes", "1MiB")
    requests, fussy = oracle.records(3000, seed=1), oracle.records(1000)
    fussy["bound"] = 0
    wire.must("CREATE", "slow")
    wire.must("ADD", "slow", fussy.tobytes() * 20)
    wire.send(("LEARN", "slow", fussy.tobytes() * 200))
    other, expected = Wire(daemon), oracle.best(oracle.records(64), requests).tobytes()
    assert other.pipeline(*[("SCORE", "book", requests)] * 20) == [expected] * 20
    assert other.fields("DESCRIBE", "slow")["size"] == 20_000


@pytest.mark.release_only
def test_pipelined_text_is_written_as_it_is_sent(serve):
    daemon, wire = serve("--max-reply", "4MiB", "--max-unread", "16MiB", size=20000)
    deaf, before = Wire(daemon), resident_mib(daemon)
    deaf.send(*[("SCORES", "book", oracle.records(1).tobytes().hex(), "TEXT")] * 500)  # 230 MB of replies
    wait_until(lambda: "max_unread" in daemon.log(), "the daemon closes it")
    assert resident_mib(daemon, "VmHWM") - before < 100
    assert wire.must("PING") == "PONG"


def test_a_pipeline_with_large_answers_is_taken_in_stages_and_answered_whole(serve):
    _, wire = serve("--max-queue-time", "10min", size=20000)
    commands = [("SCORES", "book", oracle.records(1)), ("PING",)] * 5 + [("SCORES", "book", oracle.records(1))] * 1200
    assert wire.pipeline(*commands) == [wire.must(*commands[0]), "PONG"] * 5 + [wire.must(*commands[0])] * 1200


def test_a_full_queue_of_changes_pauses_reading_and_loses_none(serve):
    _, wire = serve("--max-queued-bytes", "16KiB")
    assert wire.pipeline(*[("ADD", "book", oracle.records(1))] * 3000) == list(range(64, 3064))
