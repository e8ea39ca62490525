"""Accuracy that must not slip: on the labelled scans, and in the demo."""

import re
import subprocess

import pytest
from bench.accuracy import accuracy, error_rate, halves
from support.daemon import BIN


@pytest.mark.release_only
def test_the_labelled_scans(test_data, start_daemon, tmp_path):
    daemon = start_daemon("--backend", "host")
    book = sorted((test_data / "scans/beside-the-fire").glob("*.tif"))
    daemon.ctl("import", "fire", *book[:2], *book[3:7])
    assert accuracy(daemon, "fire", *book[7:14]) >= 98.8
    assert error_rate(daemon, "fire", book[7:14]) < 1.8
    assert halves(daemon, test_data.resolve() / "scans/fraktur/enteneller.tif", tmp_path) >= 98.4


@pytest.mark.release_only
def test_a_real_book_is_learnt_from_its_transcriptions(test_data, shared_daemon):
    book = test_data / "books/hobbes"
    shared_daemon.ctl("import", "hobbes", *sorted(book.glob("learn/*.tif")))
    told = shared_daemon.ctl("submit", "hobbes", *sorted(book.glob("test/*.tif"))).stderr
    shared_daemon.ctl("drop", "hobbes")
    assert float(re.search(r"Error rate: ([\d.]+)%", told)[1]) < 3


@pytest.mark.release_only
def test_the_demo(tmp_path):
    done = subprocess.run([BIN / "glyphd_demo", tmp_path], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "synthetic" in done.stdout
    assert float(re.search(r"Error rate: ([\d.]+)%", done.stdout)[1]) < 0.5
    assert re.search(r"7\d,\d{3} requests", done.stdout)
    assert "A serial loop" in done.stdout and "launch for each" in done.stdout
    assert int(re.search(r"256 callers.* gathers (\d+) a batch", done.stdout)[1]) > 1
    assert "scans/01.tif" in (tmp_path / "report.html").read_text()
    assert not list(tmp_path.glob("daemon-*"))
