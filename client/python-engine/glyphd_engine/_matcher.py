"""One library, on the engine in this process."""

import atexit
import functools
import weakref
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, Concatenate, Literal

from glyphd._arguments import File, Model, model_text, warn
from glyphd._errors import Error
from glyphd._library import Arguments, Library, Value, finish

from . import _native
from ._local import LocalLibrary

Backend = Literal["auto", "opencl", "host", "reference"]

_matchers: "weakref.WeakSet[Matcher]" = weakref.WeakSet()
_given_warnings: set[str] = set()


@atexit.register
def _close_all() -> None:
    """The engine's threads must end before OpenCL's driver is unloaded."""
    _native.end_calls()
    for matcher in list(_matchers):
        matcher.close()


def _of_library(
    method: Callable[Concatenate[Library, Arguments], Coroutine[Any, Any, Value]],
) -> Callable[Concatenate[Any, Arguments], Value]:
    @functools.wraps(method)
    def call(self: "Matcher", /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        return finish(method(self._library, *arguments, **keywords))

    return call


def _unpickled(dump: bytes, backend: Backend, device: str | None) -> "Matcher":
    matcher = Matcher(backend=backend, device=device)
    matcher._handle.restore_bytes(dump)
    return matcher


class Matcher:
    """The methods of Client, for one library and with no daemon.

    Threads may share it, and run while it works. Ctrl-C cancels a question or learn(); any change is made wholly or not
    at all. Pickling copies the library into memory, which is also how it reaches a process that is forked.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        encoder: str | None = None,
        directory: File | None = None,
        library: str = "library",
        backend: Backend = "auto",
        device: str | None = None,
    ) -> None:
        """`model` is "hamming", "squared", "absolute", TOML text or a Path to some, 16 x 16 costs of cells, or a dict
        of such tables by their names in TOML. Without it, the model is the one for images.

        With a `directory`, which is a data directory like the daemon's, `library` is opened or made there, and each
        change is on disk when it returns. `device` is part of an OpenCL device's name.
        """
        text = None if model is None else model_text(model)
        folder = None if directory is None else Path(directory)
        self._handle, warnings = _native.open_matcher(text, encoder or "", folder, library, backend, device or "")
        self._library = LocalLibrary(self._handle)
        self._scoring = backend, device
        _matchers.add(self)
        for warning in warnings:
            if warning not in _given_warnings:
                _given_warnings.add(warning)
                warn(warning)
        if text is not None and folder is not None and not _native.same_tables(text, self.describe().model):
            self.close()
            raise Error("ERR", f"{library} exists in {folder} with another model: leave out model=, or call remodel()")

    def __enter__(self) -> "Matcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.describe().size

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._handle.dump_bytes(), *self._scoring)

    def close(self) -> None:
        """Frees the library and unlocks its directory, once the calls in other threads have ended."""
        self._handle.close()

    def info(self) -> dict[str, str]:
        """The variant of the kernel that scores this model, and the number of OpenCL launches so far."""
        kernel, launches = self._handle.describe()[6:]
        return {"kernel": kernel, "kernel_launches_total": str(launches)}

    score = _of_library(Library.score)
    top = _of_library(Library.top)
    within = _of_library(Library.within)
    scores = _of_library(Library.scores)
    match = _of_library(Library.match)
    add = _of_library(Library.add)
    add_many = _of_library(Library.add_many)
    learn = _of_library(Library.learn)
    amend = _of_library(Library.amend)
    annotate = _of_library(Library.annotate)
    remove = _of_library(Library.remove)
    relabel = _of_library(Library.relabel)
    remodel = _of_library(Library.remodel)
    notes = _of_library(Library.notes)
    labels = _of_library(Library.labels)
    records = _of_library(Library.records)
    describe = _of_library(Library.describe)
    dump = _of_library(Library.dump)
    restore = _of_library(Library.restore)
