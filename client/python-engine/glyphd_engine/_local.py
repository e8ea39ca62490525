"""A library on the engine in this process."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from glyphd._arguments import id_array
from glyphd._errors import ChangedError, Error
from glyphd._library import Among, Description, Library, Match, Records, Results
from glyphd._records import NO_MATCH, RECORD, RESULT
from numpy.typing import NDArray

from . import _native

_FEW = 64


def _packed(values: NDArray[Any]) -> bytes | NDArray[np.uint32]:
    """A few are quicker to copy than to lend. Many are the same memory, unless it has gaps or is misaligned."""
    if values.size <= _FEW:
        return values.tobytes()
    words = np.ascontiguousarray(values).reshape(-1).view(np.uint32)
    return words if words.flags.aligned else words.copy()


class LocalLibrary(Library):
    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def changing(self, fingerprint: str | None = None) -> Iterator[None]:
        self._handle.check()  # Refuses the child of a fork, where the lock may be held for ever
        with self._lock:
            self._version(fingerprint)
            yield

    def _version(self, fingerprint: str | None) -> _native.Handle:
        """With a fingerprint, that version for as long as it is needed."""
        if fingerprint is None:
            return self._handle
        pinned = self._handle.pin()
        if fingerprint not in (present := pinned.describe()[4:6]):
            raise ChangedError("CHANGED", f"the library has changed: its fingerprint is now {present[0]}")
        return pinned

    def _candidates(self, among: Among) -> tuple[_native.Handle, bytes | NDArray[np.uint32] | None, bool]:
        ids, labelled, fingerprint = among
        return self._version(fingerprint), None if ids is None else _packed(id_array(ids)), bool(labelled)

    async def _top(self, requests: Records, k: int, distinct: bool, margin: int, among: Among) -> Results:
        handle, ids, labelled = self._candidates(among)
        return np.frombuffer(handle.top(_packed(requests), ids, labelled, k, distinct, margin), RESULT)

    async def _within(self, requests: Records, among: Among) -> list[Results]:
        handle, ids, labelled = self._candidates(among)
        found, starts = handle.within(_packed(requests), ids, labelled)
        matches = np.frombuffer(found, RESULT)
        return [matches[start:end] for start, end in itertools.pairwise(starts)]

    async def _scores(self, requests: Records, among: Among) -> NDArray[np.uint16]:
        handle, ids, labelled = self._candidates(among)
        return np.frombuffer(handle.scores(_packed(requests), ids, labelled), np.uint16)

    async def _match(self, pixels: NDArray[np.uint8], among: Among) -> Match:
        handle, ids, labelled = self._candidates(among)
        pinned = handle.pin()
        results = np.frombuffer(pinned.match(pixels, ids, labelled), RESULT)
        label, rival_label = pinned.labels(results["id"].tobytes())
        score, rival_score = (None if each["id"] == NO_MATCH else int(each["score"]) for each in results)
        return Match(None if score is None else int(results["id"][0]), label, score, rival_label, rival_score)

    async def _add(self, entries: Records, labels: list[str], fingerprint: str | None) -> int:
        with self.changing(fingerprint):
            return self._handle.add(_packed(entries), labels)

    async def _learn(self, requests: Records, labels: list[str], fingerprint: str | None) -> Results:
        with self.changing(fingerprint):
            return np.frombuffer(self._handle.learn(_packed(requests), labels), RESULT)

    async def _amend(
        self,
        entries: Records,
        labels: list[str],
        remove: NDArray[np.uint32],
        notes: dict[str, bytes],
        fingerprint: str | None,
    ) -> int:
        with self.changing(fingerprint):
            return self._handle.amend(_packed(entries), labels, _packed(remove), notes, fingerprint or "")

    async def _remove(self, ids: NDArray[np.uint32]) -> int:
        with self.changing():
            return self._handle.remove(_packed(ids))

    async def _relabel(self, labels: dict[int, str]) -> None:
        with self.changing():
            self._handle.relabel(labels)

    async def _remodel(self, model: str) -> None:
        with self.changing():
            self._handle.remodel(model)

    async def _notes(self, prefix: str, fingerprint: str | None) -> dict[str, bytes]:
        return self._version(fingerprint).notes(prefix)

    async def _labels(self, ids: NDArray[np.uint32]) -> list[str | None]:
        return self._handle.labels(_packed(ids))

    async def _records(self, ids: NDArray[np.uint32]) -> Records:
        return np.frombuffer(self._handle.records(_packed(ids)), RECORD)

    async def _describe(self) -> Description:
        return Description(*self._handle.describe()[:6])

    async def _dump(self, path: Path) -> None:
        self._handle.dump(path)

    async def _restore(self, path: Path, replace: bool) -> None:
        with self.changing():
            if not replace and (self._handle.describe()[0] or self._handle.notes("")):
                raise Error("ERR", "the library already has entries or notes: pass replace=True to lose them")
            self._handle.restore(path)
