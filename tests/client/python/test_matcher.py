"""What only the engine in this process has to get right."""

import inspect
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import glyphd
import numpy as np
import pytest
from support import oracle

pytestmark = pytest.mark.release_only

LIBRARY, REQUESTS = oracle.records(300, seed=1), oracle.records(2000, seed=2)
# A matcher whose questions about `codes` take minutes.
SLOW = """
import os, signal, sys, threading, time
codes = glyphd.records(np.random.default_rng(0).integers(0, 256, (400_000, 32), dtype="u1"))
matcher = glyphd.Matcher("hamming", backend="reference")
matcher.add(codes[:50_000])
"""


def filled(**options):
    matcher = glyphd.Matcher(oracle.MODEL, **{"backend": "host"} | options)
    matcher.add(LIBRARY, [entry % 7 for entry in range(300)])
    return matcher


def test_it_has_each_method_that_the_clients_have_for_a_library():
    shared = 0
    for name, method in inspect.getmembers(glyphd.AsyncClient, inspect.iscoroutinefunction):
        parameters = list(inspect.signature(method).parameters.values())
        assert name[0] == "_" or list(inspect.signature(getattr(glyphd.Client, name)).parameters.values()) == parameters
        if name not in ("create", "drop") and "library" in [each.name for each in parameters]:
            del parameters[1]
            assert list(inspect.signature(getattr(glyphd.Matcher, name)).parameters.values()) == parameters
            shared += 1
    assert shared >= 19


def test_threads_share_it_and_its_kernels():
    with filled(backend="opencl") as matcher, ThreadPoolExecutor(8) as pool:
        results = np.concatenate(list(pool.map(matcher.score, np.split(REQUESTS, 100))))
        assert (results == oracle.best(LIBRARY, REQUESTS)).all()
        assert int(matcher.info()["kernel_launches_total"]) > 0
    with pytest.raises(ValueError, match="closed"):
        matcher.score(REQUESTS)


def test_neither_records_nor_results_are_copied_in_python():
    matcher, requests = filled(), np.tile(REQUESTS, 50)
    tracemalloc.start()
    matcher.score(requests, ids=[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(requests) * glyphd.RESULT.itemsize / 4


def test_a_daemon_opens_its_directory_and_gives_the_same_answers(start_daemon):
    daemon = start_daemon("--backend", "host")
    with pytest.raises(glyphd.StorageError, match="in use"):
        glyphd.Matcher(directory=daemon.data_dir, backend="host")
    daemon.kill()
    image = np.where(np.eye(12), 0, 255)
    with filled(directory=daemon.data_dir, library="book") as matcher:
        described, match = matcher.describe(), matcher.match(image.T)
        assert matcher.match(image, ids=[]) == glyphd.Match(None, None, None, None, None)
    with pytest.raises(glyphd.Error, match="with another model"):
        glyphd.Matcher("hamming", directory=daemon.data_dir, library="book", backend="host")
    glyphd.Matcher(f"# The same\n{oracle.MODEL}", directory=daemon.data_dir, library="book", backend="host").close()
    daemon.start()
    client = glyphd.Client(daemon.address)
    assert (client.describe("book"), client.match("book", image)) == (described, match)


def test_what_cannot_work_is_named():
    with pytest.raises(glyphd.Error, match="no backend named 'cuda'"):
        glyphd.Matcher(backend="cuda")


def test_pickling_copies_the_whole_library(tmp_path):
    matcher = filled(directory=tmp_path)
    matcher.annotate({"a": b"b"})
    copy = pickle.loads(pickle.dumps(matcher))
    assert copy.describe() == matcher.describe() and copy.notes() == {"a": b"b"}
    assert (copy.score(REQUESTS) == oracle.best(LIBRARY, REQUESTS)).all()
    assert (copy.remove([0]), len(matcher)) == (1, 300)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_takes_it_as_an_argument(run_python, method):
    code = f"""
        import multiprocessing, operator
        codes = np.random.default_rng(0).integers(0, 256, (20_000, 32), dtype="u1")
        matcher = glyphd.Matcher("hamming")
        matcher.add(codes)
        matcher.score(codes)
        with multiprocessing.get_context("{method}").Pool(1) as pool:
            print(pool.apply(operator.methodcaller("score", codes), [matcher])["id"].tolist() == list(range(20_000)))
    """
    assert run_python(code)[0] == "True\n"


# The timer is a Python thread, so it also shows that the GIL is released.
@pytest.mark.parametrize("call", ["matcher.score(codes)", "matcher.learn(codes, radius=0)", "glyphd.encode(images)"])
def test_ctrl_c_ends_a_long_call_and_changes_nothing(run_python, call):
    printed, _ = run_python(
        SLOW
        + f"""
images = np.broadcast_to(np.eye(512, dtype="u1") * 255, (1_000_000, 512, 512))
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print(len(matcher), *matcher.score(codes[7])["id"])
"""
    )
    assert printed == "50000 7\n"


def test_python_can_exit_while_daemon_threads_work(run_python):
    code = """
images = np.broadcast_to(np.eye(512, dtype="u1") * 255, (1_000_000, 512, 512))
for call, argument in [(matcher.score, codes), (matcher.learn, codes), (glyphd.encode, images)]:
    threading.Thread(target=call, args=[argument], daemon=True).start()
building = glyphd.Matcher()
time.sleep(0.2)
"""
    assert run_python(SLOW + code) == ("", "")


def test_use_after_a_fork_is_refused_and_the_parent_goes_on(run_python):
    printed, _ = run_python(
        """
        import os, sys
        matcher = glyphd.Matcher(backend="opencl")
        matcher.add(glyphd.encode([np.eye(9)]))
        glyph = matcher.records([0])
        matcher.score(glyph)
        if os.fork() == 0:
            another = lambda: glyphd.Matcher(backend="opencl")
            for call in (lambda: matcher.score(glyph), lambda: matcher.add(glyph), another):
                try:
                    call()
                except RuntimeError as error:
                    print("forked" in str(error) and "spawn" in str(error))
            print(glyphd.encode([np.eye(9)]) == glyph)
            sys.exit()
        print(os.wait()[1], matcher.score(glyph)["id"])
        """
    )
    assert printed == "True\nTrue\nTrue\n[ True]\n0 [0]\n"


def test_without_a_device_it_works_on_the_host_in_silence(run_python, tmp_path):
    (tmp_path / "no-drivers").mkdir()
    printed, logged = run_python(
        """
        import warnings
        warnings.simplefilter("always")
        for _ in range(3):
            matcher = glyphd.Matcher("hamming")
            matcher.add(np.eye(32, dtype="u1"))
            print(matcher.score(np.eye(32, dtype="u1"))["id"][-1])
        """,
        OCL_ICD_VENDORS=str(tmp_path / "no-drivers"),
    )
    assert printed == "31\n" * 3
    assert logged == ""
