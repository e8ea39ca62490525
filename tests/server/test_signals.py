"""SIGTERM, SIGHUP and the service manager."""

import signal
import socket
import urllib.error

import pytest
from support import oracle
from support.daemon import wait_until
from support.wire import Wire, kind


def reload(daemon, outcome="reloaded the settings"):
    before = daemon.log().count(outcome)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.log().count(outcome) > before, outcome)


def test_sigterm_answers_what_was_accepted_and_refuses_the_rest(serve):
    daemon, wire = serve("--max-wait", "5min", "--max-queue-time", "10min", "--shutdown-timeout", "2min")
    idle, requests = Wire(daemon), oracle.records(20000, seed=1)
    # The first reply is too large for the socket, which keeps the daemon draining until it is read.
    wire.send(("TOP", "book", 100, requests), ("ADD", "book", requests[:1]))
    wait_until(lambda: idle.fields("DESCRIBE", "book")["size"] == 65, "both are accepted")
    daemon.process.terminate()
    assert kind(idle.read()) == "SHUTDOWN" and idle.ended()
    with pytest.raises(urllib.error.HTTPError, match="503"):
        daemon.get("/readyz")
    with pytest.raises(ConnectionRefusedError):
        Wire(daemon)
    wire.send(("DROP", "book"))
    top = wire.read()
    assert (
        b"".join(top[at : at + 8] for at in range(0, len(top), 800))
        == oracle.best(oracle.records(64), requests).tobytes()
    )
    assert wire.read() == 64 and kind(wire.read()) == "SHUTDOWN"
    assert daemon.process.wait(100) == 0
    assert "shutdown_timeout" not in daemon.log()
    daemon.start()
    assert Wire(daemon).fields("DESCRIBE", "book")["size"] == 65


def test_while_stopping_a_change_is_either_acknowledged_or_has_no_effect(serve):
    daemon, wire = serve()
    replies = wire.pipeline(("ADD", "book", bytes(48)))
    daemon.process.send_signal(signal.SIGINT)
    while not kind(replies[-1]):
        replies += wire.pipeline(("ADD", "book", bytes(48)))
    assert kind(replies.pop()) == "SHUTDOWN"
    assert daemon.process.wait(60) == 0
    daemon.start()
    assert Wire(daemon).fields("DESCRIBE", "book")["size"] == 64 + len(replies)


def test_the_deadline_holds_against_a_long_job_and_a_client_that_never_reads(serve):
    daemon, wire = serve("--backend", "reference", "--shutdown-timeout", "2s", size=5000)
    deaf, watcher = Wire(daemon), Wire(daemon)
    deaf.send(("ECHO", bytes(30_000_000)))
    wire.send(("SCORE", "book", oracle.records(1000).tobytes() * 500))
    wait_until(lambda: int(watcher.info("queued_records")) > 0, "the job is accepted")
    daemon.process.terminate()
    assert kind(wire.read()) == "SHUTDOWN"
    assert daemon.process.wait(30) == 0


def test_sighup_reloads_what_it_can_and_keeps_the_old_settings_if_the_new_are_bad(serve, tmp_path):
    config = tmp_path / "glyphd.toml"
    config.write_text("max_libraries = 1\nmax_connections = 7\n")
    daemon, wire = serve("--config", config, "--max-connections", 9)
    assert kind(wire.call("CREATE", "second")) == "LIMIT"

    config.write_text('max_libraries = 2\nmax_connections = 8\nmax_reply = "64KiB"\ncheck_share = 0.5\n')
    reload(daemon)
    wait_until(lambda: kind(wire.call("ECHO", bytes(70000))) == "LIMIT", "the limit applies")
    assert wire.must("CREATE", "second") == "OK"
    settings = wire.fields("CONFIG", "GET", "*")
    assert (settings["max_connections"], settings["check_share"]) == (b"9", b"0.001")
    assert "check_share applies only after a restart" in daemon.log()

    for bad in ["read_only = tru", "read_only = true\nmax_wait = 3", 'read_only = true\nmax_unread = "1KiB"']:
        config.write_text(bad)
        reload(daemon, "kept the old settings")
        assert wire.fields("CONFIG", "GET", "*") == settings

    config.write_text("read_only = true")
    reload(daemon)
    wait_until(lambda: wire.info("read_only") == "1", "it is read-only")
    assert kind(wire.call("DROP", "book")) == "READONLY"


def test_sighup_changes_the_password_of_both_ports(start_daemon, tmp_path):
    file = tmp_path / "password"
    file.write_text("first\n")
    daemon = start_daemon("--backend", "host", "--password-file", file)
    file.write_text("second\n")
    reload(daemon)
    wait_until(lambda: Wire(daemon).call("AUTH", "second") == "OK", "the new password works")
    assert kind(Wire(daemon).call("AUTH", "first")) == "WRONGPASS"
    assert "glyphd_requests_total" in daemon.get("/metrics", {"Authorization": "Bearer second"})
    file.write_text("")
    reload(daemon, "kept the old settings")
    assert kind(Wire(daemon).call("PING")) == "NOAUTH"


def test_the_service_manager_hears_of_readiness_and_stopping(start_daemon, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "n"))
        manager.settimeout(60)
        daemon = start_daemon("--backend", "host", env={"NOTIFY_SOCKET": str(tmp_path / "n")})
        assert manager.recv(99) == b"READY=1"
        daemon.process.terminate()
        assert manager.recv(99) == b"STOPPING=1" and daemon.process.wait(60) == 0
