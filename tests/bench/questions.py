"""The other questions, against SCORE."""

import numpy as np
from in_process import serial_learn
from race import Entrant, at_least, at_most, duration, race, table
from rig import bulk, bulk_each, command, equal_to
from support.oracle import NO_MATCH, RESULT


def all_scores(rig):
    """Requests × library-1024 under the model of squares. Whole numbers this small are exact as doubles."""
    q, c = rig.workload.vectors(rig.requests), rig.workload.vectors(rig.libraries[1024])
    return np.rint((q * q).sum(1)[:, None] + (c * c).sum(1) - 2 * q @ c.T).astype(np.int64)


def results_of(keys):
    """From score << 32 | id."""
    results = np.zeros(keys.shape, RESULT)
    results["id"], results["score"] = (
        np.where(keys >> 32 < 65535, keys & NO_MATCH, NO_MATCH),
        np.minimum(keys >> 32, 65535),
    )
    return results


def questions(rig):
    name, requests = rig.library("squared", 1024), rig.requests
    keys = all_scores(rig) << 32 | np.arange(1024)
    near, fussy = requests.copy(), requests.copy()
    near["bound"], fussy["bound"] = 100, 200

    best_five = results_of(np.sort(np.partition(keys, 5)[:, :5]))
    lists = b"".join(bulk(results_of(np.sort(row[row < 100 << 32])).tobytes()) for row in keys)
    ids = np.random.default_rng(1).integers(0, 1024, (len(requests), 64)).astype("<u4")
    listed = b"".join(
        command("SCORE", name, q.tobytes(), "IDS", own.tobytes()) for q, own in zip(requests, ids, strict=True)
    )
    best_listed = results_of(np.take_along_axis(keys, ids, 1).min(1))
    learned = serial_learn(rig.models["squared"], fussy)
    # The library is dropped and made anew inside the timing, so that every run starts from an empty one.
    create = command("CREATE", "learned", "MODEL", rig.models["squared"])
    rig.client.execute_command("CREATE", "learned")
    learn = command("DROP", "learned") + create + command("LEARN", "learned", fussy.tobytes())

    entrants = [
        rig.packed("SCORE", name, rig.best("squared", 1024)),
        rig.through_socket("TOP 5", command("TOP", name, 5, requests.tobytes()), bulk(best_five.tobytes())),
        rig.through_socket(
            "WITHIN, bound 100", command("WITHIN", name, near.tobytes()), b"*%d\r\n" % len(near) + lists
        ),
        rig.through_socket("A command per record, with its own 64 IDS", listed, bulk_each(best_listed)),
        rig.through_socket("LEARN, bound 200, durable", learn, b"+OK\r\n" * 2 + bulk(learned.tobytes()), repeats=2),
        Entrant("The same by a serial loop", lambda: serial_learn(rig.models["squared"], fussy), equal_to(learned)),
    ]
    times = race(entrants, min(rig.rounds, 3))
    rows = [[way, duration(time)] for way, time in times.items()]
    score, *others, ours, serial = times.values()
    for row, time, goal in zip(rows[1:4], others, (3, 3, 8), strict=True):
        row.append(at_most(time / score, goal) + " of SCORE's time")
    rows[4].append(at_least(serial / ours, 30) + f" the serial loop; {learned['id'].max() + 1:,} entries added")
    table(f"{len(requests):,} requests × 1,024 candidates, squared model, end to end", ["Question", "Time", ""], rows)
