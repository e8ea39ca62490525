"""One library, on the engine in this process."""

import atexit
import contextlib
import itertools
import operator
import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np
from glyphd import _arguments, _dumps
from glyphd._arguments import Expectation, File, Ids, Labels, id_array, warn
from glyphd._client import Description, Match
from glyphd._errors import ChangedError, Error
from glyphd._records import NO_MATCH, RECORD, RESULT
from numpy.typing import ArrayLike, NDArray

from . import _native

_matchers: "weakref.WeakSet[Matcher]" = weakref.WeakSet()
_given_warnings: set[str] = set()


@atexit.register
def _close_all() -> None:
    """The engine's threads must end before OpenCL's driver is unloaded."""
    _native.end_calls()
    for matcher in list(_matchers):
        matcher.close()


def _words(glyphs: NDArray[Any]) -> NDArray[np.uint32]:
    """The same memory, unless it has gaps or is misaligned."""
    words = np.ascontiguousarray(glyphs).reshape(-1).view(np.uint32)
    return words if words.flags.aligned else words.copy()


def _shortlist(ids: Ids | None) -> NDArray[np.uint32] | None:
    return None if ids is None else _words(id_array(ids))


def _texts(labels: Labels | None, count: int) -> list[str]:
    return [label.decode() if isinstance(label, bytes) else label for label in _arguments.label_list(labels, count)]


class Matcher:
    """The methods of Client, for one library and with no daemon. See Client for their arguments.

    Threads may share it, and run while it works. Ctrl-C cancels a question or learn(); any change is made wholly or not
    at all. It cannot be used in a process that is forked after the first was made.
    """

    def __init__(
        self,
        model: File | None = None,
        *,
        encoder: str | None = None,
        directory: File | None = None,
        library: str = "library",
        backend: Literal["auto", "opencl", "host", "reference"] = "auto",
        device: str | None = None,
    ) -> None:
        """`model` is "hamming", "squared", "absolute", TOML text or a Path to some; without it, the one for images.

        With a `directory`, which is a data directory like the daemon's, `library` is opened or made there, and each
        change is on disk when it returns. `device` is part of an OpenCL device's name.
        """
        text = None if model is None else _arguments.model_text(model)
        folder = None if directory is None else Path(directory)
        self._handle, warnings = _native.open_matcher(text, encoder or "", folder, library, backend, device or "")
        self._changing = threading.RLock()
        self._expectation: Expectation | None = None
        _matchers.add(self)
        for warning in warnings:
            if warning not in _given_warnings:
                _given_warnings.add(warning)
                warn(warning)
        if text is not None and text != self.describe().model:
            warn(f"{library} exists in {directory} and keeps its own model: call remodel() to change that")

    def __enter__(self) -> "Matcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.describe().size

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Matcher cannot be pickled or copied: share it between threads, or use dump() and restore()")

    def close(self) -> None:
        """Frees the library and unlocks its directory, once the calls in other threads have ended."""
        self._handle.close()

    def score(
        self,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """One RESULT per record: its best match, or id NO_MATCH."""
        return self.top(1, glyphs, bound=bound, radius=radius, ids=ids, labelled=labelled, fingerprint=fingerprint)[
            :, 0
        ]

    def top(
        self,
        k: int,
        glyphs: ArrayLike,
        *,
        distinct: bool = False,
        margin: int | None = None,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """n x k of RESULT, best first, padded with NO_MATCH. With `distinct`, only the best of each label; with
        `margin`, only matches that score at most that much above the record's best."""
        k, margin = _arguments.top_count(k), 0xFFFF if margin is None else min(operator.index(margin), 0xFFFF)
        if margin < 0:
            raise Error("ERR", "margin must not be negative")
        requests = self._checked(_arguments.for_sending(glyphs, bound, radius))
        with self._reading(fingerprint):
            results = self._handle.top(requests, _shortlist(ids), bool(labelled), k, bool(distinct), margin)
        return results.view(RESULT).reshape(-1, k)

    def within(
        self,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> list[NDArray[np.void]]:
        """For each record, an array of RESULT with all its matches, best first."""
        requests = self._checked(_arguments.for_within(glyphs, bound, radius, ids))
        with self._reading(fingerprint):
            found, starts = self._handle.within(requests, _shortlist(ids), bool(labelled))
        matches = found.view(RESULT)
        return [matches[start:end] for start, end in itertools.pairwise(starts)]

    def scores(
        self,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.uint16]:
        """A row per record, and a column per id (or per element of `ids`): the score of a match, else the bound."""
        requests = _arguments.for_sending(glyphs, bound, radius)
        with self._reading(fingerprint):
            table = self._handle.scores(self._checked(requests), _shortlist(ids), bool(labelled))
        return table.view(np.uint16).reshape(len(requests), -1 if len(requests) else 0)

    def match(
        self, image: ArrayLike, *, ids: Ids | None = None, labelled: bool = False, fingerprint: str | None = None
    ) -> Match:
        """For one glyph's grey image: height x width, 0 black and 255 white."""
        pixels = np.ascontiguousarray(_arguments.grey_pixels(image))
        with self._reading(fingerprint):
            results = self._handle.match(pixels, _shortlist(ids), bool(labelled)).view(RESULT)
            label, rival_label = self.labels(results)
        score, rival_score = (None if each["id"] == NO_MATCH else int(each["score"]) for each in results)
        return Match(None if score is None else int(results["id"][0]), label, score, rival_label, rival_score)

    def add(self, glyphs: ArrayLike, labels: Labels | None = None, *, fingerprint: str | None = None) -> range:
        """Returns the new ids. It is one change, all or nothing, at any size."""
        entries = _arguments.for_sending(glyphs, needed=("classes",))
        words, texts = self._checked(entries), _texts(labels, len(entries))
        with self._change(fingerprint):
            first = self._handle.add(words, texts)
        return range(first, first + len(entries))

    def add_many(self, glyphs: ArrayLike, labels: Labels | None = None) -> NDArray[np.uint32]:
        """The same as add(), but with the ids in an array, as Client gives them."""
        ids = self.add(glyphs, labels)
        return np.arange(ids.start, ids.stop, dtype=np.uint32)

    def learn(
        self,
        glyphs: ArrayLike,
        labels: Labels | None = None,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """Matches each record in turn, or adds it. The RESULT of one that was added has its bound as the score.

        Without `radius` or `bound`, records that have the loosest get 250, which suits the default model.
        """
        requests = _arguments.for_learning(glyphs, bound, radius)
        words, texts = self._checked(requests), _texts(labels, len(requests))
        with self._change(fingerprint):
            return self._handle.learn(words, texts).view(RESULT)

    def remove(self, ids: Ids) -> int:
        """Returns how many of them were there."""
        with self._change():
            return self._handle.remove(_words(id_array(ids)))

    def relabel(self, labels: Mapping[int, str | None]) -> None:
        """Gives each id its label; None or "" takes the label away."""
        with self._change():
            self._handle.relabel(
                dict(zip(id_array(labels).tolist(), _texts(labels.values(), len(labels)), strict=True))
            )

    def remodel(self, model: File) -> None:
        with self._change():
            self._handle.remodel(_arguments.model_text(model))
            self._expectation = None

    def annotate(self, notes: Mapping[str, bytes | None], *, fingerprint: str | None = None) -> None:
        """Keeps named bytes with the library, outside its fingerprint, as one change. None or b"" deletes a note."""
        with self._change(fingerprint):
            self._handle.annotate(_arguments.note_bytes(notes))

    def notes(self, prefix: str = "", *, fingerprint: str | None = None) -> dict[str, bytes]:
        """The notes whose names start with `prefix`."""
        with self._reading(fingerprint):
            return self._handle.notes(prefix)

    def labels(self, ids: Ids) -> list[Any]:
        """Each id's label, in lists of the same shape as `ids`, which may also be results. The label is "" for an
        unlabelled entry, and None for an id that is not there, such as NO_MATCH."""
        wanted = id_array(ids)
        return _arguments.shaped_like(wanted, self._handle.labels(_words(wanted)))

    def records(self, ids: Ids) -> NDArray[np.void]:
        """The entries with these ids. KeyError for one that is not there."""
        wanted = _words(id_array(ids))
        found = self._handle.records(wanted).view(RECORD)
        if len(found) < len(wanted):
            raise KeyError(f"the library has no entry {wanted[self._handle.labels(wanted).index(None)]}")
        return found

    def describe(self) -> Description:
        return Description(*self._handle.describe()[:5])

    def info(self) -> dict[str, str]:
        """The variant of the kernel that scores this model, and the number of OpenCL launches so far."""
        kernel, launches = self._handle.describe()[5:]
        return {"kernel": kernel, "kernel_launches_total": str(launches)}

    def dump(self, path: File) -> None:
        """Writes one version of the library to a file, which appears whole or not at all. A daemon can restore it."""
        with _dumps.whole_or_nothing(Path(path)) as file:
            self._handle.dump(Path(file.name))

    def restore(self, path: File, *, replace: bool = False) -> None:
        """Takes on the library in a dump, with its model, in one step. Entries are lost only with `replace`."""
        Path(path).open("rb").close()  # For Python's own error
        with self._change():
            if len(self) and not replace:
                raise Error("ERR", "the library already has entries: pass replace=True to lose them")
            self._handle.restore(Path(path))
            self._expectation = None

    def _require(self, fingerprint: str | None) -> None:
        if fingerprint is not None and (present := self.describe().fingerprint) != fingerprint:
            raise ChangedError("CHANGED", f"the library has changed: its fingerprint is now {present}")

    @contextlib.contextmanager
    def _reading(self, fingerprint: str | None) -> Iterator[None]:
        self._require(fingerprint)
        yield
        self._require(fingerprint)

    @contextlib.contextmanager
    def _change(self, fingerprint: str | None = None) -> Iterator[None]:
        self.describe()  # Refuses the child of a fork, where the lock may be held for ever
        with self._changing:
            self._require(fingerprint)
            yield

    def _checked(self, glyphs: NDArray[np.void]) -> NDArray[np.uint32]:
        """Warns of glyphs that do not suit the library. That is looked at once, when it first has entries."""
        expectation = self._expectation
        if expectation is None:
            described = self.describe()
            sample = self._handle.records(_words(id_array(Expectation.ids_to_sample(described.next_id)))).view(RECORD)
            expectation = Expectation.of(described.model, described.encoder, sample)
            self._expectation = expectation if described.size else None
        expectation.check(glyphs)
        return _words(glyphs)
