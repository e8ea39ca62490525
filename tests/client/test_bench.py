"""`glyphctl bench` and `glyphctl status`."""

import csv
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from support import oracle
from support.daemon import wait_until


@pytest.fixture
def daemon(start_daemon):
    daemon = start_daemon("--backend", "host")
    daemon.client().execute_command("CREATE", "book", "MODEL", oracle.MODEL)
    daemon.client().execute_command("ADD", "book", oracle.records(1200).tobytes())
    return daemon


def bench(daemon, *flags):
    rows = csv.DictReader(daemon.ctl("bench", "book", "--csv", *flags).stdout.splitlines())
    return [{name: float(value or 0) for name, value in row.items()} for row in rows]


def test_the_closed_loop_reports_what_the_daemon_scored(daemon, tmp_path):
    np.save(tmp_path / "requests.npy", oracle.records(10, seed=1))
    (row,) = bench(daemon, tmp_path / "requests.npy", "--duration", 0.2, "--records", 7, "--connections", 3)
    assert 3 <= row["commands"] <= daemon.metric("glyphd_requests_total") / 7
    assert 0 < row["answered_per_second"] <= row["commands"] * 7 / 0.2 + 1
    assert 0 < row["p50_seconds"] <= row["p99_seconds"] <= row["p999_seconds"] <= row["max_seconds"]
    assert daemon.metric("glyphd_connections_opened_total") >= 3


def test_the_mean_batch_is_that_of_its_own_requests_whatever_others_send(daemon):
    other, many = daemon.client(), oracle.records(5000).tobytes()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(bench, daemon, "--duration", 0.3, "--records", 3, "--connections", 1, "--pipeline", 1)
        while not running.done():
            other.execute_command("TOP", "book", 2, many)
    assert running.result()[0]["mean_batch"] == 3


def test_a_stall_delays_every_poisson_arrival_that_falls_in_it(daemon):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(bench, daemon, "--rate", 500, "--duration", 2)
        wait_until(lambda: daemon.metric("glyphd_requests_total") > 0, "the load has begun")
        time.sleep(0.6)
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        daemon.process.send_signal(signal.SIGCONT)
    (row,) = running.result()
    assert row["offered_per_second"] == 500 and 800 < row["commands"] < 1200
    # A loop that waited for each reply would have one slow command, which p99 would not show.
    assert row["p99_seconds"] > 0.3


def test_a_sweep_gives_a_table_and_a_plot(daemon, tmp_path):
    table = daemon.ctl("bench", "book", "--sweep", "--duration", 0.05, "--records", 8, "--plot", tmp_path / "plot.svg")
    heading, peak, *steps = table.stdout.splitlines()
    assert "p99.9" in heading and "closed loop" in peak
    offered = [int(step.split()[0].replace(",", "")) for step in steps]
    assert offered == sorted(offered) and offered[-1] == int(peak.split()[2].replace(",", ""))
    curves = ElementTree.parse(tmp_path / "plot.svg").findall("{*}polyline")
    points = np.array([[point.split(",") for point in curve.get("points").split()] for curve in curves], float)
    assert points.shape == (3, len(steps), 2) and (points > 0).all() and (points < [770, 440]).all()


def test_bench_names_what_is_wrong(daemon, tmp_path):
    daemon.client().execute_command("CREATE", "empty")
    for arguments, cause in [
        (["absent"], "absent"),
        (["empty"], "no entries"),
        (["book", "--records", 0], "--records"),
        (["book", "--plot", tmp_path / "plot.png"], ".svg"),
        (["book", "--duration", 0.01, "--plot", tmp_path / "absent" / "plot.svg"], "No such file"),
    ]:
        done = daemon.ctl("bench", *arguments, check=False)
        assert done.returncode != 0 and cause in done.stderr, done.stderr


def test_status_gives_the_essentials(daemon):
    client = daemon.client()
    client.execute_command("SCORE", "book", oracle.records(1500).tobytes())
    wait_until(lambda: "recent_p50_microseconds" in client.info(), "the history has a step", 30)
    status = daemon.ctl("status").stdout
    for line in (r"daemon +glyphd \S+, ready, up", "backend +host", r"in all +requests 1,500,", r"book +1,200 +\w+"):
        assert re.search(f"^{line}", status, re.M), status
