"""The main job, the other questions and codes: through the socket, beside FAISS and another build."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import redis
import rival
from in_process import peak_pairs
from race import Entrant, all_times, best_and_median, ratio, table
from rig import bulk_each, command
from support.oracle import RESULT
from workload import random_records

OTHER = "other build: "
# A row's name, then its question, model and bound.
QUESTIONS = {
    "SCORE": ("SCORE", "squared", 0xFFFF),
    "SCORE, default model": ("SCORE", "default", 0xFFFF),
    "SCORE, irregular": ("SCORE", "irregular", 0xFFFF),
    "TOP 2 DISTINCT": ("TOP 2 DISTINCT", "squared", 0xFFFF),
    "TOP 4 DISTINCT": ("TOP 4 DISTINCT", "squared", 0xFFFF),
    "TOP 4 DISTINCT MARGIN 50": ("TOP 4 DISTINCT MARGIN 50", "squared", 0xFFFF),
    "TOP 16": ("TOP 16", "squared", 0xFFFF),
    "WITHIN, bound 60": ("WITHIN", "squared", 60),
}
PIPELINED = "SCORE, a pipelined command per record"
ON_HOST = "SCORE, --backend host"
SUBMIT = "glyphctl submit, .npy to CSV"
SERIAL = "Serial loop, one core (timed on a sample)"


def each_build(rig, name, make):
    """`make(rig, name)` for this build, and for the other if there is one."""
    return [make(rig, name), *([make(rig.other, OTHER + name)] if rig.other else [])]


def asking(rig, name, question, library, requests, repeats):
    """Both builds must give the checked reply. The other is left out of a question that it does not know."""
    reply = rig.answer(question, library, requests)
    entrants = [rig.asking(name, question, library, requests, reply, repeats)]
    if rig.other:
        words = rig.other.words(question, library, requests)
        try:
            rig.other.client.execute_command(*words)
        except redis.ResponseError as error:
            print(f"The other build refuses {question}: {error}")
        else:
            entrants.append(rig.other.asking(OTHER + name, question, library, requests, reply, repeats))
    return entrants


def pipelined(rig, size, repeats):
    def make(build, name):
        library = build.library("squared", size)
        sent = b"".join(command("SCORE", library, request.tobytes()) for request in rig.requests)
        return build.through_socket(name, sent, bulk_each(rig.best("squared", size)), repeats)

    return each_build(rig, PIPELINED, make)


def submitting(rig, size, folder):
    """The whole program, from its start to its end. It asks TOP 2 DISTINCT."""
    np.save(folder / "requests.npy", rig.requests)

    def right(_):
        with (folder / "results.csv").open() as file:
            found = [[int(row["id"]), int(row["score"])] for row in csv.DictReader(file)]
        (folder / "results.csv").unlink()
        return found == [[result[0], result[1]] for result in rig.best("squared", size).tolist()]

    def make(build, name):
        words = "-q", "submit", build.library("squared", size), "requests.npy", "--output", "results.csv"
        return build.counted(Entrant(name, lambda: build.daemon.ctl(*words, cwd=folder), right, repeats=2))

    return each_build(rig, SUBMIT, make)


def report(title, entrants, rounds, pairs, rival_of, with_peak):
    """`rival_of` gives the name of the entrant that a row is held against. Ratios are of best times."""
    times, rows = all_times(entrants, rounds), []
    peak = peak_pairs() if with_peak else 0
    best = {name: min(each) for name, each in times.items()}
    for entrant in entrants:
        name, scored = entrant.name, entrant.pairs_scored
        if name.startswith(OTHER):
            continue
        row = [name, *best_and_median(times[name]), int(entrant.launches) or ""]
        row.append(f"{scored / pairs:.1%}" if scored else "")
        row.append(f"{scored / peak / best[name]:.0%}" if scored and peak else "")
        row.append(ratio(best[rival_of(name)] / best[name]) if rival_of(name) in best else "")
        row.append(ratio(best[name] / best["SCORE"]) if "SCORE" in best else "")
        if OTHER + name in best:
            row += [*best_and_median(times[OTHER + name]), ratio(best[name] / best[OTHER + name])]
        rows.append(row)
    header = ["Way", "Best", "Median", "Launches", "Pairs scored", "Of peak", "× FAISS's speed", "× SCORE's time"]
    table(title, [*header, "Other: best", "Other: median", "× other's time"], rows)
    if peak:
        print(f"\nThe cores' peak is {peak / 1e9:.1f} G pairs a second.")


def glyphs(rig, size):
    repeats, entrants, notes = 7 if size < 10000 else 5, [], []
    for name, (question, model, bound) in QUESTIONS.items():
        if rig.only.search(name):
            requests = rig.requests.copy()
            requests["bound"] = bound
            entrants += asking(rig, name, question, (model, size), requests, repeats)
    with tempfile.TemporaryDirectory() as folder:
        if rig.only.search(PIPELINED):
            entrants += pipelined(rig, size, repeats)
        if rig.only.search(ON_HOST):
            host = rig.beside("--backend", "host")
            entrants.append(
                host.packed(ON_HOST, host.library("squared", size), rig.best("squared", size), None, repeats)
            )
        if rig.only.search(SUBMIT):
            entrants += submitting(rig, size, Path(folder))
        vectors = rig.workload.vectors(rig.libraries[size]), rig.workload.vectors(rig.requests)
        if rig.only.search("FAISS IndexFlatL2"):
            flat, note = rival.flat_l2(*vectors, rig.best("squared", size)["score"])
            flat.repeats, flat.pairs_scored = repeats // 2, len(rig.requests) * size
            entrants.append(flat)
            notes.append(note)
        for kind in filter(lambda kind: rig.only.search(f"FAISS {kind}"), rival.approximate_kinds(size)):
            entrants += rival.approximate(kind, *vectors, rig.best("squared", size)["score"])
        if rig.only.search(SERIAL):
            entrants.append(rig.serial(SERIAL, "squared", size))
        title = f"{len(rig.requests):,} requests × {size:,} entries; the squared model unless another is named"
        described = rig.client.execute_command("DESCRIBE", rig.library("squared", size))
        on_processor = b"gpu" not in described[described.index(b"kernel") + 1]
        report(title, entrants, rig.rounds, len(rig.requests) * size, lambda _: "FAISS IndexFlatL2", on_processor)
    print(*notes, sep="\n")


def codes(rig):
    """A search for near copies, as among PDQ hashes: every other query is an entry with some bits flipped."""
    radius, size, count = 31, 1_000_000 // rig.thinning, 1000
    records, requests, rng = random_records(size, 1), random_records(count, 2), np.random.default_rng(3)
    flips = np.packbits(rng.random((count // 2, 256)) < rng.uniform(0, 0.15, (count // 2, 1)), axis=1)
    requests["cells"][::2] = records["cells"][rng.integers(0, size, count // 2)] ^ flips
    requests["bound"] = radius + 1
    library, entrants, rivals, notes = ("hamming", size, records), [], {}, []
    for question in ("WITHIN", "SCORE"):
        name = f"{question}, radius {radius}"
        entrants += asking(rig, name, question, library, requests, 3)
        if rig.only.search("FAISS IndexBinaryFlat"):
            reply = rig.client.execute_command(*rig.words(question, library, requests))
            if question == "WITHIN":
                found = np.array([len(matches) // RESULT.itemsize for matches in reply])
                flat, note = rival.binary_flat(records, requests, found, radius + 1)
            else:
                flat, note = rival.binary_flat(records, requests, np.frombuffer(reply, RESULT)["score"])
            entrants.append(flat)
            rivals[name] = flat.name
            notes.append(note)
    report(f"{count:,} queries × {size:,} codes of 256 bits", entrants, rig.rounds, count * size, rivals.get, False)
    print(*notes, sep="\n")
