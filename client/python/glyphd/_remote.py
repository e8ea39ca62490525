"""A library of a daemon, and the daemon itself, as commands."""

import itertools
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import LOOSEST, Model, id_array, model_text
from ._contents import Contents
from ._errors import LimitError
from ._library import Among, Description, Library, Match, Records, Results
from ._records import RECORD, RESULT
from ._transport import Call, Transport, Word

# The reply to TOP 256 for this many, and an ADD with the longest labels, are within the daemon's default limits.
_RECORDS_PER_COMMAND = 100_000
_RESTORE_PAGE_BYTES = 1 << 20


def _text(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value


def _known_fields(shape: type[Description | Match], reply: list[Any]) -> dict[str, Any]:
    told = dict(zip(map(_text, reply[::2]), map(_text, reply[1::2]), strict=True))
    return {field.name: told[field.name] for field in fields(shape) if field.name in told}


def _joined(parts: Iterable[bytes], dtype: Any) -> NDArray[Any]:
    return np.frombuffer(bytearray().join(parts), dtype)


def _condition(fingerprint: str | None) -> list[Word]:
    return [] if fingerprint is None else ["IF", fingerprint]


def _options(among: Among) -> list[Word]:
    ids, labelled, fingerprint = among
    shortlist: list[Word] = [] if ids is None else ["IDS", id_array(ids).tobytes()]
    return [*shortlist, *["LABELLED"] * bool(labelled), *_condition(fingerprint)]


def _new_entries(entries: Records, labels: list[str], fingerprint: str | None) -> list[Word]:
    return [entries.tobytes(), *_condition(fingerprint), *(["LABELS", *labels] if labels else [])]


class RemoteLibrary(Library):
    _records_per_change = _RECORDS_PER_COMMAND

    def __init__(self, transport: Transport, name: str) -> None:
        self._transport, self._name = transport, name

    async def create(self, *, model: Model | None = None, encoder: str | None = None) -> None:
        """`model` is as for Matcher; without it, the default."""
        options = [] if model is None else ["MODEL", model_text(model)]
        await self._change("CREATE", *options, *([] if encoder is None else ["ENCODER", encoder]))
        self._contents = None

    async def drop(self) -> None:
        await self._change("DROP")
        self._contents = None

    async def _look(self) -> Contents:
        return await self._transport.once(self._name, super()._look)

    async def _show(self, command: str, *words: Word) -> Any:
        return await self._transport.call(command, self._name, *words)

    async def _change(self, command: str, *words: Word) -> Any:
        return await self._transport.call(command, self._name, *words, change=True)

    async def _ask(self, command: list[str], requests: Records, among: Among, *options: Word) -> list[Any]:
        """The replies to as many commands as the requests need, all from one version of the library."""
        starts = range(0, max(len(requests), 1), _RECORDS_PER_COMMAND)
        if len(starts) > 1 and among[2] is None:
            among = (among[0], among[1], (await self._describe()).fingerprint)
        words = [*options, *_options(among)]
        pieces = (requests[start : start + _RECORDS_PER_COMMAND].tobytes() for start in starts)
        return [await self._show(command[0], *command[1:], piece, *words) for piece in pieces]

    async def _look_up(self, command: str, ids: NDArray[np.uint32]) -> list[Any]:
        """Asks once for each id, however often results repeat it."""
        distinct, positions = np.unique(ids, return_inverse=True)
        found: list[Any] = []
        for start in range(0, len(distinct), _RECORDS_PER_COMMAND):
            found += await self._show(command, *distinct[start : start + _RECORDS_PER_COMMAND].tolist())
        return [found[position] for position in positions.tolist()]

    async def _top(self, requests: Records, k: int, distinct: bool, margin: int, among: Among) -> Results:
        options: list[Word] = [*["DISTINCT"] * distinct, *(["MARGIN", str(margin)] * (margin < LOOSEST))]
        command = ["TOP", str(k)] if k > 1 or options else ["SCORE"]
        return _joined(await self._ask(command, requests, among, *options), RESULT)

    async def _within(self, requests: Records, among: Among) -> list[Results]:
        return [
            _joined([matches], RESULT) for reply in await self._ask(["WITHIN"], requests, among) for matches in reply
        ]

    async def _scores(self, requests: Records, among: Among) -> NDArray[np.uint16]:
        return _joined(await self._ask(["SCORES"], requests, among), "<u2")

    async def _match(self, pixels: NDArray[np.uint8], among: Among) -> Match:
        reply = await self._show("MATCH", pixels.shape[1], pixels.shape[0], pixels.tobytes(), *_options(among))
        return Match(**_known_fields(Match, reply))

    async def _add(self, entries: Records, labels: list[str], fingerprint: str | None) -> int:
        try:
            return int(await self._change("ADD", *_new_entries(entries, labels, fingerprint)))
        except LimitError as error:
            if "max_frame" in error.message or "max_arguments" in error.message:
                raise LimitError(error.kind, f"{error.message}; add_many() adds any number, in pieces") from None
            raise

    async def _learn(self, requests: Records, labels: list[str], fingerprint: str | None) -> Results:
        return _joined([await self._change("LEARN", *_new_entries(requests, labels, fingerprint))], RESULT)

    async def _amend(
        self,
        entries: Records,
        labels: list[str],
        remove: NDArray[np.uint32],
        notes: dict[str, bytes],
        fingerprint: str | None,
    ) -> int:
        words = [*_new_entries(entries, labels, fingerprint), "REMOVE", remove.tobytes()]
        for name, note in notes.items():
            words += ["NOTE", name, note]
        return int(await self._change("AMEND", *words))

    async def _remove(self, ids: NDArray[np.uint32]) -> int:
        return int(await self._change("REMOVE", *ids.tolist()))

    async def _relabel(self, labels: dict[int, str]) -> None:
        await self._change("RELABEL", *(word for entry, label in labels.items() for word in (str(entry), label)))

    async def _remodel(self, model: str) -> None:
        await self._change("REMODEL", model)

    async def _notes(self, prefix: str, fingerprint: str | None) -> dict[str, bytes]:
        reply = await self._show("NOTES", "PREFIX", prefix, *_condition(fingerprint))
        return dict(zip(map(_text, reply[::2]), reply[1::2], strict=True))

    async def _labels(self, ids: NDArray[np.uint32]) -> list[str | None]:
        return [_text(label) for label in await self._look_up("LABELS", ids)]

    async def _records(self, ids: NDArray[np.uint32]) -> Records:
        return _joined(filter(None, await self._look_up("RECORDS", ids)), RECORD)

    async def _describe(self) -> Description:
        return Description(**_known_fields(Description, await self._show("DESCRIBE")))

    async def _dump(self, path: Path) -> None:
        async def pages(call: Call) -> None:
            with path.open("wb") as file:
                number = 0
                while True:
                    number, page = await call(("DUMP", self._name, number), False)
                    file.write(page)
                    if number == 0:
                        return

        await self._transport.run(pages)

    async def _restore(self, path: Path, replace: bool) -> None:
        async def pages(call: Call) -> None:
            with path.open("rb") as file:
                for number in itertools.count():
                    page, last = file.read(_RESTORE_PAGE_BYTES), not file.peek(1)
                    await call(("RESTORE", self._name, number, page, *["LAST", *["REPLACE"] * replace] * last), last)
                    if last:
                        return

        await self._transport.run(pages)


async def libraries(transport: Transport) -> list[str]:
    return [_text(name) for name in await transport.call("LIBRARIES")]


async def ping(transport: Transport) -> None:
    await transport.call("PING")


async def info(transport: Transport) -> dict[str, str]:
    return dict(line.split(":", 1) for line in _text(await transport.call("INFO")).splitlines() if ":" in line)


async def execute(transport: Transport, *words: Word) -> Any:
    """Any other command, with its reply as redis-py gives it. For retries it counts as a change."""
    return await transport.call(*words, change=True)
