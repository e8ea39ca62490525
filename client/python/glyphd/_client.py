"""The daemon's commands."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _dumps
from ._records import RECORD, RESULT, for_sending, id_array, records, whole_numbers
from ._transport import Transport, Word

Ids = int | Iterable[int]
File = str | os.PathLike[str]

# Of a question. The reply to TOP 256 for this many is within the daemon's default limit.
_RECORDS_PER_COMMAND = 100_000
# With the loosest bound, everything would fall into the first cluster.
_LEARN_BOUND = 250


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


def _label_words(labels: Iterable[str | None] | None, count: int) -> list[str]:
    if labels is None:
        return []
    if isinstance(labels, str | bytes):
        raise TypeError("labels must be a list with one label per record, not a single string")
    words = ["" if label is None else label for label in labels]
    if len(words) != count:
        raise ValueError(f"{len(words)} labels for {count} records")
    return ["LABELS", *(word if isinstance(word, bytes) else str(word) for word in words)] if words else []


class Client:
    """Connects on first use, and may be shared between threads.

    `glyphs` is whatever glyphd.records() takes. `bound` replaces the records' own. Only `ids` are candidates, and
    with `labelled` only those that have a label. With `fingerprint`, another version of the library is ChangedError.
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
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """One RESULT per record: its best match, or id NO_MATCH."""
        requests = for_sending(glyphs, bound)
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
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """n x k of RESULT, best first, padded with NO_MATCH. With `distinct`, only the best of each label; with
        `margin`, only matches that score at most that much above the record's best."""
        options = [*_filters(ids, labelled), "DISTINCT"] if distinct else _filters(ids, labelled)
        options += [] if margin is None else ["MARGIN", str(margin)]
        replies = self._ask(["TOP", library, str(k)], for_sending(glyphs, bound), options, fingerprint)
        return _joined(replies, RESULT).reshape(-1, k)

    def within(
        self,
        library: str,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> list[NDArray[np.void]]:
        """For each record, an array of RESULT with all its matches, best first."""
        replies = self._ask(["WITHIN", library], for_sending(glyphs, bound), _filters(ids, labelled), fingerprint)
        return [np.frombuffer(bytearray(matches), RESULT) for reply in replies for matches in reply]

    def scores(
        self,
        library: str,
        glyphs: ArrayLike,
        *,
        bound: ArrayLike | None = None,
        ids: Ids | None = None,
        labelled: bool = False,
        fingerprint: str | None = None,
    ) -> NDArray[np.uint16]:
        """A row per record, and a column per id (or per element of `ids`): the score of a match, else the bound."""
        requests = for_sending(glyphs, bound)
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
        pixels = whole_numbers("pixels", image, "u1")
        if pixels.ndim != 2:
            raise ValueError(f"the image must be grey, height x width, not shape {pixels.shape}")
        height, width = pixels.shape
        options = [*_filters(ids, labelled), *_condition(fingerprint)]
        reply = self._transport.call("MATCH", library, width, height, pixels.tobytes(), *options)
        return Match(**_known_fields(Match, reply))

    def create(self, library: str, *, model: str | None = None, encoder: str | None = None) -> None:
        """`model` is TOML text; without it, the daemon's default."""
        options = [] if model is None else ["MODEL", model]
        self.execute("CREATE", library, *options, *([] if encoder is None else ["ENCODER", encoder]))

    def add(
        self,
        library: str,
        glyphs: ArrayLike,
        labels: Iterable[str | None] | None = None,
        *,
        fingerprint: str | None = None,
    ) -> range:
        """Returns the new ids."""
        entries = for_sending(glyphs, needed=("classes",))
        words = [*_condition(fingerprint), *_label_words(labels, len(entries))]
        first = self.execute("ADD", library, entries.tobytes(), *words)
        return range(first, first + len(entries))

    def learn(
        self,
        library: str,
        glyphs: ArrayLike,
        labels: Iterable[str | None] | None = None,
        *,
        bound: ArrayLike | None = None,
        fingerprint: str | None = None,
    ) -> NDArray[np.void]:
        """Matches each record in turn, or adds it. The RESULT of one that was added has its bound as the score.

        Without `bound`, records that have the loosest get 250, which suits the default model.
        """
        requests = for_sending(glyphs, bound)
        if bound is None:
            requests = records(requests, bound=np.where(requests["bound"] == 0xFFFF, _LEARN_BOUND, requests["bound"]))
        words = [*_condition(fingerprint), *_label_words(labels, len(requests))]
        return _joined([self.execute("LEARN", library, requests.tobytes(), *words)], RESULT)

    def remove(self, library: str, ids: Ids) -> int:
        """Returns how many of them were there."""
        words = id_array(ids).tolist()
        return int(self.execute("REMOVE", library, *words)) if words else 0

    def relabel(self, library: str, labels: Mapping[int, str | None]) -> None:
        """Gives each id its label; None or "" takes the label away."""
        if labels:
            pairs = zip(id_array(labels).tolist(), _label_words(labels.values(), len(labels))[1:], strict=True)
            self.execute("RELABEL", library, *(word for pair in pairs for word in pair))

    def remodel(self, library: str, model: str) -> None:
        self.execute("REMODEL", library, model)

    def annotate(self, library: str, notes: Mapping[str, bytes | None], *, fingerprint: str | None = None) -> None:
        """Keeps named bytes with the library, outside its fingerprint, as one change. None or b"" deletes a note."""
        if any(name.upper() == "IF" for name in notes):
            raise ValueError("a note cannot be named IF")
        if notes:
            words = (word for name, note in notes.items() for word in (name, note or b""))
            self.execute("ANNOTATE", library, *words, *_condition(fingerprint))

    def notes(self, library: str, prefix: str = "", *, fingerprint: str | None = None) -> dict[str, bytes]:
        """The notes whose names start with `prefix`."""
        reply = self._transport.call("NOTES", library, "PREFIX", prefix, *_condition(fingerprint))
        return dict(zip(map(_text, reply[::2]), reply[1::2], strict=True))

    def drop(self, library: str) -> None:
        self.execute("DROP", library)

    def labels(self, library: str, ids: Ids) -> list[str | None]:
        """Each id's label: "" for an unlabelled entry, None for an id that is not there, such as NO_MATCH."""
        return [_text(label) for label in self._look_up("LABELS", library, ids)]

    def records(self, library: str, ids: Ids) -> NDArray[np.void]:
        """The entries with these ids. KeyError for one that is not there."""
        wanted = id_array(ids)
        found = self._look_up("RECORDS", library, wanted)
        if None in found:
            raise KeyError(f"{library} has no entry {wanted[found.index(None)]}")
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
        starts = range(0, max(len(requests), 1), _RECORDS_PER_COMMAND)
        if len(starts) > 1 and fingerprint is None:
            fingerprint = self.describe(head[1]).fingerprint
        pieces = (requests[start : start + _RECORDS_PER_COMMAND].tobytes() for start in starts)
        return [self._transport.call(*head, piece, *options, *_condition(fingerprint)) for piece in pieces]

    def _look_up(self, command: str, library: str, ids: Ids) -> list[Any]:
        """Asks once for each id, however often results repeat it."""
        distinct, positions = np.unique(id_array(ids), return_inverse=True)
        found: list[Any] = []
        for start in range(0, len(distinct), _RECORDS_PER_COMMAND):
            found += self._transport.call(command, library, *distinct[start : start + _RECORDS_PER_COMMAND].tolist())
        return [found[position] for position in positions.tolist()]
