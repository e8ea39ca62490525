"""Pages drawn with Pillow, and what glyphctl makes of them."""

import csv
import subprocess

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from support.daemon import BIN

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
LINES = [
    "A wise man once swore never to",
    'answer; "so soon?" came a voice,',
    "and six more men ran across: jam!",
    "Some were naïve, one was a rosé.",
]


def draw_page(lines=LINES, size=40, font=FONT):
    """A page of black on white in mode "L", and the lines of its .box file."""
    face = ImageFont.truetype(font, size)
    image = Image.new("L", (size * 24, round(size * (1.4 * len(lines) + 3))), 255)
    boxes = []
    for row, line in enumerate(lines):
        x, y = 2 * size, round(size * (2 + 1.4 * row))
        for character in line:
            mask = Image.new("L", (3 * size, 3 * size))
            ImageDraw.Draw(mask).text((size, 2 * size), character, 255, face, anchor="ls")
            mask = mask.point(lambda value: 255 * (value >= 128))
            image.paste(0, (x - size, y - 2 * size), mask)
            if character != " ":
                left, top, right, bottom = np.add(mask.getbbox(), [x - size, y - 2 * size] * 2)
                boxes.append(f"{character} {left} {image.height - bottom} {right} {image.height - top}")
            x += round(face.getlength(character) + size / 20)
    return image, boxes


def run_encode(*arguments):
    command = [BIN / "glyphctl", "encode", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def rows_of(done):
    return list(csv.DictReader(done.stdout.splitlines()))


def encode(*arguments):
    """The rows of `glyphctl encode`, without their source."""
    done = run_encode(*arguments)
    assert done.returncode == 0, done.stderr
    return [{key: value for key, value in row.items() if key != "source"} for row in rows_of(done)]


def refusal(*arguments):
    done = run_encode(*arguments)
    assert done.returncode == 1, done.stderr
    assert not rows_of(done)
    return done.stderr


def edit_distance(first, second):
    codes = np.array([ord(character) for character in second])
    steps = np.arange(len(second) + 1)
    row = steps
    for done, character in enumerate(first, 1):
        row = np.append(done, np.minimum(row[1:] + 1, row[:-1] + (codes != ord(character))))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
