"""Measures glyphd beside its baselines, turn about in one run, and checks the answers."""

import argparse
import contextlib
import importlib.metadata
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import callers  # noqa: E402
import headline  # noqa: E402
import latency  # noqa: E402
import launches  # noqa: E402
import matcher  # noqa: E402
import questions  # noqa: E402
import scale  # noqa: E402
import storage  # noqa: E402
import workload  # noqa: E402
from rig import Rig  # noqa: E402
from support.daemon import BIN, ROOT, Daemon  # noqa: E402

PARTS = {
    "main": lambda rig: headline.glyphs(rig, 1024),
    "large": lambda rig: headline.glyphs(rig, 65536),
    "codes": headline.codes,
    "callers": callers.callers,
    "kernels": launches.instruction_sets,
    "batching": launches.batching,
    "questions": questions.questions,
    "random": launches.nothing_to_skip,
    "python": matcher.against_cpp,
    "singles": matcher.one_at_a_time,
    "latency": latency.lone_requests,
    "redis": latency.against_redis,
    "curves": lambda rig: scale.plot(scale.curves(rig), BIN.parent / "throughput.png"),
    "scale": scale.scale,
    "changes": storage.changes,
    "nats": storage.through_nats,
    "accuracy": lambda _: run_script("accuracy.py"),
    "reading": lambda _: run_script("reading.py"),
    "confidence": lambda _: run_script("confidence.py"),
    "proofreading": lambda _: run_script("proofreading.py"),
}
SHORT_PARTS = ["main", "large", "codes", "kernels"]


def run_script(name):
    subprocess.run([sys.executable, Path(__file__).with_name(name)], check=True)


def parse_options():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    add("--short", action="store_true", help=f"3 rounds, one request in 32 checked; default: {', '.join(SHORT_PARTS)}")
    add("--against", type=Path, metavar="FOLDER", help="also time the build whose programs are there (its build/bin)")
    add(
        "--only",
        type=re.compile,
        default="",
        metavar="REGEX",
        help="only these rows of main, large, callers and kernels",
    )
    add("--rounds", type=int, help="turns that each contender gets (default 5)")
    add("--thinning", type=int, default=1, metavar="N", help="use one request in N, for a quick look")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if options.against and not (options.against / "glyphd").is_file():
        parser.error(f"there is no glyphd in {options.against}")
    options.parts = options.parts or (SHORT_PARTS if options.short else list(PARTS))
    options.rounds = options.rounds or (3 if options.short else 5)
    options.check_step = 32 if options.short else 1
    return options


def main():
    options = parse_options()
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.pop(variable, None)  # rival.py finds the best values
    data = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared"))
    glyphs = workload.load(data / "workload", options.thinning)

    with tempfile.TemporaryDirectory(dir=BIN.parent) as folder, contextlib.ExitStack() as daemons:

        def start(*flags, programs=BIN):
            daemon = Daemon(Path(tempfile.mkdtemp(dir=folder)), *flags, programs=programs)
            daemon.start()
            daemons.callback(daemon.kill)
            return daemon

        def start_other(*flags):
            return start(*flags, programs=options.against.resolve())

        referee = Rig(glyphs, start, ("--backend", "reference"), options)
        other = options.against and Rig(glyphs, start_other, (), options, referee)
        rig = Rig(glyphs, start, (), options, referee, other)
        if rig.client.info()["backend"] != "opencl":
            sys.exit(f"there is no OpenCL device to time:\n{rig.daemon.log()}")
        faiss = ", ".join(each.version for each in importlib.metadata.distributions(name="faiss-cpu"))
        print(f"{len(os.sched_getaffinity(0))} cores; OpenCL device {rig.client.info()['device']}; FAISS {faiss}")
        print(f"Workload: {glyphs.description}.")
        for part in options.parts:
            PARTS[part](rig)


if __name__ == "__main__":
    main()
