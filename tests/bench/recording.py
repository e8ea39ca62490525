"""What recording the metrics costs: its share of the daemon's processor time under load, sampled by perf.

python tests/bench/recording.py
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.daemon import ROOT, Daemon  # noqa: E402

SECONDS = 4
LOADS = {
    "One request at a time": [],
    "16 connections, one request each": ["--connections", 16],
    "Single records, 1,000 in flight": ["--pipeline", 1000],
    "Commands of 16,384 records": ["--records", 16384, "--pipeline", 4],
}
RECORDING = re.compile(r"prometheus|Telemetry|Ledger|LoadMeter|Usage|Latenc")
# Recording reads the clock and takes locks, but so do the scheduler, Asio and the OpenCL driver.
SHARED = re.compile(r"vdso|clock_gettime|steady_clock|pthread_mutex")


def shares(profile: Path) -> tuple[float, float]:
    command = ["perf", "script", "--input", str(profile), "--fields", "ip,sym,dso"]
    samples = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    own = sum(bool(RECORDING.search(sample)) for sample in samples)
    at_most = sum(bool(RECORDING.search(sample) or SHARED.search(sample)) for sample in samples)
    return own / len(samples), at_most / len(samples)


def main(folder: Path) -> None:
    workload = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared")) / "workload"
    if not workload.is_dir():
        sys.exit(f"no test data in {workload}: set GLYPHD_TEST_DATA")
    daemon = Daemon(folder)
    daemon.start()
    try:
        daemon.ctl("import", "book", workload / "raw/library-1024.npy", "--model", workload / "squared.toml")
        print("| Load | Requests a second | Recording | With every clock read and lock |\n|---|---|---|---|")
        for name, flags in LOADS.items():
            perf = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "5000", "-p", str(daemon.process.pid)]
            with subprocess.Popen([*perf, "-o", folder / "profile", "sleep", str(SECONDS)]):
                done = daemon.ctl(
                    "bench", "book", workload / "raw/requests.npy", "--csv", "--duration", SECONDS, *flags
                )
            (row,) = csv.DictReader(done.stdout.splitlines())
            own, at_most = shares(folder / "profile")
            print(f"| {name} | {float(row['answered_per_second']):,.0f} | {own:.2%} | {at_most:.2%} |", flush=True)
    finally:
        daemon.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
