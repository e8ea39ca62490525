"""Ten times the requests, a library of a million, and throughput against sizes."""

import time
from pathlib import Path

import numpy as np
from in_process import Contender, serial_score
from race import Entrant, at_most, duration, race, table
from rig import bulk, command


def memory(daemon, field):
    lines = Path(f"/proc/{daemon.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def worn_copies(records, count):
    """`records`, then copies of them in which a quarter of the cells and metrics have moved a step."""
    rng, copies = np.random.default_rng(1), np.resize(records, count)
    worn = copies[len(records) :]

    def moved(values, most):
        return np.clip(values + rng.choice(np.int16([-1, 0, 1]), values.shape, p=[0.125, 0.75, 0.125]), 0, most)

    worn["cells"] = moved(worn["cells"] >> 4, 15) << 4 | moved(worn["cells"] & 15, 15)
    worn["metrics"] = moved(worn["metrics"], 255)
    return copies


def restart(rig):
    rig.daemon.kill()
    start = time.perf_counter()
    rig.daemon.start()
    rig.client.connection_pool.disconnect()
    return time.perf_counter() - start


def scale(rig):
    for name in rig.client.execute_command("LIBRARIES"):
        rig.client.execute_command("DROP", name)
    restart(rig)
    small, expected = rig.library("squared", 1024), rig.best("squared", 1024)
    idle = memory(rig.daemon, "VmRSS")
    once, reply = command("SCORE", small, rig.requests.tobytes()), bulk(expected.tobytes())
    count = len(expected)
    ways = [
        rig.through_socket(f"{count:,} requests × 1,024", once, reply),
        rig.through_socket(f"{10 * count:,}, in ten commands", once * 10, reply * 10),
        rig.packed(f"{10 * count:,}, in one command", small, np.tile(expected, 10), np.tile(rig.requests, 10)),
    ]
    peaks = []
    for way in ways:
        race([way], 1)
        peaks.append(f"peak {(memory(rig.daemon, 'VmHWM') - idle) / 1e6:.0f} MB above idle")
    times = race(ways, 3 * rig.rounds)
    rows = [[way, duration(seconds), peak] for (way, seconds), peak in zip(times.items(), peaks, strict=True)]
    for row in rows[1:]:
        row[1] += ", " + at_most(times[row[0]] / times[ways[0].name], 10)

    size = 1_000_000 // rig.thinning
    records = worn_copies(rig.libraries[65536], size)
    huge = rig.library("squared", size, records)
    rows.append([f"Ready after start, {size:,} entries", at_most(restart(rig), 5, " s")])
    expected = Contender(rig.models["squared"], records).score(rig.requests)
    assert (expected[:20] == serial_score(rig.models["squared"], records, rig.requests[:20])).all()
    scoring = race([rig.packed("job", huge, expected, repeats=1)], min(rig.rounds, 3))["job"]
    now, peak = ((memory(rig.daemon, field) - idle) / size for field in ("VmRSS", "VmHWM"))
    rows.append([f"{len(expected):,} requests × {size:,}", duration(scoring)])
    rows[-1].append(f"{at_most(now, 300, ' bytes an entry')}; peak {peak:.0f}")

    def adding(name):
        return Entrant(name, lambda: rig.client.execute_command("ADD", name, records[0].tobytes()), bool, repeats=30)

    adds = race([adding(small), adding(huge)], rig.rounds)
    rows += [[f"ADD of one record to {name}", duration(seconds)] for name, seconds in adds.items()]
    table("Scale, squared model, end to end", ["Work", "Time", "Memory"], rows)


def curves(rig):
    """Returns the requests a second for each library size, then each batch size."""
    text, everything, rates = rig.models["squared"], rig.requests, {}
    batches = [size for size in (1, 8, 64, 512, 4096, 32768) if size < len(everything)] + [len(everything)]
    for size in (1024, 8192, 65536):
        library = rig.libraries.get(size, rig.libraries[65536][:size])
        contender, expected = Contender(text, library), rig.best("squared", size, library)
        ways = [contender.entrant(batch, everything, expected, batch, max(1, 32 // batch)) for batch in batches]
        rates[size] = {batch: len(everything) / time for batch, time in race(ways, min(rig.rounds, 3)).items()}
    rows = [[f"{batch:,}", *(f"{rates[size][batch]:,.0f}" for size in rates)] for batch in batches]
    table("Requests a second against batch size, in process", ["Batch", *(f"{size:,} entries" for size in rates)], rows)

    contenders = {n: Contender(text, rig.libraries[1024], requests_per_item=n) for n in (16, 128, 512, 2048, 8192)}
    times = race(
        [way.entrant(n, everything, rig.best("squared", 1024), repeats=3) for n, way in contenders.items()], rig.rounds
    )
    rows = [[f"{count:,}", f"{len(everything) / time:,.0f}"] for count, time in times.items()]
    table("Against the requests that a work-item takes at a time", ["Requests", "Requests a second"], rows)
    return rates


def plot(rates, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for size, curve in rates.items():
        axes.loglog(list(curve), list(curve.values()), marker="o", label=f"{size:,} entries")
    axes.set(xlabel="Requests in a batch", ylabel="Requests a second", title="One OpenCL launch per batch, in process")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend(title="Library", frameon=False)
    figure.savefig(path, dpi=120)
    print(f"\nThe plot is in {path}")
