"""The main job and its larger kin, against the serial loop and FAISS."""

import rival
from in_process import Contender, serial_score
from race import Entrant, at_least, at_most, duration, race, table
from rig import bulk_each, command, equal_to, random_records


def main_job(rig):
    requests, library = rig.requests, rig.libraries[1024]
    for model, goal in (("squared", 200), ("irregular", 100), ("default", None)):
        text, name = rig.models[model], rig.library(model, 1024)
        expected = rig.expected[model] if model in rig.expected else serial_score(text, library, requests)
        tuned, portable = Contender(text, library), Contender(text, library, "portable", sieve=False)
        singly = b"".join(command("SCORE", name, request.tobytes()) for request in requests)
        serial = rig.serial("Serial loop, one core", model, 1024, expected)
        packed = rig.packed("End to end, packed records", name, expected)
        pipelined = rig.through_socket("End to end, a pipelined command per record", singly, bulk_each(expected))
        faiss = rival.flat_l2(rig, library, expected) if model == "squared" else None
        entrants = [
            serial,
            in_process("One launch per request", tuned, requests, expected, batch=1, step=10),
            in_process("One launch, portable kernel, no sieve", portable, requests, expected),
            *([faiss] if faiss else []),
            in_process(f"One launch, {tuned.variant}", tuned, requests, expected, repeats=5),
            packed,
            pipelined,
        ]
        times = race(entrants, rig.rounds)
        goals = {packed.name: goal, pipelined.name: 80 if faiss else None}
        rows = []
        for way, time in times.items():
            gain = times[serial.name] / time
            rows.append([way, duration(time), at_least(gain, goals[way]) if goals.get(way) else f"{gain:.1f}×"])
        if faiss:
            rows[-2].append(at_least(times[faiss.name] / times[packed.name], 5))
        title = f"{len(requests):,} requests × 1,024 candidates, {model} model"
        table(title, ["Way", "Time", "Against the serial loop", "Against FAISS"], rows)


def in_process(name, contender, requests, expected, batch=None, step=1, repeats=1):
    sample = requests[::step].copy()
    scale = len(requests) / len(sample)
    return Entrant(name, lambda: contender.score(sample, batch), equal_to(expected[::step]), scale, repeats)


def large_library(rig):
    library, rows = rig.libraries[65536], []
    for model, goal in (("squared", None), ("irregular", 600), ("default", None)):
        # The host backend gives all the answers; the serial loop's sample and FAISS vouch for it.
        text = rig.models[model]
        expected = Contender(text, library, "host").score(rig.requests)
        ours = rig.packed("glyphd", rig.library(model, 65536), expected, repeats=2)
        serial = rig.serial("serial", model, 65536, expected, step=150)
        faiss = [rival.flat_l2(rig, library, expected)] if model == "squared" else []
        times = race([serial, ours, *faiss], min(rig.rounds, 3) if faiss else rig.rounds)
        gain = times["serial"] / times["glyphd"]
        rows.append([model, duration(times["glyphd"]), duration(times["serial"])])
        rows[-1].append(at_least(gain, goal) if goal else f"{gain:.0f}×")
        for each in faiss:
            rows[-1] += [f"{duration(times[each.name])}: {each.name}", at_least(times[each.name] / times["glyphd"], 25)]
    header = ["Model", "End to end", "Serial loop (sampled)", "Against it", "FAISS", "Against it"]
    table(f"{len(rig.requests):,} requests × 65,536 candidates", header, rows)


def hamming(rig):
    library, requests = random_records(65536, 1), random_records(len(rig.requests) // 4, 2)
    rig.models["hamming"] = text = 'cell = "hamming"'
    expected = Contender(text, library).score(requests)
    assert (expected[:50] == serial_score(text, library, requests[:50])).all()
    faiss = rival.binary_flat(library, requests, expected)
    ours = rig.packed("End to end", rig.library("hamming", 65536, library), expected, requests, repeats=2)
    times = race([faiss, ours], rig.rounds)
    rows = [[way, duration(time)] for way, time in times.items()]
    rows[1].append(at_least(times[faiss.name] / times[ours.name], 3))
    table(f"{len(requests):,} random 256-bit codes × 65,536 candidates", ["Way", "Time", "Against FAISS"], rows)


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
            times = race([in_process(*way, requests, expected) for way in ways.items()], rig.rounds)
            rows.append([model, "random" if with_metrics else "unknown", f"{1 - sieve.share_seen:.0%}"])
            rows[-1] += [
                duration(times["sieve"]),
                duration(times["scan"]),
                at_most(times["sieve"] / times["scan"], 1.3),
            ]
            rows[-1].append(f"{len(requests) * len(library) / times['scan'] / 1e9:.2f} G")
    header = ["Model", "Metrics", "Skipped", "With the sieve", "Plain scan", "Ratio", "Pairs a second, plain scan"]
    table(f"{len(requests):,} random records × 16,384 candidates, in process", header, rows)
