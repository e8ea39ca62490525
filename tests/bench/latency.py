"""Single requests: alone, behind a file job, and from redis-benchmark."""

import statistics
import subprocess
import threading
import time

import numpy as np
from callers import redis_server
from in_process import Contender, round_trips
from race import at_least, at_most, duration, table
from rig import bulk_each, command


def ask_singly(connection, library, requests, expected):
    times, replies = round_trips([connection], [command("SCORE", library, each.tobytes()) for each in requests], 14)
    assert replies == bulk_each(expected)
    return times


def lone_requests(rig):
    small, large = rig.library("squared", 1024), rig.library("squared", 65536)
    connection, pings, alone = rig.connect(), [], []
    for first in range(0, len(rig.requests) // 4, 100):
        chosen = slice(first, first + 100)
        pings.extend(round_trips([connection], [command("PING")] * 100, 7)[0])
        alone.extend(ask_singly(connection, small, rig.requests[chosen], rig.best("squared", 1024)[chosen]))
    rows = [
        ["PING, median", duration(np.median(pings))],
        [
            "SCORE on an idle daemon, median",
            duration(np.median(alone)),
            at_most(np.median(alone) / np.median(pings), 1.5),
        ],
    ]

    sample = rig.requests[::50].copy()
    answers = {
        small: rig.best("squared", 1024)[::50],
        large: Contender(rig.models["squared"], rig.libraries[65536]).score(sample),
    }
    done = threading.Event()

    def file_job():
        client = rig.daemon.client()
        while not done.is_set():
            client.execute_command("SCORE", large, rig.requests.tobytes())

    jobs = [threading.Thread(target=file_job) for _ in range(2)]  # Two, so that the device never waits
    for job in jobs:
        job.start()
    try:
        for library, expected in answers.items():
            times = []
            for row in range(len(sample)):
                time.sleep(0.002)
                times.extend(ask_singly(connection, library, sample[row : row + 1], expected[row : row + 1]))
            p99 = np.percentile(times, 99)
            rows.append([f"SCORE on {library} during a file job, p99", duration(p99), at_most(p99 * 1e3, 10, " ms")])
    finally:
        done.set()
    for job in jobs:
        job.join()
    table("One request at a time", ["Command", "Round trip", ""], rows)


def rate_of(port, count, *words):
    options = ["-p", str(port), "-P", "1000", "-n", str(count), "--csv"]
    output = subprocess.run(["redis-benchmark", *options, *words], capture_output=True, text=True, check=True).stdout
    return float(output.splitlines()[-1].split('","')[1])


def against_redis(rig):
    library, count = rig.library("squared", 1024), max(100_000, 2_000_000 // rig.thinning)
    with redis_server() as port:
        theirs, ours = [], []
        # redis-benchmark repeats one command, so each round takes another record.
        for request in np.random.default_rng(1).choice(rig.requests, rig.rounds):
            theirs.append(rate_of(port, count, "GET", "key"))
            ours.append(rate_of(rig.daemon.port, count, "SCORE", library, request.tobytes().hex(), "TEXT"))
    theirs, ours = statistics.median(theirs), statistics.median(ours)
    rows = [["Redis, GET", f"{theirs:,.0f}"], ["glyphd, SCORE … TEXT", f"{ours:,.0f}", at_least(ours / theirs, 0.5)]]
    table("redis-benchmark -P 1000", ["Server", "Commands a second", ""], rows)
