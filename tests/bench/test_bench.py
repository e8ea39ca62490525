import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.release_only
def test_the_benchmarks_run_and_find_every_answer_right(test_data):
    command = [sys.executable, Path(__file__).with_name("bench.py"), "--rounds", "1", "--thinning", "20"]
    done = subprocess.run(
        [*command, "main", "questions", "hamming", "latency"], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    for way in ("Serial loop", "IndexFlatL2", "IndexBinaryFlat", "LEARN", "PING"):
        assert way in done.stdout
