import base64
import contextlib
import http.client
import shutil
import signal
import socket
import sqlite3
import ssl

import pytest
from support.daemon import Daemon, wait_until
from support.programs import self_signed

GUARDED = ["/", "/metrics", "/dashboard/state", "/dashboard/main.js", "/dashboard/glyphs/book", "/absent"]


def fetch(daemon, path, method="GET", context=None, **headers):
    place = {"host": "127.0.0.1", "port": daemon.http_port, "timeout": 30}
    link = http.client.HTTPSConnection(**place, context=context) if context else http.client.HTTPConnection(**place)
    with contextlib.closing(link):
        link.request(method, path, headers=headers)
        reply = link.getresponse()
        reply.text = reply.read().decode()
        return reply


def connect(daemon):
    return socket.create_connection(("127.0.0.1", daemon.http_port), timeout=30)


def exchange(daemon, request):
    with connect(daemon) as link:
        link.sendall(request)
        return link.makefile("rb").read()


def basic(password):
    return "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--backend", "host", "--http-hosts", "glyphs.example")


@pytest.mark.parametrize("password", ["open: sésame", "open: sésame!", "open: sésame!!"])  # Each base64 padding
def test_the_password_guards_everything_but_the_health_checks(start_daemon, password):
    daemon = start_daemon("--backend", "host", env={"GLYPHD_PASSWORD": password})
    daemon.client(password=password).execute_command("CREATE", "book")
    for path in GUARDED:
        assert fetch(daemon, path).status == 401
        assert fetch(daemon, path, Authorization=basic(password)).status == (404 if path == "/absent" else 200)
    for wrong in (basic(password[:-1]), basic(password + "x"), basic(""), "Basic", "Basic ====", "Basic !", "Bearer x"):
        assert fetch(daemon, "/metrics", Authorization=wrong).status == 401
    assert fetch(daemon, "/metrics", Authorization=f"Bearer {password}".encode()).status == 200
    assert fetch(daemon, "/").getheader("WWW-Authenticate").startswith("Basic ")
    assert [fetch(daemon, path).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert "sésame" not in daemon.log()


def test_the_health_checks_answer_while_a_library_is_loading(daemon, monkeypatch):
    daemon.client().execute_command("CREATE", "book")
    daemon.kill()

    def listens(daemon):
        with contextlib.suppress(OSError):
            return fetch(daemon, "/healthz").status == 200

    monkeypatch.setattr(Daemon, "_ready", listens)
    # The daemon waits for a file that another program has locked.
    with contextlib.closing(sqlite3.connect(daemon.data_dir / "book.sqlite")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        daemon.start()
        reply = fetch(daemon, "/readyz")
        assert (reply.status, reply.text) == (503, "starting\n")
        assert '"loading":' in daemon.get("/dashboard/state")
        assert daemon.metric("glyphd_damaged_libraries") == 0
    wait_until(lambda: fetch(daemon, "/readyz").status == 200, "the library is loaded", 60)
    assert daemon.client().execute_command("SCORE", "book", b"") == b""


def test_a_name_that_is_not_the_daemons_is_refused(daemon):
    for host in ("localhost", "LOCALHOST:1", "127.0.0.1:80", "[::1]:7879", "Glyphs.example.", socket.gethostname()):
        assert fetch(daemon, "/metrics", Host=host).status == 200, host
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:7879", "[other.example]", ":80"):
        reply = fetch(daemon, "/metrics", Host=host)
        assert (reply.status, "http_hosts" in reply.text) == (403, True), host
        assert [fetch(daemon, path, Host=host).status for path in ("/healthz", "/readyz")] == [200, 200]


def test_pages_can_only_be_read_and_other_sites_cannot_use_them(daemon):
    assert [fetch(daemon, "/", method).status for method in ("POST", "DELETE", "OPTIONS")] == [405] * 3
    head = fetch(daemon, "/", "HEAD")
    assert (head.status, head.text) == (200, "")
    assert "default-src 'self'" in head.getheader("Content-Security-Policy")
    assert head.getheader("Access-Control-Allow-Origin") is None
    for path in ("/dashboard/../CMakeLists.txt", "/dashboard/glyphs/../x", "/dashboard/glyphs/"):
        assert fetch(daemon, path).status == 404


def test_malformed_and_oversize_requests_are_answered_and_closed(daemon):
    assert exchange(daemon, b"SCORE book\r\n\r\n").startswith(b"HTTP/1.1 400 ")
    assert exchange(daemon, b"GET / HTTP/1.1\r\nCookie: " + b"x" * 40000).startswith(b"HTTP/1.1 431 ")
    inner = b"GET /readyz HTTP/1.1\r\n\r\n"
    with_body = exchange(daemon, b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%b" % (len(inner), inner))
    assert with_body.startswith(b"HTTP/1.1 405 ") and with_body.count(b"HTTP/1.1 ") == 1
    assert exchange(daemon, inner + b"GET /healthz HTTP/1.0\r\n\r\n").count(b"HTTP/1.1 200 ") == 2


def test_a_stalled_request_times_out(start_daemon):
    daemon = start_daemon("--backend", "host", "--http-timeout", "500ms")
    assert exchange(daemon, b"GET / HTTP/1.1\r\nHo") == b""


def test_stalled_connections_give_way_to_a_health_check(start_daemon):
    daemon = start_daemon("--backend", "host", "--http-max-connections", "4", "--http-timeout", "600s")
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(connect(daemon)) for _ in range(12)]
        assert fetch(daemon, "/healthz").status == 200
        assert [link.recv(1) for link in stalled[:8]] == [b""] * 8


def test_tls_serves_the_pages_and_takes_a_new_certificate_at_sighup(start_daemon, tmp_path, monkeypatch):
    first, second = self_signed(tmp_path, "first"), self_signed(tmp_path, "second")
    old_trust, new_trust = (ssl.create_default_context(cafile=pair[0]) for pair in (first, second))

    def serves(daemon, context):
        with contextlib.suppress(OSError):
            return fetch(daemon, "/readyz", context=context).status == 200

    monkeypatch.setattr(Daemon, "_ready", lambda daemon: serves(daemon, old_trust))
    daemon = start_daemon("--backend", "host", "--tls-cert", first[0], "--tls-key", first[1])
    assert "glyphd_requests_total" in fetch(daemon, "/metrics", context=old_trust).text
    with pytest.raises((OSError, http.client.HTTPException)):
        fetch(daemon, "/metrics")

    for source, target in zip(second, first, strict=True):
        shutil.copy(source, target)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: serves(daemon, new_trust), "the new certificate is in use", 30)
