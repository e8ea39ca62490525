import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import glyphd
import numpy as np
import pytest
from support import oracle
from support.daemon import Daemon, wait_until
from support.programs import self_signed

LIBRARY, REQUESTS = oracle.records(90, seed=1), oracle.records(40, seed=2)
LABELS = [["a", "ſ", "", "LABELS"][entry % 4] for entry in range(90)]
TABLE = oracle.scores(LIBRARY, REQUESTS)
RANKED = np.argsort(TABLE, axis=1, kind="stable")


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--backend", "host")


@pytest.fixture
def client(daemon):
    with glyphd.Client(daemon.address) as client:
        client.create("book", model=oracle.MODEL)
        assert client.add("book", LIBRARY, LABELS) == range(90)
        yield client


def test_each_question_gives_the_right_array(client):
    results = client.score("book", REQUESTS)
    assert results.dtype == glyphd.RESULT and results.flags.writeable
    assert (results == oracle.best(LIBRARY, REQUESTS)).all()
    assert (client.score("book", REQUESTS[::-3]) == results[::-3]).all()
    assert (client.score("book", REQUESTS[5]) == results[5:6]).all()
    assert (client.top("book", 4, REQUESTS)["id"] == RANKED[:, :4]).all()
    assert (client.scores("book", REQUESTS) == TABLE).all()
    within = [matches["id"].tolist() for matches in client.within("book", REQUESTS, bound=300)]
    assert within == [[entry for entry in ids if row[entry] < 300] for row, ids in zip(TABLE, RANKED, strict=True)]
    assert client.labels("book", results["id"]) == [LABELS[entry] for entry in results["id"]]


def test_options_reach_the_daemon(client):
    assert (client.scores("book", REQUESTS, ids=[7, 3, 7]) == TABLE[:, [7, 3, 7]]).all()
    assert (client.score("book", REQUESTS, ids={11})["id"] == 11).all()
    assert (client.score("book", REQUESTS, ids=[])["id"] == glyphd.NO_MATCH).all()
    for row in client.top("book", 4, REQUESTS, distinct=True, labelled=True):
        assert sorted(client.labels("book", row["id"][:3])) == ["LABELS", "a", "ſ"]
        assert row["id"][3] == glyphd.NO_MATCH
    seen = client.describe("book").fingerprint
    client.add("book", REQUESTS[:1], fingerprint=seen)
    for stale in (client.score, client.add, client.learn):
        with pytest.raises(glyphd.ChangedError):
            stale("book", REQUESTS, fingerprint=seen)


def test_no_records_give_empty_arrays(client):
    assert client.score("book", []).shape == client.learn("book", [], []).shape == (0,)
    assert (client.top("book", 3, []).shape, client.within("book", [])) == ((0, 3), [])
    assert client.scores("book", REQUESTS, ids=[]).shape == (40, 0)
    assert (client.labels("book", []), client.remove("book", []), len(client.records("book", []))) == ([], 0, 0)


def test_a_large_array_goes_in_pieces_and_threads_can_share_the_client(start_daemon):
    client = glyphd.Client(start_daemon("--backend", "host", "--max-frame", "5MiB").address)
    client.create("book", model=oracle.MODEL)
    client.add("book", LIBRARY[:3])
    best = oracle.best(LIBRARY[:3], REQUESTS)
    assert (client.score("book", np.tile(REQUESTS, 3000)) == np.tile(best, 3000)).all()
    with pytest.raises(glyphd.LimitError, match="max_frame"):
        client.add("book", np.tile(REQUESTS, 9000))
    with ThreadPoolExecutor(8) as pool:
        assert (np.concatenate(list(pool.map(lambda one: client.score("book", one), REQUESTS))) == best).all()


def test_a_library_can_be_changed_in_every_way(client):
    assert client.remove("book", [0, 1, 500]) == 2
    client.relabel("book", {2: "two", np.uint32(3): None})
    assert client.labels("book", [0, 2, 3]) == [None, "two", ""]
    assert client.records("book", [9, 4, 9]).tobytes() == LIBRARY[[9, 4, 9]].tobytes()
    with pytest.raises(KeyError, match="no entry 1"):
        client.records("book", [2, 1])
    learned = client.learn("book", REQUESTS[[0, 0]], np.array(["new", "again"]), bound=1)
    assert (learned[["id", "score"]].tolist(), client.labels("book", 90)) == ([(90, 1), (90, 0)], ["new"])
    client.remodel("book", 'cell = "hamming"')
    described = client.describe("book")
    assert (described.size, described.next_id, described.model) == (89, 91, 'cell = "hamming"')
    assert (client.libraries(), client.info()["libraries"], client.execute("ECHO", "hi")) == (["book"], "1", b"hi")
    client.drop("book")
    assert client.libraries() == []


def test_an_image_is_matched_as_the_raw_command_matches_it(client, daemon):
    image = np.full((20, 12), 255)
    image[2:18, 3:6] = image[15:18, 3:11] = 0
    raw = daemon.client(protocol=3).execute_command("MATCH", "book", 12, 20, image.astype("u1").tobytes(), "LABELLED")
    found = client.match("book", image, labelled=True)
    assert (found.id, found.score, found.label) == (raw[b"id"], raw[b"score"], LABELS[raw[b"id"]])
    assert found.rival_label not in (None, found.label) and found.rival_score >= found.score
    assert client.match("book", image, ids=[]) == glyphd.Match(None, None, None, None, None)


def test_a_dump_of_many_pages_comes_back_the_same_and_a_failed_one_leaves_the_old_file(client, tmp_path):
    client.add("book", np.tile(LIBRARY, 400))
    path = tmp_path / "dumps" / "book.dump"
    path.parent.mkdir()
    client.dump("book", path)
    with pytest.raises(glyphd.NoLibraryError):
        client.dump("absent", path)
    assert list(path.parent.iterdir()) == [path] and path.stat().st_size > 1 << 20
    client.create("copy")
    with pytest.raises(glyphd.Error, match="already exists"):
        client.restore("copy", path)
    client.restore("copy", path, replace=True)
    assert client.describe("copy") == client.describe("book")


def test_mistakes_are_named(client):
    with pytest.raises(glyphd.NoLibraryError, match="^NOLIBRARY .*absent") as caught:
        client.score("absent", REQUESTS)
    assert pickle.loads(pickle.dumps(caught.value)).kind == "NOLIBRARY"
    with pytest.raises(glyphd.Error, match="^ERR "):
        client.top("book", 0, REQUESTS)
    with pytest.raises(TypeError, match="not a single string"):
        client.add("book", REQUESTS[:2], "ab")
    with pytest.raises(ValueError, match="1 labels for 2 records"):
        client.add("book", REQUESTS[:2], ["a"])
    with pytest.warns(UserWarning, match="match nothing"):
        client.score("book", np.zeros(2, glyphd.RECORD))
    with pytest.raises(ValueError, match="HOST:PORT"):
        glyphd.Client("localhost")


def test_passwords_and_a_unix_socket(start_daemon, tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("unix") / "socket"
    start_daemon("--backend", "host", "--unix", path, env={"GLYPHD_PASSWORD": "all", "GLYPHD_QUERY_PASSWORD": "ask"})
    for password, kind in [(None, "NOAUTH"), ("wrong", "WRONGPASS"), ("ask", "NOPERM")]:
        with pytest.raises(glyphd.AccessError, match=f"^{kind} "):
            glyphd.Client(path, password=password).create("book")
    monkeypatch.setenv("GLYPHD_PASSWORD", "all")
    glyphd.Client(path).create("book")
    assert glyphd.Client(str(path), password="ask").libraries() == ["book"]


def test_tls_checks_the_certificate(start_daemon, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    monkeypatch.setattr(Daemon, "_ready", lambda daemon: True)
    daemon = start_daemon("--backend", "host", "--tls-cert", certificate, "--tls-key", key)
    assert glyphd.Client(daemon.address, ca_file=certificate, retry_for=120).libraries() == []
    with pytest.raises(glyphd.UnreachableError, match="certificate verify failed"):
        glyphd.Client(daemon.address, tls=True, retry_for=3600).ping()


def test_it_names_a_missing_daemon_and_outlasts_a_restart(client, daemon):
    daemon.kill()
    with pytest.raises(glyphd.UnreachableError, match=re.escape(daemon.address)):
        glyphd.Client(daemon.address, retry_for=0).create("never-sent")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(glyphd.Client(daemon.address, retry_for=120).add, "book", REQUESTS[:1])
        wait_until(waiting.running, "the change is being tried")
        daemon.start()
        assert waiting.result() == range(90, 91)
    assert client.add("book", REQUESTS[:1]) == range(91, 92)


def test_learning_without_a_bound_makes_more_than_one_cluster(client):
    client.create("clusters", model=oracle.MODEL)
    assert client.learn("clusters", REQUESTS[[0, 1, 0]])[["id", "score"]].tolist() == [(0, 250), (1, 250), (0, 0)]


def test_a_refused_connection_says_why(start_daemon):
    daemon = start_daemon("--backend", "host", "--max-connections", 1)
    with glyphd.Client(daemon.address) as first, pytest.raises(glyphd.LimitError, match="max_connections"):
        first.ping()
        glyphd.Client(daemon.address).ping()


@pytest.mark.parametrize(("field", "rows"), [("classes", slice(1)), ("bound", slice(None)), ("limit", slice(None))])
def test_fields_left_at_zero_get_a_warning(client, field, rows):
    requests = REQUESTS.copy()
    requests[field][rows] = 0
    with pytest.warns(UserWarning, match=f"`{field}` is 0"):
        client.score("book", requests)
