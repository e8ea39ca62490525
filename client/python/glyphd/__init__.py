"""Finds the closest glyph in a library, with NumPy arrays in and out.

with glyphd.Client() as client:
    results = client.score("book", numpy.load("requests.npy"))

Client and AsyncClient talk to a daemon. Matcher, encode and Reader work in this process, with glyphd-engine.
"""

import importlib
from typing import TYPE_CHECKING

from ._client import AsyncClient, Client
from ._errors import (
    AccessError,
    BusyError,
    ChangedError,
    Error,
    LimitError,
    NoLibraryError,
    OutcomeUnknownError,
    StorageError,
    UnreachableError,
)
from ._library import Description, Match
from ._records import ENCODER, METRICS, NO_MATCH, RECORD, RESULT, levels, records, table

__version__ = "0.2.0"

__all__ = [
    "ENCODER",
    "METRICS",
    "NO_MATCH",
    "RECORD",
    "RESULT",
    "AccessError",
    "AsyncClient",
    "BusyError",
    "ChangedError",
    "Client",
    "Description",
    "Error",
    "LimitError",
    "Match",
    "NoLibraryError",
    "OutcomeUnknownError",
    "StorageError",
    "UnreachableError",
    "levels",
    "records",
    "table",
]

# These stay out of __all__, so that `from glyphd import *` works without glyphd-engine.
_NATIVE_NAMES = (
    "Box",
    "Character",
    "LearntPage",
    "Line",
    "Matcher",
    "Notice",
    "Page",
    "Reader",
    "Region",
    "Rival",
    "Word",
    "encode",
)
if TYPE_CHECKING:
    from glyphd_engine import Box as Box
    from glyphd_engine import Character as Character
    from glyphd_engine import LearntPage as LearntPage
    from glyphd_engine import Line as Line
    from glyphd_engine import Matcher as Matcher
    from glyphd_engine import Notice as Notice
    from glyphd_engine import Page as Page
    from glyphd_engine import Reader as Reader
    from glyphd_engine import Region as Region
    from glyphd_engine import Rival as Rival
    from glyphd_engine import Word as Word
    from glyphd_engine import encode as encode
else:

    def __getattr__(name: str) -> object:
        if name not in _NATIVE_NAMES:
            raise AttributeError(f"module 'glyphd' has no attribute {name!r}")
        try:
            return getattr(importlib.import_module("glyphd_engine"), name)
        except ModuleNotFoundError as missing:
            if missing.name != "glyphd_engine":
                raise
            raise ImportError(
                f"glyphd.{name} needs the native package glyphd-engine. In a checkout of glyphd, run "
                "`pip install ./client/python-engine`, or install the wheel that `./run package` builds"
            ) from None
