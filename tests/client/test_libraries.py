"""The glyphctl commands that look at or change a library."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN


def fingerprint(desk, library="book"):
    return desk.ctl("describe", library, "--fingerprint").stdout.strip()


def test_list_describe_remodel_and_drop(desk):
    assert desk.ctl("list").stdout.splitlines()[1].split() == ["book", "100", "-", fingerprint(desk)]
    assert "size: 100\nnext_id: 100\n" in desk.ctl("describe", "book").stdout
    Path("other.toml").write_text('cell = "hamming"\n')
    desk.ctl("remodel", "book", "other.toml")
    assert desk.ctl("describe", "book", "--model").stdout == 'cell = "hamming"\n'
    desk.ctl("drop", "book")
    assert desk.call("LIBRARIES") == []
    assert "book" in desk.refusal("drop", "book")


def test_remove_takes_ids_ranges_and_files(desk):
    Path("gone.csv").write_text("label,ID\nx,7\n")
    assert desk.ctl("remove", "book", 1, "3-4", "gone.csv", 500).stdout == "book: removed 4 entries\n"
    assert [row["id"] for row in desk.rows("describe", "book", "--labels")][:5] == ["0", "2", "5", "6", "8"]
    Path("gone.csv").write_text("1,234\n")
    assert "gone.csv: line 1" in desk.refusal("remove", "book", "gone.csv")
    assert "limit" in desk.refusal("remove", "book", "0-4000000000", status=2)


def test_any_label_can_be_given_on_the_command_line(desk):
    labels = ["[a,b]", "++", "list", "-", "", "--", "--top"]
    pairs = [word for pair in enumerate(labels) for word in pair]
    desk.ctl("relabel", "book", *pairs[:10], "--", *pairs[10:])
    assert desk.stored_labels(range(7)) == labels


@pytest.mark.parametrize(
    "text",
    [
        "id,label\n1,é\n2,\"'=\"\n3,'\n4,\n",
        "\ufeffid,label\r\n1,é\r\n\r\n2,=\r\n3,''\r\n4,\"\"\r\n,\r\n",
        "My labels\n\nCount;Label;ID\n9;é;1\n8;'=;2\n7;';3\n6;;4",
        "1\té\n2\t=\n3\t'\n4\t\n",
        'id , label\r1.0, é\r2, "="\r3, \' \r4,\r',
    ],
)
def test_a_labels_file_is_read_however_it_was_saved(desk, text):
    Path("labels.csv").write_bytes(text.encode())
    assert desk.ctl("relabel", "book", "labels.csv").stdout == "book: relabelled 4 entries\n"
    assert desk.stored_labels(range(5)) == ["L0", "é", "=", "'", ""]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"id,label\n1,a\n2,\xe9\n", "line 3: this is not UTF-8"),
        ("id,label\n1,a\n".encode("utf-16"), "line 1: this is not UTF-8"),
        (b'id,label\n1,a\n2,"\n', "line 3: a quote"),
        (b'id,label\n1,a\n2,"\n3,b\n4,"\n', "line 3: a quote"),
        (b"id,label\n1,a\n2,,\n", "line 3: expected 2 cells"),
        (b"id,label\n1,a\ntwo,b\n", 'line 3: "two" is not an id'),
        (b"id,label\n1,a\n1,b\n", "line 3: id 1 is given two labels"),
        (b"id,label\n1,a\n100,b\n", "100"),
        (b"id,label\n", "no ids"),
    ],
)
def test_a_bad_labels_file_changes_nothing(desk, content, cause):
    Path("labels.csv").write_bytes(content)
    assert cause in desk.refusal("relabel", "book", "labels.csv")
    assert desk.stored_labels([1]) == ["L1"]


def test_relabel_applies_more_than_one_command_may_hold(own_desk):
    desk = own_desk("--max-arguments", 128)
    table = desk.ctl("describe", "book", "--labels").stdout.replace(",L", ",M")
    Path("labels.csv").write_text(table + "100,absent\n")
    assert "no entry 100, so nothing was relabelled" in desk.refusal("relabel", "book", "labels.csv")
    assert desk.stored_labels([0]) == ["L0"]
    Path("labels.csv").write_text(table)
    assert desk.ctl("relabel", "book", "labels.csv").stdout == "book: relabelled 100 entries\n"
    assert desk.ctl("describe", "book", "--labels").stdout == table


def test_a_dump_of_several_pages_restores_into_another_daemon(desk, start_daemon):
    desk.call("ADD", "book", oracle.records(30000).tobytes())
    desk.call("REMOVE", "book", 5, 30099)
    desk.ctl("dump", "book", "book.dump")
    replica = start_daemon("--backend", "host")
    assert fingerprint(desk) in replica.ctl("restore", "book", "book.dump").stdout
    assert replica.ctl("describe", "book").stdout == desk.ctl("describe", "book").stdout

    desk.call("RELABEL", "book", 1, "new")
    dump = subprocess.Popen([BIN / "glyphctl", "--server", desk.daemon.address, "dump", "book"], stdout=subprocess.PIPE)
    assert fingerprint(desk) in replica.ctl("restore", "book", "--replace", stdin=dump.stdout).stdout
    assert dump.wait() == 0


def test_a_restore_that_fails_leaves_the_library(desk):
    desk.ctl("dump", "book", "--output", "book.dump")
    desk.call("REMOVE", "book", 5)
    before = fingerprint(desk)
    assert "--replace" in desk.refusal("restore", "book", "book.dump")
    Path("cut.dump").write_bytes(Path("book.dump").read_bytes()[:-9])
    assert "cut.dump" in desk.refusal("restore", "book", "cut.dump", "--replace")
    assert fingerprint(desk) == before
    desk.refusal("dump", "absent", "absent.dump")
    assert not Path("absent.dump").exists()


def test_images_are_refused_for_another_encoders_library(desk, write_page):
    write_page("page", "HOT")
    desk.ctl("import", "theirs", "library.npy", "--encoder", "other-2")
    for command in (("import",), ("submit",), ("submit", "--learn")):
        assert '"other-2"' in desk.refusal(*command, "theirs", "page.pgm")
    assert len(desk.rows("submit", "theirs", "requests.npy")) == 300


def test_encoded_records_and_labels_make_the_same_library_as_the_pages(desk, write_page):
    write_page("page", "HOT LOT")
    desk.ctl("import", "direct", "page.pgm", "library.npy")
    encoder = desk.ctl("list").stdout.splitlines()[2].split()[2]
    desk.ctl("encode", "page.pgm", "library.npy", "--output", "both.npy")
    desk.ctl("import", "encoded", "both.npy", "--encoder", encoder)
    assert fingerprint(desk, "encoded") == fingerprint(desk, "direct")
    rows = desk.rows("encode", "page.pgm")
    assert "".join(row["label"] for row in rows) == "HOTLOT"
    assert bytes.fromhex("".join(row["record"] for row in rows)) == np.load("both.npy")[:6].tobytes()
