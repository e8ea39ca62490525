"""Learns a typeface from pages and their transcriptions, and reads other pages."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from glyphd._arguments import File, warn
from glyphd._client import Client
from glyphd._errors import Error
from glyphd._records import ENCODER
from numpy.typing import NDArray

from . import _native
from ._images import Image, grey_image, is_one_image
from ._matcher import Matcher

Pages = File | Image | Iterable[File | Image]
Texts = str | os.PathLike[str] | Iterable[str | None] | None
Progress = Callable[[float], object]


class Box(NamedTuple):
    """In pixels from the top left, as Pillow's crop() takes it."""

    left: int
    top: int
    right: int
    bottom: int


class Notice(str):
    """A warning's message. `page` is that page's `number`, and `box` says where on it, if not everywhere."""

    KINDS = ("file", "ink", "layout", "turned", "left out", "poor reading", "transcription")
    kind: str
    page: int
    box: Box | None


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
    """A column, or a block such as a heading. `type` is one of TYPES."""

    TYPES = ("body", "heading", "running head", "page number", "marginal note", "footnote", "table")
    box: Box
    lines: list[Line] = field(repr=False)
    type: str = "body"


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
    warnings: list[Notice]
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
    warnings: list[Notice]
    error: str


def _notice(message: str, kind: int, page: int, box: Any) -> Notice:
    notice = Notice(message)
    notice.kind, notice.page, notice.box = Notice.KINDS[kind], page, box and Box(*box)
    return notice


def _character(label: str, box: Any, confidence: float, entry: int, score: int, rivals: list[Any]) -> Character:
    return Character(label, Box(*box), confidence, entry, score, [Rival(*rival) for rival in rivals])


def _word(text: str, box: Any, confidence: float, characters: list[Any]) -> Word:
    return Word(text, Box(*box), confidence, [_character(*character) for character in characters])


def _line(text: str, box: Any, confidence: float, baseline: list[Any], text_size: float, words: list[Any]) -> Line:
    return Line(text, Box(*box), confidence, baseline, text_size, [_word(*word) for word in words])


def _page(fields: Any) -> Page:
    page = Page(*fields)
    page.regions = [
        Region(Box(*box), [_line(*line) for line in lines], Region.TYPES[kind]) for box, lines, kind in fields[-1]
    ]
    return page


def _refuse_what_only_a_path_would_give(image: Any, alone: bool) -> None:
    if alone and (frames := getattr(image, "n_frames", 1)) > 1 and image.tell() == 0:
        raise ValueError(f"the image has {frames} pages: pass its path for all, or [image] for the one that it shows")
    across, down = getattr(image, "info", {}).get("dpi", (1, 1))
    if max(across, down) > 1.1 * min(across, down) > 0:
        raise ValueError("the image's pixels are not square: pass its path, so that they are evened out")


def _inputs(pages: Any, texts: Texts) -> list[tuple[str | None, NDArray[np.uint8] | None, str, str | None]]:
    several = isinstance(pages, Iterable) and not isinstance(pages, str)
    listed = list(pages) if several and not (isinstance(pages, np.ndarray) and is_one_image(pages)) else [pages]
    if not listed:
        raise ValueError("no pages were given")
    if isinstance(texts, os.PathLike):
        texts = None
    transcriptions = [None] * len(listed) if texts is None else [texts] if isinstance(texts, str) else list(texts)
    if len(transcriptions) != len(listed):
        raise ValueError(f"{len(transcriptions)} texts for {len(listed)} pages")
    inputs: list[tuple[str | None, NDArray[np.uint8] | None, str, str | None]] = []
    for position, (page, text) in enumerate(zip(listed, transcriptions, strict=True)):
        if not isinstance(text, str | None):
            raise TypeError(f"a text is the transcription itself, as a str, not {type(text).__name__}")
        if isinstance(page, str | os.PathLike):
            os.stat(page)  # For Python's own error
            inputs.append((str(Path(page)), None, "", text))  # Converting a Path later could swallow a Ctrl-C
        else:
            _refuse_what_only_a_path_would_give(page, alone=listed[0] is pages)
            inputs.append((None, grey_image(page), f"image {position}", text))
    return inputs


def _folder(texts: Texts) -> str:
    return os.fspath(texts) if isinstance(texts, os.PathLike) else ""


def _report(pages: Sequence[Page | LearntPage]) -> None:
    """One bad page does not lose the others, but it is not passed over in silence."""
    for page in pages:
        page.warnings = [_notice(*fields) for fields in cast(list[Any], page.warnings)]
    if pages and all(page.error for page in pages):
        raise Error("ERR", pages[0].error)
    for page in pages:
        for message in filter(None, [*page.warnings, page.error]):
            warn(message)


class Reader:
    """Keeps what it learns in a Matcher, a new one by default, or in the `library` of a Client's daemon.

    A page is a path to an image or a PDF, which may hold many pages, or an array, or a Pillow image. `only` chooses
    among the pages of each file, counting from 1: "1-10,15,20-". A page with a .box file is cut at those `boxes`.
    `texts` is each page's text, or a Path to the folder of their files. With `use_layout`, the regions and lines of
    each page's PAGE or ALTO file are kept.
    `progress` is called with the share that is done. A bad page gives a warning and has its `error` set; if all are
    bad, that is raised.
    """

    def __init__(self, matcher: Matcher | Client | None = None, library: str = "", *, threads: int = 0) -> None:
        """Works on `threads` pages at once; 0 means one for each core."""
        if not isinstance(matcher, Matcher | Client | None) or isinstance(matcher, Client) != bool(library):
            raise TypeError("a Reader takes a Matcher, or a Client and a library's name")
        self.matcher = Matcher(encoder=ENCODER) if matcher is None else matcher
        self._library, self._threads = library, threads

    def learn(
        self,
        pages: Pages,
        texts: Texts = None,
        *,
        only: str = "",
        boxes: bool = True,
        use_layout: bool = False,
        tesseract: str = "",
        progress: Progress | None = None,
    ) -> list[LearntPage]:
        """Aligns each page with its text, which for a path may be left to NAME.gt.txt beside it. Learning a page again
        replaces what it taught before. A daemon's library is created if need be. With `tesseract`, the name of one of
        its models, that reads a few of the pages that have no text."""
        inputs = _inputs(pages, texts)
        for path, _, name, text in inputs:
            if path is None and text is None and not tesseract:
                raise ValueError(f"{name} has no text: call learn(pages, texts), with each page's transcription")
        if isinstance(self.matcher, Client) and self._library not in self.matcher.libraries():
            self.matcher.create(self._library, encoder=ENCODER)
        settings = self._threads, only, False, boxes, progress or float, _folder(texts), use_layout, False, tesseract
        learnt = [LearntPage(*each) for each in _native.learn(self._target(), inputs, settings)]
        _report(learnt)
        return learnt

    def read(
        self,
        pages: Pages,
        texts: Texts = None,
        *,
        output: File | Iterable[File] = (),
        format: str = "",
        only: str = "",
        boxes: bool = True,
        plain_cuts: bool = False,
        use_layout: bool = False,
        use_transcriptions: bool = False,
        progress: Progress | None = None,
    ) -> list[Page]:
        """The pages in order. `texts` measure each one's `error_rate`, and with `use_transcriptions` become its text.
        The pages are also written to each `output`, a file or a folder, in the format that its name gives, or else in
        `format`."""
        read: list[Page] = []
        outputs = [os.fspath(each) for each in ([output] if isinstance(output, str | os.PathLike) else output)]
        inputs, settings = (
            _inputs(pages, texts),
            (
                self._threads,
                only,
                plain_cuts,
                boxes,
                progress or float,
                _folder(texts),
                use_layout,
                use_transcriptions,
                "",
            ),
        )
        _native.read(self._target(), inputs, settings, outputs, format, lambda fields: read.append(_page(fields)))
        _report(read)
        return read

    def _target(self) -> Any:
        if isinstance(self.matcher, Matcher):
            return self.matcher._handle
        to = self.matcher._transport
        return to.address, to.password or "", to.tls, to.ca_file or "", to.timeout, self._library
