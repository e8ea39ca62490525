"""FAISS, in process, at whichever of its thread settings is fastest."""

import itertools
import os

import faiss
import numpy as np
import threadpoolctl
from race import Entrant, race


def describe():
    pools = (pool for pool in threadpoolctl.threadpool_info() if "faiss" in pool["filepath"])
    blas = [
        f"{pool['internal_api']} {pool['version']} for {pool['architecture']}"
        for pool in pools
        if "architecture" in pool
    ]
    return f"FAISS {faiss.__version__} ({', '.join([faiss.get_compile_options().strip(), *blas])})"


def flat_l2(rig, library, expected):
    vectors = (rig.vectors(records).astype(np.float32) for records in (library, rig.requests))
    return _entrant("FAISS IndexFlatL2", faiss.IndexFlatL2(71), *vectors, expected)


def binary_flat(library, requests, expected):
    codes = library["cells"].copy(), requests["cells"].copy()
    return _entrant("FAISS IndexBinaryFlat", faiss.IndexBinaryFlat(256), *codes, expected)


def _entrant(name, index, candidates, queries, expected):
    index.add(candidates)
    pools = threadpoolctl.ThreadpoolController()

    def at(openmp, blas, count):
        def run():
            with pools.limit(limits={"openmp": openmp, "blas": blas}):
                return index.search(queries[:count], 1)[0][:, 0]

        def check(scores):
            return np.array_equal(np.minimum(scores, 65535), expected["score"][:count])

        return Entrant(f"{name} ({openmp} OpenMP, {blas} BLAS threads)", run, check)

    settings = list(itertools.product({1, os.cpu_count()}, repeat=2))
    trial = race([at(*threads, max(4096, 2**26 // len(candidates))) for threads in settings], 2)
    return at(*min(zip(trial.values(), settings, strict=True))[1], len(queries))
