"""The daemon's libraries with little memory, a small stack, a read-only mount, or another program in their files."""

import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, wait_until
from support.wire import Wire, kind, resident_mib


def with_book(daemon):
    wire = Wire(daemon)
    wire.must("CREATE", "book")
    wire.must("ADD", "book", oracle.records(100))
    return wire


@pytest.mark.release_only
def test_an_import_leaves_about_the_memory_that_a_restart_needs(start_daemon, tmp_path):
    np.save(tmp_path / "library.npy", np.tile(oracle.records(30_000), 10))
    daemon = start_daemon("--backend", "host")
    empty = resident_mib(daemon)
    daemon.ctl("import", "book", tmp_path / "library.npy")
    shutil.copytree(daemon.data_dir, tmp_path / "daemon-1" / "data")
    restarted = start_daemon("--backend", "host")
    assert Wire(restarted).fields("DESCRIBE", "book")["size"] == 300_000
    needed = resident_mib(restarted) - empty
    wait_until(lambda: resident_mib(daemon) - empty < 1.2 * needed, "the import's memory is given back", seconds=30)


@pytest.mark.release_only
@pytest.mark.parametrize("change", ["ADD", "RESTORE"])
def test_a_change_that_runs_out_of_memory_fails_alone(start_daemon, change):
    """The cap leaves room to receive the command, so it is the writer that runs out."""
    records = np.tile(oracle.records(10_000), 25)
    words = [change, "book", records]
    if change == "RESTORE":
        source = Wire(start_daemon("--backend", "host"))
        source.must("CREATE", "book")
        source.must("ADD", "book", records)
        number, dump = source.must("DUMP", "book")
        while number:
            number, page = source.must("DUMP", "book", number)
            dump += page
        words = [change, "book", 0, dump, "LAST", "REPLACE"]
    daemon = start_daemon("--backend", "host")
    wire = with_book(daemon)
    before = wire.fields("DESCRIBE", "book")
    limit = int(resident_mib(daemon, "VmData") * 2**20 + 2.5 * records.nbytes)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))
    reply = wire.call(*words)
    assert kind(reply) == "LIMIT" and "memory" in reply
    assert wire.fields("DESCRIBE", "book") == before
    assert wire.must("ADD", "book", records[:1]) == 100


DEEP_TOML = "a" + ".a" * 15_000 + " = 1\n"


def test_every_toml_that_is_too_deep_is_refused_on_small_stacks(start_daemon, tmp_path):
    def small_stacks():
        resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, 2 << 20))

    (tmp_path / "daemon-0" / "data").mkdir(parents=True)
    (tmp_path / "daemon-0" / "data" / "tuning.toml").write_text(DEEP_TOML * 10)
    daemon = start_daemon(preexec_fn=small_stacks)
    assert "tuning.toml: keys, arrays or tables are nested" in daemon.log()
    wire = with_book(daemon)
    for reply in wire.pipeline(("CREATE", "deep", "MODEL", DEEP_TOML), ("REMODEL", "book", DEEP_TOML)):
        assert kind(reply) == "ERR" and "nested" in reply

    (tmp_path / "deep.toml").write_text(DEEP_TOML)
    command = [BIN / "glyphd", "--config", tmp_path / "deep.toml", "--data-dir", daemon.data_dir]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, preexec_fn=small_stacks)
    assert done.returncode > 0 and "deep.toml" in done.stderr and "nested" in done.stderr


def test_a_library_that_another_program_has_open_at_the_start_is_served_once_it_is_closed(start_daemon):
    daemon = start_daemon("--backend", "host")
    described = with_book(daemon).fields("DESCRIBE", "book")
    daemon.kill()
    with closing(sqlite3.connect(daemon.data_dir / "book.sqlite")) as other:
        other.execute("SELECT * FROM state").fetchall()
        daemon.start()
        wire = Wire(daemon)
        reply = wire.call("DESCRIBE", "book")
        assert kind(reply) == "BUSY" and "another program has it open" in reply
        for listing in "status", "list":
            assert "another program has it open" in daemon.ctl(listing, check=False).stdout
    wait_until(lambda: not kind(wire.call("DESCRIBE", "book")), "the library is loaded")
    assert wire.fields("DESCRIBE", "book") == described and "damaged" not in daemon.log()
    assert "in service again" in daemon.log()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_read_only_serves_from_a_read_only_mount(start_daemon, ending):
    daemon = start_daemon("--backend", "host")
    answers = with_book(daemon).must("SCORE", "book", oracle.records(9, seed=1))
    getattr(daemon.process, ending)()
    daemon.process.wait()
    assert (daemon.data_dir / "book.sqlite-wal").exists() == (ending == "kill")

    daemon.under = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', daemon.data_dir]
    if subprocess.run([*daemon.under, "test", "!", "-w", daemon.data_dir], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a file system in a namespace")
    daemon.flags.append("--read-only")
    daemon.start()
    assert Wire(daemon).must("SCORE", "book", oracle.records(9, seed=1)) == answers
