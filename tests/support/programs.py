"""Other people's programs, for tests that run them beside the daemon."""

import contextlib
import os
import shutil
import subprocess
import threading

import pytest


def program(name, package):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if path is None:
        pytest.skip(f"{name} is missing: install {package}")
    return path


@contextlib.contextmanager
def running(command, log_path):
    with log_path.open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def repeating(*actions):
    """Calls each action over and over on a thread of its own. Yields their counts; raises the first failure."""
    stop, counts, failures = threading.Event(), [0] * len(actions), []

    def repeat(position):
        try:
            while not stop.is_set():
                actions[position]()
                counts[position] += 1
        except BaseException as failure:
            failures.append(failure)
            counts[position] = float("inf")  # Ends any wait for progress

    threads = [threading.Thread(target=repeat, args=[position]) for position in range(len(actions))]
    for thread in threads:
        thread.start()
    try:
        yield counts
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    if failures:
        raise failures[0]


def self_signed(folder, name="server"):
    """A certificate for 127.0.0.1 and localhost, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = [program("openssl", "openssl"), "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-out", certificate, "-keyout", key]
    subprocess.run([*command, "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"], check=True, capture_output=True)
    return certificate, key
