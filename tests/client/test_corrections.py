"""Importing what the proofreading page saves."""

import random
from pathlib import Path

import pytest
from support.pages import LINES, draw_page
from support.proofs import proof_lines, save_corrections

SAVED = Path("new.proofread.xml")


@pytest.fixture
def lines(desk):
    draw_page()[0].save("page.png")
    desk.ctl("submit", "new", "page.png", "--learn", "-o", "new.proof.html")
    found = proof_lines("new.proof.html")
    save_corrections(SAVED, zip(found, LINES, strict=True))
    return found


def reading(desk):
    return desk.ctl("submit", "new", "page.png", "--format", "txt").stdout


def test_a_line_that_is_corrected_again_replaces_what_it_taught(desk, lines):
    save_corrections("first.xml", zip(lines, [line.replace("v", "y") for line in LINES], strict=True))
    desk.ctl("import", "new", "first.xml")
    assert "neyer" in reading(desk)
    SAVED.rename("new.proofread (1).xml")
    assert "in place of" in desk.ctl("import", "new", "new.proofread (1).xml").stdout
    assert "never" in reading(desk) and "y" not in reading(desk)


def test_a_correction_overrules_the_entries_that_were_wrong(desk):
    image, boxes = draw_page()
    for name in ("boxed.png", "page.png"):
        image.save(name)
    Path("boxed.box").write_text("\n".join(boxes).replace("v", "y"))
    desk.ctl("import", "new", "boxed.png")
    desk.ctl("submit", "new", "page.png", "-o", "new.proof.html")
    misread = proof_lines("new.proof.html")[0]
    assert misread.text == LINES[0].replace("v", "y")
    save_corrections(SAVED, [(misread, LINES[0])])
    assert "in place of 3 earlier ones" in desk.ctl("import", "new", SAVED).stdout
    assert reading(desk).splitlines() == LINES


@pytest.mark.release_only
def test_the_file_teaches_the_same_however_an_editor_saves_it(desk, lines):
    text = SAVED.read_text()
    wrapped = text.replace("<png>iVBOR", "<png>\n  iVB\n  OR").replace("wise", "<![CDATA[wi]]>se")
    fingerprints = set()
    for number, content in enumerate(
        [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"), wrapped.encode()]
    ):
        SAVED.write_bytes(content)
        desk.ctl("import", f"copy{number}", SAVED)
        description = desk.call("DESCRIBE", f"copy{number}")
        fingerprints.add(description[b"fingerprint"])
    assert len(fingerprints) == 1 and description[b"size"] > 20


def test_damage_is_named_and_the_sound_lines_still_teach(desk, lines):
    text = SAVED.read_text()
    SAVED.write_text(text[:-30])
    assert "is not well-formed XML" in desk.refusal("import", "new", SAVED)
    SAVED.write_text("<proofread/>")
    assert "holds no corrected line" in desk.refusal("import", "new", SAVED)
    SAVED.write_text(text.replace(lines[1].png, lines[1].png[:200]))
    assert f"{SAVED}: page.png: the PNG is damaged" in desk.refusal("import", "new", SAVED)
    assert "w" in reading(desk)
    assert "past the limit of 1000" in desk.refusal("import", "new", SAVED, "--max-pixels", 1000)
    with SAVED.open("ab") as file:
        file.truncate(257 << 20)
    assert "the limit of 256 MiB" in desk.refusal("import", "new", SAVED)


@pytest.mark.release_only
def test_garbled_files_are_refused_or_learnt_from(desk, lines):
    save_corrections(SAVED, [(lines[0], LINES[0])])
    rng, sound, names = random.Random(1), SAVED.read_bytes(), [f"{number}.xml" for number in range(100)]
    for name in names:
        garbled = bytearray(sound)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(11, len(garbled) if rng.random() < 0.3 else 150)
            garbled[at : at + rng.randrange(4)] = rng.choices(b'<>&=/"\0\xff\nAz', k=rng.randrange(4))
        Path(name).write_bytes(garbled)
    done = desk.ctl("import", "garbled", *names, check=False, errors="replace")
    assert done.returncode == 1 and "added" in done.stdout and "is not well-formed" in done.stderr
