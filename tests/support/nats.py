"""A real nats-server on loopback, started from the file in config/, and just enough of a client to watch it."""

import json
import os
import shutil
import socket
import subprocess

from support.daemon import ROOT, free_ports, wait_until

PROGRAM = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
PASSWORD = "for-tests-only"


class NatsServer:
    def __init__(self, folder):
        self.store, self.log_path = folder / "store", folder / "nats.log"
        (self.port,) = free_ports(1)
        self.url = f"nats://glyphd:{PASSWORD}@127.0.0.1:{self.port}"

    def start(self, *flags):
        env = os.environ | {"NATS_STORE": f'"{self.store}"', "NATS_PASSWORD": PASSWORD}
        command = [PROGRAM, "-c", ROOT / "config" / "nats-server.conf", "-p", str(self.port), *flags]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(command, env=env, stderr=log)
        wait_until(self._ready, "NATS is ready")

    def _ready(self):
        assert self.process.poll() is None, self.log_path.read_text()
        return "Server is ready" in self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stored(self, stream):
        """How many messages the stream holds."""
        with NatsPeer(self) as peer:
            peer.subscribe("reply")
            peer.publish(f"$JS.API.STREAM.INFO.{stream}", reply="reply")
            return json.loads(peer.next()[2]).get("state", {}).get("messages", 0)


class NatsPeer:
    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=60)
        self.reader = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose": false, "user": "glyphd", "pass": "%b"}\r\n' % PASSWORD.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reader.close()
        self.socket.close()

    def subscribe(self, subject):
        self.socket.sendall(f"SUB {subject} {subject}\r\n".encode())

    def publish(self, subject, payload=b"", reply=""):
        self.socket.sendall(f"PUB {subject} {reply} {len(payload)}\r\n".encode() + payload + b"\r\n")

    def next(self):
        """The subject, reply subject and payload of the next message."""
        while (words := self.reader.readline().decode().split())[0] != "MSG":
            if words[0] == "PING":
                self.socket.sendall(b"PONG\r\n")
        return words[1], words[3] if len(words) == 5 else "", self.reader.read(int(words[-1]) + 2)[:-2]
