"""Sets text anywhere on a sheet, for pages with columns, rules and pictures."""

import functools
import itertools

from PIL import Image, ImageDraw, ImageFont

SERIF = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"
PROSE = (
    "The miller kept eight grey geese by the pond, and every morning a boy drove them up past the chapel. Nobody "
    "in the village could say why they always stopped at the gate; perhaps it was the apples, or just an old habit. "
    "When the frost came they stayed in the barn, quite content, and the boy went back to his books until spring."
)


@functools.cache
def _letter(character, font, size, outline):
    face = ImageFont.truetype(font, size)
    mask = Image.new("L", (3 * size, 3 * size))
    ImageDraw.Draw(mask).text((size, 2 * size), character, 255, face, anchor="ls", stroke_width=outline)
    left, top, _, _ = box = mask.getbbox() or (0, 0, 1, 1)
    return mask.crop(box), left - size, top - 2 * size, face.getlength(character) + size / 16


class Sheet:
    """Black on white in mode "L". `lines` holds what has been set, in that order. A level is that of a baseline."""

    def __init__(self, width, height, size=32, font=SERIF, first_word=0):
        self.image = Image.new("L", (width, height), 255)
        self.draw = ImageDraw.Draw(self.image)
        self.size, self.font, self.leading, self.lines = size, font, round(1.4 * size), []
        self._words = itertools.islice(itertools.cycle(PROSE.split()), first_word, None)
        self._next = next(self._words)

    def width_of(self, text, size=None):
        return sum(_letter(character, self.font, size or self.size, 0)[3] for character in text)

    def line(self, text, x, level, size=None, stretch=0, shade=0, outline=0):
        """Each space is widened by `stretch`. Returns where the line ends."""
        self.lines.append(text)
        for character in text:
            mask, left, top, advance = _letter(character, self.font, size or self.size, outline)
            self.image.paste(shade, (round(x) + left, level + top), mask)
            x += advance + stretch * (character == " ")
        return x

    def column(self, x, level, width, count, justified=False):
        """Sets `count` lines of the prose. Returns the level of the next."""
        for _ in range(count):
            words = []
            while self.width_of(" ".join([*words, self._next])) <= width:
                words.append(self._next)
                self._next = next(self._words)
            text = " ".join(words)
            stretch = (width - self.width_of(text)) / max(len(words) - 1, 1) if justified else 0
            self.line(text, x, level, stretch=stretch)
            level += self.leading
        return level
