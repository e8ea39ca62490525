import glyphd
import numpy as np
import pytest
from support import oracle


def test_the_dtypes_are_the_wire_formats():
    assert (glyphd.RECORD, glyphd.RESULT) == (oracle.RECORD, oracle.RESULT)


def test_levels_become_records_that_restrict_nothing():
    grid = np.arange(64).reshape(8, 8) % 16
    made = glyphd.records(grid)
    assert made.tobytes() == bytes.fromhex("0123456789abcdef" * 4) + bytes(8) + b"\xff" * 8
    assert (glyphd.levels(made) == grid).all()
    assert glyphd.records(made["cells"]).tobytes() == made.tobytes()


def test_keywords_give_one_value_or_one_each_and_leave_the_input_alone():
    source = oracle.records(3)
    made = glyphd.records(source, bound=200, limit=[0, 1, 2], classes=4)
    assert made[["bound", "limit", "classes"]].tolist() == [(200, 0, 4), (200, 1, 4), (200, 2, 4)]
    assert source.tobytes() == oracle.records(3).tobytes()
    assert glyphd.records(source["cells"], metrics=source["metrics"]).tobytes() == source.tobytes()
    assert glyphd.records(source["cells"], metrics=source["metrics"], known=3)["known"].tolist() == [3, 3, 3]


def test_fields_are_taken_by_name_in_any_order_and_byte_order():
    source = np.zeros(2, [("page", "f4"), ("bound", ">u4"), ("cells", "u1", 32)])
    source["bound"] = 300
    assert glyphd.records(source).tobytes() == glyphd.records(source["cells"], bound=300).tobytes()


@pytest.mark.parametrize(
    ("glyphs", "keywords", "complaint"),
    [
        (np.full((1, 8, 8), 255, "u1"), {}, "ink levels must be from 0 to 15"),
        (np.zeros((1, 8, 8)), {}, "must be integers, not float64"),
        (np.full((4, 64), 9, "u1"), {}, r"not shape \(4, 64\)"),
        (np.zeros((4, 32, 32), "u1"), {}, r"not shape \(4, 32, 32\)"),
        (np.zeros(2, oracle.RESULT), {}, "have a field 'cells'"),
        (oracle.records(1), {"bound": 65536}, "bound must be from 0 to 65535"),
        (oracle.records(1), {"limit": -1}, "limit must be from 0 to"),
    ],
)
def test_what_does_not_fit_is_refused_instead_of_wrapped(glyphs, keywords, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        glyphd.records(glyphs, **keywords)
