"""What the Python package adds to the time of the C++ Matcher."""

import ctypes
import sys
from ctypes import c_double, c_size_t, c_void_p

import numpy as np
from race import Entrant, SelfTimed, all_times, at_most, best_and_median, table
from rig import Rig, equal_to
from support.daemon import BIN, ROOT
from support.oracle import RESULT

sys.path += [str(ROOT / "client" / "python"), str(BIN.parent / "python")]

import glyphd  # noqa: E402


def against_cpp(rig: Rig) -> None:
    module = ctypes.CDLL(str(BIN / "libglyphd_bench.so"))
    module.OpenMatcher.restype, module.MatcherScore.restype = c_void_p, c_double
    model, library, requests = rig.models["squared"], rig.libraries[1024], rig.requests
    handle = c_void_p(module.OpenMatcher(model.encode(), c_void_p(library.ctypes.data), c_size_t(len(library))))

    def in_cpp() -> SelfTimed:
        results = np.empty(len(requests), RESULT)
        arguments = c_void_p(requests.ctypes.data), c_size_t(len(requests)), c_void_p(results.ctypes.data)
        return SelfTimed(module.MatcherScore(handle, *arguments), results)

    right = equal_to(rig.best("squared", 1024))
    with glyphd.Matcher(model, backend="opencl") as matcher:
        matcher.add(library)
        ways = {"C++": in_cpp, "Python": lambda: matcher.score(requests)}
        entrants = [Entrant(name, run, right, repeats=5) for name, run in ways.items()]
        all_times(entrants, 1)  # Builds the kernels
        times = all_times(entrants, rig.rounds)
    module.CloseMatcher(handle)
    table(
        f"Matcher in this process: {len(requests):,} requests against 1,024 entries",
        ["Called from", "Best", "Median", "Best against C++"],
        [
            ["C++", *best_and_median(times["C++"])],
            ["Python", *best_and_median(times["Python"]), at_most(min(times["Python"]) / min(times["C++"]), 1.1)],
        ],
    )
