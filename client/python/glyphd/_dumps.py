"""The files of dumps."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A new file for its owner alone, which takes the place of `path` once it is written and synced."""
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        yield Path(name)
        os.fsync(descriptor)
        os.replace(name, path)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)
