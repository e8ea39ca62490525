"""How arguments other than glyphs are checked and converted."""

import operator
import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._records import METRICS, whole_numbers

File = str | os.PathLike[str]
Ids = int | Iterable[int] | NDArray[Any]
Labels = Iterable[str | int | float | None] | NDArray[Any]
Model = File | ArrayLike | Mapping[str, ArrayLike]

LOOSEST = 0xFFFF
_NAMED_MODELS = ("squared", "absolute", "hamming")


def warn(message: str) -> None:
    """Points at the line of the user's program, however deep in our packages this is called."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") in ("glyphd", "glyphd_engine"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def _toml_of_table(name: str, costs: ArrayLike) -> str:
    if name == "cell" and isinstance(costs, str):
        return f'cell = "{costs}"'
    table = whole_numbers(f"the costs of {name}", costs, "<u2")
    if table.shape not in ([(16, 16)] if name == "cell" else [(256,), (511,)]):
        raise ValueError(f"{name} takes {'16 x 16' if name == 'cell' else '256 or 511'} costs, not shape {table.shape}")
    return f"{name} = {str(table.tolist()).replace(' ', '')}"


def model_text(model: Model) -> str:
    """The TOML of a model that is given by its name, as a Path, as its tables, or as TOML already."""
    if not isinstance(model, str | os.PathLike):
        tables = dict(model) if isinstance(model, Mapping) else {"cell": model}
        if "cell" not in tables or not set(tables) <= {"cell", *METRICS}:
            raise ValueError(f"a model has a table 'cell', and any of {METRICS}; this has {tuple(tables)}")
        lines = [_toml_of_table(name, tables[name]) for name in ("cell", *METRICS) if name in tables]
        return "\n".join([lines[0], "[metrics]", *lines[1:]]) if lines[1:] else lines[0]
    if isinstance(model, os.PathLike):
        return Path(model).read_text("utf-8-sig")
    if re.fullmatch(r"[\w./-]+", model):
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


def _label_text(label: Any) -> str:
    """A missing value is no label. One in a column makes floats of its neighbours, so 1.0 is "1"."""
    if isinstance(label, bytes):
        return label.decode()
    if isinstance(label, float | np.floating):
        return "" if np.isnan(label) else str(int(label) if float(label).is_integer() else label)
    pandas = sys.modules.get("pandas")
    missing = label is None or label is np.ma.masked or (pandas and (label is pandas.NA or label is pandas.NaT))
    return "" if missing else str(label)


def label_list(labels: Labels | None, count: int) -> list[str]:
    """Empty, or one for each record."""
    if labels is None:
        return []
    if isinstance(labels, str | bytes):
        raise TypeError("labels must be a list with one label per record, not a single string")
    if (shape := getattr(labels, "shape", ()))[1:]:
        raise ValueError(f"labels must be flat, not of shape {shape}: pass np.ravel(labels)")
    words = [label if type(label) is str else _label_text(label) for label in labels]
    if len(words) != count:
        raise ValueError(f"{len(words)} labels for {count} records")
    return words


def top_count(k: int) -> int:
    if not isinstance(k, int) and np.ndim(k):
        raise TypeError("k comes before the glyphs, as in top(5, glyphs)")
    if not 1 <= k <= 256:
        raise Error("ERR", f"k must be from 1 to 256, not {k}; within() and scores() have no such limit")
    return operator.index(k)


def grey_pixels(image: ArrayLike) -> NDArray[np.uint8]:
    try:
        pixels = whole_numbers("pixels", image, "u1")
        if pixels.ndim != 2:
            raise ValueError(f"the image must be grey, height x width, not shape {pixels.shape}")
    except (TypeError, ValueError) as refusal:
        raise type(refusal)(f"{refusal}; for any other, pass glyphd.encode(images) to score() or top()") from None
    return np.ascontiguousarray(pixels)
