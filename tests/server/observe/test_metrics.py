import subprocess

import pytest
import redis
from support import oracle
from support.daemon import wait_until
from support.programs import program


def fill(daemon, size=600):
    client = daemon.client()
    client.execute_command("CREATE", "book", "MODEL", oracle.MODEL)
    client.execute_command("ADD", "book", oracle.records(size).tobytes())
    return client


def test_launched_batches_are_counted_and_timed_and_promtool_finds_no_fault(start_daemon):
    daemon = start_daemon("--backend", "opencl")
    client = fill(daemon)
    for size in (1, 50, 3000):
        client.execute_command("SCORE", "book", oracle.records(size, seed=1).tobytes())

    wait_until(lambda: daemon.metric("glyphd_command_seconds_count") == 3, "three questions are timed", 30)
    wait_until(lambda: daemon.metric("glyphd_requests_total") == 3051, "every request is counted", 30)
    batches = daemon.metric("glyphd_batches_total")
    assert daemon.metric("glyphd_batch_size_records_sum") == daemon.metric("glyphd_device_requests_total") == 3051
    assert daemon.metric("glyphd_kernel_launches_total") >= batches >= 3
    assert daemon.metric("glyphd_pairs_total") == 3051 * 600
    for stage in ("queue", "scoring", "transfer", "kernel"):
        assert daemon.metric(f"glyphd_{stage}_seconds_count") == batches
    total, scoring, kernel = (
        daemon.metric(f"glyphd_{stage}_seconds_sum") for stage in ("command", "scoring", "kernel")
    )
    assert total >= scoring >= kernel > 0

    page = daemon.get("/metrics")
    opencl = [row for row in page.splitlines() if row.startswith('glyphd_batches_total{backend="opencl"')]
    assert sum(float(row.split()[-1]) for row in opencl) == batches
    check = [program("promtool", "prometheus"), "check", "metrics"]
    done = subprocess.run(check, input=page, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_errors_connections_and_libraries_are_reported(start_daemon):
    daemon = start_daemon("--backend", "host")
    client = fill(daemon, size=70)
    for _ in range(2):
        with pytest.raises(redis.ResponseError):
            client.execute_command("SCORE", "absent", b"")
    client.execute_command("LEARN", "book", oracle.records(5).tobytes())
    page = daemon.get("/metrics").splitlines()
    assert 'glyphd_errors_total{kind="NOLIBRARY"} 2' in page
    assert 'glyphd_library_entries{library="book"} 70' in page
    assert 'glyphd_batches_total{backend="host",reason="learn"} 1' in page
    assert {"glyphd_connections 1", "glyphd_kernel_launches_total 0", "glyphd_queue_records 0"} <= set(page)

    client.execute_command("DROP", "book")
    client.close()
    assert "book" not in daemon.get("/metrics")
    wait_until(lambda: daemon.metric("glyphd_connections") == 0, "the connection is gone", 30)


def test_a_daemon_that_finds_no_device_says_so_unless_it_wants_none(start_daemon, tmp_path):
    (tmp_path / "no-drivers").mkdir()
    for backend, missing in [("auto", 1), ("host", 0)]:
        daemon = start_daemon("--backend", backend, env={"OCL_ICD_VENDORS": str(tmp_path / "no-drivers")})
        assert f"glyphd_device_missing {missing}\n" in daemon.get("/metrics")
