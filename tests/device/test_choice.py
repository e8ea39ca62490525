"""Which backend scores, and the tools that list and tune devices."""

import os
import subprocess

import numpy as np
import pytest
import tomllib
from support import oracle
from support.daemon import BIN, Daemon, wait_until
from support.wire import Wire

LIBRARY = oracle.records(600)


def glyphd(*arguments, **options):
    return subprocess.run(
        [BIN / "glyphd", *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


def launches_for(daemon, count):
    wire, requests = Wire(daemon), oracle.records(count, 1)
    if not wire.must("LIBRARIES"):
        wire.must("CREATE", "book", "MODEL", oracle.MODEL)
        wire.must("ADD", "book", LIBRARY)
    before = daemon.metric("glyphd_kernel_launches_total")
    assert wire.must("SCORE", "book", requests) == oracle.best(LIBRARY, requests).tobytes()
    wire.close()
    return daemon.metric("glyphd_kernel_launches_total") - before


def test_auto_launches_only_for_what_repays_it(daemon):
    wait_until(lambda: launches_for(daemon, 2000) > 0, "the kernel is built")
    assert launches_for(daemon, 1) == 0
    assert "is built and checked" in daemon.log()


def test_opencl_launches_even_for_one_request(start_daemon):
    assert launches_for(start_daemon("--backend", "opencl"), 1) == 1


def test_without_a_driver_the_host_serves_and_the_package_is_named(start_daemon, tmp_path, monkeypatch):
    (tmp_path / "no-drivers").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "no-drivers"))
    daemon = start_daemon()
    assert launches_for(daemon, 2000) == 0
    assert "pocl-opencl-icd" in daemon.log()
    insists = ["--backend", "opencl", "--port", 0, "--http-port", 0, "--unix", tmp_path / "s", "--data-dir", tmp_path]
    for arguments in (insists, ["devices"], ["tune", "--data-dir", tmp_path]):
        done = glyphd(*arguments)
        assert done.returncode == 1 and "pocl-opencl-icd" in done.stderr


def test_a_kernel_cache_that_cannot_be_made_is_named(start_daemon, tmp_path):
    (tmp_path / "file").touch()
    daemon = start_daemon(env={"POCL_CACHE_DIR": str(tmp_path / "file" / "cache")})
    assert "Set POCL_CACHE_DIR" in daemon.log()
    launches_for(daemon, 10)


@pytest.mark.parametrize("limit", ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"])
def test_a_limit_on_pocls_threads_holds_and_pins_none(start_daemon, limit):
    assert "CPU, 1 compute units" in glyphd("devices", env=os.environ | {limit: "1"}, check=True).stdout
    daemon = start_daemon("--backend", "opencl", env={limit: "1"})
    assert launches_for(daemon, 100) > 0
    for thread in os.listdir(f"/proc/{daemon.process.pid}/task"):
        assert os.sched_getaffinity(int(thread)) == os.sched_getaffinity(0)


def test_pocl_gets_a_thread_for_each_core_that_the_process_may_use():
    one_core = {min(os.sched_getaffinity(0))}
    listed = glyphd("devices", preexec_fn=lambda: os.sched_setaffinity(0, one_core), check=True).stdout
    assert "CPU, 1 compute units" in listed


@pytest.mark.release_only
def test_a_daemon_answers_with_the_kernel_and_stops_while_opencl_still_builds(tmp_path):
    daemon = Daemon(tmp_path, env={"POCL_CACHE_DIR": str(tmp_path / "cold")})
    daemon._ready = lambda: "listening on" in daemon.log()
    daemon.start()
    assert launches_for(daemon, 2000) == 0 and daemon.metric("glyphd_skipped_pairs_total") > 0
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0 and "is built and checked" not in daemon.log()
    daemon.start()
    wait_until(lambda: daemon.log().count("listening on") == 2, "it has started again")
    assert Wire(daemon).fields("DESCRIBE", "book")["size"] == len(LIBRARY)
    daemon.kill()


def test_devices_lists_the_names_that_choose_one(start_daemon, tmp_path):
    name = next(row for row in glyphd("devices", check=True).stdout.splitlines() if row.endswith(" (default)"))
    name = name.removesuffix(" (default)")
    assert f"OpenCL device: {name}" in start_daemon("--device", name[2:12]).log()
    done = glyphd("tune", "--device", "no such card", "--data-dir", tmp_path)
    assert done.returncode == 1 and name in done.stderr


@pytest.mark.release_only
def test_a_daemon_uses_what_tune_kept_and_survives_its_damage(start_daemon, tmp_path):
    np.save(tmp_path / "library.npy", LIBRARY)
    np.save(tmp_path / "requests.npy", oracle.records(500, 1))
    (tmp_path / "model.toml").write_text(oracle.MODEL)
    daemon = start_daemon("--backend", "opencl")
    files = ["--model", "model.toml", "--library", "library.npy", "--requests", "requests.npy"]
    done = glyphd("tune", *files, "--seconds", 2, "--data-dir", daemon.data_dir, cwd=tmp_path, check=True)
    kept = daemon.data_dir / "tuning.toml"
    (winner,) = tomllib.loads(kept.read_text())["winner"]
    assert done.stdout.startswith(winner["variant"]) and "the defaults take" in done.stdout
    for name, value in winner["settings"].items():
        assert f"{name}={value}" in done.stdout

    for expected in (f"tuned by {kept}", "run `glyphd tune` again"):
        daemon.kill()
        daemon.start()
        assert launches_for(daemon, 100) > 0
        assert expected in daemon.log()
        kept.write_text("[[winner")


@pytest.mark.parametrize("flag", ["--model", "--library", "--requests"])
def test_tune_names_a_file_that_it_cannot_use(tmp_path, flag):
    (tmp_path / "notes.txt").write_text("not this")
    for name in ("notes.txt", "absent"):
        done = glyphd("tune", flag, tmp_path / name, "--data-dir", tmp_path)
        assert done.returncode == 1 and name in done.stderr
    assert glyphd("tune", flag).returncode == 2
