"""Redis clients as they come, with none of our code in them."""

import asyncio
import csv
import re
import subprocess
from pathlib import Path

import pytest
import redis
import redis.asyncio
from redis._parsers import _HiredisParser, _RESP2Parser, _RESP3Parser
from support import oracle
from support.daemon import wait_until
from support.programs import program
from support.wire import Wire

LIBRARY, REQUESTS = oracle.records(100, seed=1), oracle.records(500, seed=2)
BEST = oracle.best(LIBRARY, REQUESTS)


@pytest.fixture
def daemon(start_daemon):
    daemon = start_daemon("--backend", "host")
    daemon.client().execute_command("CREATE", "book", "MODEL", oracle.MODEL)
    daemon.client().execute_command("ADD", "book", LIBRARY.tobytes(), "LABELS", *(f"g{entry}" for entry in range(100)))
    return daemon


def tool(name, daemon, *arguments, stdin=b""):
    command = [program(name, "redis-tools"), "-p", str(daemon.port), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b""), done.stdout
    return done.stdout


def command(*words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words)


def test_redis_py_connects_with_its_defaults_and_causes_no_error(daemon):
    client = redis.Redis("127.0.0.1", daemon.port, client_name="reader")
    assert client.ping() and client.echo("hello") == b"hello"
    assert client.info()["libraries"] == 1
    assert client.execute_command("SCORE", "book", REQUESTS.tobytes()) == BEST.tobytes()
    assert daemon.metric("glyphd_errors_total") == 0


@pytest.mark.parametrize(
    ("protocol", "parser"), [(2, _RESP2Parser), (3, _RESP3Parser), (2, _HiredisParser), (3, _HiredisParser)]
)
def test_redis_py_reads_every_kind_of_reply_and_pipelines(daemon, protocol, parser):
    pool = redis.ConnectionPool(host="127.0.0.1", port=daemon.port, protocol=protocol, parser_class=parser)
    client = redis.Redis(connection_pool=pool)
    described = client.execute_command("DESCRIBE", "book")
    assert (described if protocol == 3 else dict(zip(described[::2], described[1::2], strict=True)))[b"size"] == 100
    assert client.execute_command("LABELS", "book", 3, 100) == [b"g3", None]
    for pipeline in (client.pipeline(), client.pipeline(transaction=False)):
        for request in REQUESTS:
            pipeline.execute_command("SCORE", "book", request.tobytes())
        pipeline.execute_command("SCORE", "absent", b"").execute_command("LIBRARIES")
        *results, failure, names = pipeline.execute(raise_on_error=False)
        assert (b"".join(results), names) == (BEST.tobytes(), [b"book"])
        assert isinstance(failure, redis.ResponseError) and "NOLIBRARY" in str(failure)


@pytest.mark.parametrize("protocol", [2, 3])
def test_redis_py_with_asyncio(daemon, protocol):
    async def score():
        async with redis.asyncio.Redis(host="127.0.0.1", port=daemon.port, protocol=protocol) as client:
            calls = [client.execute_command("SCORE", "book", part.tobytes()) for part in REQUESTS.reshape(20, -1)]
            pipeline = client.pipeline().execute_command("SCORE", "book", REQUESTS.tobytes())
            return [b"".join(await asyncio.gather(*calls)), *await pipeline.execute()]

    assert asyncio.run(score()) == [BEST.tobytes()] * 2


def test_hiredis_pipelines_binary_records(daemon, tmp_path):
    source, built = Path(__file__).with_name("hiredis_score.c"), tmp_path / "hiredis_score"
    subprocess.run([program("cc", "gcc"), "-Wall", "-Werror", source, "-o", built, "-lhiredis"], check=True)
    done = subprocess.run([built, str(daemon.port), "book"], input=REQUESTS.tobytes(), capture_output=True, check=True)
    assert done.stdout.decode().splitlines() == [f"{result['id']} {result['score']}" for result in BEST]


def test_redis_cli_sends_its_input_as_an_argument(daemon):
    assert tool("redis-cli", daemon, "-x", "SCORE", "book", stdin=REQUESTS.tobytes()) == BEST.tobytes() + b"\n"
    placed = ["-X", "INPUT", "ADD", "book", "INPUT", "LABELS", "new"]
    assert tool("redis-cli", daemon, *placed, stdin=REQUESTS[0].tobytes()) == b"100\n"
    for protocol in ("-2", "-3"):
        text = tool("redis-cli", daemon, protocol, "SCORE", "book", REQUESTS[0].tobytes().hex(), "TEXT")
        assert text.split() == [b"100", b"0", b"new"]


def test_the_advice_for_an_unknown_command_works_in_redis_cli(daemon):
    advice = re.search(r": ([A-Z ]+) names them", Wire(daemon).call("SCOER"))[1]
    assert b"score" in tool("redis-cli", daemon, stdin=f"{advice}\n".encode()).lower().split()


def test_redis_cli_pipes_a_library_in(daemon):
    adds = b"".join(command(b"ADD", b"piped", record.tobytes()) for record in LIBRARY)
    stream = command(b"CREATE", b"piped", b"MODEL", oracle.MODEL.encode()) + adds
    assert b"errors: 0, replies: 101" in tool("redis-cli", daemon, "--pipe", stdin=stream)
    assert daemon.client().execute_command("SCORE", "piped", REQUESTS.tobytes()) == BEST.tobytes()


def test_redis_benchmark_has_every_request_scored(daemon):
    question = ["SCORE", "book", REQUESTS[0].tobytes().hex(), "TEXT"]
    report = tool("redis-benchmark", daemon, "-n", 4000, "-c", 4, "-P", 100, "--csv", *question)
    (row,) = csv.DictReader(report.decode().splitlines())
    assert float(row["rps"]) > 0
    wait_until(lambda: daemon.metric("glyphd_requests_total") >= 4000, "all are counted", 30)
    assert daemon.metric("glyphd_errors_total") == 0
