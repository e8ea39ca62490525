"""The commands that change libraries, and those that show them."""

import numpy as np
import pytest
from support import oracle
from support.wire import Wire, kind

THREE = oracle.records(3)


@pytest.fixture
def book(wire):
    wire.must("CREATE", "book", "ENCODER", "mine", "MODEL", oracle.MODEL)
    assert wire.must("ADD", "book", THREE, "LABELS", "a", "", "ḃ") == 0
    return wire.fields("DESCRIBE", "book")


def dump(wire, library):
    pages, number = [], 0
    while not pages or number:
        number, page = wire.must("DUMP", library, number)
        pages.append(page)
    return pages


def test_a_library_keeps_what_it_is_given(wire, book):
    assert (book["size"], book["next_id"], book["model"], book["encoder"]) == (3, 3, oracle.MODEL.encode(), b"mine")
    assert wire.must("LABELS", "book", 2, 1, 9, 0) == ["ḃ".encode(), b"", None, b"a"]
    assert wire.must("RECORDS", "book", 1, 3) == [THREE[1].tobytes(), None]
    assert wire.must("REMOVE", "book", 2, 2, 9) == 1
    assert wire.must("RELABEL", "book", 0, "", 1, "IF") == "OK"
    assert wire.must("LABELS", "book", 0, 1, 2) == [b"", b"IF", None]
    assert wire.pipeline(("ADD", "book", b""), ("ADD", "book", THREE)) == [3, 3]
    assert wire.must("REMODEL", "book", 'cell = "hamming"') == "OK"
    assert wire.fields("DESCRIBE", "book")["model"] == b'cell = "hamming"'
    wire.must("CREATE", "Atlas")
    assert wire.must("LIBRARIES") == [b"Atlas", b"book"]
    assert wire.must("DROP", "book") == "OK"
    assert kind(wire.call("DESCRIBE", "book")) == "NOLIBRARY"


def test_options_may_follow_labels_and_labels_may_look_like_options(wire, book):
    text = THREE[:1].tobytes().hex()
    assert wire.must("ADD", "book", THREE, "LABELS", "TEXT", "IF", "LABELS", "IF", book["fingerprint"]) == 3
    assert wire.must("ADD", "book", text, "LABELS", "x", "TEXT") == 6
    assert wire.must("ADD", "book", text, "TEXT", "LABELS", "y") == 7
    assert wire.must("LABELS", "book", *range(3, 9)) == [b"TEXT", b"IF", b"LABELS", b"x", b"y", None]
    assert wire.must("RECORDS", "book", 6, 7) == [THREE[0].tobytes()] * 2


def test_learn_matches_or_adds(wire, book):
    stream = oracle.records(1, seed=8).repeat(2)
    stream["bound"] = 5
    assert wire.must("LEARN", "book", stream.tobytes().hex(), "TEXT", "LABELS", "n", "m") == [
        [3, 5, b"n"],
        [3, 0, b"n"],
    ]
    assert np.frombuffer(wire.must("LEARN", "book", THREE), oracle.RESULT)["id"].tolist() == [0, 1, 2]
    assert wire.fields("DESCRIBE", "book")["size"] == 4


def test_pipelined_changes_and_questions_take_effect_in_order(wire):
    records = oracle.records(60)
    commands = [("CREATE", "book", "MODEL", oracle.MODEL)]
    for each in range(60):
        one = records[each : each + 1]
        commands += [("WITHIN", "book", one), ("ADD", "book", one), ("SCORE", "book", one)]
    replies = wire.pipeline(*commands, ("DROP", "book"), ("SCORE", "book", records))
    assert [len(reply[0]) // 8 for reply in replies[1:-2:3]] == replies[2:-2:3] == list(range(60))
    assert b"".join(replies[3:-2:3]) == oracle.best(records, records).tobytes()
    assert kind(replies[-1]) == "NOLIBRARY"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (("CREATE", "book"), "ERR"),
        *((("CREATE", name), "ERR") for name in ("", ".hidden", "a/b", "x" * 65, "a b", b"a\0")),
        (("CREATE", "new", "MODEL", "cell = 3"), "ERR"),
        (("CREATE", "new", "MODEL", ""), "ERR"),
        (("CREATE", "new", "MODEL", "#" * 40000), "LIMIT"),
        (("CREATE", "new", "MODEL"), "ERR"),
        (("ADD", "absent", THREE), "NOLIBRARY"),
        (("ADD", "book", bytes(49)), "ERR"),
        (("ADD", "book", THREE, "LABELS"), "ERR"),
        (("ADD", "book", THREE, "LABELS", *"abcd"), "ERR"),
        (("ADD", "book", THREE, "LABELS", "a", "b", b"\xc3"), "ERR"),
        (("LEARN", "book", THREE, "LABELS", "a", "b", "c" * 256), "ERR"),
        (("LEARN", "book", THREE, "LABELLED"), "ERR"),
        (("REMOVE", "book", 0, "one"), "ERR"),
        (("REMOVE", "book", 0, 2**32), "ERR"),
        (("RELABEL", "book", 0, "x", 9, "y"), "ERR"),
        (("RELABEL", "book", 0, "x", 1), "ERR"),
        (("REMODEL", "book", "cells = 1"), "ERR"),
        (("DROP", "absent"), "NOLIBRARY"),
        (("DROP", "book", "now"), "ERR"),
        (("DROP", "book", "IF", ""), "CHANGED"),
        (("REMOVE", "book", 0, "IF", "stale"), "CHANGED"),
        (("ADD", "book", THREE, "IF", "stale"), "CHANGED"),
        (("RESTORE", "book", 0, "rubbish", "LAST", "REPLACE"), "ERR"),
        (("RESTORE", "book", 1, "", "LAST"), "OUTOFTURN"),
        (("DUMP", "book", 1), "OUTOFTURN"),
    ],
)
def test_a_refused_change_leaves_nothing(wire, book, command, expected):
    assert kind(wire.call(*command)) == expected
    assert wire.fields("DESCRIBE", "book") == book
    assert wire.must("LIBRARIES") == [b"book"]


def test_a_dump_is_one_version_and_a_restore_is_all_or_nothing(shared_daemon, wire, book):
    wire.must("ADD", "book", oracle.records(25000))
    wire.must("REMOVE", "book", 1, 25002)
    before, other = wire.fields("DESCRIBE", "book"), Wire(shared_daemon)
    pages, number = [], 0
    while not pages or number:
        number, page = wire.must("DUMP", "book", number)
        pages.append(page)
        other.must("REMOVE", "book", 25000 - len(pages))
    assert len(pages) > 2

    *body, last = [("RESTORE", "book", number, page) for number, page in enumerate(pages)]
    changed = wire.fields("DESCRIBE", "book")
    assert [kind(reply) for reply in wire.pipeline(body[0], last)] == [None, "OUTOFTURN"]
    assert kind(wire.pipeline(*body[:-1], (*body[-1], "LAST", "REPLACE"))[-1]) == "ERR"
    assert kind(wire.pipeline(*body, (*last, "LAST"))[-1]) == "ERR"
    assert set(wire.pipeline(*body)) == {"OK"}
    assert other.fields("DESCRIBE", "book") == changed != before
    assert wire.must(*last, "REPLACE", "LAST") == "OK"
    assert other.fields("DESCRIBE", "book") == before
    assert dump(wire, "book") == pages


def test_learn_gives_the_labels_of_its_own_time(wire):
    text = oracle.records(1).tobytes().hex()
    learn = ("LEARN", "new", text, "TEXT", "LABELS", "first")
    replies = wire.pipeline(("CREATE", "new"), learn, ("RELABEL", "new", 0, "later"), learn, ("DROP", "new"))
    assert (replies[1], replies[3]) == ([[0, 65535, b"first"]], [[0, 0, b"later"]])


@pytest.mark.parametrize("labels", ["a", "abc"])
def test_miscounted_labels_before_text_add_nothing(wire, book, labels):
    assert kind(wire.call("ADD", "book", oracle.records(2).tobytes().hex(), "LABELS", *labels, "TEXT")) == "ERR"
    assert wire.fields("DESCRIBE", "book") == book


def test_amend_makes_all_its_edits_or_none_and_only_of_the_revision_it_was_meant_for(wire):
    wire.must("CREATE", "a")
    wire.must("ADD", "a", oracle.records(3))

    def revision():
        return wire.fields("DESCRIBE", "a")["revision"]

    before = revision()
    amend = ("AMEND", "a", oracle.records(2), "NOTE", "x", "1", "LABELS", "NOTE", "IF", "REMOVE", bytes(4))
    for fault in [("NOTE", "y"), ("NOTE", "", "2"), ("REMOVE", b""), ("LABELS", "a", "b"), ("TEXT",)]:
        assert kind(wire.call(*amend, *fault)) == "ERR"
    assert kind(wire.call("AMEND", "a", b"", "REMOVE", b"abc")) == "ERR"
    assert kind(wire.call("AMEND", "a", oracle.records(1), "REMOVE", bytes(4), "LABELS", b"\xff")) == "ERR"
    assert revision() == before

    assert wire.must(*amend, "NOTE", "y", "2", "IF", before) == 3
    assert wire.must("LABELS", "a", 0, 1, 3, 4, "IF", revision()) == [None, b"", b"NOTE", b"IF"]
    assert wire.fields("NOTES", "a") == {"x": b"1", "y": b"2"}

    # Neither of these changes the fingerprint.
    for others in [[("ANNOTATE", "a", "x", "3")], [("ADD", "a", bytes(48)), ("REMOVE", "a", 5)]]:
        before = revision()
        wire.pipeline(*others)
        assert kind(wire.call(*amend, "IF", before)) == "CHANGED"
