import os
from pathlib import Path

import pytest
from support.daemon import ROOT, Daemon


@pytest.fixture
def start_daemon(tmp_path):
    """Starts daemons that end with the test: start_daemon("--backend", "host")."""
    started = []

    def start(*flags, **options):
        started.append(Daemon(tmp_path / f"daemon-{len(started)}", *flags, **options))
        started[-1].start()
        return started[-1]

    yield start
    for each in started:
        each.kill()
    for each in started:
        assert "Sanitizer" not in each.log(), each.log()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture(scope="session")
def shared_daemon(tmp_path_factory):
    """One daemon for all the tests that do nothing to the daemon itself."""
    daemon = Daemon(tmp_path_factory.mktemp("shared-daemon"), "--backend", "host")
    daemon.start()
    yield daemon
    daemon.kill()
    assert "Sanitizer" not in daemon.log(), daemon.log()


@pytest.fixture
def test_data():
    folder = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared"))
    if not (folder / "workload").is_dir():
        pytest.skip(f"no test data in {folder}: set GLYPHD_TEST_DATA")
    return folder
