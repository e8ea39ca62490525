"""Columns, rules, pictures, dirt, turned pages and the like: each gives the right text, or a warning."""

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps
from support.daemon import Daemon
from support.pages import encode, run_encode
from support.typesetting import SERIF, Sheet

MONO = SERIF.replace("Serif", "SansMono")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard-pages")
    daemon = Daemon(folder, "--backend", "host")
    daemon.start()

    def read(image, name="page.tif", library="serif", **options):
        """The lines that are not blank, and the warnings."""
        (bilevel(image) if name == "page.tif" else image).save(folder / name, **options)
        done = daemon.ctl("submit", library, folder / name, "--format", "txt")
        warnings = [line for line in done.stderr.splitlines() if name in line]
        return [line for line in done.stdout.splitlines() if line.strip()], "\n".join(warnings)

    try:
        for library, font in ("serif", SERIF), ("mono", MONO):
            daemon.ctl("import", library, font, "--characters", "a-zNTW.,;")
        yield read
    finally:
        daemon.kill()


def bilevel(image):
    return image.convert("1", dither=Image.Dither.NONE)


def paragraph(lines=6, size=40):
    sheet = Sheet(30 * size, round((4 + 1.4 * lines) * size), size)
    sheet.column(2 * size, 3 * size, 26 * size, lines)
    return sheet


def strew(sheet, count, largest, seed=0):
    random = np.random.default_rng(seed)
    for x, y, side in random.integers([0, 0, 0], [*sheet.image.size, largest], (count, 3)).tolist():
        sheet.draw.ellipse((x, y, x + side, y + side), 0)


@pytest.mark.parametrize(
    ("count", "gutter", "ruled", "justified", "degrees"),
    [(2, 16, True, True, 0), (2, 22, False, True, 0), (3, 30, True, False, 1.5), (3, 30, False, False, -2)],
)
def test_columns_with_a_rule_or_a_narrow_gutter(read, count, gutter, ruled, justified, degrees):
    sheet = Sheet(200 + count * (520 + gutter), 760)
    for column in range(count):
        x = 100 + column * (520 + gutter)
        end = sheet.column(x, 120, 520, 12, justified)
        if ruled and column > 0:
            sheet.draw.line((x - gutter // 2, 90, x - gutter // 2, end - 30), 0, 2)
    assert read(sheet.image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255)) == (sheet.lines, "")


def test_a_narrow_gutter_that_bends_is_followed_to_its_end(read):
    sheet = Sheet(1300, 1500)
    for x in 100, 644:
        level = sheet.column(x, 120, 520, 12, justified=True)
        sheet.column(x + 16, level, 520, 12, justified=True)
    assert read(sheet.image) == (sheet.lines, "")


def test_a_gutter_that_curves_with_the_page_is_followed(read):
    sheet = Sheet(1400, 1300)
    for x in 100, 665:
        for row in range(24):
            sheet.column(x + round(0.35 * (row - 12) ** 2), 120 + row * sheet.leading, 520, 1, justified=True)
    assert read(sheet.image) == (sheet.lines, "")


@pytest.mark.parametrize("first_word", [0, 7, 23, 40])
def test_spaces_that_line_up_in_a_typescript_are_no_gutter(read, first_word):
    sheet = Sheet(1600, 1500, font=MONO, first_word=first_word)
    sheet.column(100, 120, 1400, 30)
    assert read(sheet.image, library="mono") == (sheet.lines, "")


def test_a_second_column_of_one_line_comes_last(read):
    sheet = Sheet(1300, 760)
    sheet.column(100, 120, 520, 12, justified=True)
    sheet.column(700, 120, 520, 1)
    assert read(sheet.image) == (sheet.lines, "")


def test_notes_in_the_type_of_the_body_come_after_it(read):
    sheet = Sheet(1500, 1100)
    sheet.column(100, 120, 900, 20, justified=True)
    for row in 2, 12:
        sheet.column(1030, 120 + row * sheet.leading, 300, 4)
    assert read(sheet.image) == (sheet.lines, "")


@pytest.mark.parametrize("ruled", [False, True])
def test_headings_and_notes_span_the_columns(read, ruled):
    sheet = Sheet(1300, 1400)
    level = 110
    for heading in "The geese and the chapel gate", "What the boy read by the pond":
        sheet.line(heading, 330, level)
        sheet.column(100, level + 70, 520, 9, justified=True)
        end = sheet.column(660, level + 70, 520, 9, justified=True)
        if ruled:
            sheet.draw.line((640, level + 40, 640, end - 35), 0, 2)
        level = end + 40
    sheet.column(100, level, 1080, 2)
    assert read(sheet.image) == (sheet.lines, "")


def test_a_ruled_table_is_read_row_by_row(read):
    sheet = Sheet(1000, 500)
    rows = [["geese", "eight", "pond"], ["apples", "many", "gate"], ["books", "some", "barn"]]
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            x, y = 140 + 220 * column, 120 + 70 * row
            sheet.draw.rectangle((x, y, x + 221, y + 71), None, 0, 2)
            sheet.line(cell, x + 20, y + 46)
    assert read(sheet.image) == ([" ".join(cells) for cells in rows], "")


@pytest.mark.parametrize("depth", [3, 6, 14])
def test_underlined_letters_stay(read, depth):
    sheet = paragraph()
    sheet.draw.rectangle((80, 120 + depth, 80 + sheet.width_of(sheet.lines[0]), 121 + depth), 0)
    word = sheet.lines[2].split()[0]
    level = 120 + 2 * sheet.leading + depth
    sheet.draw.rectangle((80, level, 80 + sheet.width_of(word), level + 1), 0)
    assert read(sheet.image) == (sheet.lines, "")


def clouds(width, height):
    shades = np.random.default_rng(1).integers(30, 230, (6, 8), np.uint8)
    return Image.fromarray(shades).resize((width, height), Image.Resampling.BICUBIC)


def halftone(width, height):
    y, x = np.mgrid[:height, :width]
    screen = 128 + 63 * (np.sin((x + y) / 2.2) + np.sin((x - y) / 2.2))
    return Image.fromarray(np.asarray(clouds(width, height)) > screen)


def grain(width, height):
    noise = Image.fromarray(np.random.default_rng(2).integers(0, 256, (height, width), np.uint8))
    return Image.fromarray(np.asarray(noise.filter(ImageFilter.GaussianBlur(3))) > 125)


@pytest.mark.parametrize("picture", [lambda *size: clouds(*size).convert("1"), halftone, grain])
def test_a_picture_is_set_aside_with_a_warning(read, picture):
    sheet = Sheet(1300, 1000)
    level = sheet.column(100, 120, 1100, 3)
    sheet.image.paste(picture(520, 400), (680, level))
    sheet.column(100, sheet.column(100, level, 520, 11), 1100, 3)
    text, warnings = read(sheet.image)
    assert text == sheet.lines
    assert "too large to be text" in warnings


def test_speckle_gives_no_characters(read):
    sheet = paragraph()
    strew(sheet, 1500, largest=2)
    assert read(sheet.image)[0] == sheet.lines


def test_specks_as_large_as_dots_get_a_warning(read):
    sheet = paragraph()
    strew(sheet, 500, largest=7)
    text, warnings = read(sheet.image)
    assert "strewn with specks" in warnings
    assert abs(len("".join(text)) / len("".join(sheet.lines)) - 1) < 0.1


@pytest.mark.parametrize(("count", "largest"), [(5, 12), (60, 8), (3000, 5)])
def test_a_blank_page_with_dust_gives_nothing(tmp_path, count, largest):
    sheet = Sheet(1700, 2200)
    strew(sheet, count, largest)
    bilevel(sheet.image).save(tmp_path / "a.tif")
    assert encode(tmp_path / "a.tif") == []


def shown_through(sheet, strength):
    back = ImageOps.mirror(sheet.image).filter(ImageFilter.GaussianBlur(1.6))
    return 235 - (255 - np.asarray(back)) * strength


def test_show_through_is_left_out_with_a_warning(read):
    blank = Image.fromarray(shown_through(paragraph(), 0.18).astype(np.uint8))
    text, warnings = read(blank, "page.jpg")
    assert text == [] and "show through" in warnings

    front = paragraph(lines=6)
    front.draw.rectangle((0, 135, 1200, 600), 255)
    both = np.minimum(shown_through(paragraph(), 0.18), front.image)
    assert read(Image.fromarray(both.astype(np.uint8)), "page.pgm")[0] == front.lines[:1]


def test_faint_print_that_is_sharp_is_read(read):
    sheet = paragraph()
    assert read(sheet.image.point(lambda shade: 190 + shade // 5), "page.pgm")[0] == sheet.lines


@pytest.mark.parametrize(
    ("degrees", "told"), [(90, "a quarter clockwise"), (180, "by a half"), (270, "a quarter anticlockwise")]
)
def test_a_turned_page_is_read_and_named(read, degrees, told):
    sheet = paragraph()
    turned = bilevel(sheet.image).rotate(degrees, expand=True)
    text, warnings = read(sheet.image, save_all=True, append_images=[turned])
    assert text == sheet.lines * 2
    assert len(warnings.splitlines()) == 1 and "page 2 of 2: " in warnings and told in warnings


def test_the_boxes_of_a_turned_page_are_those_of_the_scan(tmp_path):
    page = bilevel(paragraph(lines=4).image)
    page.save(tmp_path / "upright.tif")
    page.rotate(90, expand=True).save(tmp_path / "turned.tif")
    upright, turned = encode(tmp_path / "upright.tif"), encode(tmp_path / "turned.tif")
    assert [(row["record"], page.height - int(row["top"]), row["left"]) for row in upright] == [
        (row["record"], int(row["left"]), row["bottom"]) for row in turned
    ]


@pytest.mark.parametrize(("name", "dpi"), [("page.tif", (204, 98)), ("page.png", (300, 600)), ("page.jpg", (400, 200))])
def test_unequal_resolutions(read, name, dpi):
    sheet = paragraph(size=60)
    size = [round(side * each / max(dpi)) for side, each in zip(sheet.image.size, dpi, strict=True)]
    assert read(sheet.image.resize(size, Image.Resampling.BOX), name, dpi=dpi) == (sheet.lines, "")


@pytest.mark.parametrize("ground", ["white", "grey", "clear"])
def test_letters_with_an_outline(read, ground):
    sheet, outlines = Sheet(1400, 260, 48), Sheet(1400, 260, 48)
    sheet.column(60, 110, 1280, 2)
    for row, line in enumerate(sheet.lines):
        outlines.line(line, 60, 110 + row * sheet.leading, outline=3)
    paper = {"white": (255, 255), "grey": (150, 255), "clear": (255, 0)}[ground]
    page = Image.composite(Image.new("LA", (1400, 260), paper), Image.new("LA", (1400, 260), (0, 255)), outlines.image)
    page.paste((255, 255), mask=ImageOps.invert(sheet.image))
    assert read(page, "page.png")[0] == sheet.lines


def test_a_light_heading_on_a_dark_band(read):
    sheet = Sheet(1200, 600, 40)
    sheet.draw.rectangle((80, 70, 1000, 150), 0)
    sheet.line("The geese and the chapel gate", 120, 124, shade=255)
    sheet.column(80, 230, 1040, 5)
    assert read(sheet.image)[0] == sheet.lines


def test_marks_that_make_no_word_get_a_warning(tmp_path):
    sheet = Sheet(1200, 1600, 40)
    sheet.line("a", 300, 400)
    sheet.line("s", 800, 1100)
    bilevel(sheet.image).save(tmp_path / "a.tif")
    done = run_encode(tmp_path / "a.tif")
    assert len(done.stdout.splitlines()) == 3 and "a.tif: no word was found" in done.stderr
