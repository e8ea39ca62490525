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
    page: str  # Its digest
    box: str


def proof_lines(path):
    data = json.loads(html.fromstring(Path(path).read_bytes()).get_element_by_id("data").text)
    return [
        ProofLine(
            file, key, png, errors, "".join(each if isinstance(each, str) else each[0] for each in parts), page, box
        )
        for file, _, _, lines, page, *_ in data["pages"]
        for key, png, _, _, errors, parts, _, _, box in lines
    ]


def save_corrections(path, corrections):
    """`corrections` are pairs of a line and its right text."""
    root = etree.Element("proofread")
    for line, text in corrections:
        element = etree.SubElement(root, "line", place=Path(line.file).name, page=line.page, box=line.box)
        etree.SubElement(element, "text").text = text
        etree.SubElement(element, "read").text = line.text
        etree.SubElement(element, "png").text = line.png
    etree.ElementTree(root).write(path, encoding="utf-8", pretty_print=True)
