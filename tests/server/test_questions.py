"""SCORE, TOP, WITHIN, SCORES and MATCH, with every option."""

import itertools

import numpy as np
import pytest
from support import oracle
from support.oracle import NO_MATCH, RESULT
from support.wire import Wire, kind


def packed(pairs):
    return np.array([(*pair, 0) for pair in pairs], RESULT).tobytes()


class Tied:
    """A library full of equal scores: copies of a few records under several labels, some unlabelled, some removed."""

    def __init__(self, wire):
        rng = np.random.default_rng(3)
        self.records = oracle.records(6)[rng.integers(0, 6, 300)]
        self.records["classes"] = rng.integers(1, 4, 300)
        self.labels = [["", "a", "b", "ſt"][each] for each in rng.integers(0, 4, 300)]
        self.removed = set(range(0, 300, 7))
        wire.must("CREATE", "tied", "MODEL", oracle.MODEL)
        wire.must("ADD", "tied", self.records, "LABELS", *self.labels)
        wire.must("REMOVE", "tied", *self.removed)
        self.requests = np.concatenate([oracle.records(6), oracle.records(2, seed=1)])
        self.requests["classes"][1], self.requests["limit"][2], self.requests["bound"][3:5] = 2, 100, (1, 0)
        self.table = oracle.scores(self.records, self.requests)

    def matches(self, row, ids=None, labelled=False, distinct=False):
        request, found, seen = self.requests[row], [], set()
        for score, each in sorted(zip(self.table[row].tolist(), range(300), strict=True)):
            label = self.labels[each]
            if each in self.removed or each >= request["limit"] or score >= request["bound"]:
                continue
            if not self.records["classes"][each] & request["classes"] or (ids is not None and each not in ids):
                continue
            if (labelled and not label) or (distinct and label and label in seen):
                continue
            seen.add(label)
            found.append((each, score))
        return found


@pytest.mark.parametrize("backend", ["auto", "opencl", "host", "reference"])
def test_ties_break_by_id_under_every_k_and_filter(start_daemon, backend):
    wire = Wire(start_daemon("--backend", backend))
    tied = Tied(wire)
    rows = range(len(tied.requests))
    for ids, labelled in itertools.product([None, [], [299, 7, 40, 40, 5000, *range(200, 100, -1)]], [False, True]):
        options = [*(("IDS", np.array(ids, "<u4")) if ids is not None else ()), *(["LABELLED"] * labelled)]
        found = [tied.matches(row, ids, labelled) for row in rows]
        assert wire.must("WITHIN", "tied", tied.requests, *options) == [packed(each) for each in found]
        columns = range(300) if ids is None else ids
        dense = [[dict(found[row]).get(each, tied.requests["bound"][row]) for each in columns] for row in rows]
        assert wire.must("SCORES", "tied", tied.requests, *options) == np.array(dense, "<u2").tobytes()
        for distinct in (False, True):
            padded = [tied.matches(row, ids, labelled, distinct) for row in rows]
            padded = [packed(each + [(NO_MATCH, tied.requests["bound"][row])] * 256) for row, each in enumerate(padded)]
            sizes = range(1, 257) if backend == "host" else (1, 2, 3, 8, 9, 64, 256)
            replies = wire.pipeline(
                *(("TOP", "tied", k, tied.requests, *["DISTINCT"] * distinct, *options) for k in sizes)
            )
            assert replies == [b"".join(each[: 8 * k] for each in padded) for k in sizes]
            assert wire.must("SCORE", "tied", tied.requests, *options) == replies[0]


def test_an_empty_library_matches_nothing(wire):
    wire.must("CREATE", "empty")
    requests = oracle.records(2)
    requests["bound"] = 9, 0xFFFF
    misses = [(NO_MATCH, 9), (NO_MATCH, 0xFFFF)]
    assert wire.must("SCORE", "empty", requests) == packed(misses)
    assert wire.must("TOP", "empty", 2, requests, "DISTINCT") == packed(miss for miss in misses for _ in range(2))
    assert wire.must("WITHIN", "empty", requests) == [b"", b""]
    assert wire.must("SCORES", "empty", requests) == b""
    assert wire.must("SCORES", "empty", requests, "IDS", bytes(4)) == requests["bound"].tobytes()
    assert wire.must("SCORES", "empty", requests.tobytes().hex(), "TEXT") == [[], []]
    assert set(wire.fields("MATCH", "empty", 1, 1, b"\0").values()) == {None}


def test_no_records_get_an_empty_reply(wire):
    Tied(wire)
    commands = [("SCORE", "tied", b""), ("TOP", "tied", 3, b"", "IDS", bytes(8)), ("SCORES", "tied", b"")]
    commands += [("WITHIN", "tied", b""), ("SCORE", "tied", "", "TEXT")]
    assert wire.pipeline(*commands) == [b"", b"", b"", [], []]


def test_duplicates_under_different_labels_are_all_found(wire):
    one = oracle.records(1)
    wire.must("CREATE", "six", "MODEL", oracle.MODEL)
    wire.must("ADD", "six", one.repeat(5), "LABELS", "6", "6", "8", "", "")
    miss = (NO_MATCH, 0xFFFF)
    assert wire.must("TOP", "six", 6, one, "DISTINCT") == packed([(0, 0), (2, 0), (3, 0), (4, 0), miss, miss])
    assert wire.must("TOP", "six", 3, one, "labelled", "distinct") == packed([(0, 0), (2, 0), miss])


def test_text_gives_ids_scores_and_labels(wire):
    tied = Tied(wire)
    text = tied.requests.tobytes().hex()
    rows = [[[i, score, tied.labels[i].encode()] for i, score in tied.matches(row)] for row in range(8)]
    assert rows[4] == [] and rows[0] != []
    assert wire.must("WITHIN", "tied", text, "TEXT") == rows
    assert wire.must("TOP", "tied", 2, text.upper(), "TEXT") == [row[:2] for row in rows]
    best = [row[0] if row else [None, bound, None] for row, bound in zip(rows, tied.requests["bound"], strict=True)]
    assert wire.must("SCORE", "tied", text, "TEXT") == best
    assert wire.must("SCORE", "tied", tied.requests.tobytes().hex("\n", 30) + "\r\n", "text") == best
    assert wire.must("SCORES", "tied", text[:96], "TEXT", "IDS", np.array([1, 7], "<u4")) == [
        [[1, tied.table[0, 1], tied.labels[1].encode()], [7, 0xFFFF, None]]
    ]


def test_a_pipeline_of_mixed_questions_gets_the_answers_of_one_at_a_time(wire):
    tied, rng = Tied(wire), np.random.default_rng(5)
    wire.must("CREATE", "other")
    wire.must("ADD", "other", oracle.records(50))
    forms = [("SCORE",), ("TOP", 3), ("TOP", 4), ("WITHIN",), ("SCORES",)]
    commands = []
    for _ in range(150):
        name, *k = forms[rng.integers(5)]
        library, text, listed = ["tied", "tied", "other", "absent"][rng.integers(4)], *(rng.random(2) < 0.3)
        for _ in range(rng.integers(1, 8)):
            records = tied.requests[
                rng.integers(0, 8, 1000 if name == "SCORE" and rng.random() < 0.1 else rng.integers(3))
            ]
            words = [records.tobytes().hex(), "TEXT"] if text else [records]
            ids = ["IDS", rng.integers(0, 320, rng.integers(9)).astype("<u4")] if listed else []
            commands.append((name, library, *k, *words, *ids))
    assert wire.pipeline(*commands) == [wire.call(*command) for command in commands]


def test_a_bad_command_amid_its_like_costs_only_itself(wire):
    records = oracle.records(200)
    wire.must("CREATE", "book", "MODEL", oracle.MODEL)
    wire.must("ADD", "book", records)
    listed = [("SCORE", "book", records[:1], "IDS", np.array([each, 999], "<u4")) for each in range(200)]
    assert wire.pipeline(*listed) == [packed([pair]) for pair in enumerate(oracle.scores(records, records[:1])[0])]
    texts = [
        ("SCORE", "book", "x" * 96 if each == 70 else records[each].tobytes().hex(), "TEXT") for each in range(200)
    ]
    assert [kind(reply) or reply[0][0] for reply in wire.pipeline(*texts)] == [*range(70), "ERR", *range(71, 200)]


def test_if_guards_every_question(wire):
    tied = Tied(wire)
    fingerprint = wire.fields("DESCRIBE", "tied")["fingerprint"]
    one = tied.requests[:1]
    questions = [("SCORE", "tied", one), ("TOP", "tied", 2, one), ("WITHIN", "tied", one), ("SCORES", "tied", one)]
    questions += [("MATCH", "tied", 1, 1, b"\0"), ("LABELS", "tied", 1), ("RECORDS", "tied", 1), ("DUMP", "tied")]
    guarded = [(*question, "IF", fingerprint) for question in questions]
    replies = wire.pipeline(*guarded, ("RELABEL", "tied", 1, "new"), *guarded)
    assert [kind(reply) for reply in replies] == [None] * 9 + ["CHANGED"] * 8


def test_match_reads_an_image_and_names_the_rival(wire):
    bar = np.full((12, 12), 255, np.uint8)
    bar[1:11, 5:7] = 0
    wire.must("CREATE", "font")
    wire.must("ADD", "font", oracle.records(30), "LABELS", *"abc" * 10)
    found = wire.fields("MATCH", "font", 12, 12, bar)
    assert list(found) == ["id", "label", "score", "rival_label", "rival_score"]
    assert found["label"] == (b"a", b"b", b"c")[found["id"] % 3] != found["rival_label"]
    assert found["score"] <= found["rival_score"]
    assert wire.fields("MATCH", "font", 12, 12, bar.tobytes().hex(), "TEXT") == found
    assert wire.fields("MATCH", "font", 12, 12, bar.T.copy()) != found
    alone = wire.fields("MATCH", "font", 12, 12, bar, "IDS", np.array([found["id"]], "<u4"))
    assert alone == found | {"rival_label": None, "rival_score": None}
    wire.must("CREATE", "foreign", "ENCODER", "theirs-2")
    assert "theirs-2" in wire.call("MATCH", "foreign", 12, 12, bar)


ONE = bytes(48)


@pytest.mark.parametrize(
    ("command", "error"),
    [
        (("SCORE", "book", bytes(47)), "ERR records are 48 bytes each, but there are 47"),
        (("SCORE", "book"), "ERR wrong number of arguments: the form is SCORE library records"),
        (("SCORE", "absent", ONE), "NOLIBRARY"),
        (("SCORE", "book", ONE, "DISTINCT"), "ERR unexpected 'DISTINCT'"),
        (("SCORE", "book", ONE, "IDS"), "ERR IDS needs a value"),
        (("SCORE", "book", ONE, "IDS", bytes(5)), "ERR IDS takes packed ids of 4 bytes"),
        (("SCORE", "book", ONE, "IDS", b"", "IDS", b""), "ERR IDS is given twice"),
        (("SCORE", "book", ONE, "IF", ""), "CHANGED"),
        (("SCORE", "book", "0g" * 48, "TEXT"), "ERR TEXT takes hexadecimal digits, but character 2"),
        (("SCORE", "book", "00" * 47, "TEXT"), "ERR with TEXT, a record is 96"),
        (("TOP", "book", 0, ONE), "ERR k must be a whole number from 1 to 256"),
        (("TOP", "book", 257, ONE), "ERR k must"),
        (("TOP", "book", "-1", ONE), "ERR k must"),
        (("TOP", "book", "2x", ONE), "ERR k must"),
        (("MATCH", "book", 2, 2, bytes(3)), "ERR"),
        (("MATCH", "book", 0, 2, b""), "ERR the width"),
        (("MATCH", "book", 5000, 1, bytes(5000)), "LIMIT"),
        ((b"NO\r\n\x1bPE",), r"ERR unknown command 'NO\x0d\x0a\x1bPE'"),
    ],
)
def test_a_bad_question_names_its_fault_and_costs_only_itself(wire, command, error):
    wire.must("CREATE", "book")
    wire.must("ADD", "book", oracle.records(3))
    good = ("SCORE", "book", oracle.records(3)[2:])
    before, refusal, after = wire.pipeline(good, command, good)
    assert kind(refusal) and refusal.startswith(error)
    assert before == after == packed([(2, 0)])


def test_match_refuses_to_take_a_code_for_a_picture(wire):
    wire.must("CREATE", "codes", "MODEL", 'cell = "hamming"')
    assert "counts the bits of codes" in wire.call("MATCH", "codes", 16, 16, bytes(128) + b"\xff" * 128)
