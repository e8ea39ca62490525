"""Made-up books, printed and worn at random: roman with pictures and small capitals, and polytonic Greek."""

import functools
import unicodedata
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

FONTS = Path("/usr/share/fonts/truetype/fonts-oldstandard")
UPRIGHT, SLANTED = FONTS / "OldStandard-Regular.ttf", FONTS / "OldStandard-Italic.ttf"
FINE = 2  # Pages are drawn this many times too large, and then shrunk


def pick(rng, choices):
    """The earlier, the likelier."""
    return choices[int(len(choices) ** rng.random() * (1 + 1 / len(choices))) - 1]


def pick_from(rng, spaced):
    """One of the choices that spaces part. A dash stands for nothing."""
    return pick(rng, spaced.split()).strip("-")


def roman_word(rng):
    starts = "t th s w h r n b m f c d l p g st wh v sh pr fi tr k y fl ch j qu z"
    parts = starts, "e a o i u ou ea", "- n r s d t l ng nd m y f ll gh ss ck ff x"
    return "".join(pick_from(rng, part) for _ in range(rng.choice([1, 1, 2, 2, 3])) for part in parts)


def greek_word(rng):
    count = rng.choice([1, 2, 2, 3, 4])
    starts = [pick_from(rng, "τ κ π μ ν σ ρ λ δ γ θ χ φ στ β πρ ξ ζ ψ") for _ in range(count)]
    vowels = [pick_from(rng, "α ο ε ι η ω υ ου αι ει") for _ in range(count)]
    if rng.random() < 0.35:
        starts[0], vowels[0] = "", vowels[0] + pick(rng, "\u0313\u0313\u0314")
    at = rng.integers(max(0, count - 3), count)
    long = vowels[at].rstrip("\u0313\u0314") not in "εο" and rng.random() < 0.35
    vowels[at] += "\u0342" if long else "\u0300" if at == count - 1 and starts[at] and rng.random() < 0.7 else "\u0301"
    ending = "\u0345" if vowels[-1][0] in "ηω" and rng.random() < 0.3 else pick(rng, ["", "ν", "ς"])
    return unicodedata.normalize("NFC", "".join(map(str.__add__, starts, vowels)) + ending)


def prose(rng, make_word, marks=",,,,;.:"):
    """An endless text in a made-up language, some of whose words are common and most rare."""
    words = dict.fromkeys(make_word(rng) for _ in range(4000))
    vocabulary = sorted(words, key=lambda word: abs(len(word) - 3) + 12 * rng.random())
    capital = True
    while True:
        word = str(rng.integers(2000)) if rng.random() < 0.008 else pick(rng, vocabulary)
        word = word[0].title() + word[1:] if capital or rng.random() < 0.03 else word
        mark = rng.choice(list(marks)) if rng.random() < 0.14 else ""
        capital = mark == "."
        yield word + mark


@functools.cache
def sort_of(font, em, character):
    """A character's picture, where that lies from the pen, and how far the pen then moves."""
    face = face_of(font, em)
    left, top, right, bottom = face.getbbox(character, anchor="ls")
    picture = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(picture).text((-left, -top), character, 255, face, anchor="ls")
    return picture, left, top, face.getlength(character)


@functools.cache
def face_of(font, em):
    return ImageFont.truetype(font, em, layout_engine=ImageFont.Layout.BASIC)


@dataclass
class Book:
    words: object
    font: Path = UPRIGHT
    italic: Path | None = None  # If given, a few words are set in it, and a few in small capitals
    size: int = 20  # The height of the short letters, in pixels
    wear: float = 1
    inking: float = 0.45  # Lower makes letters touch, and higher breaks them
    lines: int = 28
    pictures: bool = False
    short_letter: str = "x"
    seed: int = 0

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.em = FINE * self.size * 1000 / -face_of(self.font, 1000).getbbox(self.short_letter, anchor="ls")[1]
        self.number, self.waiting = 10, next(self.words)

    def sorts(self, word, scale):
        em, style = round(self.em * scale), zlib.crc32(word.encode()) % 60 if self.italic and len(word) > 3 else 9
        if style == 0:
            return [sort_of(self.font, round(0.75 * em) if each.islower() else em, each.upper()) for each in word]
        word = word.replace("fi", "\ufb01").replace("fl", "\ufb02")
        return [sort_of(self.italic if style < 3 else self.font, em, each) for each in word]

    def length(self, words, scale):
        return sum(sort[3] for word in words for sort in self.sorts(word, scale))

    def take_line(self, scale, width):
        def fits(word):
            return self.length([*words, word], scale) + 0.28 * self.em * scale * len(words) < width

        words = []
        while fits(self.waiting):
            words.append(self.waiting)
            self.waiting = next(self.words)
        start = self.waiting[: len(self.waiting) // 2]
        if len(start) > 2 and start.isalpha() and self.waiting[len(start)].isalpha() and fits(start + "-"):
            words.append(start + "-")
            self.waiting = self.waiting[len(start) :]
        return words

    def set_line(self, image, words, scale, x, width, y):
        space = (width - self.length(words, scale)) / max(len(words) - 1, 1)
        for word in words:
            for picture, left, top, advance in self.sorts(word, scale):
                across, down = self.rng.normal(0, 0.008 * self.em, 2)
                image.paste(255, (round(x + left + across), round(y + top + down)), picture)
                x += advance
            x += min(space, 0.6 * self.em)
        return " ".join(words)

    def engrave(self, draw, left, top, width, height):
        draw.rectangle((left, top, left + width, top + height), outline=255, width=2 * FINE)
        for _ in range(900):
            start = self.rng.uniform((left + 40, top + 40), (left + width - 40, top + height - 40))
            draw.line((*start, *(start + self.rng.uniform(-40, 40, 2))), 255, 2 * FINE)

    def worn(self, image):
        image = image.reduce(FINE).rotate(self.rng.uniform(-0.6, 0.6), Image.Resampling.BILINEAR)
        ink = np.asarray(image.filter(ImageFilter.GaussianBlur(self.size / 28)), np.float32) / 255

        def patches(side):
            coarse = self.rng.standard_normal((int(image.height / side), int(image.width / side)), np.float32)
            return np.asarray(Image.fromarray(coarse).resize(image.size, Image.Resampling.BILINEAR))

        pressure = 1 + self.wear * (0.15 * patches(self.size / 7) + 0.1 * patches(self.size) + 0.06 * patches(200))
        dust = patches(3) > 4.3 - 0.3 * self.wear
        return Image.fromarray(~((ink * pressure > self.inking) | dust))

    def page(self):
        """An image and its lines: a heading in small capitals, the text, and a note in smaller type."""
        em, self.number = self.em, self.number + 1
        margin, width, leading = 2 * em, 26 * em, 1.3 * em
        gap = 8 * leading if self.pictures and self.number % 3 == 0 else 0
        image = Image.new("L", (round(width + 2 * margin), round((self.lines + 6) * leading + gap)))
        heading = [word.upper() for word in self.take_line(1, 10 * em) if word.isascii() and word.isalpha()]
        scale = 1.3 if self.number % 4 == 0 else 0.75
        lines = [self.set_line(image, [str(self.number), *heading], scale, margin + 5 * em, width, 2 * leading)]
        if gap:
            self.engrave(ImageDraw.Draw(image), margin + 4 * em, 3 * leading, width - 8 * em, gap - leading)
        for row in range(self.lines):
            scale = 0.82 if row >= self.lines - 2 and self.number % 2 == 0 else 1
            words = self.take_line(scale, width)
            lines.append(self.set_line(image, words, scale, margin, width, (row + 4) * leading + gap))
        return self.worn(image), lines

    def write(self, folder, pages, line_breaks=True):
        """Writes NAME.tif and NAME.gt.txt for each page, and gives the images' paths."""
        folder.mkdir(parents=True, exist_ok=True)
        paths = []
        for _ in range(pages):
            image, lines = self.page()
            paths.append(folder / f"{self.number:03}.tif")
            image.save(paths[-1], compression="group4", dpi=(300, 300))
            text = "\n".join(lines)
            text = text if line_breaks else text.replace("-\n", "").replace("\n", " ")
            paths[-1].with_suffix(".gt.txt").write_text(text + "\n", encoding="utf-8")
        return paths


def roman(seed=0, **options):
    return Book(prose(np.random.default_rng(seed), roman_word), seed=seed, **options)


def greek(seed=0, **options):
    words = prose(np.random.default_rng(seed), greek_word, ",,,,.·;")
    return Book(words, **{"font": SLANTED, "size": 24, "short_letter": "α", "seed": seed, **options})
