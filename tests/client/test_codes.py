"""Binary codes in glyphctl, against a library with the Hamming model."""

from pathlib import Path

import numpy as np
import pytest
from support.pages import FONT


def hex_lines(bits):
    return "".join(np.packbits(row).tobytes().hex() + "\n" for row in bits)


FORMS = {
    "bits": lambda bits: bits,
    "numbers": lambda bits: bits.astype("f4"),
    "bytes of one bit": lambda bits: bits.astype("u1"),
    "grids": lambda bits: bits.reshape(len(bits), 8, -1),
    "packed": lambda bits: np.packbits(bits, axis=1),
    "words": lambda bits: np.packbits(bits, axis=1).view(">u8").astype("<u8"),
    "hex": hex_lines,
}


def save(stem, codes):
    if isinstance(codes, str):
        Path(f"{stem}.hex").write_text(codes)
        return f"{stem}.hex"
    np.save(f"{stem}.npy", codes)
    return f"{stem}.npy"


@pytest.fixture(autouse=True)
def _model(desk):
    Path("hamming.toml").write_text('cell = "hamming"')


@pytest.mark.parametrize("width", [64, 192, 256])
def test_codes_in_any_form_get_their_exact_distances(desk, width):
    entries, requests = np.random.default_rng(width).random((2, 40, width)) < 0.5
    distances = (requests[:, None] != entries).sum(2)
    desk.ctl("import", "codes", save("entries", entries), "--model", "hamming.toml")
    for name, form in FORMS.items():
        desk.ctl("submit", "codes", save("requests", form(requests)), "--all-scores", "-o", "out.npy")
        assert np.array_equal(np.load("out.npy"), distances), name


def test_a_list_of_64_bit_hashes_is_codes_and_another_width_is_refused(desk):
    rng = np.random.default_rng(1)
    hashes = rng.integers(0, 2**64, 50, "u8")
    desk.ctl("import", "codes", save("hashes", hashes), "--model", "hamming.toml")
    rows = desk.rows("submit", "codes", save("near", hashes ^ np.uint64(5)))
    assert [(row["id"], row["score"]) for row in rows] == [(str(at), "2") for at in range(50)]
    wider = save("wider", rng.integers(0, 256, (5, 16), "u1"))
    for verb in "submit", "import":
        assert "128 bits, but those of library codes have 64" in desk.refusal(verb, "codes", wider)


def test_wider_codes_are_refused_by_their_width(desk):
    bits = np.random.default_rng(1).random((5, 512)) < 0.5
    for form in FORMS.values():
        assert "512 bits" in desk.refusal("import", "wide", save("wide", form(bits)), "--model", "hamming.toml")
    assert desk.call("LIBRARIES") == [b"book"]


def test_codes_and_images_are_not_taken_for_each_other(desk):
    cells = save("cells", desk.library["cells"])
    desk.ctl("import", "codes", cells, "--model", "hamming.toml")
    desk.ctl("import", "font", FONT)
    desk.ctl("import", "grids", cells)
    images = save("images", np.random.default_rng(1).integers(0, 256, (3, 16, 16), "u1"))
    for verb in "submit", "import":
        assert "holds binary codes" in desk.refusal(verb, "codes", images)
        assert "raw grids" in desk.refusal(verb, "font", cells)
        assert "holds raw grids" in desk.refusal(verb, "grids", images)
    desk.ctl("encode", FONT, "-o", "encoded.npy")
    desk.ctl("import", "unnamed", "encoded.npy")
    noise = save("noise", np.random.default_rng(1).integers(0, 256, (40, 32), "u1"))
    desk.ctl("import", "noise", noise, "--model", "hamming.toml")
    assert "raw grids" in desk.refusal("submit", "unnamed", noise)
    assert "come from the encoder" in desk.refusal("submit", "noise", "encoded.npy")
    assert len(desk.rows("submit", "unnamed", save("own", np.load("encoded.npy")["cells"]))) == 94
    assert "needs a --bound" in desk.refusal("submit", "codes", cells, "--learn", status=2)
