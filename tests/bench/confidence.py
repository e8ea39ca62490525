"""Fits the curve that gives a character's confidence, and shows how honest the present one is."""

import difflib
import re
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from reading import made_up, plain, real_books, scans
from sklearn.linear_model import LogisticRegression
from support.daemon import BIN, ROOT

sys.path += [str(ROOT / "client" / "python"), str(BIN.parent / "python")]

from glyphd_engine import Reader  # noqa: E402

SOURCE = ROOT / "ocr/recognise/page_reader.cpp"
NAMES = "kOdds", "kOddsByShare", "kOddsByDistance"


def judged(page, truth):
    """(confidence, score, whether it is right) for each character. The space before it counts with it."""
    characters, owners, text = [], [], ""
    for word in page.words:
        for at, character in enumerate(word.characters):
            letters = " " * (at == 0) + plain(character.label)
            owners += [len(characters)] * len(letters)
            characters.append(character)
            text += letters
    right, weighed = np.ones(len(characters), bool), np.ones(len(characters), bool)
    for kind, start, end, first, last in difflib.SequenceMatcher(None, text, " " + truth, autojunk=False).get_opcodes():
        if kind != "equal":
            right[owners[start : max(end, start + 1)]] = False
            # A long stretch on one side only is text that the transcription lacks, or has elsewhere.
            weighed[owners[start:end]] &= abs(end - start - (last - first)) < 8
    return np.column_stack([[(each.confidence, each.score) for each in characters], right])[weighed]


def characters_of(book):
    reader = Reader()
    reader.learn(scans(book / "learn"))
    files = scans(book / "test")
    truths = [plain(file.with_suffix(".gt.txt").read_text(encoding="utf-8", errors="replace")) for file in files]
    return np.vstack([judged(page, truth) for page, truth in zip(reader.read(files), truths, strict=True)])


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        found = {book.name: characters_of(book) for book in real_books() or made_up(Path(folder))}
    for name, rows in found.items():
        print(f"{name}: {np.sum(1 - rows[:, 0]):.0f} wrong characters expected, {np.sum(1 - rows[:, 2]):.0f} found")
    confidence, score, right = np.vstack(list(found.values())).T
    for low, high in (0, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 0.99), (0.99, 1):
        among = (confidence > low) & (confidence <= high)
        print(f"{among.sum()} characters with a mean confidence of {confidence[among].mean():.1%}:", end=" ")
        print(f"{right[among].mean():.1%} are right")
    odds, by_share, by_distance = (float(re.search(rf"{name} = (-?[\d.]+)", SOURCE.read_text())[1]) for name in NAMES)
    share = (np.log(confidence / (1 - confidence)) - odds - by_distance * np.sqrt(score)) / by_share
    weights = np.concatenate([np.full(len(rows), len(right) / len(found) / len(rows)) for rows in found.values()])
    fit = LogisticRegression(C=1e6).fit(np.column_stack([share, np.sqrt(score)]), right, weights)
    best = ", ".join(
        f"{name} = {value:.2f}" for name, value in zip(NAMES, [*fit.intercept_, *fit.coef_[0]], strict=True)
    )
    print(f"The best curve, with each book counting alike, for {SOURCE.relative_to(ROOT)}: {best}")


if __name__ == "__main__":
    main()
