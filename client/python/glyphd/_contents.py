"""Turns glyphs into the records for one library, and refuses those whose answers would look fine and mean little."""

import re
import struct
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import LOOSEST, warn
from ._records import ENCODER, METRICS, RECORD, levels, packed_codes, records, whole_numbers

Origin = Literal["encoder", "grids", "codes", "other"]

_SAMPLE = 32
_ASPECT = 1 << METRICS.index("aspect")  # The only metric that a lone image has
_RESTRICTIONS = struct.Struct("<40xHHI")  # A record's classes, bound and limit
_KNOWN = slice(39, None, RECORD.itemsize)


def _sample_of(glyphs: NDArray[np.void]) -> NDArray[np.void]:
    return glyphs if len(glyphs) <= _SAMPLE else glyphs[:: len(glyphs) // _SAMPLE]


def _origin_of(sample: NDArray[np.void]) -> Origin:
    """How records seem to have been made."""
    if not sample["cells"].any():
        return "other"
    ink = levels(sample[sample["cells"].any(axis=1)]).astype(float)
    if not sample["known"].any():
        return "codes" if (ink == 0).mean() < 0.15 else "grids"  # A glyph's grid is a quarter paper, or more
    # The encoder always knows the aspect, and scales the levels to a root mean square of 6.5 before it caps them.
    scales = np.sqrt((ink**2).mean(axis=(1, 2)))
    scaled = ((scales > 5.5) & (scales < 6.8)).mean() > 0.8
    return "encoder" if scaled and (sample["known"] & _ASPECT).any() else "other"


def _code_bytes(sample: NDArray[np.void]) -> int:
    """The width of the codes in these records, which zeros fill up; or 0 where they do not show it."""
    width = int(np.nonzero(sample["cells"])[1].max(initial=-1)) + 1
    return width if len(sample) >= 4 and width >= 8 and (sample["cells"][:, :width] != 0).mean() > 0.9 else 0


def _warn_of_zeros(glyphs: NDArray[np.void], names: tuple[str, ...]) -> None:
    """Of any record without classes, and of another field that was left at zero throughout."""
    for name in names:
        values = glyphs[name]
        if not (values.min() if name == "classes" else values[0] or values.any()):
            warn(f"records whose `{name}` is 0 match nothing; glyphd.records(cells) fills in the defaults")
            return


class Contents:
    """What a library is meant for, judged by its model, its encoder's name and a few of its entries."""

    def __init__(self, model: str, encoder: str, sample: NDArray[np.void]) -> None:
        self._origin: Origin = "encoder" if encoder == ENCODER else "other" if encoder else _origin_of(sample)
        self._counts_bits = bool(re.search(r"""^\s*cell\s*=\s*["']hamming""", model, re.MULTILINE))
        self._may_be_64_bits = self._counts_bits and not sample["cells"][:, 8:].any()
        self._code_bytes = _code_bytes(sample) if self._counts_bits else 0
        self._refuses_images = self._counts_bits and not encoder
        for_images = not encoder and '"squared"' in model and "[metrics]" in model
        self._may_be_for_codes = for_images and (self._origin == "codes" or not len(sample))

    @staticmethod
    def ids_to_sample(next_id: int) -> NDArray[np.uint32]:
        return np.arange(0, next_id, max(next_id // _SAMPLE, 1)).astype(np.uint32)

    def checked(
        self, glyphs: ArrayLike, bound: ArrayLike | None, radius: ArrayLike | None, entries: bool
    ) -> NDArray[np.void]:
        """A flat array, which is `glyphs` itself where that will do. For one record, microseconds count."""
        if radius is not None:
            if bound is not None:
                raise TypeError("give radius or bound, not both: radius=r means bound=r + 1")
            bound = whole_numbers("radius", radius, "<u2", LOOSEST - 1) + 1
        array = np.asarray(glyphs)
        if array.dtype != RECORD:
            array = records(self._cells(array), bound=bound)
        elif bound is not None:
            array = records(array, bound=bound)
        elif array.ndim != 1:
            array = array.reshape(-1)
        if not len(array):
            return array

        sample = _sample_of(array)
        raw = sample.tobytes()
        if sample is not array or not all(map(all, _RESTRICTIONS.iter_unpack(raw))):
            _warn_of_zeros(array, ("classes",) if entries else ("classes", "limit", *["bound"] * (bound is None)))
        if any(raw[_KNOWN]):
            if self._origin == "grids" and _origin_of(sample) == "encoder":
                raise ValueError(
                    "these records come from the encoder, but the library holds raw grids or codes, so the matches "
                    "would be wrong: pass the same as you filled it with, or fill it with glyphd.encode(images)"
                )
            if self._refuses_images and set(raw[_KNOWN]) == {_ASPECT} and _origin_of(sample) == "encoder":
                raise ValueError(
                    "the library's model counts the bits of codes, but these have been through the encoder, which "
                    "blurs them as pictures: pass the bits themselves"
                )
        elif self._origin == "encoder":
            raise ValueError(
                "the library was made by the encoder, which centres and scales each glyph, but these are raw grids, "
                "so the matches would be wrong: pass glyphd.encode(images)"
            )
        elif self._may_be_for_codes and _origin_of(sample) == "codes":
            warn(
                "these look like binary codes, but the library's model is for images, so scores do not count bits: "
                'make it with model="hamming", or call remodel'
            )
        return array

    def _cells(self, glyphs: NDArray[Any]) -> NDArray[Any]:
        """Packs what can only be codes, and passes the rest on."""
        grids = glyphs.shape[-2:] == (8, 8) and glyphs.dtype.kind in "iuf"
        if grids and self._may_be_64_bits and ((glyphs == 0) | (glyphs == 1)).all():
            glyphs = glyphs != 0  # As a dHash is, where the library holds no ink levels
        codes = packed_codes(glyphs, expected=self._counts_bits)
        if codes is not None and not self._counts_bits:
            raise ValueError(
                "these are binary codes, but the library's model does not count bits: make it with "
                'model="hamming", or call remodel; for images, pass glyphd.encode(x)'
            )
        if codes is not None and codes.shape[1] < self._code_bytes:
            raise ValueError(
                f"these codes have {8 * codes.shape[1]} bits, but the library's have {8 * self._code_bytes}"
            )
        cells = glyphs if codes is None else np.pad(codes, ((0, 0), (0, 32 - codes.shape[1])))
        if 0 < self._code_bytes < 32 and records(cells)["cells"][:, self._code_bytes :].any():
            raise ValueError(
                f"these are wider than the library's codes, which have {8 * self._code_bytes} bits: pass those as "
                "packed bytes or as booleans"
            )
        return cells
