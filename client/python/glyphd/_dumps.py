"""Whole libraries to and from files, page by page."""

import contextlib
import itertools
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ._transport import Session

_PAGE_BYTES = 1 << 20


@contextlib.contextmanager
def whole_or_nothing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` once it is written and synced."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def dump(session: Session, library: str, path: Path) -> None:
    with whole_or_nothing(path) as file:
        number = 0
        while True:
            number, page = session.call("DUMP", library, number)
            file.write(page)
            if number == 0:
                return


def restore(session: Session, library: str, path: Path, last_words: list[str]) -> None:
    with path.open("rb") as file:
        for number in itertools.count():
            page = file.read(_PAGE_BYTES)
            if not file.peek(1):
                session.call("RESTORE", library, number, page, "LAST", *last_words, change=True)
                return
            session.call("RESTORE", library, number, page)
