"""Learning a book from transcriptions, and reading it by matching."""

import csv
import re
import shutil
import unicodedata
from html import escape
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import books
from support.daemon import Daemon
from support.pages import FONT, draw_page, edit_distance

TEXT = [
    "the miller sent his three sons north",
    "into the old lands, and told them so",
    "as the sun rose on the hill and the",
    "mist lifted from the naïve little mill.",
]
OTHER = ["so the sons told the old miller", "from the north hill, and so on."]


def write(name, lines=TEXT * 3, text=None):
    draw_page(lines)[0].save(f"{name}.png")
    if text is not None:
        Path(f"{name}.gt.txt").write_text(text, encoding="utf-8")


def read(desk, library="new"):
    write("other", OTHER)
    return desk.ctl("submit", library, "other.png", "--format", "txt").stdout.splitlines()


def fingerprint(desk, library):
    return desk.call("DESCRIBE", library)[b"fingerprint"]


def test_a_page_and_its_text_teach_enough_to_read_another(desk):
    write("page", text="\n".join(TEXT * 3))
    letters = len("".join(TEXT * 3).replace(" ", ""))
    assert f"Aligned {letters} of {letters} characters" in desk.ctl("import", "new", "page.png").stderr
    assert read(desk) == OTHER


@pytest.mark.release_only
def test_a_transcription_teaches_the_same_however_it_is_saved(desk):
    clean = "\n".join(TEXT * 3)
    forms = [
        clean,
        " ".join(TEXT * 3),
        unicodedata.normalize("NFD", clean),
        "\ufeff" + clean.replace("\n", " \r\n\r\n"),
        clean.replace(" ", "\t  ").replace("\n", "\r"),
    ]
    for number, text in enumerate(forms):
        write("page", text=text)
        desk.ctl("import", f"new{number}", "page.png")
    assert len({fingerprint(desk, f"new{number}") for number in range(len(forms))}) == 1


def markup(line, outer):
    return outer.format("".join(line.format(escape(each)) for each in TEXT * 3))


def line_boxes(word_str):
    rows = []
    for number, line in enumerate(TEXT * 3):
        box = f"80 {700 - 56 * number} 900 {750 - 56 * number} 0"
        rows += [f"WordStr {box} #{line}"] if word_str else [f"{letter} {box}" for letter in line]
        rows.append(f"\t {box}")
    return "\n".join(rows)


KINDS = {
    "page.xml": markup(
        "<TextLine><TextEquiv><Unicode>{}</Unicode></TextEquiv></TextLine>",
        "<PcGts><Page><TextRegion>{}</TextRegion></Page></PcGts>",
    ),
    "page.alto.xml": markup('<TextLine><String CONTENT="{}"/></TextLine>', "<alto><Page>{}</Page></alto>"),
    "page.hocr": markup("<span class='ocr_line'>{}</span>", "<html><div class='ocr_page'>{}</div></html>"),
    "page.box": line_boxes(word_str=False),
    "page.BOX": line_boxes(word_str=True),
}


@pytest.mark.parametrize("name", KINDS)
def test_markup_and_boxes_of_lines_are_transcriptions(desk, name):
    write("page")
    Path(name).write_text(KINDS[name], encoding="utf-8")
    assert "(100.0%)" in desk.ctl("import", "new", "page.png").stderr
    assert read(desk) == OTHER


def test_single_lines_teach(desk):
    for number, line in enumerate(TEXT):
        image = draw_page([line])[0]
        image.crop((70, 40, image.width, 100)).save(f"{number}.bin.png")
        Path(f"{number}.gt.txt").write_text(line, encoding="utf-8")
    desk.ctl("import", "new", *sorted(Path().glob("*.bin.png")))
    assert read(desk) == OTHER


@pytest.mark.release_only
def test_mistakes_and_gaps_are_survived_and_a_line_that_is_not_there_is_named(desk):
    lines = TEXT * 3
    lines[1] = lines[1].replace("lands", "lauds")
    lines[6:7] = []
    lines.insert(9, "quick brown foxes jump over lazy dogs")
    write("page", text="\n".join(lines))
    assert 'did not align, in page.gt.txt: line 10 ("quick brown' in desk.ctl("import", "new", "page.png").stderr
    assert read(desk) == OTHER


@pytest.mark.release_only
def test_the_text_of_another_page_is_refused_and_adds_nothing(desk):
    words = books.prose(np.random.default_rng(1), books.roman_word)
    write("page", text=" ".join(next(words) for _ in range(70)))
    assert "seems to belong to another page" in desk.refusal("import", "new", "page.png")
    assert desk.call("DESCRIBE", "new")[b"size"] == 0


def test_a_corrected_page_replaces_what_it_taught_under_any_name(desk):
    write("page", text="\n".join(TEXT * 3).replace("m", "w"))
    desk.ctl("import", "new", "page.png")
    assert "willer" in read(desk)[0]
    write("renamed", text="\n".join(TEXT * 3))
    assert "in place of" in desk.ctl("import", "new", "renamed.png").stdout
    assert read(desk) == OTHER


def test_a_corrected_box_file_replaces_what_it_taught(desk, write_page):
    for labels in "HOT TOT", "HOT LOT":
        write_page("a", "HOT LOT", labelled_as=labels)
        desk.ctl("import", "new", "a.pgm")
    assert desk.call("DESCRIBE", "new")[b"size"] == 6
    assert desk.ctl("submit", "new", "a.pgm", "--format", "txt").stdout.split() == ["HOT", "LOT"]


def test_a_dump_carries_the_spacing_and_spelling(desk):
    write("page", text="\n".join(TEXT * 3))
    desk.ctl("import", "new", "page.png")
    desk.ctl("dump", "new", "new.dump")
    desk.ctl("restore", "copy", "new.dump")
    desk.ctl("import", "font", FONT)
    rows = [desk.rows("submit", library, "page.png") for library in ("new", "copy", "font")]
    assert rows[0] == rows[1] != rows[2]
    assert desk.call("NOTES", "copy") == desk.call("NOTES", "new") and desk.call("NOTES", "new")


def test_letters_that_touch_or_are_broken_are_read_unless_plain_cuts_are_asked_for(desk):
    desk.ctl("import", "new", FONT, "--characters", "a-z")
    image, boxes = draw_page(["the miller had one horse", "and seven hens"])
    pixels, edges = np.array(image), [[int(number) for number in box.split()[1:]] for box in boxes]
    left, bottom, right, top = edges[3]
    pixels[image.height - top : image.height - bottom, left + 9] = 255  # Through the first arch of the m
    row = image.height - edges[12][1] - 10
    pixels[row : row + 2, edges[12][2] - 1 : edges[13][0] + 1] = 0  # From the o to the n
    Image.fromarray(pixels).save("worn.png")
    words = "submit", "new", "worn.png", "--format", "txt"
    assert desk.ctl(*words).stdout.startswith("the miller had one horse\n")
    assert " one " not in desk.ctl(*words, "--plain-cuts").stdout


def test_submit_counts_the_errors_where_there_is_a_transcription(desk):
    desk.ctl("import", "new", FONT, "--characters", "a-z")
    write("page", ["seven brown hens", "sat on the fence"], text="seven brown pens\nsat on the fences\n")
    assert "2 errors in 34 characters" in desk.ctl("submit", "new", "page.png").stderr


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A daemon that has learnt two worn books, and the pages that it has not seen."""
    folder = tmp_path_factory.mktemp("books")
    daemon = Daemon(folder, "--backend", "host")
    daemon.start()
    try:
        unseen = {}
        for name, book in ("roman", books.roman(1, italic=books.SLANTED, pictures=True)), ("greek", books.greek(2)):
            daemon.ctl("import", name, *book.write(folder / name / "learn", 3, line_breaks=False))
            unseen[name] = book.write(folder / name / "test", 3, line_breaks=False)
        yield daemon, unseen
    finally:
        daemon.kill()


@pytest.mark.release_only
def test_the_fragments_of_small_worn_type_are_taken_neither_for_speckle_nor_for_a_page_upside_down(desk):
    book = books.roman(12, size=15, wear=1.3)
    told = desk.ctl("import", "new", *book.write(Path("learn"), 3)).stderr
    told += desk.ctl("submit", "new", *book.write(Path("test"), 1)).stderr
    assert "turned" not in told and "strewn" not in told
    assert float(re.search(r"Error rate: ([\d.]+)%", told)[1]) < 5


@pytest.mark.release_only
def test_worn_books_are_read_with_honest_confidence_and_another_face_gets_a_warning(taught, tmp_path):
    daemon, unseen = taught
    all_errors = all_expected = 0
    for name, page in ((name, page) for name, pages in unseen.items() for page in pages):
        alone = shutil.copy(page, tmp_path)
        done = daemon.ctl("submit", name, alone, "-o", tmp_path / "page.txt", "-o", tmp_path / "page.csv")
        truth = " ".join(page.with_suffix(".gt.txt").read_text(encoding="utf-8").split())
        errors = edit_distance(" ".join((tmp_path / "page.txt").read_text(encoding="utf-8").split()), truth)
        assert errors < 0.03 * len(truth) and "reads badly" not in done.stderr
        with (tmp_path / "page.csv").open(encoding="utf-8") as rows:
            expected = sum(1 - float(row["confidence"]) for row in csv.DictReader(rows))
        all_errors, all_expected = all_errors + errors, all_expected + expected
    assert 1 / 1.5 < all_expected / all_errors < 1.5
    told = daemon.ctl("submit", "roman", unseen["greek"][0]).stderr
    assert re.search(rf"{unseen['greek'][0].name}: (reads badly|left out ink)", told)


@pytest.mark.release_only
def test_type_whose_hairlines_did_not_print_is_not_taken_for_speckle(desk):
    book = books.roman(5, size=20, inking=0.58)
    told = desk.ctl("import", "new", *book.write(Path("learn"), 4, line_breaks=False)).stderr
    assert "strewn" not in told and float(re.search(r"characters \(([\d.]+)%", told)[1]) > 85


def test_a_page_without_its_text_is_refused_unless_unlabelled_glyphs_are_asked_for(desk):
    write("page", text="\n".join(TEXT * 3))
    write("other", OTHER)
    assert "no other.gt.txt, other.xml" in desk.refusal("import", "new", "page.png", "other.png")
    assert read(desk) == OTHER and "" not in desk.stored_labels(range(desk.call("DESCRIBE", "new")[b"next_id"]), "new")
    assert "--ignore-labels" in desk.refusal("import", "bare", "other.png")
    assert b"bare" not in desk.call("LIBRARIES")
    for flag in "--ignore-labels", "--plain-cuts":
        assert "(0 labelled)" in desk.ctl("import", "bare", "other.png", flag).stdout


def test_the_pages_of_one_file_are_learnt_from_their_readings_once_those_are_corrected(desk):
    desk.ctl("import", "font", FONT)
    first, second = draw_page(OTHER)[0], draw_page(TEXT * 3)[0]
    first.save("book.tif", save_all=True, append_images=[second])
    export = "submit", "font", "book.tif", "--format", "page", "--output", "./"
    desk.ctl(*export)
    assert "book-0001.xml is glyphd's own reading" in desk.ctl("import", "unedited", "book.tif").stderr
    Path("book-0002.xml").write_text(KINDS["page.xml"], encoding="utf-8")
    assert "357 of 357" in desk.ctl("import", "new", "book.tif").stderr
    assert read(desk) == OTHER
    assert "may hold corrections" in desk.ctl(*export, check=False).stderr
    assert Path("book-0002.xml").read_text(encoding="utf-8") == KINDS["page.xml"]


def test_a_text_that_is_not_utf8_is_refused_by_name(desk):
    write("page")
    Path("page.gt.txt").write_text("\n".join(TEXT * 3), encoding="cp1252")
    assert "page.gt.txt: line 4: this is not UTF-8" in desk.refusal("import", "new", "page.png")


def test_a_folder_of_pages_is_read_as_pages_with_texts_from_a_folder_that_is_named(desk):
    for folder in "scans", "texts", "small", "nested":
        Path(folder).mkdir()
    write("scans/page")
    Path("texts/PAGE.HOCR").write_text(KINDS["page.hocr"].replace("ï", "&iuml;"), encoding="utf-8")
    assert "(100.0%)" in desk.ctl("import", "new", "scans", "--texts", "texts").stderr
    assert "Error rate: 0.0" in desk.ctl("submit", "new", "scans", "--texts", "texts").stderr
    for number, line in zip((9, 10), ("the miller", "so the sons"), strict=True):
        draw_page([line])[0].crop((70, 40, 400, 100)).save(f"small/{number}.bin.png")
    shutil.copy("small/9.bin.png", "small/9.nrm.png")
    assert desk.ctl("submit", "new", "small", "--format", "txt").stdout == "the miller\n\nso the sons\n"
    Path("small").rename("nested/small")
    assert "look like pages" in desk.refusal("submit", "new", "nested")


@pytest.mark.release_only
def test_a_library_that_is_sure_of_wrong_letters_is_found_out_by_a_transcription(desk):
    write("page", text="\n".join(TEXT * 3).replace("t", "k").replace("h", "b"))
    desk.ctl("import", "new", "page.png")
    write("page", text="\n".join(TEXT * 3))
    assert "page.png: reads badly" in desk.ctl("submit", "new", "page.png").stderr
