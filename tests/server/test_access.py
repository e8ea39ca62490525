"""Passwords, read-only mode, the log of changes, and TLS."""

import os
import signal
import socket
import ssl
import subprocess
import time

import pytest
from support import oracle
from support.daemon import Daemon, wait_until
from support.wire import Wire, kind

PASSWORDS = {"GLYPHD_PASSWORD": "full-secret", "GLYPHD_QUERY_PASSWORD": "query-secret"}
ONE = oracle.records(64)[:1]
QUESTIONS = [("SCORE", "book", ONE), ("TOP", "book", 1, ONE), ("WITHIN", "book", ONE), ("SCORES", "book", ONE)]
QUESTIONS += [("MATCH", "book", 1, 1, b"\0"), ("DESCRIBE", "book"), ("LABELS", "book", 0), ("RECORDS", "book", 0)]
QUESTIONS += [("DUMP", "book"), ("LIBRARIES",), ("INFO",), ("CONFIG", "GET", "*"), ("PING",)]
CHANGES = [("CREATE", "new"), ("ADD", "book", ONE), ("LEARN", "book", ONE), ("REMOVE", "book", 0)]
CHANGES += [("RELABEL", "book", 1, "x"), ("REMODEL", "book", oracle.MODEL), ("RESTORE", "book", 0, ""), ("DROP", "new")]
CHANGES += [("AMEND", "book", ONE)]
OTHER_USER = 61234

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")


def kinds(wire, commands):
    return {kind(reply) for reply in wire.pipeline(*commands)}


def test_each_password_allows_what_it_should(serve):
    daemon, full = serve(env=PASSWORDS)
    wire = Wire(daemon)
    assert kinds(wire, [*QUESTIONS, *CHANGES, ("HELLO", 3), ("MULTI",)]) == {"NOAUTH"}
    guesses = [("AUTH", "full-secre"), ("AUTH", ""), ("HELLO", 3, "AUTH", "default", "full-secret!")]
    assert kinds(wire, guesses) == {"WRONGPASS"} and kinds(wire, QUESTIONS) == {"NOAUTH"}
    assert wire.must("HELLO", 3, "AUTH", "default", "query-secret")[b"proto"] == 3
    assert kinds(wire, QUESTIONS) == {None} and kinds(wire, CHANGES) == {"NOPERM"}
    assert {kind(reply) for reply in wire.pipeline(("MULTI",), *CHANGES, ("EXEC",))[-1]} == {"NOPERM"}
    assert kinds(full, CHANGES) == {None}
    assert "secret" not in daemon.log() + str(full.pipeline(*QUESTIONS))


def test_before_auth_a_client_may_send_very_little(serve):
    daemon, _ = serve(env=PASSWORDS)
    announcer = Wire(daemon)
    announcer.send(b"*2\r\n$4\r\nECHO\r\n$20000\r\n")
    assert kind(announcer.read()) == "NOAUTH" and announcer.ended()
    talker = Wire(daemon)
    talker.send(*[("ECHO", "hello")] * 20000)
    assert talker.reader.read().count(b"NOAUTH") < 1000
    assert Wire(daemon).pipeline(("AUTH", "query-secret"), ("ECHO", bytes(99999))) == ["OK", bytes(99999)]


def connect_as(user, port, host="127.0.0.1"):
    """A socket belongs to the user who made it."""
    os.seteuid(user)
    try:
        link = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    finally:
        os.seteuid(0)
    link.settimeout(60)
    link.connect((host, port))
    return link


def says(user, port, request, host="127.0.0.1"):
    with connect_as(user, port, host) as link:
        link.sendall(request)
        return link.makefile("rb").read().decode()


@needs_root
def test_without_a_password_other_users_get_only_health_and_metrics(serve):
    daemon, wire = serve()
    commands = b"AUTH x\r\nHELLO 3\r\nHELLO 3 AUTH default x\r\nLIBRARIES\r\nDROP book\r\nQUIT\r\n"
    *refusals, _ = says(OTHER_USER, daemon.port, commands).splitlines()
    assert len(refusals) == 5 and all(each.startswith("-NOAUTH") and "allow_all_users" in each for each in refusals)

    def status(path):
        return int(says(OTHER_USER, daemon.http_port, f"GET {path} HTTP/1.0\r\n\r\n".encode()).split()[1])

    assert [status(path) for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
    assert [status(path) for path in ("/", "/dashboard/state", "/dashboard/glyphs/book")] == [403] * 3

    # The kernel shows a socket that is already closed as root's.
    daemon.process.send_signal(signal.SIGSTOP)
    with connect_as(OTHER_USER, daemon.port) as link:
        link.sendall(b"DROP book\r\n")
    time.sleep(0.1)
    daemon.process.send_signal(signal.SIGCONT)
    assert Wire(daemon).pipeline(("CREATE", "later"), ("LIBRARIES",))[1] == [b"book", b"later"]

    daemon.kill()
    daemon.flags.append("--allow-all-users")
    daemon.start()
    assert "NOAUTH" not in says(OTHER_USER, daemon.port, commands) and status("/dashboard/state") == 200


@needs_root
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_members_of_the_group_glyphd_are_served(start_daemon, tmp_path, monkeypatch, host):
    (tmp_path / "passwd").write_text("".join(f"user{id}:x:{id}:{id}::/:\n" for id in (61231, 61232, 61233)))
    (tmp_path / "group").write_text("glyphd:x:61231:user61232\n")
    if subprocess.run(["unshare", "-m", "true"]).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    try:
        socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        pytest.skip(f"there is no address {host} here")
    monkeypatch.setattr(Daemon, "_ready", TlsDaemon._ready)
    own_accounts = 'mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/group" /etc/group && exec "$@"'
    daemon = start_daemon(
        "--backend", "host", "--bind", host, under=["unshare", "-m", "sh", "-c", own_accounts, tmp_path]
    )
    replies = [says(user, daemon.port, b"PING\r\nQUIT\r\n", host).split()[0] for user in (0, 61231, 61232, 61233)]
    assert replies == ["+PONG", "+PONG", "+PONG", "-NOAUTH"]


def test_wrong_passwords_are_slowed_across_connections_and_ports(serve):
    daemon, known = serve("--auth-timeout", "60s", env=PASSWORDS)
    start, guessers = time.monotonic(), [Wire(daemon) for _ in range(14)]
    for number, guesser in enumerate(guessers):
        guesser.send(("AUTH", number) if number % 2 else ("HELLO", 2, "AUTH", "default", number))
    assert known.must("PING") == "PONG"
    assert {kind(guesser.read()) for guesser in guessers} == {"WRONGPASS"}
    for _ in range(2):
        with pytest.raises(OSError, match="401"):
            daemon.get("/metrics", {"Authorization": "Bearer guess"})
    assert Wire(daemon).must("AUTH", "full-secret") == "OK"
    assert time.monotonic() - start >= 7 * 0.2  # Ten are free, and each later try waits its turn


def test_a_client_without_the_password_is_closed_in_time(serve):
    daemon, known = serve("--auth-timeout", "1s", env=PASSWORDS)
    stranger = Wire(daemon)
    assert "auth_timeout" in stranger.read() and stranger.ended()
    assert known.must("PING") == "PONG"


@pytest.mark.parametrize("saved", [b"open sesame", b"open sesame\n", b"\xef\xbb\xbfopen sesame \r\n\r\n"])
def test_a_password_file_is_read_as_editors_save_it(start_daemon, tmp_path, saved):
    (tmp_path / "password").write_bytes(saved)
    daemon = start_daemon("--backend", "host", "--password-file", tmp_path / "password", env=PASSWORDS)
    assert kind(Wire(daemon).call("AUTH", "full-secret")) == "WRONGPASS"
    assert daemon.client(password="open sesame").ping()


def test_a_read_only_daemon_refuses_all_changes_and_a_replica_takes_a_restore(serve):
    daemon, wire = serve(env=PASSWORDS)
    restore = ("RESTORE", "copy", 0, wire.must("DUMP", "book")[1], "LAST")
    for flags, outcome in [(["--read-only"], "READONLY"), (["--allow-restore"], None)]:
        daemon.kill()
        daemon.flags += flags
        daemon.start()
        wire = Wire(daemon)
        wire.must("AUTH", "query-secret")
        assert kind(wire.call(*restore)) == (outcome or "NOPERM")
        wire.must("AUTH", "full-secret")
        assert kinds(wire, QUESTIONS) == {None}
        assert kinds(wire, [change for change in CHANGES if change[0] != "RESTORE"]) == {"READONLY"}
        assert kind(wire.call(*restore)) == outcome
    assert wire.must("LIBRARIES") == [b"book", b"copy"]


def test_changes_are_logged_with_the_address_and_without_users_text(serve):
    daemon, wire = serve()
    wire.pipeline(
        ("RELABEL", "book", 0, "x\nforged"), ("CREATE", "a\nforged"), ("REMOVE", "absent", 1), ("DROP", "book")
    )
    address = "{}:{}".format(*wire.socket.getsockname())
    logged = [line.split("info: ")[1] for line in daemon.log().splitlines() if line.endswith(" by " + address)]
    assert [line.split(" by ")[0] for line in logged] == [
        "CREATE book", "ADD book records=64", "RELABEL book ids=1", "DROP book",
    ]  # fmt: skip
    assert "forged" not in daemon.log()


def certify(folder):
    """Writes a new self-signed certificate, and gives a client's context that trusts only it."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=t"
    subprocess.run(
        [*command.split(), "-addext", "subjectAltName=DNS:localhost"], cwd=folder, check=True, capture_output=True
    )
    return ssl.create_default_context(cafile=folder / "cert")


class TlsDaemon(Daemon):
    def _ready(self):
        assert self.process.poll() is None, self.log()
        return "info: ready" in self.log()


def test_tls_carries_pipelines_refuses_plain_clients_and_reloads_its_certificate(tmp_path, request):
    trust = certify(tmp_path)
    daemon = TlsDaemon(tmp_path, "--backend", "host", "--tls-cert", tmp_path / "cert", "--tls-key", tmp_path / "key")
    daemon.start()
    request.addfinalizer(daemon.kill)
    stalled = socket.create_connection(("127.0.0.1", daemon.port))
    stalled.sendall(b"\x16\x03")
    wire, library, requests = Wire(daemon, trust), oracle.records(64), oracle.records(5000, seed=1)
    singles = [("SCORE", "book", requests[each:][:1]) for each in range(5000)]
    large = [("ECHO", bytes(range(256)) * 60000), ("SCORE", "book", requests)]
    replies = wire.pipeline(("CREATE", "book", "MODEL", oracle.MODEL), ("ADD", "book", library), *large, *singles)
    assert replies[2] == large[0][1]
    assert replies[3] == b"".join(replies[4:]) == oracle.best(library, requests).tobytes()
    assert "this port speaks TLS" in Wire(daemon).call("PING")

    new_trust = certify(tmp_path)
    with pytest.raises(ssl.SSLCertVerificationError):
        Wire(daemon, new_trust)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in daemon.log(), "it has reloaded")
    assert wire.must("PING") == Wire(daemon, new_trust).must("PING") == "PONG"
    daemon.process.terminate()
    assert kind(wire.read()) == "SHUTDOWN" and daemon.process.wait(60) == 0
    assert "Sanitizer" not in daemon.log()
