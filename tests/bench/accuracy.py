"""How well and how fast real scans are read, through glyphctl and a real daemon, under the default model."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import BIN, ROOT, Daemon  # noqa: E402
from support.pages import edit_distance  # noqa: E402


def answers(daemon, library, *arguments):
    return [
        json.loads(line) for line in daemon.ctl("submit", library, *arguments, "--format", "jsonl").stdout.splitlines()
    ]


def accuracy(daemon, library, *arguments):
    return 100 * np.mean([row["label"] == row["expected"] for row in answers(daemon, library, *arguments)])


def box_lines(page):
    return [line.split() for line in page.with_suffix(".box").read_text(encoding="utf-8").splitlines()]


def write_boxes(page, lines):
    page.with_suffix(".box").write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")


def scaled(page, factor, folder):
    copy = folder / f"{page.stem}-{factor}.pgm"
    image = Image.open(page).convert("L")
    image.resize((round(image.width * factor), round(image.height * factor)), Image.Resampling.BICUBIC).save(copy)
    write_boxes(copy, [[label, *(str(round(int(n) * factor)) for n in box[:4])] for label, *box in box_lines(page)])
    return copy


def halves(daemon, page, folder):
    """The first half of the page's boxes as the library, the second as the test."""
    lines = box_lines(page)
    first, second = folder / f"{page.stem}-first.tif", folder / f"{page.stem}-second.tif"
    for copy, part in (first, lines[: len(lines) // 2]), (second, lines[len(lines) // 2 :]):
        copy.symlink_to(page)
        write_boxes(copy, part)
    daemon.ctl("import", page.stem, first)
    return accuracy(daemon, page.stem, second)


def error_rate(daemon, library, pages):
    errors = characters = 0
    for page in pages:
        truth = "".join(line[0] for line in box_lines(page))
        errors += edit_distance(
            truth, "".join(row["label"] for row in answers(daemon, library, page, "--ignore-boxes"))
        )
        characters += len(truth)
    return 100 * errors / characters


def clusters(daemon, pages):
    """Each of the 200 commonest clusters gets the label of the glyph that founded it."""
    learnt = daemon.ctl("submit", "clusters", *pages, "--learn", "--ignore-labels").stdout
    ids = [row["id"] for row in csv.DictReader(learnt.splitlines())]
    truth = [line[0] for page in pages for line in box_lines(page)]
    pairs = [word for id_, _ in Counter(ids).most_common(200) for word in (id_, truth[ids.index(id_)])]
    daemon.client().execute_command("RELABEL", "clusters", *pairs)
    return accuracy(daemon, "clusters", *pages, "--labelled")


def handwriting(daemon, folder):
    try:
        from sklearn.datasets import load_digits
    except ImportError:
        return None
    digits = load_digits()
    for name, rows in ("first", slice(0, 898)), ("second", slice(898, None)):
        np.save(folder / f"{name}.npy", digits.images[rows])
        np.savetxt(folder / f"{name}.labels", digits.target[rows], fmt="%d")
    daemon.ctl("import", "digits", folder / "first.npy")
    return accuracy(daemon, "digits", folder / "second.npy")


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def peak_mebibytes(command):
    """From /proc, since getrusage would count this process's memory as the child's."""
    process, peak = subprocess.Popen(command), 0
    while process.poll() is None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) if found else peak
        time.sleep(0.005)
    assert process.returncode == 0
    return peak / 1024


def speed(daemon, pages, folder):
    submit = [BIN / "glyphctl", "-q", "--server", daemon.address, "submit", "fire", "--ignore-boxes", "--plain-cuts"]
    submit += ["--output", folder / "book.csv"]
    rounds = [(seconds([BIN / "leptonica_baseline", *pages]), seconds([*submit, *pages])) for _ in range(5)]
    theirs, ours = (median(times) for times in zip(*rounds, strict=True))
    yield (
        f"{len(pages)} pages, plainly cut, to CSV ({ours:.2f} s) over Leptonica alone ({theirs:.2f} s)",
        ours / theirs,
        "x",
        None,
        2,
    )
    for copies in 1, 5:
        yield (
            f"Peak memory of glyphctl, {copies * len(pages)} pages",
            peak_mebibytes(submit + copies * pages),
            " MiB",
            None,
            None,
        )


def measure(daemon, scans, folder):
    """Yields (name, value, unit, least wanted, most wanted)."""
    book = sorted((scans / "beside-the-fire").glob("*.tif"))
    library, test = [page for page in book[:7] if page.stem != "003"], book[7:14]
    daemon.ctl("import", "fire", *library)
    plain = accuracy(daemon, "fire", *test)
    yield "Beside the Fire, pages 001-007 against 008-014", plain, "%", 98.8, None
    for factor in 0.6, 2:
        lost = plain - accuracy(daemon, "fire", *(scaled(page, factor, folder) for page in test))
        yield f"Points lost with the test pages scaled by {factor}", lost, "", None, 0.5
    yield "Character error rate with the boxes withheld", error_rate(daemon, "fire", test), "%", None, 1.8
    yield "With only the 200 commonest clusters labelled", clusters(daemon, library + test), "%", 98.5, None
    for page in sorted((scans / "fraktur").glob("*.tif")):
        least = 98.4 if page.stem == "enteneller" else None
        yield f"{page.stem}, first half against second", halves(daemon, page, folder), "%", least, None
    yield (
        "Handwritten digits (needs scikit-learn), first half against second",
        handwriting(daemon, folder),
        "%",
        None,
        None,
    )
    yield from speed(daemon, book, folder)


def main():
    scans = Path(os.environ.get("GLYPHD_TEST_DATA", ROOT.parent / "shared")).resolve() / "scans"
    if not scans.is_dir():
        print(f"Accuracy: skipped, as there is no {scans}; set GLYPHD_TEST_DATA")
        return
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder))
        daemon.start()
        try:
            print("| Reading scans | Measured | Wanted | |\n|---|---|---|---|")
            for name, value, unit, least, most in measure(daemon, scans, Path(folder)):
                wanted = f"at least {least}{unit}" if least else f"at most {most}{unit}" if most else ""
                verdict = wanted and ("met" if (value >= least if least else value <= most) else "MISSED")
                shown = "skipped" if value is None else f"{value:.2f}{unit}"
                print(f"| {name} | {shown} | {wanted} | {verdict} |", flush=True)
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
