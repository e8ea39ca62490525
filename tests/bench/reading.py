"""Errors and processor time on whole books, beside Tesseract: real ones where they are at hand, and made-up ones."""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from accuracy import peak_mebibytes  # noqa: E402
from race import duration, ratio, table  # noqa: E402
from support import books  # noqa: E402
from support.daemon import BIN, ROOT, Daemon  # noqa: E402
from support.pages import edit_distance  # noqa: E402

LANGUAGES = {"goethe": "frk", "grenzboten": "frk", "clauren1815": "frk", "made-up Greek": "grc"}
LANGUAGES |= dict.fromkeys(["gothic16", "kovalewsky1893", "margins17", "utopie1550"], "fra")
# Transcribers differ on these.
ALIKE = str.maketrans("ſ“”„«»‘’‚⸗¬–", 's"""""\'\'\'--—')


def made_up(folder):
    for name, book in {
        "made-up roman": books.roman(11, italic=books.SLANTED, pictures=True),
        "made-up roman, small and worn": books.roman(12, italic=books.SLANTED, size=15, wear=1.3),
        "made-up Greek": books.greek(13),
    }.items():
        book.write(folder / name / "learn", 10, line_breaks=False)
        book.write(folder / name / "test", 6, line_breaks=False)
        yield folder / name


def real_books():
    data = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared")).resolve()
    found = [path.parent for kind in ("books", "library-scans") for path in sorted(data.glob(f"{kind}/*/learn"))]
    if not found:
        print(f"There are no real books in {data}, so only made-up ones are read.")
    return found


def scans(folder):
    return sorted([*folder.glob("*.tif"), *folder.glob("*.jpg")])


def plain(text):
    return " ".join(unicodedata.normalize("NFC", text).translate(ALIKE).split())


def error_rate(texts, pages):
    truths = [plain(page.with_suffix(".gt.txt").read_text(encoding="utf-8", errors="replace")) for page in pages]
    return 100 * sum(map(edit_distance, map(plain, texts), truths)) / sum(map(len, truths))


def processor_time(daemon, work):
    """Of the programs that `work` runs, and of the daemon meanwhile."""

    def so_far():
        own = resource.getrusage(resource.RUSAGE_CHILDREN)
        threads = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
        return own.ru_utime + own.ru_stime + sum(int(each.read_text().split()[0]) for each in threads) / 1e9

    start = so_far()
    made = work()
    return so_far() - start, made


def by_tesseract(pages, language):
    """With one thread, which costs it the least processor time, and its model loaded once for all the pages."""
    command = ["tesseract", "-", "-", "-l", language]
    names, env = "\n".join(map(str, pages)), os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(command, input=names, env=env, capture_output=True, text=True, check=True).stdout.split("\f")


def measure(daemon, book, folder):
    library, test = re.sub(r"\W", "", book.name), scans(book / "test")
    start = time.perf_counter()
    daemon.ctl("import", library, *scans(book / "learn"))
    learning = time.perf_counter() - start
    folder.mkdir()
    pages = [Path(shutil.copy(page, folder)) for page in test]  # Away from their transcriptions
    texts = [daemon.ctl("submit", library, page, "--format", "txt").stdout for page in pages]
    ours = min(
        processor_time(daemon, lambda: daemon.ctl("submit", library, *pages, "--format", "txt"))[0] for _ in range(3)
    )
    theirs, their_texts = processor_time(daemon, lambda: by_tesseract(pages, LANGUAGES.get(book.name, "eng")))
    joined = [text.replace("-\n", "") for text in their_texts]  # As some transcriptions have it
    rates = error_rate(texts, test), min(error_rate(their_texts, test), error_rate(joined, test))
    return [
        book.name,
        *(f"{rate:.2f}%" for rate in rates),
        duration(ours),
        duration(theirs),
        ratio(theirs / ours),
        duration(learning),
    ]


def main():
    real = real_books()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        daemon = Daemon(folder / "daemon")
        daemon.start()
        try:
            rows = [measure(daemon, book, folder / f"{at}") for at, book in enumerate([*real, *made_up(folder)])]
            header = ["Book", "Errors", "Tesseract's", "Processor time", "Tesseract's", "× ours", "Learning"]
            table("Reading the pages of test/, after learning those of learn/", header, rows)
            submit = [
                BIN / "glyphctl",
                "-q",
                "--server",
                daemon.address,
                "submit",
                "madeupGreek",
                "-o",
                folder / "a.txt",
            ]
            pages = sorted((folder / f"{len(rows) - 1}").glob("*.tif"))
            for copies in 8, 84:
                print(f"Peak memory for {copies * len(pages)} pages: {peak_mebibytes(submit + copies * pages):.0f} MiB")
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
