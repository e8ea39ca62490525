"""What durability costs, and what going through NATS does."""

import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from race import Entrant, duration, race, table
from rig import command
from support.daemon import BIN, Daemon, wait_until
from support.nats import PROGRAM, NatsServer


def changes(rig):
    records = np.resize(rig.libraries[65536], 20_000 // rig.thinning)
    connection, names = rig.connect(), (f"changes-{number}" for number in itertools.count())

    def adding(title, groups, wait_for_each=False):
        """ADDs the groups of records to a new library. The time counts them all, however few are sent."""
        replies = [b":%d\r\n" % (len(groups[0]) * position) for position in range(len(groups))]

        def prepare():
            rig.client.execute_command("CREATE", name := next(names))
            turns = list(zip((command("ADD", name, group.tobytes()) for group in groups), replies, strict=True))
            return name, turns if wait_for_each else [tuple(map(b"".join, zip(*turns, strict=True)))]

        def run():
            heard = []
            for sent, reply in ready[1]:
                connection.sendall(sent)
                heard.append(reader.read(len(reply)))
            return b"".join(heard)

        def check(heard):
            rig.client.execute_command("DROP", ready[0])
            ready[:] = prepare()
            return heard == b"".join(replies)

        ready = list(prepare())
        return Entrant(title, run, check, scale=len(records) / sum(map(len, groups)))

    reader, singles = connection.makefile("rb"), np.split(records, len(records))
    ways = [
        adding("One ADD", [records]),
        adding("Pipelined, a record each", singles),
        adding("A record each, waiting for its reply (timed on 100)", singles[:100], wait_for_each=True),
    ]
    rows = [[name, duration(seconds)] for name, seconds in race(ways, rig.rounds).items()]
    table(f"Adding {len(records):,} records, on disk before the reply", ["Way", "Time"], rows)


def through_nats(rig):
    if not PROGRAM:
        print("\nSkipped: nats-server is not installed.")
        return
    with tempfile.TemporaryDirectory(dir=BIN.parent) as name:
        folder = Path(name)
        # Each repeat is shifted against the chunks' edges, so no two chunks are the same and every one is scored.
        np.save(folder / "job.npy", np.tile(rig.requests, 40))
        expected = np.tile(rig.best("squared", 1024), 40)
        nats = NatsServer(folder)
        worker = Daemon(folder, "--nats", nats.url)
        nats.start()
        try:
            worker.start()
            worker.client().execute_command("CREATE", "book", "MODEL", rig.models["squared"])
            worker.client().execute_command("ADD", "book", rig.libraries[1024].tobytes())
            wait_until(lambda: "taking jobs" in worker.log(), "the worker has joined")
            submit = [
                BIN / "glyphctl",
                "-q",
                "--server",
                worker.address,
                "submit",
                "book",
                "job.npy",
                "--output",
                "o.npy",
            ]
            ways = [
                Entrant(
                    title,
                    lambda flags=flags: subprocess.run([*submit, *flags], cwd=folder, check=True),
                    lambda _: np.array_equal(np.load(folder / "o.npy"), expected),
                )
                for title, flags in (("A socket", []), ("NATS, one worker", ["--nats", nats.url]))
            ]
            times = race(ways, rig.rounds)
            assert worker.metric("glyphd_requests_total") >= 2 * rig.rounds * len(expected)
        finally:
            nats.kill()
            worker.kill()
    rows = [[title, duration(seconds), f"{len(expected) / seconds:,.0f}"] for title, seconds in times.items()]
    table(f"glyphctl submit of {len(expected):,} requests × 1,024", ["Through", "Time", "Requests a second"], rows)
