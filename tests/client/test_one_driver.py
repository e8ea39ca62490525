"""What chooses a page's cuts, which flags are refused, and what learning leaves in a library."""

import re
import socket
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.daemon import BIN
from support.pages import FONT, draw_page

TEXT = [
    "the miller sent his three sons north",
    "into the old lands and told them so",
    "as the sun rose on the hill and the",
    "mist lifted from the little old mill",
]
WRONG = [line.replace("m", "w") for line in TEXT]


def write(name, lines, text=None):
    draw_page(lines)[0].save(f"{name}.png")
    if text is not None:
        Path(f"{name}.gt.txt").write_text("\n".join(text))
    return f"{name}.png"


def size(desk, library="new"):
    return desk.call("DESCRIBE", library)[b"size"]


def notes(desk):
    return {name: bytes_.split()[:3] for name, bytes_ in desk.call("NOTES", "new").items()}


@pytest.fixture
def touching(desk):
    """A page whose o and n touch, and a library of its font."""
    desk.ctl("import", "font", FONT, "--characters", "a-z")
    image, boxes = draw_page(["the miller had one horse"])
    pixels, edges = np.array(image), [[int(number) for number in box.split()[1:]] for box in boxes]
    row = image.height - edges[12][1] - 10
    pixels[row : row + 2, edges[12][2] - 1 : edges[13][0] + 1] = 0
    Image.fromarray(pixels).save("page.png")
    return "submit", "font", "page.png"


@pytest.mark.parametrize("flags", [("--bound", 65535), ("--margin", 65535), ("--top", 1), ("--ids", "0-25")])
def test_a_flag_about_matches_leaves_the_cuts_alone(desk, touching, flags):
    assert desk.ctl(*touching, "--format", "txt", *flags).stdout == "the miller had one horse\n"
    assert len(desk.rows(*touching, *flags)) == 20 == len(desk.rows(*touching, "--plain-cuts", *flags)) + 1


def test_lists_of_matches_and_a_bound_apply_to_the_characters_that_were_read(desk, touching):
    rows = desk.rows(*touching, "--top", 6)
    assert "".join(row["label"] for row in rows) == "themillerhadonehorse" and all(row["id_6"] for row in rows)
    bound = sorted(int(row["score"]) for row in rows)[10]
    wanted = "".join(row["label"] if int(row["score"]) < bound else "\ufffd" for row in rows)
    assert desk.ctl(*touching, "--format", "txt", "--bound", bound).stdout.replace(" ", "") == wanted + "\n"


@pytest.mark.parametrize(
    "words, cause",
    [
        (("page.png", "--top", 3, "--format", "txt"), "lists of matches"),
        (("page.png", "--within", "-o", "a.hocr"), "lists of matches"),
        (("page.png", "--characters", "a"), "is for fonts"),
        (("page.png", "-o", "folder/"), "give --format"),
        (("page.png", "--format", "alto", "-o", "a.hocr"), "applies to no output"),
        (("requests.npy", "--plain-cuts"), "are for pages"),
        (("requests.npy", "--glyphs"), "is for image files"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(desk, words, cause):
    write("page", TEXT[:1])
    assert cause in desk.refusal("submit", "book", *words, status=2)


@pytest.mark.parametrize("name", ["txt", "box"])
def test_text_and_boxes_go_to_a_folder(desk, touching, name):
    desk.ctl(*touching, "--format", name, "-o", "out/")
    assert Path(f"out/page.{name}").read_text() == desk.ctl(*touching, "--format", name).stdout


def test_reading_by_matching_refuses_another_model(desk, touching):
    Path("absolute.toml").write_text('cell = "absolute"')
    desk.ctl("remodel", "font", "absolute.toml")
    assert "default model" in desk.refusal(*touching)
    assert {row["confidence"] for row in desk.rows(*touching, "--plain-cuts")} == {""}


def errors_of(desk, page_lines, text):
    told = desk.ctl("submit", "font", write("counted", page_lines, text)).stderr
    apart = re.search(r"(\d+) are in lines that the transcription lacks, and (\d+)", told)
    return int(re.search(r"(\d+) errors? in", told)[1]), *map(int, apart.groups() if apart else (0, 0))


def test_the_error_rate_counts_lines_wherever_they_stand_and_unmatched_text_on_both_sides(desk, touching):
    junk = "zqzq vxvx kwkw zqzq vxvx kwkw"
    assert errors_of(desk, TEXT, TEXT) == errors_of(desk, TEXT, TEXT[::-1]) == (0, 0, 0)
    assert errors_of(desk, TEXT, [" ".join(TEXT)]) == (0, 0, 0)
    assert errors_of(desk, TEXT, WRONG[::-1]) == (5, 0, 0)
    assert errors_of(desk, [*TEXT, junk[:9]], TEXT) == (10, 10, 0)
    assert errors_of(desk, [junk, *TEXT, junk], TEXT) == (60, 60, 0)
    assert errors_of(desk, TEXT, [*TEXT[:2], junk, *TEXT[2:]]) == (30, 0, 30)


def test_learning_a_page_is_one_change(desk):
    """Whichever command is the last to reach the daemon, the page's note owns all the entries."""
    desk.ctl("import", "new", write("page", TEXT * 2, WRONG * 2))
    write("page", TEXT * 2, TEXT * 2)
    sent = []
    with socket.create_server(("127.0.0.1", 0)) as relay:

        def pump(source, target, seen):
            while data := source.recv(1 << 20):
                seen.append(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

        address = f"127.0.0.1:{relay.getsockname()[1]}"
        with subprocess.Popen([BIN / "glyphctl", "--server", address, "import", "new", "page.png"]) as importing:
            host, port = desk.daemon.address.rsplit(":", 1)
            with relay.accept()[0] as near, socket.create_connection((host, int(port))) as far:
                replies = threading.Thread(target=pump, args=(far, near, []))
                replies.start()
                pump(near, far, sent)
                replies.join()
    assert importing.returncode == 0
    assert re.findall(rb"\r\n(AMEND|ADD|ANNOTATE)\r\n", b"".join(sent)) == [b"AMEND"]
    assert [int(note[2]) for note in notes(desk).values()] == [size(desk)]


@pytest.mark.release_only
def test_imports_at_once_leave_no_entry_without_its_page(desk, write_page):
    for name in "abc":
        write_page(name, "HOT LOT" + "L" * "abc".index(name))
    command = [BIN / "glyphctl", "--server", desk.daemon.address, "import", "new"]
    running = [subprocess.Popen([*command, f"{name}.pgm"], stdout=subprocess.DEVNULL) for name in "abc" * 6]
    assert [each.wait() for each in running] == [0] * 18
    assert size(desk) == 6 + 7 + 8 == sum(int(note[2]) for note in notes(desk).values())


def test_images_of_single_lines_share_their_entries(desk):
    names = [
        write(f"line{at}", [TEXT[at % 4] + " so" * (at // 4 % 2)], [TEXT[at % 4] + " so" * (at // 4 % 2)])
        for at in range(8)
    ]
    desk.ctl("import", "alone", write("page", TEXT * 2, TEXT * 2))
    desk.ctl("import", "new", *names)
    assert size(desk) < 1.2 * size(desk, "alone")
    assert size(desk) == sum(int(note[2]) for note in notes(desk).values()) and len(notes(desk)) == 8
    assert desk.ctl("submit", "new", "page.png", "--format", "txt").stdout.splitlines() == TEXT * 2


def test_an_emptied_transcription_withdraws_what_its_page_taught(desk):
    desk.ctl("import", "new", write("page", TEXT * 2, TEXT * 2))
    Path("page.gt.txt").write_text("\n")
    assert "added 0 entries, in place of" in desk.ctl("import", "new", "page.png").stdout
    assert (size(desk), notes(desk)) == (0, {})


def test_prune_removes_damaged_notes_and_the_entries_of_no_page(desk, write_page):
    write_page("a", "HOT LOT")
    desk.ctl("import", "new", "a.pgm")
    desk.call("ADD", "new", desk.library[:3].tobytes(), "LABELS", "x", "y", "")
    desk.call("ANNOTATE", "new", "reader/page/0123456789abcdef", "1 0 junk", "mine", "kept")
    assert "glyphctl prune" in desk.refusal("submit", "new", "a.pgm", "--ignore-boxes")
    assert desk.ctl("prune", "new").stdout == "new: removed 1 damaged note and 0 entries\n"
    assert desk.ctl("submit", "new", "a.pgm", "--ignore-boxes", "--format", "txt").stdout.startswith("HOT")
    assert "and 2 entries" in desk.ctl("import", "new", "a.pgm", "--prune").stdout
    assert "no page has taught" in desk.refusal("prune", "book", "--entries") and size(desk, "book") == 100
    assert size(desk) == 7 and b"mine" in notes(desk)


def test_encode_does_not_leave_the_labels_of_other_records(desk, write_page):
    write_page("a", "HOT")
    desk.ctl("encode", "a.pgm", "-o", "out.npy")
    desk.ctl("encode", "a.pgm", "--ignore-labels", "-o", "out.npy")
    assert "(0 labelled)" in desk.ctl("import", "new", "out.npy").stdout
    assert Path("out.labels.old").read_text() == "H\nO\nT\n"
