"""The records and models to time: real glyphs where they are at hand, and otherwise made-up ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomllib
from support.daemon import ROOT
from support.oracle import NO_MATCH, RECORD

SIZES = (1024, 65536)
REQUESTS = 78000
LABELS = 60
METRICS = ("height", "width", "area", "aspect", "top", "bottom", "bearing")


@dataclass
class Workload:
    description: str
    requests: np.ndarray
    libraries: dict[int, np.ndarray]
    models: dict[str, str]

    def vectors(self, records: np.ndarray) -> np.ndarray:
        """71 values whose squared distance is the score under the squared model."""
        costs = tomllib.loads(self.models["squared"])["metrics"]
        scaled = records["metrics"] * np.sqrt([costs[name][1] for name in METRICS])
        return np.hstack([records["cells"] >> 4, records["cells"] & 15, scaled])

    def labels(self, library: np.ndarray) -> list[int]:
        """For each entry, the nearest of the library's first 60."""
        vectors = self.vectors(library)
        namers = vectors[:LABELS]
        return np.rint((namers * namers).sum(1) - 2 * vectors @ namers.T).argmin(1).tolist()


def load(folder: Path, thinning: int) -> Workload:
    """Only one in `thinning` of the requests is kept."""
    workload = _real(folder) if (folder / "raw").is_dir() else _synthetic(folder)
    workload.requests = workload.requests[::thinning].copy()
    workload.models["default"] = (ROOT / "config" / "default-model.toml").read_text()
    workload.models["hamming"] = 'cell = "hamming"'
    return workload


def random_records(count: int, seed: int, with_metrics: bool = False) -> np.ndarray:
    rng, made = np.random.default_rng(seed), np.zeros(count, RECORD)
    made["cells"], made["metrics"] = rng.integers(0, 256, (count, 32), "u1"), rng.integers(0, 256, (count, 7), "u1")
    made["known"], made["classes"], made["bound"], made["limit"] = 127 * with_metrics, 0xFFFF, 0xFFFF, NO_MATCH
    return made


def _real(folder: Path) -> Workload:
    return Workload(
        f"real glyphs, from {folder / 'raw'}",
        np.load(folder / "raw" / "requests.npy"),
        {size: np.load(folder / "raw" / f"library-{size}.npy") for size in SIZES},
        {name: (folder / f"{name}.toml").read_text() for name in ("squared", "irregular")},
    )


def _synthetic(folder: Path) -> Workload:
    rng, steps, levels = np.random.default_rng(0), np.arange(256), np.arange(16)
    apart = levels[:, None] - levels

    def model(cell: np.ndarray, metrics: list[np.ndarray]) -> str:
        rows = (f"{name} = {costs.astype(int).tolist()}\n" for name, costs in zip(METRICS, metrics, strict=True))
        return f"cell = {cell.astype(int).tolist()}\n[metrics]\n{''.join(rows)}"

    uneven_cells = np.where(apart > 0, 10, 7) * abs(apart) ** 1.2 + rng.integers(0, 4, (16, 16)) * (apart != 0)
    uneven_metrics = [np.minimum(4 * steps**1.4, 800) + rng.integers(0, 6, 256) * (steps > 0) for _ in METRICS]
    return Workload(
        f"SYNTHETIC, since there is no {folder / 'raw'} (set GLYPHD_TEST_DATA). Real glyphs give other figures",
        _worn_shapes(REQUESTS, 1),
        {size: _worn_shapes(size, size) for size in SIZES},
        {"squared": model(apart**2, [steps**2] * len(METRICS)), "irregular": model(uneven_cells, uneven_metrics)},
    )


def _worn_shapes(count: int, seed: int) -> np.ndarray:
    """Copies of 120 blotchy shapes, some far commoner than others, each with its own weight of ink and noise."""
    founder, rng = np.random.default_rng(0), np.random.default_rng(seed)
    shapes = np.kron(founder.normal(6, 6, (120, 4, 4)), np.ones((2, 2))).reshape(120, 64)
    shapes += founder.normal(0, 3, shapes.shape)
    sizes = founder.integers(20, 70, (120, len(METRICS)))
    chosen = (120 * rng.random(count) ** 3).astype(int)
    ink = shapes[chosen] + rng.normal(0, 1, (count, 1)) + rng.normal(0, 1.3, (count, 64))
    cells = np.clip(np.rint(ink), 0, 15).astype(np.uint8)
    made = random_records(count, seed, with_metrics=True)
    made["cells"] = cells[:, 0::2] << 4 | cells[:, 1::2]
    made["metrics"] = sizes[chosen] + rng.integers(-2, 3, (count, len(METRICS)))
    return made
