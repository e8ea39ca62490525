"""The daemon's commands."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _dumps
from ._arguments import (
    Expectation,
    File,
    Ids,
    Labels,
    for_learning,
    for_sending,
    for_within,
    grey_pixels,
    id_array,
    label_list,
    model_text,
    note_bytes,
    shaped_like,
    top_count,
)
from ._errors import Error, LimitError
from ._records import RECORD, RESULT
from ._transport import Transport, Word

# The reply to TOP 256 for this many, and an ADD with the longest labels, are within the daemon's default limits.
_RECORDS_PER_COMMAND = 100_000


@dataclass(frozen=True)
class Description:
    size: int
    next_id: int
    model: str
    encoder: str
    fingerprint: str


@dataclass(frozen=True)
class Match:
    """The best match, and the best under another label. None where there is none."""

    id: int | None
    label: str | None
    score: int | None
    rival_label: str | None
    rival_score: int | None


def _text(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value


def _known_fields(shape: type[Description | Match], reply: list[Any]) -> dict[str, Any]:
    told = dict(zip(reply[::2], reply[1::2], strict=True))
    return {field.name: _text(told[field.name.encode()]) for field in fields(shape)}


def _joined(parts: Iterable[bytes], dtype: Any) -> NDArray[Any]:
    return np.frombuffer(bytearray().join(parts), dtype)


def _condition(fingerprint: str | None) -> list[str]:
    return [] if fingerprint is None else ["IF", fingerprint]


def _filters(ids: Ids | None, labelled: bool) -> list[Word]:
    shortlist: list[Word] = [] if ids is None else ["IDS", id_array(ids).tobytes()]
    return [*shortlist, "LABELLED"] if labelled else shortlist


def _label_words(labels: list[str | bytes]) -> list[Word]:
    return ["LABELS", *labels] if labels else []


class Client:
    """Connects on first use, and may be shared between threads.

    `glyphs` is whatever glyphd.records() takes. Only scores up to `radius`, or below `bound`, match; either replaces
    the records' own bound. Only `ids` are candidates, and with `labelled` only those that have a label.
    With `fingerprint`, another version of the library is ChangedError.
    """

    def __init__(
        self,
        address: File = "127.0.0.1:7878",
        *,
        password: str | None = None,
        tls: bool = False,
        ca_file: File | None = None,
        timeout: float = 120.0,
        retry_for: float = 5.0,
    ) -> None:
        """`address` is HOST:PORT or a Unix socket's path. `password` defaults to $GLYPHD_PASSWORD; `ca_file` implies
        `tls`. `timeout` is the seconds to wait for a reply, and `retry_for` to keep retrying what is safe to retry."""
        self._transport = Transport(
            address if isinstance(address, str) else os.path.abspath(address),
            os.environ.get("GLYPHD_PASSWORD") if password is None else password,
            tls or ca_file is not None,
            None if ca_file is None else os.fspath(ca_file),
            timeout,
            retry_for,
        )
        self._expectations: dict[str, Expectation] = {}

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def score(
        self,
        library: str,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """One RESULT per record: its best match, or id NO_MATCH."""
        requests = for_sending(glyphs, bound, radius)
        return _joined(self._ask(["SCORE", library], requests, _filters(ids, labelled), fingerprint), RESULT)

    def top(
        self,
        library: str,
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
        options = [*_filters(ids, labelled), "DISTINCT"] if distinct else _filters(ids, labelled)
        options += [] if margin is None else ["MARGIN", str(margin)]
        k = top_count(k)
        replies = self._ask(["TOP", library, str(k)], for_sending(glyphs, bound, radius), options, fingerprint)
        return _joined(replies, RESULT).reshape(-1, k)

    def within(
        self,
        library: str,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> list[NDArray[np.void]]:
        """For each record, an array of RESULT with all its matches, best first."""
        replies = self._ask(
            ["WITHIN", library], for_within(glyphs, bound, radius, ids), _filters(ids, labelled), fingerprint
        )
        return [np.frombuffer(bytearray(matches), RESULT) for reply in replies for matches in reply]

    def scores(
        self,
        library: str,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.uint16]:
        """A row per record, and a column per id (or per element of `ids`): the score of a match, else the bound."""
        requests = for_sending(glyphs, bound, radius)
        table = _joined(self._ask(["SCORES", library], requests, _filters(ids, labelled), fingerprint), "<u2")
        return table.reshape(len(requests), -1 if len(requests) else 0)

    def match(
        self,
        library: str,
        image: ArrayLike,
        *,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> Match:
        """For one glyph's grey image: height x width, 0 black and 255 white."""
        pixels = grey_pixels(image)
        height, width = pixels.shape
        options = [*_filters(ids, labelled), *_condition(fingerprint)]
        reply = self._transport.call("MATCH", library, width, height, pixels.tobytes(), *options)
        return Match(**_known_fields(Match, reply))

    def create(self, library: str, *, model: File | None = None, encoder: str | None = None) -> None:
        """`model` is "hamming", "squared", "absolute", TOML text or a Path to some; without it, the default."""
        options = [] if model is None else ["MODEL", model_text(model)]
        self._expectations.pop(library, None)
        self.execute("CREATE", library, *options, *([] if encoder is None else ["ENCODER", encoder]))

    def add(
        self,
        library: str,
        glyphs: ArrayLike,
        labels: Labels | None = None,
        *,
        fingerprint: str | None = None,
    ) -> range:
        """Returns the new ids. It is one change, all or nothing, so it must fit one command; see add_many."""
        entries = for_sending(glyphs, needed=("classes",))
        words = [*_condition(fingerprint), *_label_words(label_list(labels, len(entries)))]
        self._check(library, entries)
        try:
            first = self.execute("ADD", library, entries.tobytes(), *words)
        except LimitError as error:
            if "max_frame" in error.message or "max_arguments" in error.message:
                raise LimitError(error.kind, f"{error.message}; add_many() adds any number, in pieces") from None
            raise
        return range(first, first + len(entries))

    def add_many(self, library: str, glyphs: ArrayLike, labels: Labels | None = None) -> NDArray[np.uint32]:
        """Adds any number, and returns their ids. It is not atomic: each 100,000 are a change of their own, which
        others can see, and which stays if a later one fails. The error then says how many were added."""
        entries = for_sending(glyphs, needed=("classes",))
        words = label_list(labels, len(entries))
        self._check(library, entries)
        ids = np.empty(len(entries), np.uint32)
        for start in range(0, len(entries), _RECORDS_PER_COMMAND):
            piece = slice(start, start + _RECORDS_PER_COMMAND)
            try:
                first = self.execute("ADD", library, entries[piece].tobytes(), *_label_words(words[piece]))
            except Error as error:
                raise type(error)(error.kind, f"{error.message} (after the first {start} had been added)") from error
            ids[piece] = first + np.arange(len(ids[piece]))
        return ids

    def learn(
        self,
        library: str,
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
        requests = for_learning(glyphs, bound, radius)
        words = [*_condition(fingerprint), *_label_words(label_list(labels, len(requests)))]
        self._check(library, requests)
        return _joined([self.execute("LEARN", library, requests.tobytes(), *words)], RESULT)

    def remove(self, library: str, ids: Ids) -> int:
        """Returns how many of them were there."""
        words = id_array(ids).ravel().tolist()
        return int(self.execute("REMOVE", library, *words)) if words else 0

    def relabel(self, library: str, labels: Mapping[int, str | None]) -> None:
        """Gives each id its label; None or "" takes the label away."""
        if labels:
            pairs = zip(id_array(labels).tolist(), label_list(labels.values(), len(labels)), strict=True)
            self.execute("RELABEL", library, *(word for pair in pairs for word in pair))

    def remodel(self, library: str, model: File) -> None:
        self._expectations.pop(library, None)
        self.execute("REMODEL", library, model_text(model))

    def annotate(self, library: str, notes: Mapping[str, bytes | None], *, fingerprint: str | None = None) -> None:
        """Keeps named bytes with the library, outside its fingerprint, as one change. None or b"" deletes a note."""
        if notes:
            words: list[Word] = []
            for name, note in note_bytes(notes).items():
                words += [name, note]
            self.execute("ANNOTATE", library, *words, *_condition(fingerprint))

    def notes(self, library: str, prefix: str = "", *, fingerprint: str | None = None) -> dict[str, bytes]:
        """The notes whose names start with `prefix`."""
        reply = self._transport.call("NOTES", library, "PREFIX", prefix, *_condition(fingerprint))
        return dict(zip(map(_text, reply[::2]), reply[1::2], strict=True))

    def drop(self, library: str) -> None:
        self.execute("DROP", library)

    def labels(self, library: str, ids: Ids) -> list[Any]:
        """Each id's label, in lists of the same shape as `ids`, which may also be results. The label is "" for an
        unlabelled entry, and None for an id that is not there, such as NO_MATCH."""
        wanted = id_array(ids)
        return shaped_like(wanted, [_text(label) for label in self._look_up("LABELS", library, wanted)])

    def records(self, library: str, ids: Ids) -> NDArray[np.void]:
        """The entries with these ids. KeyError for one that is not there."""
        wanted = id_array(ids)
        found = self._look_up("RECORDS", library, wanted)
        if None in found:
            raise KeyError(f"{library} has no entry {wanted.flat[found.index(None)]}")
        return _joined(found, RECORD)

    def describe(self, library: str) -> Description:
        return Description(**_known_fields(Description, self._transport.call("DESCRIBE", library)))

    def libraries(self) -> list[str]:
        return [_text(name) for name in self._transport.call("LIBRARIES")]

    def dump(self, library: str, path: File) -> None:
        """Writes one version of the library to a file, which appears whole or not at all."""
        self._transport.run(lambda session: _dumps.dump(session, library, Path(path)))

    def restore(self, library: str, path: File, *, replace: bool = False) -> None:
        """Makes a library from a dump. With `replace`, it takes the place of one of that name in one step."""
        self._expectations.pop(library, None)
        self._transport.run(lambda session: _dumps.restore(session, library, Path(path), ["REPLACE"] * replace))

    def ping(self) -> None:
        self._transport.call("PING")

    def info(self) -> dict[str, str]:
        lines = _text(self._transport.call("INFO")).splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def execute(self, *words: Word) -> Any:
        """Any other command, with its reply as redis-py gives it. For retries it counts as a change."""
        return self._transport.call(*words, change=True)

    def _ask(self, head: list[str], requests: NDArray[Any], options: list[Word], fingerprint: str | None) -> list[Any]:
        """The replies to as many commands as the requests need, all from one version of the library."""
        self._check(head[1], requests)
        starts = range(0, max(len(requests), 1), _RECORDS_PER_COMMAND)
        if len(starts) > 1 and fingerprint is None:
            fingerprint = self.describe(head[1]).fingerprint
        pieces = (requests[start : start + _RECORDS_PER_COMMAND].tobytes() for start in starts)
        return [self._transport.call(*head, piece, *options, *_condition(fingerprint)) for piece in pieces]

    def _check(self, library: str, glyphs: NDArray[np.void]) -> None:
        """Warns of glyphs that do not suit the library. That is looked at once, when it first has entries."""
        expectation = self._expectations.get(library)
        if expectation is None:
            described = self.describe(library)
            found = self._look_up("RECORDS", library, Expectation.ids_to_sample(described.next_id))
            expectation = Expectation.of(described.model, described.encoder, _joined(filter(None, found), RECORD))
            if described.size:
                self._expectations[library] = expectation
        expectation.check(glyphs)

    def _look_up(self, command: str, library: str, ids: Ids) -> list[Any]:
        """Asks once for each id, however often results repeat it."""
        distinct, positions = np.unique(id_array(ids).ravel(), return_inverse=True)
        found: list[Any] = []
        for start in range(0, len(distinct), _RECORDS_PER_COMMAND):
            found += self._transport.call(command, library, *distinct[start : start + _RECORDS_PER_COMMAND].tolist())
        return [found[position] for position in positions.tolist()]
