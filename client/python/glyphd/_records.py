"""Records and results as NumPy arrays, whose bytes are the bytes on the wire."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

RECORD = np.dtype(
    [("cells", "u1", 32), ("metrics", "u1", 7), ("known", "u1"), ("classes", "<u2"), ("bound", "<u2"), ("limit", "<u4")]
)
RESULT = np.dtype([("id", "<u4"), ("score", "<u2"), ("reserved", "<u2")])
METRICS = ("height", "width", "area", "aspect", "top", "bottom", "bearing")
NO_MATCH = 0xFFFFFFFF
ENCODER = "glyphd-1"

_DEFAULTS = {"classes": 0xFFFF, "bound": 0xFFFF, "limit": 0xFFFFFFFF}


def whole_numbers(name: str, values: ArrayLike, dtype: DTypeLike, highest: int | None = None) -> NDArray[Any]:
    """Converts without NumPy's silent wrapping and rounding."""
    array = np.asarray(values)
    highest = int(np.iinfo(np.dtype(dtype).name).max) if highest is None else highest
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) <= highest:
        raise ValueError(f"{name} must be from 0 to {highest}, not from {array.min()} to {array.max()}")
    return array.astype(dtype, copy=False)


def packed_codes(glyphs: NDArray[Any], expected: bool = False) -> NDArray[np.uint8] | None:
    """The n x 8 to 32 bytes of codes that are given as bits, as 64-bit words or as under 32 bytes; else None.

    Where codes are `expected`, what would be codes of another width is refused as that.
    """
    kind, shape = glyphs.dtype.kind, glyphs.shape
    if kind not in "biuf" or not 1 <= glyphs.ndim <= 3 or not shape[-1] or (shape[-1] == 32 and glyphs.ndim < 3):
        return None
    if kind != "b" and shape[-2:] == (8, 8) and (glyphs.ndim == 3 or glyphs.max() <= 15):
        return None  # Ink levels
    rows = glyphs[None] if glyphs.ndim == 1 or shape in ((8, 8), (16, 16)) else glyphs
    size = math.prod(rows.shape[1:])
    if kind == "u" and glyphs.itemsize == 8 and (glyphs.ndim == 1 or glyphs.max(initial=0) > 255):
        words = glyphs[:, None] if glyphs.ndim == 1 else glyphs
        codes, bits = np.ascontiguousarray(words, ">u8").view("u1"), 64 * math.prod(words.shape[1:])
    elif (kind == "b" or size > 32) and ((glyphs == 0) | (glyphs == 1)).all():
        codes, bits = np.packbits(rows.reshape(len(rows), size) != 0, axis=1), size
    elif expected and glyphs.ndim == 1 and np.abs(glyphs).max() > 255:
        raise ValueError(
            f"64-bit codes are uint64, not {glyphs.dtype}: pass np.array([int(c) % 2**64 for c in x], 'u8')"
        )
    elif kind in "iu" and glyphs.ndim <= 2 and (expected or 8 <= shape[-1] < 32):
        codes, bits = whole_numbers("the bytes of codes", np.atleast_2d(glyphs), "u1"), 8 * shape[-1]
    elif expected:
        raise ValueError(f"bits are 0 or 1, not from {glyphs.min():g} to {glyphs.max():g}: pass x > 0")
    else:
        return None
    if 64 <= bits <= 256:
        return codes.reshape(len(codes), -(-bits // 8))
    if expected:
        raise ValueError(f"codes of {bits} bits are too {'wide' if bits > 256 else 'narrow'}: a record holds 64 to 256")
    return None


def _advice(glyphs: NDArray[Any]) -> str:
    """The call that turns an array which is refused into glyphs, in one step."""
    flat = glyphs.ndim == 2 and glyphs.shape[1] >= 64
    if glyphs.dtype.kind in "SU":
        as_bytes = 'bytes.fromhex("".join(x))' if glyphs.dtype.kind == "U" else "np.asarray(x).tobytes()"
        return f'for codes, pass np.frombuffer({as_bytes}, "u1").reshape(len(x), -1)'
    if glyphs.dtype == np.uint8 and glyphs.ndim == 2 and glyphs.shape[1] > 32 and glyphs.max(initial=0) > 16:
        return f"as packed codes, {8 * glyphs.shape[1]} bits are too wide (256 fit); for images, see glyphd.encode"
    side = math.isqrt(glyphs.shape[1]) if flat else 0
    shaped = f"x.reshape(-1, {side}, {side})" if flat and side**2 == glyphs.shape[1] else "x"
    advice = f"for images of any size and dtype, pass glyphd.encode({shaped})"
    if (glyphs.shape[-2:] == (8, 8) or (flat and glyphs.shape[1] == 64)) and glyphs.dtype.kind in "biuf":
        advice += (
            f'; to use the cells as they are, pass ({shaped} / {glyphs.max(initial=1):g} * 15).round().astype("u1")'
        )
    return advice


def _packed_cells(glyphs: NDArray[Any]) -> NDArray[Any]:
    if (codes := packed_codes(glyphs)) is not None:
        return np.pad(codes, ((0, 0), (0, 32 - codes.shape[1])))
    try:
        if glyphs.shape[-2:] == (8, 8):
            cells = whole_numbers("ink levels", glyphs, "u1", 15).reshape(-1, 64)
            return np.asarray(cells[:, 0::2] << 4 | cells[:, 1::2])
        if glyphs.shape[-1:] == (32,) and glyphs.ndim <= 2:
            return whole_numbers("packed cells", glyphs, "u1").reshape(-1, 32)
        if glyphs.shape == (0,):
            return np.zeros((0, 32), "u1")
        raise ValueError(
            f"glyphs must be records, n x 8 x 8 ink levels, or codes of 64 to 256 bits, not shape {glyphs.shape}"
        )
    except (TypeError, ValueError) as refusal:
        raise type(refusal)(f"{refusal}; {_advice(glyphs)}") from None


def records(
    glyphs: ArrayLike,
    *,
    metrics: ArrayLike | None = None,
    known: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    bound: ArrayLike | None = None,
    limit: ArrayLike | None = None,
) -> NDArray[np.void]:
    """Makes a new array of RECORD from records, n x 8 x 8 ink levels (0-15), n x 32 packed bytes, or binary codes.

    A code has 64 to 256 bits, as bits, bytes or uint64, the highest first, and is filled up with zeros.

    Each keyword is one value for all, or one per record. What neither it nor `glyphs` gives restricts nothing, and
    metrics count as known where they are given.
    """
    array = np.asarray(glyphs)
    fields: dict[str, Any]
    if array.dtype == RECORD:
        fields = {}
    elif array.dtype.names is None:
        fields = {"cells": _packed_cells(array)}
    elif "cells" in array.dtype.names:
        fields = {name: array.reshape(-1)[name] for name in array.dtype.names if name in (RECORD.names or ())}
    else:
        raise ValueError(f"records have a field 'cells'; these have {', '.join(array.dtype.names)}")
    if metrics is not None or ("metrics" in fields and "known" not in fields):
        fields["known"] = (1 << len(METRICS)) - 1
    given = {"metrics": metrics, "known": known, "classes": classes, "bound": bound, "limit": limit}
    fields.update({name: value for name, value in given.items() if value is not None})

    if array.dtype == RECORD:
        made = array.view(f"V{RECORD.itemsize}").flatten().view(RECORD)  # As bytes: NumPy copies fields one by one
    else:
        made, fields = np.zeros(len(fields["cells"]), RECORD), _DEFAULTS | fields
    for name, value in fields.items():
        made[name] = whole_numbers(name, value, RECORD[name].base)
    return made


def levels(glyphs: ArrayLike) -> NDArray[np.uint8]:
    """The n x 8 x 8 ink levels of records."""
    cells = records(glyphs)["cells"]
    return np.stack([cells >> 4, cells & 15], axis=-1).reshape(-1, 8, 8)


def table(results: NDArray[np.void] | Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    """The results of score(), top() or within() as a row for each match, which pandas.DataFrame takes.

    Its fields are `request` and `rank`, which count from 0, and the match's `id` and `score`.
    """
    if isinstance(results, np.ndarray):
        counts, flat = np.full(len(results), math.prod(results.shape[1:])), results.ravel()
    else:
        counts, flat = np.array([len(each) for each in results], int), np.concatenate([np.empty(0, RESULT), *results])
    rows = np.empty(len(flat), [("request", "<i8"), ("rank", "<i8"), ("id", "<u4"), ("score", "<u2")])
    rows["request"] = np.repeat(np.arange(len(counts)), counts)
    rows["rank"] = np.arange(len(flat)) - np.repeat(np.cumsum(counts) - counts, counts)
    rows["id"], rows["score"] = flat["id"], flat["score"]
    return np.asarray(rows[rows["id"] != NO_MATCH])
