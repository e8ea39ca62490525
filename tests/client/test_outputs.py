"""What glyphctl writes for pages, and how labels survive each format."""

import collections
import csv
import json
import random
import re
import subprocess
from pathlib import Path

import pytest
from support.daemon import BIN

AWKWARD = [
    "=",
    "-",
    "+1",
    "@x",
    '"',
    "<",
    "'",
    "''",
    ",",
    ";",
    " ",
    " =1",
    "a\nb",
    "007",
    "1/2",
    "true",
    "＝",
    "7",
    "e",
]


def read_back(cell):
    return cell.removeprefix("'")


@pytest.mark.parametrize("chunk", [2, 1000])
def test_pages_come_out_as_their_text_and_boxes(desk, write_page, chunk):
    write_page("one", "HOT LOT\nTOLL")
    write_page("two", "TOOTH")
    desk.ctl("import", "letters", "one.pgm")
    desk.ctl("submit", "letters", "one.pgm", "two.pgm", "--chunk", chunk, "-o", "out.txt", "-o", "out.box")
    assert Path("out.txt").read_text() == "HOT LOT\nTOLL\n\nTOOTH\n"
    second_page = Path("two.box").read_text().replace(" 0\n", " 1\n")
    assert Path("out.box").read_text() == Path("one.box").read_text() + second_page


def test_what_was_not_read_is_marked(desk, write_page):
    write_page("one", "HOT")
    desk.ctl("import", "letters", "one.pgm")
    desk.ctl("relabel", "letters", 1, "")
    assert desk.ctl("submit", "letters", "one.pgm", "--format", "txt").stdout == "H\ufffdT\n"
    assert desk.ctl("submit", "letters", "one.pgm", "--format", "box").stdout.splitlines()[1] == " 46 50 66 70 0"
    assert "not a page" in desk.refusal("submit", "book", "requests.npy", "-o", "out.box")


def test_labelled_input_gives_expected_labels_accuracy_and_confusions(desk, write_page):
    write_page("one", "HOT LOT")
    write_page("two", "TOOTH", labelled_as="T00T4")
    desk.ctl("import", "letters", "one.pgm")
    done = desk.ctl("submit", "letters", "two.pgm", "-o", "out.csv", "-o", "out.jsonl")
    assert [" ".join(line.split()) for line in done.stderr.splitlines()[1:]] == [
        "Accuracy: 40.00%, 2 right of 5 with a label",
        "Commonest confusions:",
        '2 "0" read as "O"',
        '1 "4" read as "H"',
    ]
    row = list(csv.DictReader(Path("out.csv").read_text().splitlines()))[1]
    columns = ("source", "page", "glyph", "left", "bottom", "right", "top", "label", "expected")
    assert [row[name] for name in columns] == ["two.pgm", "0", "1", "46", "50", "66", "70", "O", "0"]
    line = json.loads(Path("out.jsonl").read_text().splitlines()[1])
    assert (line["page"], line["box"], line["expected"]) == (0, [46, 50, 66, 70], "0")
    assert "Accuracy: 40.00%" in desk.ctl("submit", "letters", "two.pgm", "-o", "out.npy").stderr
    assert "Accuracy" not in desk.ctl("submit", "letters", "two.pgm", "--ignore-labels").stderr


def test_labels_and_file_names_stay_text_and_can_be_read_back(desk):
    desk.call("RELABEL", "book", *(word for pair in enumerate(AWKWARD) for word in pair))
    Path("library.npy").rename("=cmd.npy")
    rows = desk.rows("submit", "book", "=cmd.npy")[: len(AWKWARD)]
    assert [read_back(row["label"]) for row in rows] == AWKWARD
    assert [row["label"] for row in rows if not row["label"].startswith("'")] == [*'"<,; ', "a\nb", "7", "e"]
    assert rows[0]["source"] == "'=cmd.npy"
    lines = desk.ctl("submit", "book", "=cmd.npy", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines[: len(AWKWARD)]] == AWKWARD

    Path("labels.csv").write_text(desk.ctl("describe", "book", "--labels").stdout)
    desk.ctl("import", "copy", "=cmd.npy")
    desk.ctl("relabel", "copy", "labels.csv")
    assert desk.stored_labels(range(len(AWKWARD)), "copy") == AWKWARD


def test_labels_of_odd_characters_make_the_round_trip(desk):
    rng = random.Random(1)
    pieces = ["\0", "\u00a0", "\ufeff", "\r", "\n", "\t", " ", '"', "'", ",", ";", "a", "=", "\x1f", "\u2028"]
    labels = [*pieces, *("".join(rng.choices(pieces, k=rng.randint(2, 5))) for _ in range(2000))]
    for name, words in ("from", ["LABELS", *labels]), ("to", []):
        desk.call("CREATE", name)
        desk.call("ADD", name, bytes(48 * len(labels)), *words)
    command = [BIN / "glyphctl", "--server", desk.daemon.address, "describe", "from", "--labels"]
    Path("labels.csv").write_bytes(subprocess.check_output(command))
    desk.ctl("relabel", "to", "labels.csv")
    assert desk.stored_labels(range(len(labels)), "to") == labels


@pytest.mark.release_only
def test_labelling_the_200_commonest_clusters_reads_a_book(desk, test_data):
    boxes = sorted((test_data / "scans" / "beside-the-fire").glob("*.box"))
    pages = [box.with_suffix(".tif") for box in boxes if box.stem != "003"]
    members = collections.defaultdict(list)
    for row in desk.rows("submit", "clusters", *pages, "--learn"):
        members[row["id"]].append(read_back(row["expected"]))
    commonest = sorted(members, key=lambda cluster: len(members[cluster]), reverse=True)[:200]
    typed = {cluster: collections.Counter(members[cluster]).most_common(1)[0][0] for cluster in commonest}
    right = sum(members[cluster].count(label) for cluster, label in typed.items())
    covered, glyphs = sum(len(members[cluster]) for cluster in typed), sum(map(len, members.values()))
    print(f"{len(members)} clusters; the 200 commonest hold {covered} of {glyphs} glyphs, {right / covered:.2%} right")
    assert right / covered >= 0.985

    with open("labels.csv", "w", newline="") as file:
        csv.writer(file).writerows((cluster, typed.get(cluster, "")) for cluster in members)
    desk.ctl("relabel", "clusters", "labels.csv")
    summary = desk.ctl("submit", "clusters", *pages, "--labelled", "-o", "book.txt").stderr
    print(summary)
    assert float(re.search(r"Accuracy: ([\d.]+)%", summary)[1]) > 100 * right / glyphs


def test_the_boxes_that_are_read_are_not_written_over(desk, write_page):
    write_page("a", "HOT")
    before = Path("a.box").read_text()
    assert "holds the boxes" in desk.refusal("submit", "book", "a.pgm", "--output", "a.box", status=2)
    assert Path("a.box").read_text() == before
