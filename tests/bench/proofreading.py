"""How the errors fall as lines are corrected, for books that start with no labels.

A program stands in for the proofreader: it gives the most doubtful lines of learn/ their text from the book's
transcription. Errors are counted on test/, which it never sees.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import ROOT, Daemon  # noqa: E402
from support.pages import edit_distance  # noqa: E402
from support.proofs import proof_lines, save_corrections  # noqa: E402

ROUNDS = [5, 10, 20, 40, 80]  # Lines corrected in all


def true_texts(daemon, book, pages, proof):
    """Each line's text, by its id: the closest line of the transcription to what a well taught library reads."""
    daemon.ctl("import", "taught", *sorted(book.glob("learn/*.tif")))
    daemon.ctl("submit", "taught", *pages, "-o", proof)
    daemon.client().execute_command("DROP", "taught")
    texts = {}
    for line in proof_lines(proof):
        transcription = (book / "learn" / Path(line.file).name).with_suffix(".gt.txt")
        lines = transcription.read_text(encoding="utf-8", errors="replace").splitlines()
        errors, text = min((edit_distance(line.text, each), each) for each in map(str.strip, lines) if each)
        if 3 * errors < len(text):
            texts[line.id] = text
    return texts


def error_rate(daemon, book):
    told = daemon.ctl("submit", book.name, *sorted(book.glob("test/*.tif")), "--format", "txt").stderr
    return re.search(r"Error rate: ([\d.]+%)", told)[1]


def rates(daemon, book, folder):
    pages = [shutil.copy(page, folder) for page in sorted(book.glob("learn/*.tif"))]
    proof, saved = folder / "book.proof.html", folder / "book.proofread.xml"
    texts, corrected = true_texts(daemon, book, pages, proof), {}
    for count in ROUNDS:
        daemon.ctl("submit", book.name, *pages, "-o", proof, *([] if corrected else ["--learn"]))
        lines = [line for line in proof_lines(proof) if line.id in texts and line.id not in corrected]
        for line in sorted(lines, key=lambda line: -line.errors)[: count - len(corrected)]:
            corrected[line.id] = line, texts[line.id]
        save_corrections(saved, corrected.values())
        daemon.ctl("import", book.name, saved)
        yield error_rate(daemon, book)


def main():
    books = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared")) / "books"
    names = sys.argv[1:] or sorted(path.parent.name for path in books.glob("*/learn"))
    if not names:
        print(f"Proofreading: skipped, as there are no books in {books}")
        return
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder) / "daemon")
        daemon.start()
        try:
            print("\n| Lines corrected |", " | ".join(map(str, ROUNDS)), "|\n" + "|---" * (len(ROUNDS) + 1) + "|")
            for name in names:
                print(f"| {name} |", " | ".join(rates(daemon, books / name, Path(folder))), "|", flush=True)
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
