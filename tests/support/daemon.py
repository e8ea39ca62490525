"""A real glyphd on loopback."""

import errno
import itertools
import os
import random
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import redis

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("GLYPHD_BIN", ROOT / "build" / "bin"))


def _own_ports():
    """They lie below those that Linux gives to connections, and no two of pytest's workers share one."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = list(range(20000 + worker, 32768, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))))
    random.SystemRandom().shuffle(ports)  # Another run may be going on
    for port in itertools.cycle(ports):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            yield port


_PORTS = _own_ports()


def free_ports(count):
    return list(itertools.islice(_PORTS, count))


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return value


class Daemon:
    def __init__(self, folder, *flags, env=None, programs=BIN, under=(), **popen_options):
        """`under` is a command that ends by executing its last arguments, such as unshare."""
        self.programs, self.under = programs, under
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        self.log_path = folder / "log"
        self.port, self.http_port = free_ports(2)
        self.address = f"127.0.0.1:{self.port}"
        self.flags = [str(flag) for flag in flags]
        self.popen_options = {"env": os.environ | (env or {}), **popen_options}

    def start(self):
        places = ["--port", str(self.port), "--http-port", str(self.http_port), "--data-dir", self.data_dir]
        with self.log_path.open("a") as log:
            command = [*self.under, self.programs / "glyphd", *places, *self.flags]
            self.process = subprocess.Popen(command, stderr=log, **self.popen_options)
        wait_until(self._ready, "the daemon is ready")

    def _ready(self):
        assert self.process.poll() is None, self.log()
        try:
            self.get("/readyz")
        except OSError:
            return False
        return True

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self.log_path.read_text(errors="replace")

    def client(self, **options):
        return redis.Redis(**{"host": "127.0.0.1", "port": self.port, "socket_timeout": 120, "retry": None, **options})

    def get(self, path, headers=None):
        request = urllib.request.Request(f"http://127.0.0.1:{self.http_port}{path}", headers=headers or {})
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30).read().decode()

    def metric(self, name):
        """The sum of the series that `name` starts, such as 'glyphd_batches_total'."""
        rows = (row for row in self.get("/metrics").splitlines() if row.startswith((name + " ", name + "{")))
        return sum(float(row.split()[-1]) for row in rows)

    def ctl(self, *arguments, check=True, **options):
        command = [self.programs / "glyphctl", "--server", self.address, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert not check or done.returncode == 0, done.stderr
        return done
