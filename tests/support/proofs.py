"""What a proofreading page holds, and the file that it saves, without a browser."""

import json
from pathlib import Path
from typing import NamedTuple

from lxml import etree, html


class ProofLine(NamedTuple):
    file: str
    id: str
    png: str
    errors: float  # That the reading expects
    text: str


def proof_lines(path):
    data = json.loads(html.fromstring(Path(path).read_bytes()).get_element_by_id("data").text)
    return [
        ProofLine(file, key, png, errors, "".join(part if isinstance(part, str) else part[0] for part in parts))
        for file, _, _, lines in data["pages"]
        for key, png, _, _, errors, parts in lines
    ]


def save_corrections(path, corrections):
    """`corrections` are pairs of a line and its right text."""
    root = etree.Element("proofread")
    for line, text in corrections:
        element = etree.SubElement(root, "line", place=Path(line.file).name)
        etree.SubElement(element, "text").text = text
        etree.SubElement(element, "read").text = line.text
        etree.SubElement(element, "png").text = line.png
    etree.ElementTree(root).write(path, encoding="utf-8", pretty_print=True)
