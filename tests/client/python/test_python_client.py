import asyncio
import os
import pickle
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import glyphd
import numpy as np
import pytest
from support import oracle
from support.daemon import ROOT, Daemon, wait_until
from support.programs import self_signed

LIBRARY, REQUESTS = oracle.records(90, seed=1), oracle.records(40, seed=2)
LABELS = [["a", "ſ", "", "LABELS"][entry % 4] for entry in range(90)]


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--backend", "host")


@pytest.fixture
def client(daemon):
    with glyphd.Client(daemon.address) as client:
        client.create("book", model=oracle.MODEL)
        assert client.add("book", LIBRARY, LABELS) == range(90)
        yield client


def test_a_large_array_goes_in_pieces_and_threads_can_share_the_client(start_daemon):
    client = glyphd.Client(start_daemon("--backend", "host", "--max-frame", "5MiB").address)
    client.create("book", model=oracle.MODEL)
    client.add("book", LIBRARY[:3])
    best = oracle.best(LIBRARY[:3], REQUESTS)
    assert (client.score("book", np.tile(REQUESTS, 3000)) == np.tile(best, 3000)).all()
    with pytest.raises(glyphd.LimitError, match="max_frame.*add_many"):
        client.add("book", np.tile(REQUESTS, 9000))
    with ThreadPoolExecutor(8) as pool:
        assert (np.concatenate(list(pool.map(lambda one: client.score("book", one), REQUESTS))) == best).all()


def test_add_many_goes_in_pieces_and_says_how_far_it_came(start_daemon):
    client = glyphd.Client(
        start_daemon("--backend", "host", "--max-frame", "8MiB", "--max-library-size", 300_000).address
    )
    client.create("codes", model="hamming")
    codes = np.random.default_rng(1).integers(0, 256, (180_000, 32), dtype="u1")
    assert (client.add_many("codes", codes, range(180_000)) == np.arange(180_000)).all()
    assert client.labels("codes", [99_999, 100_000]) == ["99999", "100000"]
    assert (client.records("codes", [179_999])["cells"] == codes[-1]).all()
    with pytest.raises(glyphd.LimitError, match="max_library_size.*the first 100000 had been added"):
        client.add_many("codes", codes)
    assert client.describe("codes").size == 280_000


def test_the_daemons_own_commands(client):
    assert (client.libraries(), client.info()["libraries"], client.execute("ECHO", "hi")) == (["book"], "1", b"hi")
    client.drop("book")
    assert client.libraries() == []


def test_a_native_name_says_what_to_install(run_python):
    code = """
        from glyphd import *
        try:
            glyphd.Matcher
        except ImportError as error:
            print(error, hasattr(glyphd, "Absent"))
    """
    printed, _ = run_python(code, path=[ROOT / "client" / "python"])
    assert re.search(r"glyphd-engine.*pip install \./client/python-engine.* False", printed)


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
    with pytest.raises(glyphd.UnreachableError, match="certificate verify failed"):
        asyncio.run(glyphd.AsyncClient(f"rediss://{daemon.address}", retry_for=3600).ping())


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


def test_a_refused_connection_says_why(start_daemon):
    daemon = start_daemon("--backend", "host", "--max-connections", 1)
    with glyphd.Client(daemon.address) as first, pytest.raises(glyphd.LimitError, match="max_connections"):
        first.ping()
        glyphd.Client(daemon.address).ping()


def test_urls_give_the_address_and_the_password(start_daemon, tmp_path_factory):
    path = tmp_path_factory.mktemp("unix") / "socket"
    daemon = start_daemon("--backend", "host", "--unix", path, env={"GLYPHD_PASSWORD": "a/b"})
    for url in (f"redis://:a%2Fb@{daemon.address}/0", f"redis://me:a%2Fb@{daemon.address}", f"unix://:a%2Fb@{path}"):
        assert glyphd.Client(url).libraries() == []
    assert glyphd.Client(f"redis://{daemon.address}", password="a/b").libraries() == []
    for url in ("http://:secret@127.0.0.1", "redis://:secret@127.0.0.1/1", "redis://:secret@127.0.0.1?ssl=1"):
        with pytest.raises(ValueError) as refusal:
            glyphd.Client(url)
        assert "secret" not in str(refusal.value)


def test_concurrent_calls_share_a_connection_and_batches_and_fail_alone(client, daemon):
    requests = np.tile(REQUESTS, 10)

    async def ask():
        async with glyphd.AsyncClient(daemon.address) as shared:
            calls = [asyncio.create_task(shared.score("book", one)) for one in requests]
            faulty = asyncio.create_task(shared.execute("NO-SUCH"))
            cancelled = asyncio.create_task(shared.ping())
            await asyncio.sleep(0)
            cancelled.cancel()
            results = await asyncio.gather(*calls)
            assert isinstance(faulty.exception(), glyphd.Error)
            assert len(re.findall(rb" name=\S+:%d " % os.getpid(), await shared.execute("CLIENT", "LIST"))) == 1
            return results

    client.close()
    before = daemon.metric("glyphd_batches_total")
    assert (np.concatenate(asyncio.run(ask())) == oracle.best(LIBRARY, requests)).all()
    assert daemon.metric("glyphd_batches_total") - before <= len(requests) / 32


def test_the_async_client_outlasts_a_restart_and_never_repeats_a_change(client, daemon):
    async def change():
        async with glyphd.AsyncClient(daemon.address, timeout=1, retry_for=0) as shared:
            assert await shared.add("book", REQUESTS[:1]) == range(90, 91)
            await asyncio.to_thread(daemon.kill)
            with pytest.raises(glyphd.UnreachableError):
                await shared.add("book", REQUESTS[:1])
            await asyncio.to_thread(daemon.start)
            assert await shared.add("book", REQUESTS[:1]) == range(91, 92)
            daemon.process.send_signal(signal.SIGSTOP)
            with pytest.raises(glyphd.OutcomeUnknownError):
                await shared.add("book", REQUESTS[:1])

    asyncio.run(change())
