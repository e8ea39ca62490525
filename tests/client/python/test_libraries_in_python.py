"""What Client and Matcher both do."""

import re

import glyphd
import numpy as np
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
    assert caught[0].filename == __file__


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
def test_raw_grids_against_the_encoders_records_get_a_warning(new_library, digits, encoder):
    grids, encoded = np.minimum(digits.images, 15).astype("u1"), glyphd.encode(digits.images)
    library = new_library(encoder=encoder)
    library.add(encoded)
    for raw in (grids, grids[0], glyphd.records(grids)):
        with pytest.warns(UserWarning, match=r"raw grids.*glyphd\.encode"):
            library.score(raw)
    library = new_library()
    library.add(grids)
    with pytest.warns(UserWarning, match="the library holds raw grids"):
        library.score(encoded)
