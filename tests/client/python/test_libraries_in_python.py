"""What Client, AsyncClient and Matcher all do."""

import re
from pathlib import Path

import glyphd
import numpy as np
import pandas as pd
import pytest
from support import oracle

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LIBRARY, REQUESTS = oracle.records(90, seed=1), oracle.records(40, seed=2)
LABELS = [["a", "ſ", "", "LABELS"][entry % 4] for entry in range(90)]
TABLE = oracle.scores(LIBRARY, REQUESTS)
RANKED = np.argsort(TABLE, axis=1, kind="stable")
CODES = np.random.default_rng(3).integers(0, 256, (50, 32), dtype="u1")


@pytest.fixture
def book(new_library):
    book = new_library(model=oracle.MODEL)
    assert book.add(LIBRARY, LABELS) == range(90)
    return book


def test_each_question_gives_the_right_array(book):
    results = book.score(REQUESTS)
    assert results.dtype == glyphd.RESULT and results.flags.writeable and results.flags.c_contiguous
    assert (results == oracle.best(LIBRARY, REQUESTS)).all()
    assert (book.score(REQUESTS[::-3]) == results[::-3]).all()
    assert (book.score(REQUESTS[5]) == results[5:6]).all()
    assert (book.score(np.frombuffer(b"." + REQUESTS.tobytes(), glyphd.RECORD, offset=1)) == results).all()
    assert (book.top(np.int64(4), REQUESTS)["id"] == RANKED[:, :4]).all()
    assert (book.scores(REQUESTS) == TABLE).all()
    within = [matches["id"].tolist() for matches in book.within(REQUESTS, bound=300)]
    assert within == [[entry for entry in ids if row[entry] < 300] for row, ids in zip(TABLE, RANKED, strict=True)]
    assert book.labels(results["id"]) == [LABELS[entry] for entry in results["id"]]


def test_options_narrow_the_candidates(book):
    assert (book.scores(REQUESTS, ids=[7, 3, 7]) == TABLE[:, [7, 3, 7]]).all()
    assert (book.score(REQUESTS, ids={11})["id"] == 11).all()
    assert (book.score(REQUESTS, ids=[])["id"] == glyphd.NO_MATCH).all()
    for row in book.top(4, REQUESTS, distinct=True, labelled=True):
        assert sorted(book.labels(row["id"][:3])) == ["LABELS", "a", "ſ"]
        assert row["id"][3] == glyphd.NO_MATCH
    best = np.sort(TABLE)[:, :4]
    assert (
        book.top(4, REQUESTS, margin=60)["id"] == np.where(best <= best[:, :1] + 60, RANKED[:, :4], glyphd.NO_MATCH)
    ).all()
    seen = book.describe().fingerprint
    book.add(REQUESTS[:1], fingerprint=seen)
    for stale in (book.score, book.add, book.learn):
        with pytest.raises(glyphd.ChangedError):
            stale(REQUESTS, fingerprint=seen)


def test_no_records_give_empty_arrays(book):
    assert book.score([]).shape == book.learn([], []).shape == book.add_many([]).shape == (0,)
    assert (book.top(3, []).shape, book.within([])) == ((0, 3), [])
    assert book.scores(REQUESTS, ids=[]).shape == (40, 0)
    assert (book.labels([]), book.remove([]), len(book.records([]))) == ([], 0, 0)


def test_a_library_can_be_changed_in_every_way(book):
    assert book.remove([0, 1, 500]) == 2
    book.relabel({2: "two", np.uint32(3): None})
    assert book.labels([0, 2, 3]) == [None, "two", ""]
    assert book.records([9, 4, 9]).tobytes() == LIBRARY[[9, 4, 9]].tobytes()
    with pytest.raises(KeyError, match="no entry 1"):
        book.records([2, 1])
    learned = book.learn(REQUESTS[[0, 0]], np.array(["new", "again"]), bound=1)
    assert (learned[["id", "score"]].tolist(), book.labels(90)) == ([(90, 1), (90, 0)], ["new"])
    book.annotate({"a/1": b"\0\xff", "a/2": b"x", "b": b"y"})
    book.annotate({"a/2": None})
    assert book.notes("a/") == {"a/1": b"\0\xff"}
    book.remodel("hamming")
    described = book.describe()
    assert (described.size, described.next_id, described.model) == (89, 91, 'cell = "hamming"')


def test_learning_without_a_bound_makes_more_than_one_cluster(new_library):
    learned = new_library(model=oracle.MODEL).learn(REQUESTS[[0, 1, 0]])
    assert learned[["id", "score"]].tolist() == [(0, 250), (1, 250), (0, 0)]


def test_a_dump_replaces_entries_only_when_asked(book, new_library, tmp_path):
    book.dump(tmp_path / "book.dump")
    copy = new_library()
    copy.add(REQUESTS)
    with pytest.raises(glyphd.Error, match="replace"):
        copy.restore(tmp_path / "book.dump")
    with pytest.raises(FileNotFoundError):
        copy.restore(tmp_path / "absent.dump", replace=True)
    copy.restore(tmp_path / "book.dump", replace=True)
    assert copy.describe() == book.describe()
    assert (tmp_path / "book.dump").stat().st_mode & 0o777 == 0o600


def test_mistakes_are_named(book):
    with pytest.raises(glyphd.Error, match="^ERR k must be from 1 to 256"):
        book.top(0, REQUESTS)
    with pytest.raises(TypeError, match="k comes before the glyphs"):
        book.top(REQUESTS, 3)
    with pytest.raises(TypeError, match="not a single string"):
        book.add(REQUESTS[:2], "ab")
    with pytest.raises(ValueError, match="1 labels for 2 records"):
        book.add(REQUESTS[:2], ["a"])
    with pytest.raises(glyphd.Error, match="^ERR .*255"):
        book.add(REQUESTS[:1], ["x" * 256])
    with pytest.raises(TypeError, match=r"glyphd\.encode"):
        book.match(np.ones((28, 28)))


@pytest.mark.parametrize(("field", "rows"), [("classes", slice(5, 6)), ("bound", slice(None)), ("limit", slice(None))])
def test_fields_left_at_zero_get_a_warning_at_the_callers_line(book, field, rows):
    requests = REQUESTS.copy()
    requests[field][rows] = 0
    with pytest.warns(UserWarning, match=f"`{field}` is 0") as caught:
        book.score(requests)
    assert Path(caught[0].filename).name in ("conftest.py", "events.py", Path(__file__).name)


def test_models_go_by_name_or_by_path(new_library, tmp_path):
    (tmp_path / "model.toml").write_text(oracle.MODEL)
    assert new_library(model=tmp_path / "model.toml").describe().model == oracle.MODEL
    for name, score in {"hamming": 2, "absolute": 3, "squared": 9}.items():
        library = new_library(model=name)
        library.add(np.zeros((1, 32), "u1"))
        assert library.score([3] + [0] * 31)["score"].tolist() == [score]
    with pytest.raises(glyphd.Error, match="no model is named 'humming'.*'hamming'"):
        new_library(model="humming")


def test_codes_under_the_model_for_images_get_a_warning(new_library):
    library = new_library()
    for call in (library.add, library.score):
        with pytest.warns(UserWarning, match='model="hamming"'):
            call(CODES)
    library.remodel("hamming")
    assert library.score(CODES)["id"].tolist() == list(range(50))


@pytest.mark.parametrize("width", [64, 100, 128, 256])
def test_codes_are_taken_exactly_in_every_form(new_library, width):
    bits = np.unpackbits(CODES, axis=1)[:, :width]
    distances = (bits[:, None] != bits).sum(axis=2)
    packed, side = np.packbits(bits, axis=1), int(width**0.5)
    forms = [packed, bits, bits.astype(bool), bits.astype(float), packed.tolist(), glyphd.records(bits)]
    forms += [bits.astype(bool).reshape(-1, side, side)] if side**2 == width else []
    forms += [packed.view(">u8").astype("u8").squeeze()] if width % 64 == 0 else []
    library = new_library(model="hamming")
    library.add(forms[2])
    for form in forms:
        for count in (1, 8, 16, 50):
            assert (library.scores(form[:count]) == distances[:count]).all()
    assert (library.scores(bits[3]) == distances[3]).all() and (library.scores(packed[3]) == distances[3]).all()


def test_grids_of_zeros_and_ones_are_the_same_codes_as_their_bits(new_library):
    grids = np.random.default_rng(1).integers(0, 2, (50, 8, 8), dtype="u1")
    library = new_library(model="hamming")
    library.add(grids)
    for same in (grids, grids > 0, np.packbits(grids.reshape(50, 64), axis=1)):
        assert library.score(same)["id"].tolist() == list(range(50))
    for words in ([2**63 + 1, 5], np.array([-(2**40), 7])):
        with pytest.raises(ValueError, match="uint64"):
            library.score(words)


def test_codes_that_would_get_wrong_answers_are_refused(new_library):
    library, bits = new_library(model="hamming"), np.unpackbits(CODES, axis=1)
    library.add(CODES[:, :16])
    for codes, cause in [
        (np.hstack([CODES, CODES]), "512 bits are too wide"),
        (np.hstack([bits, bits]).astype(bool), "512 bits are too wide"),
        (CODES[:, :4], "32 bits are too narrow"),
        (CODES[:, :8], "have 64 bits, but the library's have 128"),
        (CODES, "wider than the library's codes"),
        (bits.reshape(-1, 16, 16) * 255, "bits are 0 or 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            library.score(codes)
    with pytest.raises(glyphd.Error, match="counts the bits of codes"):
        library.match(bits[0].reshape(16, 16))
    with pytest.raises(ValueError, match='model="hamming"'):
        new_library().add(bits.reshape(-1, 16, 16).astype(bool))
    with pytest.raises(ValueError, match="512 bits are too wide"):
        glyphd.records(np.hstack([CODES, CODES]))


@pytest.mark.release_only
def test_bits_that_went_through_the_encoder_are_refused(new_library):
    with pytest.raises(ValueError, match="pass the bits themselves"):
        new_library(model="hamming").add(glyphd.encode(np.unpackbits(CODES).reshape(-1, 16, 16)))


@pytest.mark.parametrize("dtype", [None, "Int64", "category", object])
def test_a_missing_label_is_none_and_leaves_its_neighbours_alone(book, dtype):
    assert book.labels(book.add(REQUESTS[:3], pd.Series([1, None, 20], dtype=dtype))) == ["1", "", "20"]
    assert book.labels(book.add(REQUESTS[:3], pd.Series(["nan", np.nan, 1.5], dtype=object))) == ["nan", "", "1.5"]


def test_results_become_data_frames(book):
    assert pd.DataFrame(book.score(REQUESTS))["id"].tolist() == RANKED[:, 0].tolist()
    expected = [(row, rank, id, TABLE[row, id]) for row in range(40) for rank, id in enumerate(RANKED[row])]
    for results in (book.top(90, REQUESTS, bound=300), book.within(REQUESTS, bound=300)):
        frame = pd.DataFrame(glyphd.table(results))
        assert list(frame) == ["request", "rank", "id", "score"] and len(frame) > 0
        assert list(frame.itertuples(index=False, name=None)) == [row for row in expected if row[3] < 300]


def test_a_model_can_be_arrays(new_library):
    random = np.random.default_rng(4)
    cell, height, top = (random.integers(0, 500, shape) for shape in [(16, 16), 256, 511])
    differences = REQUESTS["metrics"].astype(int)[:, None] - LIBRARY["metrics"]
    cells = cell[glyphd.levels(REQUESTS)[:, None], glyphd.levels(LIBRARY)].sum(axis=(2, 3))
    metrics = height[abs(differences[..., 0])] + top[differences[..., 4] + 255]
    for model, expected in [(cell, cells), ({"top": top, "cell": cell.tolist(), "height": height}, cells + metrics)]:
        library = new_library(model=model)
        library.add(LIBRARY)
        assert (library.scores(REQUESTS) == expected).all()
    with pytest.raises(ValueError, match="16 x 16"):
        new_library(model=cell[1:])


def test_amend_is_one_change_of_one_revision(book):
    revision = book.describe().revision
    with pytest.raises(glyphd.Error, match="note's name"):
        book.amend(REQUESTS[:1], remove=[0], notes={"": b"x"})
    assert book.amend(REQUESTS[:1], ["new"], remove=[0], notes={"a": b"x"}, fingerprint=revision) == range(90, 91)
    assert (book.labels([0, 90]), book.notes()) == ([None, "new"], {"a": b"x"})
    revision = book.describe().revision
    book.annotate({"a": b"y"})
    with pytest.raises(glyphd.ChangedError):
        book.amend(remove=[1], fingerprint=revision)


def test_a_radius_includes_its_own_score(new_library):
    library = new_library(model="hamming")
    library.add([np.packbits(np.unpackbits(CODES[0]) ^ (np.arange(256) < bits)) for bits in (32, 31, 0)])
    assert library.within(CODES[:1], radius=31)[0][["id", "score"]].tolist() == [(2, 0), (1, 31)]
    assert [len(each) for each in library.within(CODES[[0, 0, 0]], radius=[0, 30, 32])] == [1, 1, 3]
    assert library.score(CODES[:1], radius=31, ids=[0])["id"].tolist() == [glyphd.NO_MATCH]
    with pytest.raises(TypeError, match="not both"):
        library.within(CODES, radius=31, bound=32)
    with pytest.warns(UserWarning, match="whole library.*radius="):
        assert len(library.within(CODES[:1])[0]) == 3


def test_labels_keep_the_shape_of_their_ids(book):
    results = book.top(3, REQUESTS)
    assert book.labels(results["id"]) == book.labels(results) == [[LABELS[i] for i in row] for row in RANKED[:, :3]]


@pytest.fixture(scope="module")
def digits():
    return pytest.importorskip("sklearn.datasets").load_digits()


@pytest.mark.release_only
def test_each_refusal_of_scikit_learns_digits_names_calls_that_work(new_library, digits):
    for x in (digits.data, digits.images, digits.images.astype("u1")):
        with pytest.raises((TypeError, ValueError)) as refusal:
            new_library().add(x)
        calls = re.findall(r"pass ([^;]+)", str(refusal.value))
        assert len(calls) == 2
        for call in calls:
            glyphs, library = eval(call, {"glyphd": glyphd, "x": x}), new_library()
            library.add(glyphs[:1000])
            assert (digits.target[library.score(glyphs[1000:])["id"]] == digits.target[1000:]).mean() > 0.93


@pytest.mark.release_only
@pytest.mark.parametrize("encoder", [None, glyphd.ENCODER])
def test_raw_grids_against_the_encoders_records_are_refused(new_library, digits, encoder):
    grids, encoded = np.minimum(digits.images, 15).astype("u1"), glyphd.encode(digits.images)
    library = new_library(encoder=encoder)
    library.add(encoded)
    for raw in (grids, grids[0], glyphd.records(grids)):
        with pytest.raises(ValueError, match=r"raw grids.*glyphd\.encode"):
            library.score(raw)
    library = new_library()
    library.add(grids)
    with pytest.raises(ValueError, match="the library holds raw grids"):
        library.score(encoded)
