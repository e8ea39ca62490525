"""How glyphctl, and the client under it, reach a daemon and ride out its faults."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, Daemon, free_ports, wait_until

JOB = ("submit", "book", "requests.npy", "--chunk", "50", "--output", "out.npy")


def start_ctl(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([BIN / "glyphctl", *map(str, arguments)], **pipes, **options)


def ctl(*arguments, status=0, **options):
    process = start_ctl(*arguments, **options)
    out, errors = process.communicate(timeout=300)
    assert process.returncode == status, errors
    return out + errors


@contextlib.contextmanager
def proxy(daemon, interfere):
    """Relays commands one by one. interfere(name, count) may give a reply of its own, or CUT to lose the daemon's."""
    listener, counts = socket.create_server(("127.0.0.1", 0)), {}

    def read_value(stream):
        line = stream.readline()
        if not line:
            raise ConnectionError
        if line[:1] in b"$*" and (size := int(line[1:])) >= 0:
            line += stream.read(size + 2) if line[:1] == b"$" else b"".join(read_value(stream) for _ in range(size))
        return line

    def serve():
        with contextlib.suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", daemon.port))
                with contextlib.suppress(OSError), near, far, near.makefile("rb") as asked, far.makefile("rb") as told:
                    while command := read_value(asked):
                        name = command.split(b"\r\n")[2].decode()
                        counts[name] = counts.get(name, 0) + 1
                        if (reply := interfere(name, counts[name])) in (None, CUT):
                            far.sendall(command)
                            answer = read_value(told)
                        if reply == CUT:
                            break
                        near.sendall(reply or answer)

    threading.Thread(target=serve, daemon=True).start()
    with listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


CUT = "cut"


@pytest.mark.parametrize("fault", [CUT, b"-BUSY later\r\n", b"-SHUTDOWN closing\r\n"])
def test_questions_are_asked_again(desk, fault):
    with proxy(desk.daemon, lambda name, count: fault if name == "SCORE" and count in (2, 5) else None) as address:
        ctl("--server", address, *JOB)
    assert np.array_equal(np.load("out.npy"), desk.best)


@pytest.mark.parametrize("fault, status", [(CUT, 1), (b"-SHUTDOWN closing\r\n", 0)])
def test_a_change_is_made_once(desk, fault, status):
    with proxy(desk.daemon, lambda name, count: fault if (name, count) == ("ADD", 1) else None) as address:
        said = ctl("--server", address, "import", "book", "library.npy", status=status)
    assert ("may or may not have been made" in said) == (fault == CUT)
    assert "size: 200\n" in desk.ctl("describe", "book").stdout


@pytest.mark.parametrize("command", ["dump", "restore"])
def test_a_dump_that_breaks_between_pages_is_known_by_its_kind_and_changes_nothing(desk, command):
    desk.call("ADD", "book", oracle.records(25_000).tobytes())
    desk.ctl("dump", "book", "whole.dump")
    arguments = ("dump", "book", "out.dump") if command == "dump" else ("restore", "copy", "whole.dump")
    for fault in (CUT, b"-OUTOFTURN in other words\r\n"):
        with proxy(
            desk.daemon, lambda name, count, fault=fault: fault if name == command.upper() and count == 2 else None
        ) as address:
            assert "lost between two pages" in ctl("--server", address, *arguments, status=1)
    assert not Path("out.dump").exists() and desk.call("LIBRARIES") == [b"book"]


def test_a_job_never_mixes_two_versions_of_a_library(desk):
    def change_midway(name, count):
        if (name, count) == ("SCORE", 3):
            desk.call("REMOVE", "book", 1)

    with proxy(desk.daemon, change_midway) as address:
        assert "book changed during the job" in ctl("--server", address, *JOB, status=1)
    assert not Path("out.npy").exists()


def test_an_interrupted_job_leaves_no_file(desk):
    before = sorted(os.listdir())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        process = start_ctl("--server", f"127.0.0.1:{silent.getsockname()[1]}", *JOB)
        with silent.accept()[0]:
            assert sorted(os.listdir()) != before
            process.terminate()
            assert process.wait() == -signal.SIGTERM
    assert sorted(os.listdir()) == before


def test_what_is_not_a_daemon_is_named(desk):
    nobody = f"127.0.0.1:{free_ports(1)[0]}"
    assert f"no daemon at {nobody}: Connection refused" in ctl("--server", nobody, "--wait", 0, "list", status=1)
    assert "no daemon at absent.sock" in ctl("--server", "absent.sock", "--wait", 0, "list", status=1)
    with proxy(desk.daemon, lambda name, count: b"HTTP/1.1 400 Bad Request\r\n") as address:
        assert "Redis protocol" in ctl("--server", address, "list", status=1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "did not answer in time" in ctl("--server", address, "--timeout", 0.1, "list", status=1)


def test_a_daemon_that_is_starting_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    early = start_ctl("--wait", 120, "list", env=os.environ | {"GLYPHD_SERVER": "./socket"})
    daemon = Daemon(tmp_path, "--backend", "host", "--unix", "socket")
    try:
        daemon.start()
        assert early.communicate(timeout=300)[0].startswith("LIBRARY")
    finally:
        daemon.kill()


def test_a_password_and_tls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    Path("password").write_text("open sesame, open\n")
    np.save("library.npy", oracle.records(30000))
    (port,) = free_ports(1)
    flags = f"--port {port} --http-port 0 --data-dir data --backend host --password-file password"
    daemon = subprocess.Popen([BIN / "glyphd", *flags.split(), "--tls-cert", "cert.pem", "--tls-key", "key.pem"])
    try:
        server, trust, password = (
            ("--server", f"127.0.0.1:{port}"),
            ("--tls-ca", "cert.pem"),
            ("--password-file", "password"),
        )
        assert "30000" in ctl(*server, *trust, *password, "--wait", 120, "import", "book", "library.npy")
        assert "book" in ctl(*server, *trust, "list", env=os.environ | {"GLYPHD_PASSWORD": "open sesame, open"})
        assert "--password-file" in ctl(*server, *trust, "list", status=1)
        assert "password" in ctl(*server, *trust, "list", env=os.environ | {"GLYPHD_PASSWORD": "wrong"}, status=1)
        assert "not trusted" in ctl(*server, "--tls", *password, "list", status=1)
        assert "mismatch" in ctl("--server", f"localhost:{port}", *trust, *password, "list", status=1)
        assert "TLS" in ctl(*server, *password, "--wait", 0, "list", status=1)
    finally:
        daemon.kill()
        daemon.wait()


@pytest.fixture
def private_temp(monkeypatch):
    """Short enough for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


def test_local_needs_no_daemon_and_keeps_its_libraries(desk, private_temp):
    local = ("--local", "--data-dir", "data")
    ctl(*local, "import", "book", "library.npy", "--model", "model.toml")
    ctl(*local, *JOB)
    assert np.array_equal(np.load("out.npy"), desk.best)
    assert not list(private_temp.glob("glyphctl-*"))
    assert str(desk.daemon.data_dir) in ctl("--local", "--data-dir", desk.daemon.data_dir, "list", status=1)


def test_a_local_daemon_dies_with_glyphctl(tmp_path, private_temp):
    waiting = start_ctl("--local", "--data-dir", tmp_path, "restore", "book", stdin=subprocess.PIPE)
    (path,) = wait_until(lambda: list(private_temp.glob("glyphctl-*/socket")), "the daemon listens")

    def listens():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(path)) == 0

    wait_until(listens, "the daemon listens")
    waiting.kill()
    waiting.wait()
    wait_until(lambda: not listens(), "the daemon is gone", seconds=30)
