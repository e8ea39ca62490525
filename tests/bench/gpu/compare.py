"""Times the GPU kernels beside PyTorch on the same card, checks every answer, and prints a table.

cmake --build build --target gpu_bench && python3 tests/bench/gpu/compare.py
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import numpy.typing as npt
import tomllib
import torch
from pytorch_rival import Rival, minimums

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("GLYPHD_BIN", ROOT / "build" / "bin"))
WORKLOAD = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared")) / "workload"
LIBRARY, REQUESTS, SQUARED = (
    WORKLOAD / "raw/library-65536.npy",
    WORKLOAD / "raw/requests.npy",
    WORKLOAD / "squared.toml",
)
METRICS = ["height", "width", "area", "aspect", "top", "bottom", "bearing"]
QUESTIONS = ["SCORE", "TOP 2 DISTINCT", "TOP 4 DISTINCT", "TOP 4 DISTINCT MARGIN 50", "TOP 16", "WITHIN 60"]
# Each divides 78,000. The smallest keeps a slice's scores in the card's cache; the largest makes fewest launches.
SLICES = [240, 3120, 15600, 39000]


def time_ours(model: Path, results: Path, questions: list[str], *kernels: str) -> float:
    """Prints the time of each question by each kernel, and returns the first."""
    command = [BIN / "gpu_bench", model, LIBRARY, REQUESTS, results, *questions, *kernels]
    output = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = [json.loads(line) for line in output.splitlines()]
    for row in rows:
        way = f"{row['question']} by {row['variant']}"
        print(f"| {model.name} | {way} | {row['ms']:.2f} | {row['kernel_ms']:.2f} on the device |")
    return float(rows[0]["ms"])


def records_in(path: Path) -> npt.NDArray[np.uint8]:
    records: npt.NDArray[np.uint8] = np.load(path).view(np.uint8).reshape(-1, 48)
    return records


def time_pytorch(results: Path) -> float:
    """Prints every way's time at its best slice size, and returns the least."""
    expected, requests = np.load(results), records_in(REQUESTS)
    weights = tomllib.loads(SQUARED.read_text())["metrics"]
    rival = Rival(records_in(LIBRARY), [math.isqrt(weights[name][1]) for name in METRICS], len(requests))
    best: dict[str, tuple[float, int]] = {}
    for minimum, least in minimums().items():
        for rows in SLICES:
            for product, search in rival.ways(rows, least).items():
                times = []
                for _ in range(6):
                    start = time.perf_counter()
                    scores, ids = rival.run(search, requests)
                    times.append((time.perf_counter() - start) * 1000)
                name = f"{product}, {minimum}"
                if (scores == expected["score"]).all() and (ids == expected["id"]).all():
                    best[name] = min(best.get(name, (math.inf, 0)), (statistics.median(times[1:]), rows))
                else:
                    print(f"not exact: {name}, {rows} requests at a time", file=sys.stderr)
    for name, (milliseconds, rows) in best.items():
        print(f"| {SQUARED.name} | PyTorch: {name} | {milliseconds:.2f} | {rows} requests at a time |")
    return min(best.values())[0]


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: {REQUESTS.name} x {LIBRARY.name}\n")
    print("| Model | Way | Median, ms | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.npy"
        for model in (WORKLOAD / "irregular.toml", ROOT / "config" / "default-model.toml"):
            time_ours(model, results, QUESTIONS, "auto")
        ours = time_ours(SQUARED, results, QUESTIONS, "auto")
        time_ours(SQUARED, results, ["SCORE"], "gpu-dp4a", "gpu-table")
        theirs = time_pytorch(results)
    print(f"\n{ours:.2f} ms (target: under 5), {theirs / ours:.1f} times PyTorch's fastest exact way (target: 2)")


if __name__ == "__main__":
    main()
