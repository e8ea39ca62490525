"""The plug-in, in the real OCRmyPDF."""

import os
import subprocess
import sys

import glyphd
import pikepdf
import pytest
from PIL import Image
from support.daemon import BIN, ROOT
from support.pages import draw_page
from support.programs import program

pytestmark = pytest.mark.release_only

TEXT = ["the miller sent his three sons", "north into the old lands", "and told them so", "as the sun rose on the mill"]


@pytest.fixture
def ocrmypdf(tmp_path):
    """Runs it on a page that is askew, and a blank one."""
    program("tesseract", "tesseract-ocr"), program("gs", "ghostscript")
    reader = glyphd.Reader(glyphd.Matcher(encoder=glyphd.ENCODER, backend="host"))
    reader.learn(draw_page(TEXT * 4)[0], "\n".join(TEXT * 4))
    reader.matcher.dump(tmp_path / "book.dump")
    page = draw_page(TEXT[::-1] * 2)[0].convert("L").rotate(2, Image.BICUBIC, fillcolor=255)
    page.save(tmp_path / "in.pdf", resolution=300, append_images=[Image.new("L", page.size, 255)], save_all=True)

    def run(*flags, **variables):
        env = os.environ | {"PYTHONPATH": f"{ROOT}/client/python:{BIN.parent}/python"} | variables
        command = [sys.executable, "-m", "ocrmypdf", "--plugin", "glyphd_engine.ocrmypdf", *flags, "in.pdf", "out.pdf"]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path, env=env)

    return run


def words_in(pdf):
    return subprocess.run(["pdftotext", "-raw", pdf, "-"], capture_output=True, text=True, check=True).stdout.split()


def test_a_dump_gives_a_straightened_pdf_a_with_our_text(ocrmypdf, tmp_path):
    done = ocrmypdf("--glyphd-dump", "book.dump", "--deskew", "--output-type", "pdfa", "--sidecar", "out.txt")
    assert done.returncode == 0, done.stderr
    expected = " ".join(TEXT[::-1] * 2).split()
    assert words_in(tmp_path / "out.pdf") == (tmp_path / "out.txt").read_text().split() == expected
    with pikepdf.open(tmp_path / "out.pdf") as pdf:
        assert pdf.open_metadata().pdfa_status and "glyphd" in str(pdf.docinfo["/Creator"]) and len(pdf.pages) == 2


def test_a_daemons_library_serves_too_and_a_missing_one_is_named(ocrmypdf, start_daemon, tmp_path):
    daemon = start_daemon("--backend", "host")
    flags = "--glyphd-library", "book", "--output-type", "pdf"
    done = ocrmypdf(*flags, GLYPHD_SERVER=daemon.address)
    assert done.returncode != 0 and "no library named 'book'" in done.stderr and "Traceback" not in done.stderr
    glyphd.Client(daemon.address).restore("book", tmp_path / "book.dump")
    done = ocrmypdf(*flags, GLYPHD_SERVER=daemon.address)
    assert done.returncode == 0, done.stderr
    assert sorted(words_in(tmp_path / "out.pdf")) == sorted(" ".join(TEXT * 2).split())
