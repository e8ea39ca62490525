"""Labels and codes as people type them, and as spreadsheets save them."""

import numpy as np
import pytest
from support.pages import encode, refusal, rows_of, run_encode

CODES = [np.random.default_rng(seed).bytes(32).hex() for seed in range(3)]


@pytest.fixture
def cells(tmp_path):
    np.save(tmp_path / "cells.npy", np.zeros((4, 32), np.uint8))
    return tmp_path / "cells.npy"


def with_labels(cells, text):
    cells.with_suffix(".labels").write_bytes(text.encode())
    return cells


def codes_file(folder, text):
    (folder / "codes.csv").write_bytes(text.format(*CODES).encode())
    return folder / "codes.csv"


@pytest.mark.parametrize("text", ["label\na\nb\n\nd\n", "Letters seen\r\na\r\n\r\nc\r\nd", "label\na\nb\nc\n\n"])
def test_a_heading_and_an_unlabelled_glyph_do_not_shift_the_labels(cells, text):
    told = refusal(with_labels(cells, text))
    assert "cells.labels" in told and f'"{text.splitlines()[0]}" if it is a heading' in told


def test_a_first_label_that_may_be_a_heading_gets_a_warning(cells):
    done = run_encode(with_labels(cells, "animal\ncat\n\ndog\nhorse\n"))
    assert [row["label"] for row in rows_of(done)] == ["animal", "cat", "dog", "horse"]
    assert '"animal" was taken for a label' in done.stderr
    assert "heading" not in run_encode(with_labels(cells, "cat\n\ndog\nhorse\n")).stderr


def test_a_labels_file_far_too_long_is_refused_unread(cells):
    with cells.with_suffix(".labels").open("wb") as file:
        file.truncate(200 << 20)
    assert "too many for the labels of 4 glyphs" in refusal(cells)


@pytest.mark.parametrize(
    "text",
    [
        "{},alpha,\n {} ,beta\n{}  ,gamma\n",
        "alpha,{}\nbeta,{}\ngamma,{}\n",
        "{},alpha\n,\n\n{},beta\n,,\n{},gamma\n,\n",
        "\ufeffMy codes;;\r\n;;\r\nLabel;Count;Hash\r\nalpha;1;{}\r\nbeta;2;{}\r\n;;\r\ngamma;3;{}\r\n",
        'code\tlabel\r"{}"\t"alpha"\r"{}"\t"beta"\r"{}"\t"gamma"',
        "alpha {}\n# a remark\nbeta\t0x{}\ngamma  {} \n",
    ],
)
def test_codes_and_labels_in_either_order(tmp_path, text):
    rows = encode(codes_file(tmp_path, text))
    assert [row["record"][:64] for row in rows] == CODES
    assert [row["label"] for row in rows] == ["alpha", "beta", "gamma"]


def test_a_label_that_starts_as_an_image_does_is_a_label(tmp_path):
    assert [row["label"] for row in encode(codes_file(tmp_path, "BMW,{}\nP1,{}\n"))] == ["BMW", "P1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("code,label\n{},a\n{},b,c\n", "line 3: expected 2 cells"),
        ('code,label\n{},a\n{},"\n', "line 3: a quote"),
        ("1,{},a\n", "line 1: put the code first or last"),
        ("{},a\n1.2E+63,b\n", "line 2"),
        ("code,label\n", "nor is any other"),
    ],
)
def test_a_doubtful_row_of_codes_is_named(tmp_path, text, cause):
    assert cause in refusal(codes_file(tmp_path, text))


@pytest.mark.parametrize("text", ['a\n","\nc\nd\n', "0,a\n1,b\n2,c\n3,d\n"])
def test_labels_saved_as_csv_get_a_warning(cells, text):
    assert "not as CSV" in run_encode(with_labels(cells, text)).stderr
