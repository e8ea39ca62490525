import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.daemon import BIN

pytestmark = pytest.mark.release_only


def bench(*arguments, **environment):
    command = [sys.executable, Path(__file__).with_name("bench.py"), "--rounds", "1", "--thinning", "40", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_benchmarks_run_and_find_every_answer_right(test_data):
    printed = bench("main", "codes", "questions", "python", "latency", "singles")
    assert "real glyphs" in printed
    for way in ("Serial loop", "IndexFlatL2", "recall", "submit", "MARGIN", "IndexBinaryFlat", "LEARN", "C++", "PING"):
        assert way in printed
    assert "Panorama" in printed and "Matcher::Learn" in printed


def test_the_callers_are_timed_beside_redis_and_drawn(tmp_path):
    printed = bench("callers", "--only", "1,024, squared.* 256 callers|curve", GLYPHD_TEST_DATA=str(tmp_path))
    assert len(re.findall(r"^\| 1,024, squared.*\| 256 ", printed, re.MULTILINE)) == 2
    assert (BIN.parent / "callers.png").stat().st_size > 10_000


def test_without_the_workload_a_synthetic_one_is_timed_and_announced(tmp_path):
    printed = bench("main", "--only", "irregular|TOP 2", "--against", BIN, GLYPHD_TEST_DATA=str(tmp_path))
    assert "SYNTHETIC" in printed and "Other: best" in printed
    assert len(re.findall(r"^\| (SCORE, irregular|TOP 2 DISTINCT) .* \d+\.\d% ", printed, re.MULTILINE)) == 2
