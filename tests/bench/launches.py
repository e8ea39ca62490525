"""The kernels in process, without the socket: each instruction set, what batching gains, and the sieve at its worst."""

import re
import subprocess

from apart import Apart
from in_process import Contender, serial_score
from race import all_times, at_most, best_and_median, duration, race, ratio, table
from rig import equal_to
from workload import SIZES, random_records

VARIANTS = {"squared": r"\bdot-\w+", "irregular": r"\bshuffle-\w+"}


def _scorer(model, library, variant, requests):
    contender = Contender(model, library, variant)
    contender.score(requests[:4096])
    return lambda: contender.score(requests)


def instruction_sets(rig):
    builds = [build.daemon.programs for build in (rig, rig.other) if build]
    if not (builds[-1] / "libglyphd_bench.so").is_file():
        print(f"\nThe other build is left out here, since there is no libglyphd_bench.so in {builds.pop()}")
    listed = [subprocess.check_output([programs / "glyphd", "devices"], text=True) for programs in builds]
    processes, rows = [Apart({"GLYPHD_BIN": str(programs)}) for programs in builds], []
    for size in SIZES:
        for model, variants in VARIANTS.items():
            for variant in filter(rig.only.search, re.findall(variants, listed[0])):
                entrants, right = [], equal_to(rig.best(model, size))
                for build, process in enumerate(processes):
                    if variant in listed[build]:
                        process.keep("score", _scorer, rig.models[model], rig.libraries[size], variant, rig.requests)
                        entrants.append(process.entrant(f"{variant} of {builds[build]}", right, "score", repeats=2))
                ours, *others = all_times(entrants, rig.rounds).values()
                rows.append([f"{size:,}", model, variant, *best_and_median(ours)])
                for other in others:
                    rows[-1] += [*best_and_median(other), ratio(min(ours) / min(other))]
    header = ["Entries", "Model", "Kernel", "Best", "Median", "Other: best", "Other: median", "× other's time"]
    table(f"SCORE for {len(rig.requests):,} requests, in process", header, rows)


def batching(rig):
    requests, library, text = rig.requests, rig.libraries[1024], rig.models["squared"]
    expected, tuned = rig.best("squared", 1024), Contender(text, library)
    portable = Contender(text, library, "portable", sieve=False)
    entrants = [
        rig.serial("Serial loop, one core (timed on a sample)", "squared", 1024),
        tuned.entrant("One launch per request (timed on a tenth)", requests, expected, batch=1, step=10),
        portable.entrant("One launch, portable kernel, no sieve", requests, expected),
        tuned.entrant(f"One launch, {tuned.variant}", requests, expected, repeats=5),
    ]
    times = all_times(entrants, rig.rounds)
    serial = min(times[entrants[0].name])
    rows = [[way, *best_and_median(each), ratio(serial / min(each))] for way, each in times.items()]
    title = f"{len(requests):,} requests × 1,024 entries, squared model, in process"
    table(title, ["Way", "Best", "Median", "× the serial loop's speed"], rows)


def nothing_to_skip(rig):
    rows = []
    for model in ("squared", "irregular"):
        for with_metrics in (False, True):
            text, library = rig.models[model], random_records(16384, 3, with_metrics)
            requests = random_records(len(rig.requests) // 8, 4, with_metrics)
            sieve, scan = Contender(text, library), Contender(text, library, sieve=False)
            expected = scan.score(requests)
            assert (expected[:100] == serial_score(text, library, requests[:100])).all()
            ways = {"sieve": sieve, "scan": scan}
            times = race([way.entrant(name, requests, expected) for name, way in ways.items()], rig.rounds)
            rows.append([model, "random" if with_metrics else "unknown", f"{1 - sieve.share_seen:.0%}"])
            rows[-1] += [
                duration(times["sieve"]),
                duration(times["scan"]),
                at_most(times["sieve"] / times["scan"], 1.3),
            ]
            rows[-1].append(f"{len(requests) * len(library) / times['scan'] / 1e9:.2f} G")
    header = ["Model", "Metrics", "Skipped", "With the sieve", "Plain scan", "Ratio", "Pairs a second, plain scan"]
    table(f"{len(requests):,} random records × 16,384 candidates, in process", header, rows)
