"""Measures glyphd beside its baselines, turn about in one run, and checks every answer."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# These force an older, slower BLAS kernel on FAISS, and are read when it loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.pop(variable, None)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import latency  # noqa: E402
import questions  # noqa: E402
import rival  # noqa: E402
import scale  # noqa: E402
import storage  # noqa: E402
import throughput  # noqa: E402
from rig import Rig  # noqa: E402
from support.daemon import BIN, ROOT, Daemon  # noqa: E402

PARTS = {
    "main": throughput.main_job,
    "questions": questions.questions,
    "large": throughput.large_library,
    "hamming": throughput.hamming,
    "random": throughput.nothing_to_skip,
    "latency": latency.lone_requests,
    "redis": latency.against_redis,
    "curves": lambda rig: scale.plot(scale.curves(rig), BIN.parent / "throughput.png"),
    "scale": scale.scale,
    "changes": storage.changes,
    "nats": storage.through_nats,
    "accuracy": lambda _: subprocess.run([sys.executable, Path(__file__).with_name("accuracy.py")], check=True),
}


def main():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each contender gets (default 5)")
    parser.add_argument("--thinning", type=int, default=1, metavar="N", help="use one request in N, for a quick look")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    workload = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared")) / "workload"
    if not workload.is_dir():
        print(f"Skipped: there is no workload in {workload}. Set GLYPHD_TEST_DATA to the folder that holds it.")
        return

    with tempfile.TemporaryDirectory(dir=BIN.parent) as folder:
        daemon = Daemon(Path(folder))
        daemon.start()
        try:
            rig = Rig(workload, daemon, options.rounds, options.thinning)
            print(f"{os.cpu_count()} cores; OpenCL device {rig.client.info()['device']}; {rival.describe()}")
            for part in options.parts or PARTS:
                PARTS[part](rig)
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
