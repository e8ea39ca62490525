"""Matcher in this process: what Python adds to it, and what it gives a program that asks for one record at a time."""

import contextlib
import ctypes
import sys
from ctypes import c_bool, c_double, c_size_t, c_void_p

import numpy as np
from in_process import serial_learn, serial_score
from race import Entrant, SelfTimed, all_times, at_least, at_most, best_and_median, duration, ratio, table
from rig import Rig, equal_to
from support.daemon import BIN, ROOT
from support.oracle import RESULT
from workload import random_records

sys.path += [str(ROOT / "client" / "python"), str(BIN.parent / "python")]

import glyphd  # noqa: E402


@contextlib.contextmanager
def cpp_matcher(model, library, backend="auto"):
    """Gives a function that calls it."""
    module = ctypes.CDLL(str(BIN / "libglyphd_bench.so"))
    module.OpenMatcher.restype, module.CallMatcher.restype = c_void_p, c_double
    entries = c_void_p(library.ctypes.data), c_size_t(len(library))
    handle = c_void_p(module.OpenMatcher(model.encode(), backend.encode(), *entries))

    def call(requests, each=1, threads=1, learn=False):
        results = np.empty(len(requests), RESULT)
        arrays = c_void_p(requests.ctypes.data), c_size_t(len(requests)), c_void_p(results.ctypes.data)
        return SelfTimed(module.CallMatcher(handle, c_bool(learn), c_size_t(each), c_size_t(threads), *arrays), results)

    yield call
    module.CloseMatcher(handle)


def against_cpp(rig: Rig) -> None:
    model, library, requests = rig.models["squared"], rig.libraries[1024], rig.requests
    right = equal_to(rig.best("squared", 1024))
    with glyphd.Matcher(model, backend="opencl") as matcher, cpp_matcher(model, library, "opencl") as call:
        matcher.add(library)
        ways = {"C++": lambda: call(requests, len(requests)), "Python": lambda: matcher.score(requests)}
        entrants = [Entrant(name, run, right, repeats=5) for name, run in ways.items()]
        all_times(entrants, 1)  # Builds the kernels
        times = all_times(entrants, rig.rounds)
    table(
        f"Matcher in this process: {len(requests):,} requests against 1,024 entries",
        ["Called from", "Best", "Median", "Best against C++"],
        [
            ["C++", *best_and_median(times["C++"])],
            ["Python", *best_and_median(times["Python"]), at_most(min(times["Python"]) / min(times["C++"]), 1.1)],
        ],
    )


def _seconds_each(rig, ways, right, count):
    times = all_times([Entrant(name, run, right) for name, run in ways.items()], rig.rounds)
    return [min(each) / count for each in times.values()]


def _scoring(rig):
    model, library, requests = rig.models["irregular"], rig.libraries[1024], rig.requests[::8].copy()
    singles, right = np.split(requests, len(requests)), equal_to(rig.best("irregular", 1024)[::8])
    with glyphd.Matcher(model) as matcher, cpp_matcher(model, library) as call:
        matcher.add(library)
        ways = {
            "serial": lambda: serial_score(model, library, requests),
            "one": lambda: call(requests),
            "many": lambda: call(requests, 64),
            "python": lambda: [matcher.score(each) for each in singles],
        }
        serial, one, many, python = _seconds_each(rig, ways, lambda found: right(np.ravel(found)), len(requests))
    yield "A serial loop; 1,024 entries, irregular", duration(serial)
    yield "Matcher::Score", duration(one), at_least(serial / one, 20)
    yield "The same, 64 in a call", duration(many), ratio(serial / many) + "×"
    yield "Matcher.score, from Python", duration(python), at_most(python * 1e6, 15, " µs")


def _threads(rig):
    requests, right = rig.requests[::4].copy(), equal_to(rig.best("irregular", 65536)[::4])
    with cpp_matcher(rig.models["irregular"], rig.libraries[65536]) as call:
        ways = {count: lambda count=count: call(requests, 1, count) for count in (1, 256)}
        one, many = _seconds_each(rig, ways, right, len(requests))
    yield "Matcher::Score; 65,536 entries, irregular", duration(one)
    yield "The same from 256 threads", duration(many), ratio(one / many) + "×"


def _learning(rig):
    model, requests = rig.models["irregular"], rig.requests.copy()
    low, high = 1, 65535
    while low < high:  # The bound at which the library grows to about 1,000
        requests["bound"] = bound = (low + high) // 2
        with cpp_matcher(model, requests[:0]) as call:
            size = call(requests, len(requests), learn=True).answer["id"].max() + 1
        low, high = (bound + 1, high) if size > 1000 // rig.thinning else (low, bound)

    def ours():
        with cpp_matcher(model, requests[:0]) as call:
            return call(requests, learn=True)

    ways = {"serial": lambda: serial_learn(model, requests), "ours": ours}
    serial, one = _seconds_each(rig, ways, equal_to(ours().answer), len(requests))
    yield f"A serial loop that learns {size:,} entries", duration(serial)
    yield "Matcher::Learn", duration(one), at_least(serial / one, 8)


def _codes(rig):
    import faiss

    library, requests = random_records(10_000, 1), random_records(4000 // rig.thinning, 2)
    index, codes = faiss.IndexBinaryFlat(256), requests["cells"].copy()
    index.add(library["cells"].copy())
    singles, rows = np.split(requests, len(requests)), np.split(codes, len(codes))

    def theirs(threads, calls):
        faiss.omp_set_num_threads(threads)
        return [index.search(each, 1)[0] for each in calls]

    with glyphd.Matcher(rig.models["hamming"]) as matcher:
        matcher.add(library)
        right = equal_to(serial_score(rig.models["hamming"], library, requests)["score"])

        def same(found):
            return right(np.ravel(found)["score"] if np.ravel(found).dtype.names else np.ravel(found))

        for title, ours, calls in (("One code", singles, rows), ("A batch of codes", [requests], [codes])):
            ways = {count: lambda count=count, calls=calls: theirs(count, calls) for count in {1, rig.cores}}
            ways["ours"] = lambda ours=ours: [matcher.score(each) for each in ours]
            *flat, own = _seconds_each(rig, ways, same, len(requests))
            yield f"{title} against 10,000, IndexBinaryFlat", duration(min(flat))
            yield "The same by Matcher.score", duration(own), at_least(min(flat) / own, 1)


def one_at_a_time(rig: Rig) -> None:
    rows = [
        row for part in (_scoring, _threads, _learning, _codes) if rig.only.search(part.__name__) for row in part(rig)
    ]
    table("Matcher in this process, called for one record at a time", ["Way", "A request", "Speed"], rows)
