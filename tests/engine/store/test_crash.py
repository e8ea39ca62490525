"""The real daemon, killed or failed in the middle of its writes."""

import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import oracle
from support.daemon import BIN, ROOT, Daemon
from support.wire import Wire, kind

STRIDE = 5 if os.environ.get("GLYPHD_SANITIZED") else 1


def state(wire):
    return {name: wire.fields("DESCRIBE", name) for name in wire.must("LIBRARIES")}


def every_kind_of_change():
    strict = oracle.records(4, seed=3)
    strict["bound"] = 1
    dump = (Path(__file__).parent / "fixtures" / "version-1.dump").read_bytes()
    return [
        ("CREATE", "a", "MODEL", oracle.MODEL),
        ("ADD", "a", oracle.records(260), "LABELS", *["x"] * 260),
        ("LEARN", "a", strict),
        ("REMOVE", "a", 3, 258),
        ("RELABEL", "a", 0, "y", 259, ""),
        ("AMEND", "a", strict[:1], "REMOVE", bytes(4), "NOTE", "page", "text", "LABELS", "z"),
        ("REMODEL", "a", 'cell = "hamming"'),
        ("RESTORE", "a", 0, dump, "LAST", "REPLACE"),
        ("DROP", "a"),
    ]


@pytest.fixture
def history(start_daemon):
    """Each change, with the states before and after it."""
    wire, steps = Wire(start_daemon("--backend", "host")), []
    for change in every_kind_of_change():
        before = state(wire)
        wire.must(*change)
        steps.append((change, before, state(wire)))
        assert steps[-1][1] != steps[-1][2]
    return steps


@contextlib.contextmanager
def running(folder, fault=None):
    env = {"LD_PRELOAD": str(BIN / "write_faults.so"), "WRITE_FAULT": fault} if fault else {}
    daemon = Daemon(folder, "--backend", "host", env=env)
    daemon.data_dir.mkdir(exist_ok=True)
    daemon.start()
    try:
        yield Wire(daemon)
    finally:
        daemon.kill()
    assert "Sanitizer" not in daemon.log()


def test_a_kill_at_any_write_loses_nothing_acknowledged_and_leaves_no_half(history, tmp_path):
    cut = set()
    for call in itertools.count(1, 2 * STRIDE + 1):
        folder = tmp_path / str(call)
        with running(folder, f"kill {call}") as wire:
            for change, *allowed in history:  # noqa: B007
                try:
                    wire.must(*change)
                except ConnectionError:
                    cut.add(change[0])
                    break
            else:
                break
        with running(folder) as wire:
            assert state(wire) in allowed, f"killed at call {call}, in {change[0]}"
            wire.must("CREATE", "b")
    assert STRIDE > 1 or len(cut) >= len(history) - 1


def test_a_change_whose_write_fails_has_no_effect_even_after_a_kill(history, tmp_path):
    failed = 0
    for call in itertools.count(2, 4 * STRIDE + 1):
        folder = tmp_path / str(call)
        with running(folder, f"fail {call}") as wire:
            for change, before, _ in history:
                if refusal := kind(wire.call(*change)):
                    assert (refusal, state(wire)) == ("STORAGE", before)
                    break
            else:
                if call > 100:
                    break
                continue
        failed += 1
        with running(folder) as wire:
            assert state(wire) == before, f"call {call} failed, in {change[0]}"
    assert failed >= 15 // STRIDE


def test_no_change_is_acknowledged_without_a_sync(history, tmp_path):
    for change, before, _ in history:
        with running(tmp_path, "nosync") as wire:
            assert kind(wire.call(*change)) == "STORAGE", change[0]
        with running(tmp_path) as wire:
            assert state(wire) == before
            wire.must(*change)


def test_a_kill_during_pipelined_changes_leaves_a_whole_prefix(tmp_path):
    records, size = oracle.records(7), 0
    with running(tmp_path) as wire:
        wire.must("CREATE", "a")

    def flood(wire):
        with contextlib.suppress(OSError):
            while True:
                wire.send(*[("ADD", "a", records)] * 50)

    for wanted in (1, 60, 300, 1000, 2000):
        with running(tmp_path) as wire:
            described = wire.fields("DESCRIBE", "a")
            assert described["size"] == described["next_id"] >= size
            assert described["size"] % len(records) == 0
            writer = threading.Thread(target=flood, args=(wire,))
            writer.start()
            size = [wire.read() for _ in range(wanted)][-1] + len(records)
        writer.join()


def fill_a_small_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder / "data"], check=True)
    with running(folder) as wire:
        wire.must("CREATE", "spare")
        wire.must("ADD", "spare", oracle.records(5000))
        wire.must("CREATE", "a")
        for count in (3000, 300, 1):
            while not kind(reply := wire.call("ADD", "a", oracle.records(count))):
                size = reply + count
            assert reply.startswith("STORAGE") and "full" in reply and "a.sqlite" in reply
        before = state(wire)
        assert before[b"a"]["size"] == size
        assert len(wire.must("SCORE", "a", oracle.records(2))) == 16
    with contextlib.suppress(OSError):
        (folder / "data" / "ballast").write_bytes(bytes(2 << 20))
    with running(folder) as wire:
        assert kind(wire.call("CREATE", "b")) == "STORAGE"
        assert state(wire) == before
        wire.must("DROP", "spare")
        assert wire.must("ADD", "a", oracle.records(1)) == size


def test_a_full_disk_refuses_changes_and_still_serves(tmp_path):
    (tmp_path / "data").mkdir()
    apart = ["unshare", "--map-root-user", "--mount"]
    trial = [*apart, "mount", "-t", "tmpfs", "tmpfs", tmp_path / "data"]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode != 0:
        pytest.skip("this system allows no private mount, for a small disk")
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([*apart, sys.executable, __file__, tmp_path], check=True, env=env, timeout=300)


if __name__ == "__main__":
    fill_a_small_disk(Path(sys.argv[1]))
