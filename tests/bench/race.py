"""Timing contenders turn about, and printing what they reached."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

LONG_TURN = 1  # Seconds, after which an entrant is not repeated until the next round


@dataclass
class Entrant:
    name: str
    run: Callable
    check: Callable  # Given what `run` returned; true if it is right
    scale: float = 1  # For one that is timed on a sample
    repeats: int = 1  # The most runs in each round
    pid: int = field(default_factory=os.getpid)  # Of the process that does the work
    prepare: Callable = lambda: None  # Before each run, outside the timing
    pairs_scored: float = 0  # In the latest run, where that is known
    launches: float = 0  # Likewise


@dataclass
class SelfTimed:
    """What `run` returns where the work was timed in another process."""

    seconds: float
    answer: object


def settle(pid):
    """Waits until a process rests. Thread pools spin after their work, and a daemon merges segments after a change."""
    clock, pause = ~pid << 3 | 2, 0.02  # As clock_getcpuclockid gives it
    for _ in range(3000):
        before = time.clock_gettime(clock)
        time.sleep(pause)
        if time.clock_gettime(clock) - before < pause / 20:
            return
    raise SystemExit(f"process {pid} is still busy after a minute")


def all_times(entrants, rounds):
    """The seconds of each run of each entrant, by name. Every answer is checked, outside the timing."""
    times = {entrant.name: [] for entrant in entrants}
    for _ in range(rounds):
        for entrant in entrants:
            turn_ends = time.perf_counter() + LONG_TURN
            for _ in range(entrant.repeats):
                entrant.prepare()
                start = time.perf_counter()
                answer = entrant.run()
                timed = answer if isinstance(answer, SelfTimed) else SelfTimed(time.perf_counter() - start, answer)
                times[entrant.name].append(timed.seconds * entrant.scale)
                if not entrant.check(timed.answer):
                    raise SystemExit(f"wrong answer from: {entrant.name}")
                if time.perf_counter() > turn_ends:
                    break
            settle(entrant.pid)
    return times


def race(entrants, rounds):
    """The median seconds of each entrant, by name."""
    return {name: statistics.median(each) for name, each in all_times(entrants, rounds).items()}


def best_and_median(times):
    return [duration(min(times)), duration(statistics.median(times))]


def ratio(value):
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def duration(seconds):
    for unit, factor in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * factor >= 1 or unit == "µs":
            return f"{seconds * factor:.{2 if seconds * factor < 10 else 1 if seconds * factor < 100 else 0}f} {unit}"


def at_least(value, goal, unit="×"):
    return _verdict(value, unit, f"at least {goal:g}", value >= goal)


def at_most(value, goal, unit="×"):
    return _verdict(value, unit, f"at most {goal:g}", value <= goal)


def _verdict(value, unit, goal, met):
    return f"{ratio(value)}{unit} ({goal}{'' if met else ': MISSED'})"


def table(title, header, rows):
    """Columns that are empty are left out."""
    rows = [[str(cell) for cell in row] + [""] * (len(header) - len(row)) for row in [header, *rows]]
    rows = list(zip(*(column for column in zip(*rows, strict=True) if any(column[1:])), strict=True))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    print(f"\n{title}\n", *lines, sep="\n", flush=True)
