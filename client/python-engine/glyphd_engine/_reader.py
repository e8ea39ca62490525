"""Learns a typeface from pages and their transcriptions, and reads other pages."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from glyphd._arguments import File, warn
from glyphd._errors import Error
from glyphd._records import ENCODER
from numpy.typing import NDArray

from . import _native
from ._images import Image, grey_image, is_one_image
from ._matcher import Matcher

Pages = File | Image | Iterable[File | Image]
Progress = Callable[[float], object]


class Box(NamedTuple):
    """In pixels from the top left, as Pillow's crop() takes it."""

    left: int
    top: int
    right: int
    bottom: int


class Rival(NamedTuple):
    id: int
    label: str
    score: int


@dataclass(slots=True)
class Character:
    """A ligature is one character. `confidence` is the chance that it is right, and `rivals` have other labels."""

    label: str
    box: Box
    confidence: float
    id: int
    score: int
    rivals: list[Rival] = field(repr=False)


@dataclass(slots=True)
class Word:
    text: str
    box: Box
    confidence: float
    characters: list[Character] = field(repr=False)


@dataclass(slots=True)
class Line:
    """`baseline` is points (x, y) from the left, and `text_size` the height of the short letters."""

    text: str
    box: Box
    confidence: float
    baseline: list[tuple[int, int]]
    text_size: float
    words: list[Word] = field(repr=False)


@dataclass(slots=True)
class Region:
    """A column, or a block such as a heading."""

    box: Box
    lines: list[Line] = field(repr=False)


@dataclass(slots=True)
class Page:
    """`number` counts from 0 within `source`. `quarter_turns`, clockwise, make the text upright. `error_rate` is known
    where the page has a transcription. If `error` is not empty, it says why the page gave nothing."""

    source: str
    number: int
    width: int
    height: int
    quarter_turns: int
    confidence: float
    error_rate: float | None
    warnings: list[str]
    error: str
    text: str = field(repr=False)
    regions: list[Region] = field(repr=False)

    @property
    def lines(self) -> list[Line]:
        return [line for region in self.regions for line in region.lines]

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]


@dataclass(slots=True)
class LearntPage:
    """Of its transcription's `characters`, `aligned` were found. They `added` entries, in place of those `removed`,
    which the same page had given before. If `error` is not empty, it says why the page taught nothing."""

    source: str
    number: int
    characters: int
    aligned: int
    added: int
    removed: int
    warnings: list[str]
    error: str


def _character(label: str, box: Any, confidence: float, entry: int, score: int, rivals: list[Any]) -> Character:
    return Character(label, Box(*box), confidence, entry, score, [Rival(*rival) for rival in rivals])


def _word(text: str, box: Any, confidence: float, characters: list[Any]) -> Word:
    return Word(text, Box(*box), confidence, [_character(*character) for character in characters])


def _line(text: str, box: Any, confidence: float, baseline: list[Any], text_size: float, words: list[Any]) -> Line:
    return Line(text, Box(*box), confidence, baseline, text_size, [_word(*word) for word in words])


def _page(fields: Any) -> Page:
    page = Page(*fields)
    page.regions = [Region(Box(*box), [_line(*line) for line in lines]) for box, lines in fields[-1]]
    return page


def _warn_of_what_a_path_would_give(image: Any, alone: bool) -> None:
    if alone and (frames := getattr(image, "n_frames", 1)) > 1 and image.tell() == 0:
        warn(f"only the first of the image's {frames} pages is taken: pass its path for all")
    across, down = getattr(image, "info", {}).get("dpi", (1, 1))
    if max(across, down) > 1.1 * min(across, down) > 0:
        warn("the image's pixels are not square: pass its path, so that they are evened out")


def _inputs(
    pages: Any, texts: str | Iterable[str | None] | None
) -> list[tuple[Path | None, NDArray[np.uint8] | None, str, str | None]]:
    several = isinstance(pages, Iterable) and not isinstance(pages, str)
    listed = list(pages) if several and not (isinstance(pages, np.ndarray) and is_one_image(pages)) else [pages]
    if not listed:
        raise ValueError("no pages were given")
    transcriptions = [None] * len(listed) if texts is None else [texts] if isinstance(texts, str) else list(texts)
    if len(transcriptions) != len(listed):
        raise ValueError(f"{len(transcriptions)} texts for {len(listed)} pages")
    inputs: list[tuple[Path | None, NDArray[np.uint8] | None, str, str | None]] = []
    for position, (page, text) in enumerate(zip(listed, transcriptions, strict=True)):
        if not isinstance(text, str | None):
            raise TypeError(f"a text is the transcription itself, as a str, not {type(text).__name__}")
        if isinstance(page, str | os.PathLike):
            os.stat(page)  # For Python's own error
            inputs.append((Path(page), None, "", text))
        else:
            _warn_of_what_a_path_would_give(page, alone=listed[0] is pages)
            inputs.append((None, grey_image(page), f"image {position}", text))
    return inputs


def _report(pages: Sequence[Page | LearntPage]) -> None:
    """One bad page does not lose the others, but it is not passed over in silence."""
    if pages and all(page.error for page in pages):
        raise Error("ERR", pages[0].error)
    for page in pages:
        for message in filter(None, [*page.warnings, page.error]):
            warn(message)


class Reader:
    """Keeps what it learns in `matcher`, a new one by default, which can be dumped or kept in a directory.

    A page is a path to an image or a PDF, which may hold many pages, or an array, or a Pillow image. `progress` is
    called with the share that is done. A bad page gives a warning and has its `error` set; if all are bad, that is
    raised.
    """

    def __init__(self, matcher: Matcher | None = None, *, threads: int = 0) -> None:
        """Works on `threads` pages at once; 0 means one for each core."""
        if not isinstance(matcher, Matcher | None):
            raise TypeError("a Reader takes a Matcher: dump a daemon's library and restore it there, or use glyphctl")
        self.matcher = Matcher(encoder=ENCODER) if matcher is None else matcher
        self._threads = threads

    def learn(
        self, pages: Pages, texts: str | Iterable[str | None] | None = None, *, progress: Progress | None = None
    ) -> list[LearntPage]:
        """Aligns each page with its text, which for a path may be left to NAME.gt.txt beside it. Learning a page again
        replaces what it taught before."""
        inputs = _inputs(pages, texts)
        for path, _, name, text in inputs:
            if path is None and text is None:
                raise ValueError(f"{name} has no text: call learn(pages, texts), with each page's transcription")
        with self.matcher._library.changing():
            learnt = [
                LearntPage(*each) for each in _native.learn(self._handle(), inputs, self._threads, progress or float)
            ]
        _report(learnt)
        return learnt

    def read(
        self, pages: Pages, texts: str | Iterable[str | None] | None = None, *, progress: Progress | None = None
    ) -> list[Page]:
        """The pages in order. `texts` serve only to measure each one's `error_rate`."""
        read: list[Page] = []
        inputs = _inputs(pages, texts)
        _native.read(
            self._handle(), inputs, self._threads, progress or float, lambda fields: read.append(_page(fields))
        )
        _report(read)
        return read

    def _handle(self) -> _native.Handle:
        if (encoder := self.matcher.describe().encoder) not in ("", ENCODER):
            raise Error("ERR", f"this library's records come from the encoder '{encoder}', not from '{ENCODER}'")
        return self.matcher._handle
