import glyphd
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from support.pages import FONT, run_encode

pytestmark = [pytest.mark.release_only, pytest.mark.filterwarnings("error::UserWarning")]


def draw(letter, size=28):
    image = Image.new("L", (size + 6, size), 255)
    ImageDraw.Draw(image).text((4, 0), letter, 0, ImageFont.truetype(FONT, size * 3 // 4))
    return image


IMAGES = [draw(letter) for letter in "ABRgk47"]
STACK = np.stack(IMAGES)


def as_ink(colour):
    made = [Image.new("RGBA", image.size, colour) for image in IMAGES]
    for each, alpha in zip(made, 255 - STACK, strict=True):
        each.putalpha(Image.fromarray(alpha))
    return made


def turned_with_a_tag(image):
    turned = image.rotate(90, expand=True)
    turned.getexif()[0x0112] = 6
    return turned


@pytest.mark.parametrize("stack", [STACK, 255 - STACK, STACK / 7 - 3, STACK < 99, STACK // 16, STACK.astype(">i4")])
def test_the_records_are_those_of_glyphctl(stack, tmp_path):
    np.save(tmp_path / "stack.npy", np.tile(stack, (200, 1, 1)))
    assert run_encode(tmp_path / "stack.npy", "--output", tmp_path / "records.npy").returncode == 0
    assert glyphd.encode(np.load(tmp_path / "stack.npy")).tobytes() == np.load(tmp_path / "records.npy").tobytes()


FORMS = {
    "a list": list(STACK),
    "nested lists": STACK.tolist(),
    "light on dark": 255 - STACK,
    "Fortran order": np.asfortranarray(STACK),
    "float16": STACK.astype("f2"),
    "16 bits": STACK.astype("u2") * 257,
    "one channel": STACK[..., None] / 255,
    "channels first": np.stack([STACK] * 3, axis=1),
    "RGB": np.stack([STACK] * 3, axis=-1),
    "RGBA in floats": np.stack(as_ink("black")) / 255,
    "black ink in alpha": as_ink("black"),
    "white ink in alpha": as_ink("white"),
    "Pillow's I;16": [Image.fromarray(each.astype("u2") * 257) for each in STACK],
    "an orientation tag": [turned_with_a_tag(image) for image in IMAGES],
    **{f"Pillow's {mode}": [image.convert(mode) for image in IMAGES] for mode in ("L", "P", "LA", "RGB", "CMYK", "F")},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_an_image_does_not_change_its_record(form):
    expected = glyphd.encode(STACK)
    assert glyphd.encode(FORMS[form]).tobytes() == expected.tobytes()
    assert glyphd.encode(iter(FORMS[form])).tobytes() == expected.tobytes()
    assert glyphd.encode([FORMS[form][2]]).tobytes() == expected[2].tobytes()


def test_one_image_gives_one_record_and_none_gives_none():
    for image in (IMAGES[0], STACK[0], np.asarray(IMAGES[0].convert("RGB"))):
        assert glyphd.encode(image).tobytes() == glyphd.encode(STACK)[0].tobytes()
    assert glyphd.encode([]).shape == glyphd.encode(STACK[:0]).shape == (0,)


def test_images_of_many_sizes_find_their_letters():
    matcher = glyphd.Matcher(backend="host")
    matcher.add(glyphd.encode(STACK), list("ABRgk47"))
    glyphs = glyphd.encode([draw(letter, size) for letter, size in zip("7kRA", (16, 50, 333, 1500), strict=True)])
    assert matcher.labels(matcher.score(glyphs)) == list("7kRA")


def test_the_ink_can_be_given_where_the_borders_mislead():
    ring = np.full((20, 20), 255, "u1")
    ring[4:16, 4:16] = ring[0, :12] = 0
    assert glyphd.encode(ring, ink="light") == glyphd.encode(255 - ring, ink="dark") != glyphd.encode(ring)


@pytest.mark.parametrize(
    ("images", "complaint"),
    [
        (np.zeros((5000, 784)), r"x\.reshape\(-1, 28, 28\)"),
        (np.full((1, 9, 9), np.nan), "NaN"),
        (np.zeros((3, 0, 9)), "no pixels"),
        (np.zeros((1, 2, 2049)), "2048"),
        (np.zeros((2, 9, 9, 9)), r"not shape \(2, 9, 9, 9\)"),
        (np.zeros(9), r"not shape \(9,\)"),
        (np.zeros((1, 9, 9), complex), "not complex128"),
        (["a.png"], r"Image\.open"),
        ("a.png", r"Image\.open"),
    ],
)
def test_what_is_no_image_is_refused_with_its_cause(images, complaint):
    with pytest.raises((TypeError, ValueError, glyphd.LimitError), match=complaint):
        glyphd.encode(images)


def test_a_few_flattened_images_get_a_warning():
    with pytest.warns(UserWarning, match=r"taken for one image.*reshape\(-1, 8, 8\)"):
        glyphd.encode(np.eye(100, 64))
