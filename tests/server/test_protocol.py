"""Framing, the connection commands, and MULTI."""

import subprocess
import sys

import pytest
from support import oracle
from support.daemon import BIN
from support.wire import Wire, encode, kind


@pytest.mark.release_only
@pytest.mark.parametrize("backend", ["auto", "opencl", "host", "reference"])
def test_the_contract_check_passes(test_data, backend):
    command = [sys.executable, "-B", test_data / "check" / "contract.py", BIN / "glyphd", "--backend", backend]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout + done.stderr


def test_inline_commands_and_blank_lines(wire):
    wire.send(b'\r\n\n  ping\nEcho "a b\\x21"\r\n*0\r\ncreate book model \'cell = "hamming"\'\r\n')
    assert [wire.read() for _ in range(3)] == ["PONG", b"a b!", "OK"]


@pytest.mark.parametrize(
    "frame",
    [b"*1\r\n$x\r\n", b"*1\r\n$-1\r\n", b"*1\r\n:1\r\n", b"*1\r\n$1\r\nab\r\n", b"*1\n", b'ECHO "a\n', b"\x16\x03\x01"],
)
def test_broken_framing_closes_after_the_earlier_replies(wire, frame):
    wire.send(("CREATE", "book"), ("SCORE", "book", oracle.records(5000)), frame, ("DROP", "book"))
    assert wire.read() == "OK" and len(wire.read()) == 40000
    assert wire.read().startswith("ERR protocol error") and wire.ended()


def test_hello_switches_the_protocol_for_later_replies_only(wire):
    wire.must("CREATE", "book")
    nothing = oracle.records(3000).tobytes().hex()
    wire.send(("SCORE", "book", nothing, "TEXT"), ("HELLO", 3, "SETNAME", "me"))
    assert wire.reader.read(7 + 3000 * 22) == b"*3000\r\n" + b"*3\r\n$-1\r\n:65535\r\n$-1\r\n" * 3000
    assert wire.read()[b"proto"] == 3
    wire.send(("LABELS", "book", 0))
    assert wire.reader.read(7) == b"*1\r\n_\r\n"
    assert wire.must("DESCRIBE", "book")[b"size"] == 0
    assert kind(wire.call("HELLO", 4)) == "ERR"
    assert wire.fields("HELLO", 2)["server"] == b"glyphd"
    assert wire.must("CLIENT", "GETNAME") == b"me"


def test_the_connection_commands(shared_daemon, wire):
    assert wire.pipeline(("PING", "x"), ("SELECT", 0), ("CLIENT", "SETINFO", "lib-ver", 1)) == [b"x", "OK", "OK"]
    assert wire.must("CLIENT", "ID") < Wire(shared_daemon).must("CLIENT", "ID")
    assert wire.fields("CONFIG", "GET", "MAX_FR*", "max_wait") == {"max_frame": b"67108864", "max_wait": b"0"}
    assert (wire.info("backend"), wire.info("ready"), wire.info("libraries")) == ("host", "1", "0")
    for command in [("SELECT", 1), ("CONFIG", "SET", "port", 1), ("CLIENT", "KILL"), ("CLIENT", "SETNAME", "a\nb")]:
        assert kind(wire.call(*command)) == "ERR"
    wire.send(("QUIT",), ("CREATE", "late"))
    assert wire.read() == "OK" and wire.ended()
    assert Wire(shared_daemon).must("LIBRARIES") == []


def test_every_command_has_help(shared_daemon, wire):
    names = wire.must("COMMAND", "LIST")
    assert len(names) == wire.must("COMMAND", "COUNT") == len(wire.must("HELP"))
    assert wire.must("COMMAND", "DOCS")[::2] == names
    assert wire.must("HELP", "top")[0].startswith("TOP library k records [DISTINCT]")
    parsed = shared_daemon.client(protocol=2).command()
    assert (parsed["score"]["arity"], parsed["echo"]["arity"], parsed["add"]["flags"]) == (-3, 2, ["write"])


def test_a_group_runs_in_order_at_exec_without_rollback(shared_daemon, wire):
    records = oracle.records(2000)
    group = [("CREATE", "book", "MODEL", oracle.MODEL), ("ADD", "book", records[:9]), ("NONSENSE",)]
    group += [("SCORE", "book", records), ("SCORE", "book", records[:1]), ("SCORE", "book"), ("PING",)]
    assert wire.pipeline(("MULTI",), *group) == ["OK"] + ["QUEUED"] * 7
    assert Wire(shared_daemon).must("LIBRARIES") == []
    assert kind(wire.call("MULTI")) == "ERR"
    replies, after = wire.pipeline(("EXEC",), ("LIBRARIES",))
    best = oracle.best(records[:9], records).tobytes()
    assert [kind(reply) or reply for reply in replies] == ["OK", 0, "ERR", best, best[:8], "ERR", "PONG"]
    assert after == [b"book"]


def test_a_group_can_be_empty_or_discarded(wire):
    replies = wire.pipeline(("MULTI",), ("CREATE", "book"), ("DISCARD",), ("EXEC",), ("DISCARD",), ("LIBRARIES",))
    assert [kind(reply) or reply for reply in replies] == ["OK", "QUEUED", "OK", "ERR", "ERR", []]
    assert wire.pipeline(("MULTI",), ("EXEC",)) == ["OK", []]


def test_the_unix_socket_serves_and_is_taken_over_after_a_crash(start_daemon, tmp_path):
    daemon = start_daemon("--backend", "host", "--port", 0, "--unix", "s", cwd=tmp_path)
    Wire(tmp_path / "s").must("CREATE", "book")
    daemon.kill()
    daemon.start()
    assert Wire(tmp_path / "s").must("LIBRARIES") == [b"book"]
    with pytest.raises(ConnectionRefusedError):
        Wire(daemon)
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0 and not (tmp_path / "s").exists()


@pytest.mark.parametrize("method", [b"POST", b"GET", b"OPTIONS"])
def test_a_web_page_cannot_drive_the_command_port(shared_daemon, wire, method):
    wire.send(method + b" / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\nCREATE planted\r\n" + encode("CREATE", "planted"))
    assert "not HTTP" in wire.read() and wire.ended()
    assert Wire(shared_daemon).must("LIBRARIES") == []
