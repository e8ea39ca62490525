import csv
import io

import numpy as np
import pytest
from support import oracle


class Desk:
    """A folder with library.npy, requests.npy and model.toml, and a daemon whose library `book` is made from them."""

    def __init__(self, daemon):
        self.daemon, self.ctl, self.redis = daemon, daemon.ctl, daemon.client()
        self.library, self.requests = oracle.records(100, seed=1), oracle.records(300, seed=2)
        self.labels = [f"L{i % 7}" for i in range(len(self.library))]
        self.scores = oracle.scores(self.library, self.requests)
        self.ranking = np.argsort(self.scores, axis=1, kind="stable")
        self.best = oracle.best(self.library, self.requests)

    def fill(self):
        np.save("library.npy", self.library)
        np.save("requests.npy", self.requests)
        with open("model.toml", "w") as model:
            model.write(oracle.MODEL)
        self.call("CREATE", "book", "MODEL", oracle.MODEL)
        self.call("ADD", "book", self.library.tobytes(), "LABELS", *self.labels)
        return self

    def call(self, *words):
        return self.redis.execute_command(*words)

    def stored_labels(self, ids, library="book"):
        return [label if label is None else label.decode() for label in self.call("LABELS", library, *ids)]

    def rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.ctl(*arguments).stdout, newline="")))

    def refusal(self, *arguments, status=1):
        done = self.ctl(*arguments, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr


@pytest.fixture
def desk(shared_daemon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = Desk(shared_daemon).fill()
    yield made
    for name in made.call("LIBRARIES"):
        made.call("DROP", name)


@pytest.fixture
def own_desk(start_daemon, tmp_path, monkeypatch):
    """The same on a daemon of the test's own: own_desk("--max-reply", "64KiB")."""
    monkeypatch.chdir(tmp_path)
    return lambda *flags: Desk(start_daemon("--backend", "host", *flags)).fill()


SHAPES = {
    "T": ["#####", "..#..", "..#..", "..#..", "..#.."],
    "L": ["#....", "#....", "#....", "#....", "#####"],
    "O": ["#####", "#...#", "#...#", "#...#", "#####"],
    "H": ["#...#", "#...#", "#####", "#...#", "#...#"],
}


@pytest.fixture
def write_page():
    """write_page("a", "HOT LOT\\nTOLL") makes a.pgm and a.box, with the labels of `labelled_as` if that is given."""

    def write(stem, text, labelled_as=None):
        lines = text.split("\n")
        page = np.full((50 * len(lines) + 40, 26 * max(map(len, lines)) + 40), 255, np.uint8)
        labels, boxes = iter("".join((labelled_as or text).split())), []
        for row, line in enumerate(lines):
            for column, letter in enumerate(line):
                if letter != " ":
                    ink = np.kron([[mark == "#" for mark in part] for part in SHAPES[letter]], np.ones((4, 4))) > 0
                    x, y = 20 + 26 * column, 20 + 50 * row
                    page[y : y + 20, x : x + 20][ink] = 0
                    boxes.append(f"{next(labels)} {x} {len(page) - y - 20} {x + 20} {len(page) - y} 0\n")
        with open(f"{stem}.pgm", "wb") as image, open(f"{stem}.box", "w") as box_file:
            image.write(b"P5 %d %d 255\n" % page.shape[::-1] + page.tobytes())
            box_file.writelines(boxes)

    return write
