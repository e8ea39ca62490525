"""config/haproxy.cfg before real replicas, with our Python client and, inside glyphctl, our C++ one."""

import contextlib
import csv
import re
import select
import socket
import socketserver
import subprocess
from concurrent.futures import ThreadPoolExecutor

import glyphd
import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, ROOT, free_ports, wait_until
from support.programs import program, repeating, running

LIBRARY, REQUESTS = oracle.records(200, seed=1), oracle.records(300, seed=2)
BEST = oracle.best(LIBRARY, REQUESTS)
NAMES = ["one", "two", "three"]


class Proxy:
    def __init__(self, folder, nodes):
        self.nodes = dict(zip(NAMES, nodes, strict=True))
        self.control = folder / "control"
        self.address = f"127.0.0.1:{free_ports(1)[0]}"
        self.settings = (ROOT / "config" / "haproxy.cfg").read_text().replace("127.0.0.1:7878", self.address)
        self.settings = self.settings.replace("/run/haproxy/glyphd.sock", str(self.control))
        self.settings = self.settings.replace("maxconn 4000", "maxconn 200")  # Fits any limit on descriptors
        for port, node in zip((7880, 7882, 7884), nodes, strict=True):
            self.settings = self.settings.replace(f":{port} port {port + 1}", f":{node.port} port {node.http_port}")

    def tell(self, order):
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(self.control))
            link.sendall(f"{order}\n".encode())
            return link.makefile().read()

    def stat(self, name, column):
        return next(row[column] for row in csv.DictReader(self.tell("show stat").splitlines()) if row["svname"] == name)

    def open_only(self, *names):
        for name in sorted(NAMES, key=lambda name: name not in names):  # Opens before it closes
            self.tell(f"set server replicas/{name} state {'ready' if name in names else 'drain'}")

    def ctl(self, *arguments):
        command = [BIN / "glyphctl", "--server", self.address, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.fixture
def proxy(start_daemon, tmp_path_factory, tmp_path):
    nodes = [start_daemon("--backend", "host", "--read-only", "--allow-restore") for _ in NAMES]
    with glyphd.Client(start_daemon("--backend", "host").address) as primary:
        primary.create("book", model=oracle.MODEL)
        primary.add("book", LIBRARY)
        primary.dump("book", tmp_path / "book.dump")
    for node in nodes:
        glyphd.Client(node.address).restore("book", tmp_path / "book.dump")
    proxy = Proxy(tmp_path_factory.mktemp("proxy"), nodes)
    (tmp_path / "haproxy.cfg").write_text(proxy.settings)
    with running([program("haproxy", "haproxy"), "-db", "-f", tmp_path / "haproxy.cfg"], tmp_path / "haproxy.log"):
        wait_until(proxy.control.exists, "HAProxy has started", 30)
        yield proxy


class HeldCommands(socketserver.BaseRequestHandler):
    """The wire to a replica, on which a SCORE or a DROP stays under way until the replica is gone."""

    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.node.port)) as node:
            while True:
                source = select.select([self.request, node], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if source is self.request and (command := re.search(rb"\r\n(SCORE|DROP)\r\n", data)):
                    self.server.held.append(command[1])
                    while node.recv(1 << 16):
                        pass
                    return
                (self.request if source is node else node).sendall(data)


def test_draining_a_replica_under_load_loses_no_request(proxy, tmp_path):
    np.save(tmp_path / "requests.npy", np.tile(REQUESTS, 30))
    client, first = glyphd.Client(proxy.address, retry_for=60), proxy.nodes["one"]

    def ask_in_python():
        assert (client.score("book", REQUESTS) == BEST).all()

    def ask_in_cpp():
        done = proxy.ctl("submit", "book", tmp_path / "requests.npy", "--output", tmp_path / "results.npy")
        assert done.returncode == 0, done.stderr
        assert np.load(tmp_path / "results.npy").tobytes() == np.tile(BEST, 30).tobytes()

    def wait_for_answers(counts):
        before = list(counts)
        wait_until(lambda: all(now >= then + 2 for now, then in zip(counts, before, strict=True)), "all make progress")

    proxy.open_only("one")
    with repeating(ask_in_python, ask_in_python, ask_in_python, ask_in_cpp) as counts:
        wait_for_answers(counts)
        proxy.open_only("two", "three")
        assert int(proxy.stat("one", "scur")) > 0
        first.process.terminate()
        assert first.process.wait(60) == 0
        wait_for_answers(counts)
    assert all(proxy.nodes[name].metric("glyphd_requests_total") > 0 for name in ("two", "three"))
    with pytest.raises(glyphd.AccessError, match="READONLY"):
        client.drop("book")


def test_a_replica_that_stops_unannounced_is_taken_out_and_comes_back(proxy):
    proxy.nodes["two"].kill()
    for _ in range(6):
        with glyphd.Client(proxy.address, retry_for=0) as client:
            assert (client.score("book", REQUESTS) == BEST).all()
    wait_until(lambda: proxy.stat("two", "status").startswith("DOWN"), "it is out", 30)
    proxy.nodes["two"].start()
    wait_until(lambda: proxy.stat("two", "status") == "UP", "it is back", 30)


def test_when_a_replica_dies_questions_go_elsewhere_and_changes_do_not(proxy, tmp_path):
    np.save(tmp_path / "requests.npy", REQUESTS)
    client = glyphd.Client(proxy.address, retry_for=60)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), HeldCommands) as wire, ThreadPoolExecutor(5) as pool:
        wire.node, wire.held = proxy.nodes["one"], []
        pool.submit(wire.serve_forever, 0.02)
        try:
            proxy.tell(f"set server replicas/one addr 127.0.0.1 port {wire.server_address[1]}")
            proxy.open_only("one")
            python_change = pool.submit(client.drop, "book")
            python_question = pool.submit(client.score, "book", REQUESTS)
            cpp_change = pool.submit(proxy.ctl, "drop", "book")
            cpp_question = pool.submit(
                proxy.ctl, "submit", "book", tmp_path / "requests.npy", "--output", tmp_path / "out.npy"
            )
            wait_until(
                lambda: sorted(wire.held) == [b"DROP", b"DROP", b"SCORE", b"SCORE"], "all four are under way", 30
            )
            proxy.open_only("two", "three")
        finally:
            wire.node.kill()
            wire.shutdown()

    assert (python_question.result() == BEST).all()
    assert cpp_question.result().returncode == 0, cpp_question.result().stderr
    assert np.load(tmp_path / "out.npy").tobytes() == BEST.tobytes()
    assert isinstance(python_change.exception(), glyphd.OutcomeUnknownError)
    assert cpp_change.result().returncode == 1 and "may" in cpp_change.result().stderr
    # A change that was sent again would have been refused, and counted, by a survivor.
    assert [proxy.nodes[name].metric("glyphd_errors_total") for name in ("two", "three")] == [0, 0]
