import locale
import pickle
import random
import subprocess

import glyphd
import numpy as np
import pytest
from PIL import Image
from support.pages import draw_page

pytestmark = [pytest.mark.release_only, pytest.mark.filterwarnings("error::UserWarning")]

WORDS = ["the", "old", "miller", "sent", "his", "three", "sons", "into", "north", "lands", "and", "told", "them", "so"]


def page_of(seed, lines=8):
    """An image, and its text."""
    choose = random.Random(seed).choice
    text = [" ".join(choose(WORDS) for _ in range(6)) for _ in range(lines)]
    return draw_page(text)[0], "\n".join(text) + "\n"


LEARN, LEARN_TEXT = page_of(1, lines=20)
UNSEEN, UNSEEN_TEXT = page_of(2)


def new_reader(**options):
    return glyphd.Reader(glyphd.Matcher(backend="host", **options))


@pytest.fixture(scope="module")
def reader():
    reader = new_reader()
    (learnt,) = reader.learn(LEARN, LEARN_TEXT)
    assert learnt.aligned > 0.95 * learnt.characters and learnt.added == len(reader.matcher)
    return reader


def test_it_reads_paths_arrays_and_pillow_images_alike(reader, tmp_path):
    UNSEEN.save(tmp_path / "ſ.png")
    pixels, shares = np.asarray(UNSEEN), []
    forms = [tmp_path / "ſ.png", str(tmp_path / "ſ.png"), UNSEEN.convert("1"), UNSEEN.convert("RGB"), pixels / 255]
    pages = reader.read([*forms, pixels < 128], progress=shares.append)
    assert [page.text for page in pages] == [UNSEEN_TEXT] * 6
    assert [page.source for page in pages[1:3]] == [forms[1], "image 2"]
    assert shares == sorted(shares) and shares[-1] == 1
    for one in (forms[0], forms[1], pixels, pixels[None], np.asarray(forms[3])):
        assert [page.text for page in reader.read(one)] == [UNSEEN_TEXT]


def test_a_page_holds_its_lines_words_and_characters(reader):
    (page,) = pickle.loads(pickle.dumps(reader.read(UNSEEN, UNSEEN_TEXT.replace("e", "x", 1))))
    assert (page.width, page.height) == UNSEEN.size and page.confidence > 0.9
    assert page.error_rate == pytest.approx(1 / len(UNSEEN_TEXT), rel=0.05)
    assert [line.text for line in page.lines] == UNSEEN_TEXT.splitlines()
    assert [word.text for word in page.words] == UNSEEN_TEXT.split()
    blank = UNSEEN.copy()
    for word in page.words:
        assert "".join(reader.matcher.labels([each.id for each in word.characters])) == word.text
        assert all(rival.label != each.label for each in word.characters for rival in each.rivals)
        blank.paste(255, word.box)
    assert blank.histogram()[0] < UNSEEN.histogram()[0] / 100


def test_what_it_learns_from_files_is_kept_in_a_dump_and_replaced_when_learnt_again(tmp_path):
    LEARN.save(tmp_path / "page.png")
    (tmp_path / "page.gt.txt").write_text(LEARN_TEXT)
    first, second = new_reader(), new_reader()
    (learnt,) = first.learn(tmp_path.glob("*.png"))
    first.matcher.dump(tmp_path / "book.dump")
    second.matcher.restore(tmp_path / "book.dump")
    assert second.read(UNSEEN)[0].text == UNSEEN_TEXT
    assert second.learn(tmp_path / "page.png")[0].removed == learnt.added > 0


def test_a_bad_page_is_a_warning_unless_all_are_bad(reader, tmp_path):
    (tmp_path / "bad.png").write_text("no image")
    with pytest.warns(UserWarning, match=r"bad\.png"):
        bad, good = reader.read([tmp_path / "bad.png", UNSEEN])
    assert bad.error and (good.error, good.text) == ("", UNSEEN_TEXT)
    with pytest.raises(glyphd.Error, match=r"bad\.png"):
        reader.read(tmp_path / "bad.png")


def test_mistakes_are_named(reader, tmp_path):
    with pytest.raises(FileNotFoundError):
        reader.read(tmp_path / "absent.png")
    with pytest.raises(ValueError, match="no pages"):
        reader.read(tmp_path.glob("*.tif"))
    with pytest.raises(ValueError, match="1 texts for 2 pages"):
        reader.learn([LEARN, UNSEEN], LEARN_TEXT)
    with pytest.raises(ValueError, match="image 0 has no text"):
        reader.learn(LEARN)
    with pytest.raises(glyphd.Error, match="label"):
        new_reader().read(UNSEEN)
    with pytest.raises(glyphd.Error, match='encoder "mine"'):
        new_reader(encoder="mine").learn(LEARN, LEARN_TEXT)


@pytest.mark.parametrize("call", ["reader.read(['page.png'] * 10_000)", "reader.learn(['page.png'] * 10_000)"])
def test_ctrl_c_ends_it_and_changes_nothing(reader, run_python, tmp_path, call):
    reader.matcher.dump(tmp_path / "book.dump")
    UNSEEN.save(tmp_path / "page.png")
    (tmp_path / "page.gt.txt").write_text(UNSEEN_TEXT)
    printed, _ = run_python(
        f"""
        import os, signal, threading
        reader = glyphd.Reader(glyphd.Matcher(backend="host"))
        reader.matcher.restore("book.dump")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(reader.matcher.describe().fingerprint)
        """
    )
    assert printed.strip() == reader.matcher.describe().fingerprint


def test_what_only_a_path_would_give_is_not_lost_in_silence(reader, tmp_path):
    UNSEEN.copy().save(tmp_path / "two.tif", save_all=True, append_images=[LEARN.copy()])
    with pytest.raises(ValueError, match="has 2 pages"):
        reader.read(Image.open(tmp_path / "two.tif"))
    UNSEEN.save(tmp_path / "fax.tif", dpi=(204, 98))
    with pytest.raises(ValueError, match="not square"):
        reader.read(Image.open(tmp_path / "fax.tif"))


def test_it_writes_documents_and_chooses_pages(reader, tmp_path):
    LEARN.copy().save(tmp_path / "two.tif", save_all=True, append_images=[UNSEEN.copy()])
    outputs = [tmp_path / "book.txt", tmp_path / "book.pdf", f"{tmp_path}/pages/"]
    (page,) = reader.read(tmp_path / "two.tif", only="2", output=outputs, format="alto")
    assert page.number == 1 and page.text == UNSEEN_TEXT == outputs[0].read_text()
    assert outputs[1].read_bytes().startswith(b"%PDF") and "<alto" in (tmp_path / "pages/two-0002.xml").read_text()
    with pytest.raises(glyphd.Error, match="both an input and the output"):
        reader.read(outputs[1], output=outputs[1])


def test_a_folder_is_its_pages_and_pixels_are_refused_for_a_format_that_needs_their_file(reader, tmp_path):
    for name in "10", "2":
        UNSEEN.save(tmp_path / f"{name}.png")
    assert [page.source for page in reader.read(tmp_path)] == [f"{tmp_path}/2.png", f"{tmp_path}/10.png"]
    for name in "a.pdf", "a.alto.xml":
        with pytest.raises(glyphd.Error, match="image 0 is not a file"):
            reader.read(UNSEEN, output=tmp_path / name)
        assert not (tmp_path / name).exists()


def test_it_learns_from_boxes_and_its_warnings_say_where(tmp_path):
    image, boxes = draw_page(UNSEEN_TEXT.splitlines())
    image.save(tmp_path / "page.png")
    (tmp_path / "page.box").write_text("\n".join(boxes))
    reader = new_reader()
    assert reader.learn(tmp_path / "page.png")[0].added == len(boxes)
    image.save(tmp_path / "two.tif", save_all=True, append_images=[image.rotate(90, expand=True)])
    with pytest.warns(UserWarning, match="page 2 of 2"):
        first, second = pickle.loads(pickle.dumps(reader.read(tmp_path / "two.tif")))
    assert first.text == second.text == UNSEEN_TEXT
    assert [(each.kind, each.page, each.box) for each in second.warnings] == [("turned", 1, None)]


def test_it_learns_and_reads_through_a_daemon(shared_daemon):
    with glyphd.Client(shared_daemon.address) as client:
        reader = glyphd.Reader(client, "from-python")
        (learnt,) = reader.learn(LEARN, LEARN_TEXT)
        assert client.describe("from-python").size == learnt.added > 0
        assert reader.read(UNSEEN)[0].text == UNSEEN_TEXT
        client.drop("from-python")
        with pytest.raises(glyphd.NoLibraryError):
            reader.read(UNSEEN)


def test_a_reading_sees_one_version_while_the_library_learns():
    reader = glyphd.Reader(glyphd.Matcher(backend="host"), threads=1)
    reader.learn(LEARN, LEARN_TEXT)
    withdrawn = []

    def withdraw(_):
        if not withdrawn:
            with pytest.warns(UserWarning, match="no text"):
                withdrawn.extend(reader.learn(LEARN, ""))

    assert [page.text for page in reader.read([UNSEEN] * 8, progress=withdraw)] == [UNSEEN_TEXT] * 8
    assert len(reader.matcher) == 0


def test_slips_are_named():
    with pytest.raises(TypeError, match="takes a Matcher"):
        glyphd.Reader("book")
    with pytest.raises(ValueError, match="np.ravel"):
        glyphd.Matcher(backend="host").add(np.zeros((2, 32), "u1"), labels=np.array([[0], [1]]))


def test_a_pdf_is_read_alike_under_a_decimal_comma(reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    (tmp_path / "numbers").write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    (tmp_path / "letters").write_text("CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
    subprocess.run(["localedef", "-c", "-f", "./letters", "-i", "./numbers", "./comma"], capture_output=True)
    UNSEEN.save("a.pdf", resolution=599)
    reader.read("a.pdf", output="point.pdf")
    locale.setlocale(locale.LC_NUMERIC, "comma")
    try:
        (page,) = reader.read("a.pdf", output="comma.pdf")
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")
    assert (page.width, page.height, page.text) == (*UNSEEN.size, UNSEEN_TEXT)
    assert (tmp_path / "comma.pdf").read_bytes() == (tmp_path / "point.pdf").read_bytes()


def test_texts_come_from_a_folder_that_a_path_names(reader, tmp_path):
    UNSEEN.save(tmp_path / "a.png")
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.txt").write_text(UNSEEN_TEXT)
    assert reader.read(tmp_path / "a.png", tmp_path / "texts")[0].error_rate == 0
