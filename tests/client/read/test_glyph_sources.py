"""Folders, stacks, fonts and hex lines."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from support.pages import FONT, encode, refusal, run_encode

LETTERS = "abkx7"


def letter(character):
    image = Image.new("L", (30, 36), 255)
    ImageDraw.Draw(image).text((5, 28), character, 0, ImageFont.truetype(FONT, 28), anchor="ls")
    return image


STACK = np.stack([letter(character) for character in LETTERS])


def column(name, *arguments):
    return [row[name] for row in encode(*arguments)]


@pytest.fixture
def stack(tmp_path):
    np.save(tmp_path / "stack.npy", STACK)
    return tmp_path / "stack.npy"


def test_a_folder_is_labelled_by_subfolder_and_agrees_with_a_stack(stack, tmp_path):
    for name, character in zip(["1.png", "U+002E/1.png", "b/1.BMP", "b/deeper/2.tif", "é/1.pgm"], LETTERS, strict=True):
        path = tmp_path / "glyphs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        letter(character).save(path)
    (tmp_path / "glyphs/.DS_Store").touch()
    (tmp_path / "glyphs/notes.txt").touch()
    assert column("label", tmp_path / "glyphs") == ["", ".", "b", "b", "é"]
    assert column("record", tmp_path / "glyphs") == column("record", stack)
    assert column("record", "--glyphs", tmp_path / "glyphs/1.png") == column("record", stack)[:1]
    (tmp_path / "glyphs/b/bad.png").write_text("not an image")
    done = run_encode(tmp_path / "glyphs")
    assert done.returncode == 1 and len(done.stdout.splitlines()) == 6
    assert "bad.png" in done.stderr and "passed over 1 " in done.stderr
    (tmp_path / "glyphs/1.box").touch()
    assert "it is a page" in run_encode(tmp_path / "glyphs").stderr


def test_a_collection_tells_its_polarity_where_one_image_cannot(tmp_path):
    for name, shade in ("dark", lambda image: image), ("light", ImageOps.invert):
        (tmp_path / name).mkdir()
        for character in "bkx7":
            shade(letter(character).crop((0, 10, 30, 27))).save(tmp_path / name / f"{character}.png")
    assert column("record", tmp_path / "light") == column("record", tmp_path / "dark")


def test_a_stack_of_any_type_and_polarity_gives_the_same(stack):
    expected = column("record", stack)
    for form in (
        255 - STACK,
        STACK / 255,
        (STACK / -3).astype(">f4"),
        STACK.astype("i8") - 99,
        STACK[..., None],
        np.asfortranarray(STACK),
    ):
        np.save(stack, form)
        assert column("record", stack, "--chunk", 2) == expected
    np.save(stack, (STACK >= 128).astype("u1") * 255)
    expected = column("record", stack)
    for form in STACK < 128, (STACK < 128).astype("u1"):
        np.save(stack, form)
        assert column("record", stack) == expected


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a\nb\nc\nd\nff", ["a", "b", "c", "d", "ff"]),
        ("\ufeffa\r\nb\t\r\n\r\nc \r\nd\r\nff\r\n\r\n \r\n", ["a", "b", "c", "d", "ff"]),
        ("a\n \n\nc\nd e\nf\n\n", ["a", " ", "c", "d e", "f"]),
        ("a\n\nc\n\n\n", ["a", "", "c", "", ""]),
    ],
)
def test_labels_as_people_save_them(stack, text, labels):
    stack.with_suffix(".LABELS").write_bytes(text.encode())
    assert column("label", stack, "--chunk", 2) == labels


def test_labels_may_be_an_array_and_must_be_as_many_as_the_glyphs(stack, tmp_path):
    np.save(tmp_path / "y.npy", [3, 1, 4, 1, 59])
    assert column("label", stack, "--labels", tmp_path / "y.npy") == ["3", "1", "4", "1", "59"]
    (tmp_path / "y.txt").write_text("label\na\nb\nc\nd\ne\n")
    assert "y.txt: has 6 labels for 5 glyphs" in refusal(stack, "--labels", tmp_path / "y.txt")
    assert "--labels is for" in refusal(FONT, "--labels", tmp_path / "y.txt")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 784)), "n x height x width"),
        (np.zeros((2, 0, 4)), "pixels a side"),
        (np.full((1, 4, 4), np.nan), "NaN"),
    ],
)
def test_other_arrays_are_refused(stack, array, cause):
    np.save(stack, array)
    assert cause in refusal(stack)


def test_characters_are_chosen_from_a_font():
    assert len(encode(FONT)) == 94
    assert column("label", FONT, "--characters", "x-zé U+0410-U+0411,U+0031x") == list("xyzéАБ1")
    assert "lacks 1 of the 2" in run_encode(FONT, "--characters", "a漢").stderr
    assert "lacks 1 of the 1" in refusal(FONT, "--characters", "漢")
    assert "backwards" in run_encode(FONT, "--characters", "z-a").stderr


def test_a_font_is_measured_like_a_page():
    x, p = (bytes.fromhex(record)[32:40] for record in column("record", FONT, "--characters", "xp"))
    assert x[7] == p[7] == 0x7F
    assert abs(x[0] - 32) <= 1 and x[5] == 128 and p[5] < 120


def test_a_bitmap_font(tmp_path):
    (tmp_path / "a.bdf").write_text(
        "STARTFONT 2.1\nFONT tiny\nSIZE 4 72 72\nFONTBOUNDINGBOX 3 4 0 0\nSTARTPROPERTIES 3\nPIXEL_SIZE 4\n"
        'CHARSET_REGISTRY "ISO10646"\nCHARSET_ENCODING "1"\nENDPROPERTIES\nCHARS 1\n'
        "STARTCHAR L\nENCODING 76\nSWIDTH 1000 0\nDWIDTH 4 0\nBBX 3 4 0 0\nBITMAP\n80\n80\n80\nE0\nENDCHAR\nENDFONT\n"
    )
    (tmp_path / "a.pbm").write_text("P1\n3 4\n1 0 0\n1 0 0\n1 0 0\n1 1 1\n")
    [glyph] = encode(tmp_path / "a.bdf")
    assert (glyph["label"], glyph["record"][:64]) == ("L", column("record", "--glyphs", tmp_path / "a.pbm")[0][:64])
    (tmp_path / "cut.ttf").write_bytes(b"\0\1\0\0" + bytes(99))
    assert "the font is damaged" in refusal(tmp_path / "cut.ttf")


def test_hex_lines(tmp_path):
    codes = [np.random.default_rng(seed).bytes(32).hex() for seed in range(4)]
    path = tmp_path / "codes"
    path.write_bytes(
        f"\ufeff{codes[0]}\r\n\r\n# note\r\n0x{codes[1].upper()}\ta cat \r\n {codes[2]},dog\n{codes[3]}".encode()
    )
    assert column("record", path, "--chunk", 3) == [code + "00" * 8 + "ff" * 8 for code in codes]
    assert column("label", path, "--chunk", 3) == ["", "a cat", "dog", ""]
    path.write_text(f'"{codes[0]}","Smith, ""J"""\n{codes[1]} , a\n{codes[2]} ,\n{codes[3]},\n')
    assert column("label", path) == ['Smith, "J"', "a", ",", ""]
    for bad in codes[1][1:], codes[1] + "0", "-" + codes[1][1:], codes[1][1:] + "g":
        path.write_text(f"{codes[0]}\n{bad}\n")
        assert "line 2" in refusal(path)
