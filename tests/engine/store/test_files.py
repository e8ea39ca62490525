"""Library files and dumps as a release finds them. Each fixture was written by a release, and is never made again."""

import shutil
import sqlite3
import struct
import subprocess
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from support.daemon import BIN
from support.wire import Wire, kind

FIXTURES = Path(__file__).parent / "fixtures"
VERSION_1 = {
    "size": 4,
    "next_id": 600,
    "model": b'cell = "absolute"  # as given\n[metrics]\nheight = { weight = 3 }\n',
    "encoder": b"fixture",
    "fingerprint": b"99500e0c8db7e18275e9189a89718853",
}
LABELS = {0: b"a", 1: b"", 255: "ſt".encode(), 513: b"x" * 255}
RECORDS = {id: bytes((id + 7 * offset) % 256 for offset in range(48)) for id in LABELS}


NOTES = {1: {}, 2: {"page/1": bytes(range(256)), "ſpelling": b"IF"}}


def place(daemon, *names, version=1):
    daemon.kill()
    for name in names:
        shutil.copy(FIXTURES / f"version-{version}.sqlite", daemon.data_dir / f"{name}.sqlite")


def entries_in(block):
    while block:
        id, record, length = struct.unpack_from("<I48sB", block)
        yield id, record, block[53 : 53 + length]
        block = block[53 + length :]


@pytest.mark.parametrize("version", [1, 2])
def test_every_version_opens_whole_and_is_written_back_in_the_newest(start_daemon, version):
    daemon = start_daemon("--backend", "host")
    place(daemon, "stored", version=version)
    daemon.start()
    wire = Wire(daemon)
    wire.must("RESTORE", "restored", 0, (FIXTURES / f"version-{version}.dump").read_bytes(), "LAST")
    for name in ("stored", "restored"):
        assert wire.fields("DESCRIBE", name).items() >= VERSION_1.items()
        assert wire.must("LABELS", name, *LABELS) == list(LABELS.values())
        assert wire.must("RECORDS", name, *RECORDS, 2) == [*RECORDS.values(), None]
        assert wire.fields("NOTES", name) == NOTES[version]
        assert wire.must("DUMP", name)[1].startswith(b"GLYPHDMP\2\0\0\0")
        assert wire.must("ADD", name, bytes(48)) == 600
    expected = wire.fields("DESCRIBE", "stored")["revision"]
    daemon.kill()
    for name in ("stored", "restored"):
        with closing(sqlite3.connect(daemon.data_dir / f"{name}.sqlite")) as file:
            assert file.execute("PRAGMA user_version").fetchone() == (2,)
    daemon.start()
    assert [Wire(daemon).fields("DESCRIBE", name)["revision"] for name in ("stored", "restored")] == [expected] * 2


def test_the_directory_and_its_files_are_for_their_owner_alone(start_daemon, tmp_path):
    daemon = start_daemon("--backend", "host", umask=0)
    place(daemon, "copied")
    (daemon.data_dir / "copied.sqlite").chmod(0o644)
    daemon.start()
    wire = Wire(daemon)
    wire.must("CREATE", "made")
    for name in ("copied", "made"):
        wire.must("ADD", name, bytes(48))
    assert daemon.data_dir.stat().st_mode & 0o777 == 0o700
    assert [file.stat().st_mode & 0o777 for file in daemon.data_dir.iterdir()] == [0o600] * 4
    (tmp_path / "old.dump").touch(0o644)
    for dump in (tmp_path / "old.dump", tmp_path / "new.dump"):
        daemon.ctl("dump", "made", dump, umask=0)
        assert dump.stat().st_mode & 0o777 == 0o600


def test_the_formats_are_as_documented(tmp_path):
    expected = [(id, RECORDS[id], LABELS[id]) for id in LABELS]
    with closing(sqlite3.connect(shutil.copy(FIXTURES / "version-1.sqlite", tmp_path))) as file:
        blocks = file.execute("SELECT checksum, entries FROM blocks ORDER BY number").fetchall()
    assert all(checksum == zlib.crc32(block) for checksum, block in blocks)
    assert [entry for _, block in blocks for entry in entries_in(block)] == expected

    page = (FIXTURES / "version-1.dump").read_bytes()
    texts = b"".join(
        struct.pack("<I", len(VERSION_1[key])) + VERSION_1[key] for key in ("fingerprint", "encoder", "model")
    )
    head = b"GLYPHDMP" + struct.pack("<IIII", 1, len(page) - 20, 600, 4) + texts
    assert page.startswith(head) and page[-4:] == struct.pack("<I", zlib.crc32(page[:-4]))
    assert list(entries_in(page[len(head) : -4])) == expected


def test_damaged_and_newer_files_are_named_and_left_while_the_rest_serve(start_daemon):
    daemon = start_daemon("--backend", "host")
    place(daemon, "damaged", "newer", "sound")
    damaged, newer = daemon.data_dir / "damaged.sqlite", daemon.data_dir / "newer.sqlite"
    damaged.write_bytes(damaged.read_bytes().replace(b"xxxx", b"xyxx"))
    with closing(sqlite3.connect(newer)) as file:
        file.execute("PRAGMA user_version = 3")
    found = {file: file.read_bytes() for file in (damaged, newer)}

    daemon.start()
    wire = Wire(daemon)
    assert wire.must("LIBRARIES") == [b"damaged", b"newer", b"sound"]
    for file in found:
        for reply in wire.pipeline(("SCORE", file.stem, bytes(48)), ("ADD", file.stem, bytes(48)), ("DROP", file.stem)):
            assert kind(reply) == "STORAGE" and str(file) in reply
        assert str(file) in daemon.log()
    assert "needs a newer release" in wire.call("DESCRIBE", "newer")
    assert wire.must("ADD", "sound", bytes(48)) == 600
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0
    assert found == {file: file.read_bytes() for file in found}


def test_a_second_daemon_on_the_directory_is_refused(start_daemon, tmp_path):
    first = start_daemon("--backend", "host")
    places = ["--port", "0", "--http-port", "0", "--unix", tmp_path / "second", "--data-dir", first.data_dir]
    second = subprocess.run([BIN / "glyphd", "--backend", "host", *places], capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    assert str(first.data_dir) in second.stderr and "in use" in second.stderr


def test_notes_take_a_version_1_library_to_version_2_with_the_same_fingerprint(start_daemon):
    daemon = start_daemon("--backend", "host")
    place(daemon, "stored")
    daemon.start()
    wire = Wire(daemon)
    notes = {"page/1": bytes(range(256)) * 5000, "page/2": b"\0", "spelling": b"IF"}
    assert kind(wire.call("ANNOTATE", "stored", "a", "b", "IF", "0" * 32)) == "CHANGED"
    assert kind(wire.call("ANNOTATE", "stored", "a", "b", "c")) == "ERR"
    wire.must("ANNOTATE", "stored", *(word for note in notes.items() for word in note), "IF", VERSION_1["fingerprint"])
    daemon.kill()
    daemon.start()
    wire = Wire(daemon)
    number, dump = wire.must("DUMP", "stored")
    while number:
        number, page = wire.must("DUMP", "stored", number)
        dump += page
    assert "OUTOFTURN page 2 is out of turn" in repr(wire.call("DUMP", "stored", 2))
    wire.must("RESTORE", "copy", 0, dump, "LAST")
    for name in ("stored", "copy"):
        assert wire.fields("DESCRIBE", name).items() >= VERSION_1.items()
        assert wire.fields("NOTES", name) == notes
        assert list(wire.fields("NOTES", name, "PREFIX", "page/")) == ["page/1", "page/2"]


def test_a_replica_takes_new_notes_though_the_fingerprint_is_the_same(start_daemon, tmp_path):
    primary = start_daemon("--backend", "host")
    replica = start_daemon("--backend", "host", "--read-only", "--allow-restore")
    primary.ctl("restore", "book", FIXTURES / "version-1.dump")
    for spelling in (b"first", b"second", b""):
        Wire(primary).must("ANNOTATE", "book", "spelling", spelling)
        primary.ctl("dump", "book", tmp_path / "book.dump")
        replica.ctl("restore", "book", tmp_path / "book.dump", "--replace")
        replica.kill()
        replica.start()
        notes = Wire(replica).fields("NOTES", "book", "IF", VERSION_1["fingerprint"])
        assert notes == ({"spelling": spelling} if spelling else {})
    assert kind(Wire(replica).call("ANNOTATE", "book", "spelling", "third")) == "READONLY"
