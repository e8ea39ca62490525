"""glyphctl import and submit, on records."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN

JOB = ("submit", "book", "requests.npy")


def array_of(desk, *flags):
    desk.ctl(*JOB, "--chunk", 64, "--output", "out.npy", *flags)
    return np.load("out.npy")


def objects_of(desk, *flags):
    return [json.loads(line) for line in desk.ctl(*JOB, "--format", "jsonl", *flags).stdout.splitlines()]


def test_the_main_job_gives_the_expected_file_byte_for_byte(daemon, test_data, tmp_path):
    workload = test_data / "workload"
    daemon.ctl("import", "book", workload / "library-1024.npy", "--model", workload / "squared.toml")
    done = daemon.ctl("submit", "book", workload / "requests.npy", "--output", tmp_path / "results.npy")
    assert (tmp_path / "results.npy").read_bytes() == (workload / "expected-squared-1024.npy").read_bytes()
    assert done.stdout == ""
    assert re.fullmatch(r"78000 requests in [\d.]+ s, \d+ a second, [1-9]\d* batch(es)?; 78000 matched\n", done.stderr)


def test_import_creates_then_appends(desk):
    first = desk.ctl("import", "new", "library.npy", "--model", "model.toml", "--chunk", 7)
    second = desk.ctl("import", "new", "library.npy", "--model", "model.toml")
    assert first.stdout + second.stdout == (
        "new: added 100 entries (0 labelled), ids 0-99\nnew: added 100 entries (0 labelled), ids 100-199\n"
    )
    desk.ctl("submit", "new", "requests.npy", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), desk.best)


@pytest.mark.parametrize("order", "CF")
def test_plain_cells_are_records_in_either_order(desk, order):
    np.save("cells.npy", np.array(desk.library["cells"], order=order))
    rows = desk.rows("submit", "book", "cells.npy", "--chunk", 30)
    assert [(row["id"], row["score"]) for row in rows] == [(str(i), "0") for i in range(100)]


def test_csv_and_json_lines_give_the_match_and_its_rival(desk):
    rows, objects = desk.rows(*JOB, "--chunk", 64), objects_of(desk)
    assert len(rows) == len(objects) == 300
    for i, (best, *others) in enumerate(desk.ranking):
        rival = next(each for each in others if desk.labels[each] != desk.labels[best])
        wanted = {"source": "requests.npy", "glyph": i}
        for prefix, entry in (("", best), ("rival_", rival)):
            wanted |= {prefix + "id": entry, prefix + "label": desk.labels[entry]}
            wanted[prefix + "score"] = desk.scores[i, entry]
        assert objects[i] == wanted | {"page": None, "box": None}
        assert {key: value for key, value in rows[i].items() if value} == {k: str(v) for k, v in wanted.items()}


def test_several_outputs_come_from_one_job(desk):
    assert np.array_equal(array_of(desk, "-o", "out.CSV", "-o", "out.txt"), desk.best)
    assert Path("out.txt").read_text().split() == [desk.labels[i] for i in desk.best["id"]]
    assert Path("out.CSV").read_text().count("\n") == 301


def test_no_match_has_an_empty_id_and_the_bound_as_its_score(desk):
    assert {(row["id"], row["label"], row["score"]) for row in desk.rows(*JOB, "--bound", 1)} == {("", "", "1")}
    assert {(each["id"], each["score"], each["rival_score"]) for each in objects_of(desk, "--bound", 1)} == {
        (None, 1, None)
    }


def test_top(desk):
    assert np.array_equal(array_of(desk, "--top", 5)["id"], desk.ranking[:, :5])
    assert [int(row["id_3"]) for row in desk.rows(*JOB, "--top", 3)] == list(desk.ranking[:, 2])
    for each in objects_of(desk, "--top", 9, "--distinct"):
        assert sorted(match["label"] for match in each["matches"]) == sorted(set(desk.labels))


def test_a_margin_leaves_out_the_matches_far_above_the_best(desk):
    ranked = np.take_along_axis(desk.scores, desk.ranking[:, :5], axis=1)
    margin = int(np.median(ranked[:, 2] - ranked[:, 0]))
    expected = np.where(ranked <= ranked[:, :1] + margin, desk.ranking[:, :5], 0xFFFFFFFF)
    assert np.array_equal(array_of(desk, "--top", 5, "--margin", margin)["id"], expected)


def test_an_import_that_fails_says_where_to_go_on(own_desk):
    desk = own_desk("--max-library-size", 250)
    assert "--skip 200" in desk.refusal("import", "part", "requests.npy", "--chunk", 100)
    assert b"".join(desk.call("RECORDS", "part", *range(200))) == desk.requests[:200].tobytes()
    assert desk.call("DESCRIBE", "part")[b"size"] == 200
    desk.ctl("import", "rest", "requests.npy", "--skip", 200)
    assert b"".join(desk.call("RECORDS", "rest", *range(100))) == desk.requests[200:].tobytes()


def test_within(desk):
    wanted = [[entry for entry in order if desk.scores[i, entry] < 150] for i, order in enumerate(desk.ranking)]
    assert [] in wanted and max(map(len, wanted)) > 1
    flags = ("--within", "--bound", 150)
    flat = array_of(desk, *flags)
    assert flat[["request", "id"]].tolist() == [(i, entry) for i, entries in enumerate(wanted) for entry in entries]
    assert [json.loads(row["ids"]) for row in desk.rows(*JOB, *flags)] == wanted
    assert [[match["id"] for match in each["matches"]] for each in objects_of(desk, *flags)] == wanted


def test_all_scores(desk):
    assert np.array_equal(array_of(desk, "--all-scores"), desk.scores)
    rows = desk.rows(*JOB, "--all-scores", "--ids", "9,3")
    assert [[int(row["score_of_9"]), int(row["score_of_3"])] for row in rows] == desk.scores[:, [9, 3]].tolist()
    assert [int(row["id"]) for row in rows] == list(np.where(desk.scores[:, 9] < desk.scores[:, 3], 9, 3))
    assert [each["scores"] for each in objects_of(desk, "--all-scores")] == desk.scores.tolist()


def test_ids_and_labelled_narrow_the_candidates(desk):
    Path("ids.txt").write_bytes(b"\xef\xbb\xbf10-18\r\n\r\n19\r\n")
    wanted = 10 + desk.scores[:, 10:20].argmin(1)
    assert np.array_equal(array_of(desk, "--ids", "ids.txt")["id"], wanted)
    assert "names no id" in desk.ctl(*JOB, "--ids", os.devnull).stderr
    desk.call("RELABEL", "book", *(word for i in range(100) if not 10 <= i < 20 for word in (i, "")))
    assert np.array_equal(array_of(desk, "--labelled")["id"], wanted)


def test_learn_gives_the_one_at_a_time_answer(desk):
    table, kept, wanted = oracle.scores(desk.requests, desk.requests), [], []
    for i in range(300):
        if added := not kept or table[i, kept].min() >= 150:
            kept.append(i)
        wanted.append((str(table[i, kept].argmin()), str(int(added))))
    flags = ("--learn", "--bound", 150, "--model", "model.toml", "--chunk", 16)
    assert [(row["id"], row["added"]) for row in desk.rows("submit", "new", "requests.npy", *flags)] == wanted


def test_labels_of_a_large_library_are_fetched_as_they_turn_up(desk):
    desk.call("CREATE", "large", "MODEL", oracle.MODEL)
    desk.call("ADD", "large", bytes(48 * 20000))
    desk.call("ADD", "large", desk.library.tobytes(), "LABELS", *desk.labels)
    rows = desk.rows("submit", "large", "requests.npy", "--chunk", 50)
    assert [row["label"] for row in rows] == [desk.labels[i] for i in desk.best["id"]]


def test_a_reply_past_the_limit_is_asked_for_in_halves(own_desk):
    desk = own_desk("--max-reply", "64KiB")
    desk.ctl(*JOB, "--within", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy")["id"], desk.ranking.ravel())
    assert desk.daemon.metric("glyphd_errors_total") > 0


def test_an_empty_input_gives_an_empty_output(desk):
    np.save("requests.npy", desk.requests[:0])
    assert array_of(desk).shape == (0,)


@pytest.mark.parametrize("field", ["classes", "bound", "limit"])
def test_a_zero_that_matches_nothing_is_warned_of_once(desk, field):
    desk.requests[field][5:] = 0
    np.save("requests.npy", desk.requests)
    warnings = re.findall("warning: .*", desk.ctl(*JOB, "--chunk", 50).stderr)
    assert len(warnings) == 1 and "requests.npy: record 5" in warnings[0] and field in warnings[0]
    assert ("warning" in desk.ctl("import", "new", "requests.npy").stderr) == (field == "classes")


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda bad: bad.write_bytes(Path("requests.npy").read_bytes()[:-10]), "promises 300 rows, and it holds 299"),
        (lambda bad: bad.write_bytes(Path("requests.npy").read_bytes()[:40]), "cut off"),
        (lambda bad: np.save(bad, np.zeros((3, 32), "f4")), "'<f4'"),
        (lambda bad: np.save(bad, np.zeros((3, 31), "u1")), "(3, 31)"),
        (lambda bad: np.save(bad, np.zeros(3, oracle.RESULT)), "'reserved'"),
        (lambda bad: bad.write_text("id,score\n"), "bad.npy"),
        (lambda bad: None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_cause_and_leaves_nothing(desk, make, cause):
    make(Path("bad.npy"))
    Path("out.npy").write_text("earlier")
    before = sorted(os.listdir())
    for command in (("submit", "book", "bad.npy", "-o", "out.npy"), ("import", "new", "bad.npy")):
        message = desk.refusal(*command)
        assert "bad.npy" in message and cause in message
    assert (Path("out.npy").read_text(), sorted(os.listdir())) == ("earlier", before)
    assert desk.call("LIBRARIES") == [b"book"]


def test_the_other_files_are_done_when_one_is_bad(desk):
    assert "absent.npy" in desk.refusal("submit", "book", "absent.npy", "requests.npy", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), desk.best)


def test_a_bad_library_model_or_output_is_named(desk):
    Path("bad.toml").write_text('cell = "squared"\ncolour = 3\n')
    Path("other.toml").write_text('cell = "hamming"')
    assert re.search("bad.toml: .*colour", desk.refusal("import", "new", "library.npy", "--model", "bad.toml"))
    assert "another model" in desk.refusal("import", "book", "library.npy", "--model", "other.toml")
    assert "absent" in desk.refusal("submit", "absent", "requests.npy")
    assert "name" in desk.refusal("import", "a/b", "library.npy")
    assert "not 00" in desk.refusal(*JOB, "--fingerprint", "00")
    assert "cannot write no/out.csv: No such file" in desk.refusal(*JOB, "-o", "no/out.csv")
    assert desk.call("LIBRARIES") == [b"book"]


def test_an_output_that_cannot_be_finished_does_not_appear(desk):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    before = sorted(os.listdir())
    done = desk.ctl(*JOB, "-o", "out.npy", "-o", "out.csv", check=False, preexec_fn=limit_files)
    assert (done.returncode, done.stderr) == (1, "glyphctl: cannot write out.csv: File too large\n")
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize(
    "words",
    [
        (),
        ("frob",),
        ("submit", "book"),
        (*JOB, "--top", 257),
        (*JOB, "--bound", 65536),
        (*JOB, "--distinct"),
        (*JOB, "--learn", "--within"),
        (*JOB, "--ids", "9-3"),
        (*JOB, "-o", "out.xlsx"),
        (*JOB, "-o", "requests.npy"),
        (*JOB, "--format", "npy"),
        (*JOB, "--top", 2, "-o", "out.html"),
        ("relabel", "book", 1, "a", 2),
    ],
)
def test_wrong_usage_exits_with_2(desk, words):
    assert "--help" in desk.refusal(*words, status=2)


def test_help_has_examples_and_version_a_number(desk):
    assert "  glyphctl import " in desk.ctl("--help").stdout
    assert "  glyphctl relabel " in desk.ctl("relabel", "--help").stdout
    assert re.fullmatch(r"glyphctl \d+\.\d+\.\d+\n", desk.ctl("--version").stdout)


def test_a_terminal_gets_a_progress_bar(desk):
    terminal, its_device = pty.openpty()
    command = [BIN / "glyphctl", "--server", desk.daemon.address, *JOB, "-o", "out.npy"]
    subprocess.run(command, stderr=its_device, check=True, timeout=300)
    shown = b""
    while b"matched" not in shown:
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(its_device)
    assert re.search(rb"\r\[[#.]+\] +\d+%.*\r\x1b\[K300 requests", shown)
    assert desk.ctl(*JOB, "--quiet").stderr == ""
