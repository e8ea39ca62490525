"""Timing contenders turn about, and printing what they reached."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Entrant:
    name: str
    run: Callable
    check: Callable  # Given what `run` returned; true if it is right
    scale: float = 1  # For one that is timed on a sample
    repeats: int = 1  # Runs in each round


def race(entrants, rounds):
    """The median seconds of each entrant, by name. Every answer is checked, outside the timing."""
    times = {entrant.name: [] for entrant in entrants}
    for _ in range(rounds):
        for entrant in entrants:
            time.sleep(0.05)  # Lets the thread pools of the one before stop spinning
            for _ in range(entrant.repeats):
                start = time.perf_counter()
                answer = entrant.run()
                times[entrant.name].append((time.perf_counter() - start) * entrant.scale)
                if not entrant.check(answer):
                    raise SystemExit(f"wrong answer from: {entrant.name}")
    return {name: statistics.median(each) for name, each in times.items()}


def duration(seconds):
    for unit, factor in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * factor >= 1 or unit == "µs":
            return f"{seconds * factor:.{2 if seconds * factor < 10 else 1 if seconds * factor < 100 else 0}f} {unit}"


def at_least(value, goal, unit="×"):
    return _verdict(value, unit, f"at least {goal:g}", value >= goal)


def at_most(value, goal, unit="×"):
    return _verdict(value, unit, f"at most {goal:g}", value <= goal)


def _verdict(value, unit, goal, met):
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}{unit} ({goal}{'' if met else ': MISSED'})"


def table(title, header, rows):
    rows = [[str(cell) for cell in row] + [""] * (len(header) - len(row)) for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    print(f"\n{title}\n", *lines, sep="\n", flush=True)
