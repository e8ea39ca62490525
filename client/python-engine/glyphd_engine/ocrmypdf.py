"""Has OCRmyPDF read pages with glyphd.

ocrmypdf --plugin glyphd_engine.ocrmypdf --glyphd-dump book.dump in.pdf out.pdf
"""

import argparse
import functools
import os
from pathlib import Path
from typing import Any

import glyphd
from ocrmypdf import hookimpl
from ocrmypdf.builtin_plugins.tesseract_ocr import TesseractOcrEngine
from ocrmypdf.exceptions import BadArgsError
from PIL import Image

from ._matcher import Matcher
from ._reader import Reader


@functools.lru_cache(maxsize=1)
def _restored(dump: str, changed: float, process: int) -> Matcher:
    """The last two arguments keep a newer dump, or a forked worker, from being given an earlier Matcher."""
    matcher = Matcher()
    matcher.restore(dump)
    return matcher


def _reader(options: Any) -> Reader:
    dump, library = (getattr(options, name, None) or "" for name in ("glyphd_dump", "glyphd_library"))
    if bool(dump) == bool(library):
        raise BadArgsError("give glyphd the typeface with either --glyphd-dump or --glyphd-library")
    if dump:
        return Reader(_restored(os.fspath(dump), os.path.getmtime(dump), os.getpid()), threads=1)
    client = glyphd.Client(os.environ.get("GLYPHD_SERVER") or "127.0.0.1:7878")
    client.describe(library)
    return Reader(client, library, threads=1)


class GlyphdEngine(TesseractOcrEngine):
    """Tesseract, which OCRmyPDF needs in any case, still finds the angles for --deskew and --rotate-pages."""

    @staticmethod
    def version() -> str:
        return glyphd.__version__

    @staticmethod
    def creator_tag(options: Any) -> str:
        return f"glyphd {glyphd.__version__}"

    def __str__(self) -> str:
        return self.creator_tag(None)

    @staticmethod
    def languages(options: Any) -> set[str]:
        return set(options.languages)

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: Any) -> None:
        with Image.open(input_file) as image:
            (page,) = _reader(options).read(image, output=output_hocr)
        output_text.write_text(page.text, "utf-8")


@hookimpl
def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("glyphd", "Where the typeface that glyphd has learnt is")
    group.add_argument("--glyphd-dump", metavar="FILE", help="A library's dump")
    group.add_argument("--glyphd-library", metavar="NAME", help="A library of the daemon at $GLYPHD_SERVER")


@hookimpl
def check_options(options: Any) -> None:
    if options.pdf_renderer == "sandwich":
        raise BadArgsError("only Tesseract has the renderer sandwich: leave out --pdf-renderer")
    try:
        _reader(options)
    except (glyphd.Error, OSError) as error:
        raise BadArgsError(f"glyphd: {error}") from error


@hookimpl
def get_ocr_engine() -> GlyphdEngine:
    return GlyphdEngine()
