"""FAISS, from memory to memory, with the BLAS kernel and the threads that make it fastest on this machine."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from apart import Apart
from race import Entrant, all_times

CORES = len(os.sched_getaffinity(0))
# The OpenBLAS in FAISS's wheel takes a processor that it does not know for a very old one.
CORE_TYPES = {"Haswell": "avx2", "SkylakeX": "avx512bw"}
# OpenMP threads, and calls side by side that each take a share of the queries.
THREADS = sorted({(1, 1), (CORES, 1), (1, CORES)})
TRIAL_PAIRS = 2**26


class _Search:
    """Lives in FAISS's process."""

    def __init__(self, kind: str, candidates: np.ndarray, queries: np.ndarray):
        import faiss

        faiss.omp_set_num_threads(CORES)
        binary = candidates.dtype == np.uint8
        self.index = faiss.index_binary_factory(256, kind) if binary else faiss.index_factory(queries.shape[1], kind)
        self.index.train(candidates)
        self.index.add(candidates)
        self.faiss, self.queries, self.callers = faiss, queries, ThreadPoolExecutor(CORES)

    def __call__(self, threads: tuple[int, int], count: int | None, radius: int = 0, breadth: str = "") -> np.ndarray:
        """Each query's best score; with a radius, how many candidates score below that; with a breadth, an id."""
        if breadth:
            self.faiss.ParameterSpace().set_index_parameters(self.index, breadth)

        def search(queries: np.ndarray) -> np.ndarray:
            self.faiss.omp_set_num_threads(threads[0])
            if radius:
                return np.diff(self.index.range_search(queries, radius)[0])
            scores, ids = self.index.search(queries, 1)
            return (ids if breadth else scores)[:, 0]

        if threads[1] == 1:
            return search(self.queries[:count])
        return np.concatenate(list(self.callers.map(search, np.array_split(self.queries[:count], threads[1]))))


@functools.cache
def _process(core_type: str, blas_threads: int) -> Apart:
    return Apart({"OPENBLAS_NUM_THREADS": str(blas_threads)} | ({"OPENBLAS_CORETYPE": core_type} if core_type else {}))


def _blas_settings() -> list[tuple[str, int]]:
    flags = Path("/proc/cpuinfo").read_text().split()
    return list(itertools.product(["", *(name for name, flag in CORE_TYPES.items() if flag in flags)], {1, CORES}))


def _fastest(name: str, settings: list, arrays: tuple, right: Callable, radius: int = 0) -> tuple[Entrant, str]:
    """Tries each setting on some of the queries, which also warms it. `right` is given the answers to those."""
    kind = "BFlat" if "Binary" in name else "Flat"
    for blas in settings:
        _process(*blas).keep(name, _Search, kind, *arrays)
    count = max(TRIAL_PAIRS // len(arrays[0]), 64 * CORES)
    ways = itertools.product(settings, THREADS)
    trials = [_process(*way[0]).entrant(way, right, name, way[1], count, radius, repeats=2) for way in ways]
    times = all_times(trials, 1)
    finalists = sorted(trials, key=lambda trial: min(times[trial.name]))[:3]
    times = all_times(finalists, 3)
    blas, threads = min(times, key=lambda way: min(times[way]))
    note = f"{threads[1]} call(s) at a time with {threads[0]} OpenMP thread(s)"
    if kind == "Flat":
        note += f", OPENBLAS_CORETYPE={blas[0] or '(unset)'}, OPENBLAS_NUM_THREADS={blas[1]}"
    return _process(*blas).entrant(name, right, name, threads, None, radius), f"{name}: {note}"


def flat_l2(candidates: np.ndarray, queries: np.ndarray, scores: np.ndarray) -> tuple[Entrant, str]:
    """With a note of its settings. It must find `scores`."""

    def right(found: np.ndarray) -> bool:
        return np.array_equal(np.minimum(found, 65535), scores[: len(found)])

    arrays = candidates.astype(np.float32), queries.astype(np.float32)
    return _fastest("FAISS IndexFlatL2", _blas_settings(), arrays, right)


def binary_flat(library: np.ndarray, requests: np.ndarray, wanted: np.ndarray, radius: int = 0) -> tuple[Entrant, str]:
    """`wanted` holds the best scores; or, with a radius, how many matches each request has."""
    name = f"FAISS IndexBinaryFlat, {'range_search' if radius else 'search'}"

    def right(found: np.ndarray) -> bool:
        return np.array_equal(found if radius else np.minimum(found, requests["bound"][0]), wanted[: len(found)])

    return _fastest(name, [("", 1)], (library["cells"].copy(), requests["cells"].copy()), right, radius)


def approximate_kinds(size: int) -> list[str]:
    """The fastest of FAISS's inexact indexes on glyphs, and the best known."""
    return [f"PCA72,IVF{2 * int(size**0.5)},FlatPanorama4", "HNSW32"]


def approximate(kind: str, candidates: np.ndarray, queries: np.ndarray, scores: np.ndarray) -> list[Entrant]:
    """One entrant for each breadth of search, with its best threads. Each is named with how often it finds the best."""
    candidates, queries = (np.pad(each, ((0, 0), (0, 1))).astype(np.float32) for each in (candidates, queries))
    process, entrants = _process(_blas_settings()[-1][0], 1), []
    process.keep(kind, _Search, kind, candidates, queries)
    for breadth in ("efSearch=8", "efSearch=64") if "HNSW" in kind else ("nprobe=4", "nprobe=16"):
        threads = min(THREADS, key=lambda each, breadth=breadth: process.call(kind, each, 8192, 0, breadth).seconds)
        found = process.call(kind, threads, None, 0, breadth).answer
        recall = np.mean(np.minimum(((candidates[found] - queries) ** 2).sum(1), 65535) == scores)
        name, right = f"FAISS {kind}, {breadth}: recall {recall:.2%}", functools.partial(np.array_equal, found)
        entrants.append(process.entrant(name, right, kind, threads, None, 0, breadth))
    return entrants
