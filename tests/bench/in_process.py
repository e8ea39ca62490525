"""The serial loops and the engine, called in this process through in_process.cpp."""

import ctypes
import functools
import os
from ctypes import c_bool, c_char_p, c_double, c_size_t, c_uint32, c_void_p

import numpy as np
from race import Entrant
from support.daemon import BIN
from support.oracle import RESULT

_module = ctypes.CDLL(str(BIN / "libglyphd_bench.so"))
_module.OpenContender.restype = c_void_p
_module.ContenderVariant.restype = c_char_p
_module.ContenderScore.restype = c_double
_module.RoundTrips.restype = c_bool


def _span(records):
    assert records.flags.c_contiguous
    return c_void_p(records.ctypes.data), c_size_t(len(records))


def serial_score(model, library, requests):
    results = np.empty(len(requests), RESULT)
    _module.SerialScore(model.encode(), *_span(library), *_span(requests), _span(results)[0])
    return results


def serial_learn(model, requests):
    results = np.empty(len(requests), RESULT)
    _module.SerialLearn(model.encode(), *_span(requests), _span(results)[0])
    return results


@functools.cache
def peak_pairs():
    """The pairs a second that all the cores could score if they did nothing but multiply; 0 if that is not known."""
    _module.PeakByteProducts.restype = c_double
    # A pair is 64 cells of a byte, and 8 metrics of two.
    return max(_module.PeakByteProducts(len(os.sched_getaffinity(0))) for _ in range(10)) / 80


def round_trips(connections, commands, reply_size):
    """The seconds that each of the equally long commands took, one at a time on each connection, and the replies."""
    replies, times = np.zeros(len(commands) * reply_size, np.uint8), np.zeros(len(commands), np.int64)
    sockets, sent = np.array([each.fileno() for each in connections], np.intc), np.frombuffer(b"".join(commands), "u1")
    assert _module.RoundTrips(*_span(sockets), *_span(sent), *_span(replies), *_span(times))
    return times / 1e9, replies.tobytes()


class Contender:
    """A backend with one library. With no variant named, the one that the daemon would pick."""

    def __init__(self, model, library, variant="", sieve=True, **tuning):
        ((tunable, value),) = tuning.items() or [("", 0)]
        options = variant.encode(), c_bool(sieve), tunable.encode(), c_uint32(value)
        self.handle = c_void_p(_module.OpenContender(model.encode(), *_span(library), *options))
        self.variant = _module.ContenderVariant(self.handle).decode()

    def score(self, requests, batch=None, k=1):
        results = np.empty(len(requests) * k, RESULT)
        sizes = c_size_t(batch or len(requests)), c_uint32(k)
        self.share_seen = _module.ContenderScore(self.handle, *_span(requests), *sizes, _span(results)[0])
        return results

    def entrant(self, name, requests, expected, batch=None, step=1, repeats=1):
        """Timed on one request in `step`."""
        sample = requests[::step].copy()
        right = functools.partial(np.array_equal, expected[::step])
        return Entrant(name, lambda: self.score(sample, batch), right, len(requests) / len(sample), repeats)

    def __del__(self):
        _module.CloseContender(self.handle)
