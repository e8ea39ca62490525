"""Pages without boxes, read back as text with a library made from their font."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from support.daemon import Daemon
from support.pages import FONT, LINES, draw_page, encode, rows_of, run_encode

MORE = [
    "we never saw a manor so worn, nor",
    "were we sure our canoe was new;",
    "so we swam over a narrow weir, and",
    "came across seven more voyagers.",
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layout")
    daemon = Daemon(folder, "--backend", "host")
    daemon.start()

    def read(image):
        image.save(folder / "page.pgm")
        done = daemon.ctl("submit", "sans", folder / "page.pgm", "--format", "txt")
        return done.stdout.strip().splitlines(), done.stderr

    try:
        daemon.ctl("import", "sans", FONT, "--characters", 'a-zAS.,;:!?"ïé')
        yield read
    finally:
        daemon.kill()


def skewed(image, degrees):
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


@pytest.mark.parametrize("size", [28, 40, 110])
def test_dots_accents_and_quotes_join_up_at_any_size(read, size):
    assert read(draw_page(size=size)[0])[0] == LINES


@pytest.mark.parametrize("degrees", [-4, 1.5])
def test_skew(read, degrees):
    assert read(skewed(draw_page(MORE * 2, 50)[0], degrees))[0] == MORE * 2


def test_a_spread_is_read_one_page_after_the_other(read):
    spread = Image.new("L", (2150, 1000), 255)
    spread.paste(skewed(draw_page(MORE * 3)[0], 1), (50, 50))
    spread.paste(skewed(draw_page(MORE[::-1] * 3)[0], -1.5), (1120, 70))
    ImageDraw.Draw(spread).rectangle((1040, 0, 1100, 1000), 0)
    text, told = read(spread)
    assert text == MORE * 3 + MORE[::-1] * 3
    assert "1 black margin" in told


def test_what_is_not_text_is_set_aside_and_counted(read):
    page = Image.new("L", (1300, 1100), 255)
    page.paste(draw_page()[0], (100, 100))
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 60, 1100), 0)
    draw.rectangle((180, 500, 900, 502), 0)
    draw.ellipse((300, 600, 700, 1000), 0)
    for x in range(200, 900, 100):
        draw.point((x, 60), 0)
    text, told = read(page)
    assert text == LINES
    assert "7 specks, 1 rule, 1 black margin, 1 oversize" in told
    assert "between (300, 600) and (701, 1001) from the top left" in told


def test_a_page_on_a_far_larger_black_ground_is_not_taken_for_light_on_dark(read):
    bed = Image.new("L", (1700, 1100), 0)
    bed.paste(draw_page()[0], (300, 300))
    assert read(bed)[0] == LINES
    assert read(bed.filter(ImageFilter.GaussianBlur(0.7)))[0] == LINES


def test_letters_with_a_broken_hairline_are_mended(read):
    page, boxes = draw_page(MORE * 2, 50)
    arches = [box.split()[1:] for box in boxes if box[0] == "n"]
    for left, bottom, right, top in np.array(arches[::2], int):
        middle = (left + right) // 2
        ImageDraw.Draw(page).line((middle, page.height - top, middle, page.height - bottom), 255)
    assert read(page)[0] == MORE * 2


def test_found_glyphs_have_the_boxes_and_cells_of_given_ones(tmp_path):
    page, boxes = draw_page()
    page.save(tmp_path / "a.png")
    (tmp_path / "a.box").write_text("\n".join(boxes))
    given, found = encode(tmp_path / "a.png"), encode(tmp_path / "a.png", "--ignore-boxes")
    for row in given + found:
        row["record"], row["label"] = row["record"][:72], ""
    assert found == given


def test_the_order_does_not_depend_on_the_threads(tmp_path):
    for number in range(12):
        draw_page(MORE[: 1 + number % 4], 20 + 20 * (number % 3))[0].save(tmp_path / f"{number:02}.pgm")
    one, many = (run_encode(*sorted(tmp_path.iterdir()), "--threads", count) for count in (1, 7))
    sources = [row["source"] for row in rows_of(one)]
    assert sources == sorted(sources) and len(set(sources)) == 12
    assert one.stdout == many.stdout


def test_the_scanned_spread(test_data):
    rows = encode(test_data / "scans/ivanhoe/0008.tif")
    on_the_right = [int(row["left"]) > 2900 for row in rows]
    assert on_the_right == sorted(on_the_right)
    assert 1200 < sum(on_the_right) < 1600 and 1200 < len(rows) - sum(on_the_right) < 1600
    assert {row["page"] for row in rows} == {"0"}


def test_a_rule_across_a_tightly_cropped_page_costs_no_letters(read):
    page = draw_page(MORE * 4)[0]
    left, top, right, bottom = ImageOps.invert(page).getbbox()
    page = page.crop((left, 0, right, bottom))
    ImageDraw.Draw(page).rectangle((0, top - 30, page.width, top - 28), 0)
    assert read(page)[0] == MORE * 4
