"""Callers that do not batch for themselves: each has a connection, sends one record, and waits for the answer."""

import contextlib
import functools
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from in_process import round_trips
from race import duration, ratio, table
from rig import bulk, bulk_each, command
from support.daemon import BIN, free_ports, wait_until
from workload import random_records

CROWDS = (1, 16, 256)
CURVE = (1, 4, 16, 64, 256)
THREADS = max(1, len(os.sched_getaffinity(0)) // 3)  # That play the callers


@dataclass(order=True)
class Round:
    rate: float
    median: float
    p99: float
    batch: float = 0


@contextlib.contextmanager
def redis_server():
    """Gives its port."""
    (port,) = free_ports(1)
    flags = ["--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(["redis-server", *flags], stdout=subprocess.DEVNULL) as server:
        try:
            store = ["redis-cli", "-p", str(port), "SET", "key", "xxx"]
            wait_until(lambda: subprocess.run(store, capture_output=True).stdout == b"OK\n", "Redis answers")
            yield port
        finally:
            server.kill()


def crowd(port, callers, commands, expected):
    threads = min(THREADS, callers)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(threads) as pool:
        connections = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(callers)]
        round_trips(connections, [command("PING")] * callers, 7)
        share, size = -(-len(commands) // threads), len(expected) // len(commands)
        parts = [(connections[each::threads], commands[each * share :][:share], size) for each in range(threads)]
        start = time.perf_counter()
        times, replies = zip(*pool.map(lambda part: round_trips(*part), parts), strict=True)
        seconds = time.perf_counter() - start
    if b"".join(replies) != expected:
        raise SystemExit(f"wrong answer to one of {callers} callers")
    return Round(len(commands) / seconds, *np.percentile(np.concatenate(times), [50, 99]))


class Case:
    """One library, and the checked answers to its requests."""

    def __init__(self, rig, model, size):
        codes = model == "hamming"
        self.title = f"{size:,} codes" if codes else f"{size:,}, {model}"
        self.library = model, size, random_records(size, 1) if codes else None
        self.requests = random_records(len(rig.requests), 2) if codes else rig.requests
        self.results = functools.cache(lambda: np.frombuffer(rig.answer("SCORE", self.library, self.requests), "u8"))

    def chosen(self, callers):
        """All the requests, unless the callers are too few to send them soon."""
        return slice(None, None, 1 if callers >= 256 else 4 if callers >= 8 else 16)

    def ours(self, rig, callers):
        name, chosen = rig.library(*self.library), self.chosen(callers)
        expected = bulk_each(self.results()[chosen])
        commands = [command("SCORE", name, each.tobytes()) for each in self.requests[chosen]]
        before = rig.client.info()["batches_total"]
        timed = crowd(rig.daemon.port, callers, commands, expected)
        timed.batch = len(commands) / (rig.client.info()["batches_total"] - before)
        return timed

    def echoes(self, port, callers):
        records = [each.tobytes() for each in self.requests[self.chosen(callers)]]
        return crowd(port, callers, [command("ECHO", each) for each in records], b"".join(map(bulk, records)))


def middle(rounds):
    return sorted(rounds)[len(rounds) // 2]


def callers(rig):
    kinds = [(model, size) for size in (1024, 65536) for model in ("squared", "irregular")] + [("hamming", 16384)]
    cases, rows = [Case(rig, *kind) for kind in kinds], []
    launching = rig.beside("--backend", "opencl")
    runs = [(case.title, case, rig, count) for case in cases for count in CROWDS]
    runs.append((f"{cases[0].title}; --backend opencl", cases[0], launching, CROWDS[-1]))
    with redis_server() as port:
        for title, case, build, count in runs:
            if not rig.only.search(f"{title}, {count} callers"):
                continue
            rounds = [(case.ours(build, count), case.echoes(port, count)) for _ in range(rig.rounds)]
            ours, share = middle([each for each, _ in rounds]), middle([own.rate / echo.rate for own, echo in rounds])
            rows.append([title, count, f"{ours.rate:,.0f}", ratio(share), duration(ours.median), duration(ours.p99)])
            rows[-1] += [f"{ours.batch:.0f}", duration(len(rig.requests) / ours.rate)]
            if rig.other and build is rig:
                rows[-1].append(f"{case.ours(rig.other, count).rate:,.0f}")
        header = ["Entries", "Callers", "A second", "Of Redis's ECHO", "Median", "p99", "A batch", "All requests"]
        table("Callers that send one record and wait", [*header, "Other: a second"], rows)
        if rig.only.search("curve"):
            ways = {
                f"glyphd, {case.library[1]:,} entries": lambda count, case=case: case.ours(rig, count)
                for case in cases[:3:2]
            }
            ways["Redis, ECHO"] = lambda count: cases[0].echoes(port, count)
            plot(ways, rig.rounds, BIN.parent / "callers.png")


def plot(ways, rounds, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    timed = [{count: [way(count) for way in ways.values()] for count in CURVE} for _ in range(rounds)]
    for place, name in enumerate(ways):
        points = {count: max(each[count][place] for each in timed) for count in CURVE}
        style = {"color": "grey", "linestyle": "--"} if name.startswith("Redis") else {}
        rates, medians = zip(*((each.rate, each.median * 1e6) for each in points.values()), strict=True)
        (line,) = axes.semilogy(rates, medians, marker="o", markersize=4, label=name, **style)
        for count in () if style else CROWDS:
            label = "1 caller" if count == 1 else f"{count} callers, {points[count].batch:.0f} a batch"
            at = points[count].rate, points[count].median * 1e6
            offset = {"xytext": (-6, 3), "textcoords": "offset points", "ha": "right"}
            axes.annotate(label, at, fontsize=8, color=line.get_color(), **offset)
    axes.set(xlabel="Requests a second", ylabel="Median latency, µs", xlim=(0, None))
    axes.set_title(f"Callers that each send one record and wait; the best of {rounds} rounds")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.margins(y=0.1)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(path, dpi=120)
    print(f"\nThe plot is in {path}")
