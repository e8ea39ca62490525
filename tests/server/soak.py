"""Runs mixed clients against a daemon, checks every answer, and watches its memory.

usage: python tests/server/soak.py [SECONDS]
"""

import collections
import socket
import struct
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import oracle  # noqa: E402
from support.daemon import Daemon, wait_until  # noqa: E402
from support.wire import Wire, encode, resident_mib  # noqa: E402

LIBRARY, REQUESTS = oracle.records(2048), oracle.records(1024, seed=1)
REQUESTS["bound"] = 110
TABLE = np.minimum(oracle.scores(LIBRARY, REQUESTS), 110).astype("<u2")
ORDER = np.argsort(TABLE, axis=1, kind="stable")[:, :128]
RANKED = np.zeros(ORDER.shape, oracle.RESULT)
RANKED["score"] = np.take_along_axis(TABLE, ORDER, 1)
RANKED["id"] = np.where(RANKED["score"] < 110, ORDER, oracle.NO_MATCH)
GROWTH_ALLOWED_MIB = 10


def some_rows(rng, most):
    return rng.integers(0, len(REQUESTS), rng.integers(1, most))


def any_question(rng):
    """A question to the library that never changes, and its answer."""
    rows, ids = some_rows(rng, 30), rng.integers(0, len(LIBRARY), 64).astype("<u4")
    match rng.integers(4):
        case 0:
            return ("SCORE", "fixed", REQUESTS[rows]), RANKED[rows, 0].tobytes()
        case 1:
            return ("TOP", "fixed", 5, REQUESTS[rows]), RANKED[rows, :5].tobytes()
        case 2:
            lists = [row[row["id"] != oracle.NO_MATCH].tobytes() for row in RANKED[rows]]
            return ("WITHIN", "fixed", REQUESTS[rows]), lists
    return ("SCORES", "fixed", REQUESTS[rows], "IDS", ids), TABLE[np.ix_(rows, ids)].tobytes()


# Each client is a generator that yields, after every round, what it has checked.


def file_job(daemon, rng):
    wire = Wire(daemon)
    while True:
        rows = some_rows(rng, 40000)
        assert wire.must("SCORE", "fixed", REQUESTS[rows]) == RANKED[rows, 0].tobytes()
        yield {"commands": 1, "records in files": len(rows)}


def pipeliner(daemon, rng):
    wire, frames = Wire(daemon), [encode("SCORE", "fixed", each.tobytes()) for each in REQUESTS]
    while True:
        rows = some_rows(rng, 1000)
        assert b"".join(wire.pipeline(*(frames[row] for row in rows))) == RANKED[rows, 0].tobytes()
        yield {"commands": len(rows)}


def visitor(daemon, rng):
    while True:
        wire = Wire(daemon)
        questions, answers = zip(*(any_question(rng) for _ in range(8)), strict=True)
        if rng.random() < 0.5:
            assert wire.pipeline(("MULTI",), *questions, ("EXEC",))[-1] == list(answers)
        else:
            wire.send(*questions)
            wire.socket.shutdown(socket.SHUT_WR)
            assert tuple(wire.read() for _ in answers) == answers and wire.ended()
        wire.close()
        yield {"commands": 8, "connections": 1}


def vanisher(daemon, rng):
    while True:
        wire, frames = Wire(daemon), encode("TOP", "fixed", 3, REQUESTS[some_rows(rng, 1500)]) * 2
        wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", int(rng.integers(2)), 0))
        wire.send(frames[: rng.integers(len(frames))] + b"\r\n$x" * int(rng.integers(2)))
        wire.close()
        yield {"connections": 1, "disconnects": 1}


def changer(daemon, rng):
    """Keeps its own copy of a library that it changes, restores and drops, and checks the daemon's answers by it."""
    wire = Wire(daemon)
    while True:
        wire.must("CREATE", "changing", "MODEL", oracle.MODEL)
        ids, records, next_id = np.zeros(0, int), LIBRARY[:0], 0
        for _ in range(40):
            new, asked = LIBRARY[rng.integers(0, len(LIBRARY), 40)], REQUESTS[some_rows(rng, 200)]
            ids, records = np.append(ids, next_id + np.arange(40)), np.append(records, new)
            keep = np.arange(len(ids)) % 50 != rng.integers(min(50, len(ids)))
            gone, ids, records = ids[~keep].tolist(), ids[keep], records[keep]
            expected = oracle.best(records, asked)
            matched = expected["id"] != oracle.NO_MATCH
            expected["id"][matched] = ids[expected["id"][matched]]
            changes = [("ADD", "changing", new), ("REMOVE", "changing", *gone), ("RELABEL", "changing", ids[0], "x")]
            replies = wire.pipeline(*changes, ("LEARN", "changing", asked[matched]), ("SCORE", "changing", asked))
            assert replies == [next_id, len(gone), "OK", expected[matched].tobytes(), expected.tobytes()]
            next_id += 40
            yield {"commands": 5, "changes": 4}
        wire.must("RESTORE", "copy", 0, wire.must("DUMP", "changing")[1], "LAST", "REPLACE")
        assert wire.fields("DESCRIBE", "copy")["fingerprint"] == wire.fields("DESCRIBE", "changing")["fingerprint"]
        wire.must("DROP", "changing")
        yield {"commands": 6, "changes": 3}


def soak(daemon, seconds, pause):
    """Gives the totals of what was checked, and the daemon's resident MiB, sampled 200 times."""
    wire = Wire(daemon)
    wire.must("CREATE", "fixed", "MODEL", oracle.MODEL)
    wire.must("ADD", "fixed", LIBRARY)
    end = time.monotonic() + seconds

    def drive(seed, client):
        rng, totals = np.random.default_rng(seed), collections.Counter()
        for checked in client(daemon, rng):
            totals.update(checked)
            time.sleep(rng.exponential(pause * (4 if client is file_job else 1)))
            if time.monotonic() > end:
                return totals

    clients, sizes = [file_job, pipeliner, visitor, visitor, vanisher, changer], []
    with ThreadPoolExecutor(len(clients)) as pool:
        running = [pool.submit(drive, seed, client) for seed, client in enumerate(clients)]
        while not all(each.done() for each in running):
            sizes.append(resident_mib(daemon))
            time.sleep(seconds / 200)
        totals = sum((each.result() for each in running), collections.Counter())
    wait_until(lambda: (wire.info("connected_clients"), wire.info("queued_records")) == ("1", "0"), "all have gone")
    return totals, sizes


def main(seconds):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder))
        daemon.start()
        try:
            totals, sizes = soak(daemon, seconds, pause=0.06)
            totals["records scored"] = int(daemon.metric("glyphd_requests_total"))
            totals["kernel launches"] = int(daemon.metric("glyphd_kernel_launches_total"))
            daemon.process.terminate()
            assert daemon.process.wait(60) == 0
        finally:
            daemon.kill()
    fifths = [np.median(part) for part in np.array_split(sizes, 5)]
    print(f"{seconds} s, no answer wrong or lost:", ", ".join(f"{count:,} {what}" for what, count in totals.items()))
    print("resident MiB, median of each fifth:", " ".join(f"{size:.1f}" for size in fifths), f"(peak {max(sizes):.1f})")
    # The first fifth is for warming up.
    return 0 if fifths[-1] - fifths[1] < GROWTH_ALLOWED_MIB else "memory grew"


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 600))
