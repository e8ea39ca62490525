"""Seeded records, and the right answers for them, worked out in NumPy."""

import numpy as np

RECORD = np.dtype(
    [("cells", "u1", 32), ("metrics", "u1", 7), ("known", "u1"), ("classes", "<u2"), ("bound", "<u2"), ("limit", "<u4")]
)
RESULT = np.dtype([("id", "<u4"), ("score", "<u2"), ("reserved", "<u2")])
NO_MATCH = 0xFFFFFFFF

# The model that scores() computes.
MODEL = 'cell = "squared"\n[metrics]\nheight = { weight = 4, power = 2, cap = 900 }\n'


def records(count, seed=0):
    """Noisy copies of 40 shapes, the same shapes for every seed."""
    shapes, rng = np.random.default_rng(99).integers(0, 16, (40, 64)), np.random.default_rng(seed)
    levels = np.clip(shapes[rng.integers(0, 40, count)] + rng.integers(-1, 2, (count, 64)), 0, 15)
    made = np.zeros(count, RECORD)
    made["cells"] = levels[:, 0::2] << 4 | levels[:, 1::2]
    made["metrics"] = rng.integers(30, 40, (count, 7))
    made["known"], made["classes"], made["bound"], made["limit"] = 0x7F, 0xFFFF, 0xFFFF, NO_MATCH
    return made


def scores(library, requests):
    """Requests x library under MODEL, for records that know their height."""
    q, c = (np.hstack([x["cells"] >> 4, x["cells"] & 15]).astype(np.float32) for x in (requests, library))
    cells = (q * q).sum(1)[:, None] + (c * c).sum(1) - 2 * q @ c.T
    height = requests["metrics"][:, :1].astype(np.int32) - library["metrics"][:, 0]
    return cells.astype(np.int32) + np.minimum(4 * height * height, 900)


def best(library, requests):
    """What SCORE gives for a library with ids from 0, where only `bound` restricts."""
    table = scores(library, requests)
    results = np.zeros(len(requests), RESULT)
    results["score"] = np.minimum(table.min(1), requests["bound"])
    results["id"] = np.where(table.min(1) < requests["bound"], table.argmin(1), NO_MATCH)
    return results
