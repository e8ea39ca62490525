"""What can be done with one library, written once for Matcher, Client and AsyncClient.

The methods are coroutines. Only those behind an AsyncClient ever wait, so `finish` runs the others with no event loop.
"""

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _dumps
from ._arguments import LOOSEST, File, Ids, Labels, Model, id_array, label_list, warn
from ._contents import Contents
from ._errors import Error
from ._records import records

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Records = NDArray[np.void]
Results = NDArray[np.void]
Among = tuple[Ids | None, bool, str | None]  # The arguments ids, labelled and fingerprint

# With the loosest bound, everything would fall into the first cluster.
_LEARN_BOUND = 250


@dataclass(frozen=True)
class Description:
    """`revision` is like `fingerprint`, and serves as one, but also covers the notes and `next_id`."""

    size: int
    next_id: int
    model: str
    encoder: str
    fingerprint: str
    revision: str = field(default="", repr=False)


@dataclass(frozen=True)
class Match:
    """The best match, and the best under another label. None where there is none."""

    id: int | None
    label: str | None
    score: int | None
    rival_label: str | None
    rival_score: int | None


def finish(steps: Coroutine[Any, Any, Value]) -> Value:
    try:
        steps.send(None)
    except StopIteration as end:
        value: Value = end.value
        return value
    raise RuntimeError("a blocking call tried to wait for an event loop")


def blocking(
    method: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Value]],
) -> Callable[Concatenate[Any, Arguments], Value]:
    @functools.wraps(method)
    def call(self: Any, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        return finish(method(self, *arguments, **keywords))

    return call


class Library(ABC):
    """The public methods check and convert. The abstract ones reach the library."""

    _contents: Contents | None = None
    _records_per_change = 1 << 32

    async def score(
        self,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> Results:
        """One RESULT per record: its best match, or id NO_MATCH.

        `glyphs` is whatever glyphd.records() takes. Only scores up to `radius`, or below `bound`, match; either
        replaces the records' own bound. Only `ids` are candidates, and with `labelled` only those that have a label.
        With `fingerprint`, another version of the library is ChangedError.
        """
        requests = await self._checked(glyphs, bound, radius)
        return await self._top(requests, 1, False, LOOSEST, (ids, labelled, fingerprint))

    async def top(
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
    ) -> Results:
        """n x k of RESULT, best first, padded with NO_MATCH. With `distinct`, only the best of each label; with
        `margin`, only matches that score at most that much above the record's best."""
        k, margin = _arguments.top_count(k), LOOSEST if margin is None else min(operator.index(margin), LOOSEST)
        if margin < 0:
            raise Error("ERR", "margin must not be negative")
        requests = await self._checked(glyphs, bound, radius)
        return (await self._top(requests, k, bool(distinct), margin, (ids, labelled, fingerprint))).reshape(-1, k)

    async def within(
        self,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> list[Results]:
        """For each record, an array of RESULT with all its matches, best first."""
        requests = await self._checked(glyphs, bound, radius)
        if bound is None and radius is None and ids is None and len(requests) and (requests["bound"] == LOOSEST).all():
            warn("within() without a radius gives the whole library for every glyph: pass radius=, the largest score")
        return await self._within(requests, (ids, labelled, fingerprint))

    async def scores(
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
        requests = await self._checked(glyphs, bound, radius)
        table = await self._scores(requests, (ids, labelled, fingerprint))
        return table.reshape(len(requests), -1 if len(requests) else 0)

    async def match(
        self, image: ArrayLike, *, ids: Ids | None = None, labelled: bool = False, fingerprint: str | None = None
    ) -> Match:
        """For one glyph's grey image: height x width, 0 black and 255 white."""
        return await self._match(_arguments.grey_pixels(image), (ids, labelled, fingerprint))

    async def add(self, glyphs: ArrayLike, labels: Labels | None = None, *, fingerprint: str | None = None) -> range:
        """Returns the new ids. It is one change, all or nothing, so for a daemon it must fit one command."""
        entries = await self._checked(glyphs, entries=True)
        first = await self._add(entries, label_list(labels, len(entries)), fingerprint)
        return range(first, first + len(entries))

    async def add_many(self, glyphs: ArrayLike, labels: Labels | None = None) -> NDArray[np.uint32]:
        """Adds any number, and returns their ids. For a daemon it is not atomic: each 100,000 are a change of their
        own, which others can see, and which stays if a later one fails. The error then says how many were added."""
        entries = await self._checked(glyphs, entries=True)
        texts, ids = label_list(labels, len(entries)), np.empty(len(entries), np.uint32)
        for start in range(0, len(entries), self._records_per_change):
            piece = slice(start, start + self._records_per_change)
            try:
                ids[piece] = await self._add(entries[piece], texts[piece], None) + np.arange(len(ids[piece]))
            except Error as error:
                raise type(error)(error.kind, f"{error.message} (after the first {start} had been added)") from error
        return ids

    async def learn(
        self,
        glyphs: ArrayLike,
        labels: Labels | None = None,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        fingerprint: str | None = None,
    ) -> Results:
        """Matches each record in turn, or adds it. The RESULT of one that was added has its bound as the score.

        Without `radius` or `bound`, records that have the loosest get 250, which suits the default model.
        """
        requests = await self._checked(glyphs, bound, radius)
        if bound is None and radius is None and (loose := requests["bound"] == LOOSEST).any():
            requests = records(requests, bound=np.where(loose, _LEARN_BOUND, requests["bound"]))
        return await self._learn(requests, label_list(labels, len(requests)), fingerprint)

    async def amend(
        self,
        glyphs: ArrayLike = (),
        labels: Labels | None = None,
        *,
        remove: Ids = (),
        notes: Mapping[str, bytes | None] | None = None,
        fingerprint: str | None = None,
    ) -> range:
        """What add(), remove() and annotate() do, as one change. Returns the new ids. With describe().revision as the
        `fingerprint`, any other writer's change since then is ChangedError."""
        entries = await self._checked(glyphs, entries=True)
        texts, kept = label_list(labels, len(entries)), {name: note or b"" for name, note in (notes or {}).items()}
        first = await self._amend(entries, texts, id_array(remove).ravel(), kept, fingerprint)
        return range(first, first + len(entries))

    async def annotate(self, notes: Mapping[str, bytes | None], *, fingerprint: str | None = None) -> None:
        """Keeps named bytes with the library, outside its fingerprint, as one change. None or b"" deletes a note."""
        await self.amend(notes=notes, fingerprint=fingerprint)

    async def remove(self, ids: Ids) -> int:
        """Returns how many of them were there."""
        return await self._remove(wanted) if (wanted := id_array(ids).ravel()).size else 0

    async def relabel(self, labels: Mapping[int, str | None]) -> None:
        """Gives each id its label; None or "" takes the label away."""
        if given := dict(labels.items()):
            texts = label_list(given.values(), len(given))
            await self._relabel(dict(zip(id_array(given).tolist(), texts, strict=True)))

    async def remodel(self, model: Model) -> None:
        """Replaces the model, and keeps the entries."""
        await self._remodel(_arguments.model_text(model))
        self._contents = None

    async def notes(self, prefix: str = "", *, fingerprint: str | None = None) -> dict[str, bytes]:
        """The notes whose names start with `prefix`."""
        return await self._notes(prefix, fingerprint)

    async def labels(self, ids: Ids) -> list[Any]:
        """Each id's label, in lists of the same shape as `ids`, which may also be results. The label is "" for an
        unlabelled entry, and None for an id that is not there, such as NO_MATCH."""
        wanted = id_array(ids)
        found = await self._labels(wanted.ravel())
        return found if wanted.ndim == 1 else list(np.array(found, object).reshape(wanted.shape).tolist())

    async def records(self, ids: Ids) -> Records:
        """The entries with these ids. KeyError for one that is not there."""
        wanted = id_array(ids).ravel()
        found = await self._records(wanted)
        if len(found) < len(wanted):
            raise KeyError(f"the library has no entry {wanted[(await self._labels(wanted)).index(None)]}")
        return found

    async def describe(self) -> Description:
        return await self._describe()

    async def dump(self, path: File) -> None:
        """Writes one version of the library to a file, which appears whole or not at all, for its owner alone."""
        with _dumps.whole_or_nothing(Path(path)) as partial:
            await self._dump(partial)

    async def restore(self, path: File, *, replace: bool = False) -> None:
        """Takes on the library in a dump, with its model, in one step. What is there is lost only with `replace`."""
        Path(path).open("rb").close()  # For Python's own error
        await self._restore(Path(path), replace)
        self._contents = None

    async def _checked(
        self, glyphs: ArrayLike, bound: ArrayLike | None = None, radius: ArrayLike | None = None, entries: bool = False
    ) -> Records:
        """`glyphs` as flat records that suit the library. Once it has entries, it is looked at again only to refuse."""
        if self._contents is not None:
            try:
                return self._contents.checked(glyphs, bound, radius, entries)
            except ValueError:
                self._contents = None  # Somebody else may have replaced the library
        return (await self._look()).checked(glyphs, bound, radius, entries)

    async def _look(self) -> Contents:
        described = await self._describe()
        sample = await self._records(Contents.ids_to_sample(described.next_id))
        contents = Contents(described.model, described.encoder, sample)
        self._contents = contents if described.size else None
        return contents

    @abstractmethod
    async def _top(self, requests: Records, k: int, distinct: bool, margin: int, among: Among) -> Results: ...
    @abstractmethod
    async def _within(self, requests: Records, among: Among) -> list[Results]: ...
    @abstractmethod
    async def _scores(self, requests: Records, among: Among) -> NDArray[np.uint16]: ...
    @abstractmethod
    async def _match(self, pixels: NDArray[np.uint8], among: Among) -> Match: ...
    @abstractmethod
    async def _add(self, entries: Records, labels: list[str], fingerprint: str | None) -> int: ...
    @abstractmethod
    async def _learn(self, requests: Records, labels: list[str], fingerprint: str | None) -> Results: ...
    @abstractmethod
    async def _amend(
        self,
        entries: Records,
        labels: list[str],
        remove: NDArray[np.uint32],
        notes: dict[str, bytes],
        fingerprint: str | None,
    ) -> int: ...
    @abstractmethod
    async def _remove(self, ids: NDArray[np.uint32]) -> int: ...
    @abstractmethod
    async def _relabel(self, labels: dict[int, str]) -> None: ...
    @abstractmethod
    async def _remodel(self, model: str) -> None: ...
    @abstractmethod
    async def _notes(self, prefix: str, fingerprint: str | None) -> dict[str, bytes]: ...
    @abstractmethod
    async def _labels(self, ids: NDArray[np.uint32]) -> list[str | None]: ...
    @abstractmethod
    async def _records(self, ids: NDArray[np.uint32]) -> Records:
        """Leaves out those that are not there."""

    @abstractmethod
    async def _describe(self) -> Description: ...
    @abstractmethod
    async def _dump(self, path: Path) -> None: ...
    @abstractmethod
    async def _restore(self, path: Path, replace: bool) -> None: ...
