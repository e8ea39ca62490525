"""The native part of the package glyphd, which gives these names too: glyphd.Matcher, glyphd.encode, and so on."""

from . import _same_release as _same_release
from ._images import encode
from ._matcher import Matcher
from ._reader import Box, Character, LearntPage, Line, Notice, Page, Reader, Region, Rival, Word

__all__ = [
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
]
