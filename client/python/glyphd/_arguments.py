"""How Client and Matcher check and convert their arguments, and the slips that they warn of."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._records import ENCODER, METRICS, RECORD, levels, records, whole_numbers

File = str | os.PathLike[str]
Ids = int | Iterable[int] | NDArray[Any]
Labels = Iterable[str | int | None] | NDArray[Any]

_NAMED_MODELS = ("squared", "absolute", "hamming")
_LOOSEST = 0xFFFF
# With the loosest bound, everything would fall into the first cluster.
_LEARN_BOUND = 250
_SAMPLE = 32


def warn(message: str) -> None:
    """Points at the line of the user's program, however deep in our packages this is called."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") in ("glyphd", "glyphd_engine"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def model_text(model: File) -> str:
    """The TOML of a model that is given by its name, as a Path, or as TOML already."""
    if isinstance(model, os.PathLike):
        return Path(model).read_text("utf-8-sig")
    if isinstance(model, str) and re.fullmatch(r"[\w./-]+", model):
        if model.lower() not in _NAMED_MODELS:
            raise Error(
                "ERR", f"no model is named {model!r}: give one of {_NAMED_MODELS}, TOML text, or a pathlib.Path"
            )
        return f'cell = "{model.lower()}"'
    return model


def id_array(ids: Ids) -> NDArray[np.uint32]:
    """Keeps their shape, but has at least one dimension. Results stand for their ids."""
    values = np.atleast_1d(list(ids) if isinstance(ids, Iterable) and not isinstance(ids, np.ndarray) else ids)
    return whole_numbers("ids", values["id"] if "id" in (values.dtype.names or ()) else values, "<u4")


def shaped_like(ids: NDArray[Any], labels: list[str | None]) -> list[Any]:
    return labels if ids.ndim == 1 else list(np.array(labels, object).reshape(ids.shape).tolist())


def label_list(labels: Labels | None, count: int) -> list[str | bytes]:
    """Empty, or one for each record."""
    if labels is None:
        return []
    if isinstance(labels, str | bytes):
        raise TypeError("labels must be a list with one label per record, not a single string")
    if (shape := getattr(labels, "shape", ()))[1:]:
        raise ValueError(f"labels must be flat, not of shape {shape}: pass np.ravel(labels)")
    words = ["" if label is None else label if isinstance(label, bytes) else str(label) for label in labels]
    if len(words) != count:
        raise ValueError(f"{len(words)} labels for {count} records")
    return words


def note_bytes(notes: Mapping[str, bytes | None]) -> dict[str, bytes]:
    if any(name.upper() == "IF" for name in notes):
        raise ValueError("a note cannot be named IF")
    return {name: note or b"" for name, note in notes.items()}


def top_count(k: int) -> int:
    if np.ndim(k):
        raise TypeError("k comes before the glyphs, as in top(5, glyphs)")
    if not 1 <= k <= 256:
        raise Error("ERR", f"k must be from 1 to 256, not {k}; within() and scores() have no such limit")
    return k


def grey_pixels(image: ArrayLike) -> NDArray[np.uint8]:
    try:
        pixels = whole_numbers("pixels", image, "u1")
        if pixels.ndim != 2:
            raise ValueError(f"the image must be grey, height x width, not shape {pixels.shape}")
    except (TypeError, ValueError) as refusal:
        raise type(refusal)(f"{refusal}; for any other, pass glyphd.encode(images) to score() or top()") from None
    return pixels


def for_sending(
    glyphs: ArrayLike,
    bound: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    needed: Iterable[str] = ("classes", "bound", "limit"),
) -> NDArray[np.void]:
    """Warns of any record without classes, and of another `needed` field that was left at zero throughout."""
    if radius is not None:
        if bound is not None:
            raise TypeError("give radius or bound, not both: radius=r means bound=r + 1")
        bound = whole_numbers("radius", radius, "<u2", _LOOSEST - 1) + 1
    array = np.asarray(glyphs)
    if array.dtype != RECORD or bound is not None:
        array = records(array, bound=bound)
    array = array.reshape(-1)
    for name in needed if len(array) else ():
        values = array[name]
        filled = values.min() if name == "classes" else values[0] or values.any()
        if not filled and (name != "bound" or bound is None):
            warn(f"records whose `{name}` is 0 match nothing; glyphd.records(cells) fills in the defaults")
            break
    return array


def for_within(
    glyphs: ArrayLike, bound: ArrayLike | None, radius: ArrayLike | None, ids: Ids | None
) -> NDArray[np.void]:
    requests = for_sending(glyphs, bound, radius)
    if bound is None and radius is None and ids is None and len(requests) and (requests["bound"] == _LOOSEST).all():
        warn(
            "within() without a radius gives the whole library for every glyph: pass radius=, the largest score wanted"
        )
    return requests


def for_learning(glyphs: ArrayLike, bound: ArrayLike | None, radius: ArrayLike | None) -> NDArray[np.void]:
    requests = for_sending(glyphs, bound, radius)
    if bound is not None or radius is not None:
        return requests
    return records(requests, bound=np.where(requests["bound"] == _LOOSEST, _LEARN_BOUND, requests["bound"]))


Origin = Literal["encoder", "grids", "codes", "other"]


def _origin_of(glyphs: NDArray[np.void]) -> Origin:
    """How records seem to have been made, judged by a few of them."""
    sample = glyphs[:: max(len(glyphs) // _SAMPLE, 1)]
    if not sample["cells"].any():
        return "other"
    ink = levels(sample[sample["cells"].any(axis=1)]).astype(float)
    if not sample["known"].any():
        return "codes" if (ink == 0).mean() < 0.15 else "grids"  # A glyph's grid is a quarter paper, or more
    # The encoder always knows the aspect, and scales the levels to a root mean square of 6.5 before it caps them.
    scales = np.sqrt((ink**2).mean(axis=(1, 2)))
    scaled = ((scales > 5.5) & (scales < 6.8)).mean() > 0.8
    return "encoder" if scaled and (sample["known"] & 1 << METRICS.index("aspect")).any() else "other"


@dataclass(frozen=True)
class Expectation:
    """What a library seems to be meant for."""

    origin: Origin
    model_is_for_images: bool

    @staticmethod
    def ids_to_sample(next_id: int) -> list[int]:
        return list(range(0, next_id, max(next_id // _SAMPLE, 1)))

    @staticmethod
    def of(model: str, encoder: str, sample: NDArray[np.void]) -> "Expectation":
        origin: Origin = "encoder" if encoder == ENCODER else "other" if encoder else _origin_of(sample)
        return Expectation(origin, not encoder and '"squared"' in model and "[metrics]" in model)

    def check(self, glyphs: NDArray[np.void]) -> None:
        """Warns where glyphs would get answers that look fine and mean little."""
        has_metrics = glyphs["known"][:: max(len(glyphs) // _SAMPLE, 1)].any()
        if not (self.origin == "grids" if has_metrics else self.origin == "encoder" or self.model_is_for_images):
            return  # The usual case, decided cheaply
        given = _origin_of(glyphs)
        if self.origin == "encoder" and given in ("grids", "codes"):
            warn(
                "the library was made by the encoder, which centres and scales each glyph, but these are raw grids, "
                "so many matches will be wrong: pass glyphd.encode(images)"
            )
        elif self.origin == "grids" and given == "encoder":
            warn(
                "these records come from the encoder, but the library holds raw grids, so many matches will be wrong: "
                "fill it with glyphd.encode(images) too"
            )
        elif given == "codes" and self.model_is_for_images:
            warn(
                "these look like binary codes, but the library's model is for images, so scores do not count bits: "
                'make it with model="hamming", or call remodel'
            )
