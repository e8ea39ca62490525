"""The accounts of libraries and clients, CLIENT LIST, CLIENT KILL and SLOWLOG."""

import json
import os
import re
import signal
import subprocess
import time

import pytest
import redis
from support import oracle
from support.daemon import BIN, wait_until
from support.programs import program
from support.wire import Wire, kind

PASSWORDS = {"GLYPHD_PASSWORD": "sesame", "GLYPHD_QUERY_PASSWORD": "barley"}
HELD = ["--max-wait", "60s", "--max-queue-time", "120s"]  # A question then stays in the queue


def by_library(daemon, name):
    found = re.findall(rf'^glyphd_library_{name}{{library="([^"]+)"}} (\S+)$', daemon.get("/metrics"), re.M)
    return {library: float(value) for library, value in found}


def usage(wire):
    return json.loads(wire.must("USAGE"))


def cli(daemon, *words):
    command = [program("redis-cli", "redis-tools"), "-p", str(daemon.port), *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


@pytest.mark.parametrize("protocol", [2, 3])
def test_work_is_put_down_to_its_library_and_its_client(serve, protocol):
    daemon, wire = serve()
    wire.pipeline(("CREATE", "font"), ("ADD", "font", oracle.records(300)), ("CREATE", "unused"))
    ann, bob = (daemon.client(client_name=name, protocol=protocol) for name in ("ann", "bob"))
    for client, library, size in [(ann, "book", 5), (ann, "book", 700), (bob, "book", 1), (bob, "font", 2000)]:
        client.execute_command("SCORE", library, oracle.records(size).tobytes())

    assert by_library(daemon, "requests_total") == {"book": 706, "font": 2000, "unused": 0}
    assert by_library(daemon, "command_seconds_count") == {"book": 3, "font": 1, "unused": 0}
    assert by_library(daemon, "queue_seconds_sum")["font"] > 0
    busy = by_library(daemon, "busy_seconds_total")
    assert busy["book"] > 0 and busy["font"] > 0 == busy["unused"]
    assert sum(busy.values()) == pytest.approx(daemon.metric("glyphd_scoring_seconds_sum"))

    listed = {client["name"]: client for client in ann.client_list()}
    assert {name: (row["records"], row["questions"], row["cmd"]) for name, row in listed.items()} == {
        "": ("0", "0", "create"),
        "ann": ("705", "2", "client"),
        "bob": ("2001", "2", "score"),
    }
    assert sum(float(row["busy-seconds"]) for row in listed.values()) == pytest.approx(sum(busy.values()), abs=2e-6)
    assert listed["bob"]["library"] == "font" and float(listed["bob"]["p99-seconds"]) > 0
    assert listed[""]["addr"] == "{}:{}".format(*wire.socket.getsockname())
    assert [row["name"] for row in ann.client_list(client_id=[listed["bob"]["id"]])] == ["bob"]
    assert len(ann.client_list("normal")) == 3
    assert (bob.client_info()["id"], bob.client_info()["multi"]) == (bob.client_id(), -1)
    assert daemon.metric("process_cpu_seconds_total") > 0 and daemon.metric("process_resident_memory_bytes") > 1e6


def test_libraries_past_the_cap_share_one_series(serve):
    daemon, wire = serve("--max-metric-libraries", 3)
    for number in range(6):
        name = f"font-{number}"
        wire.pipeline(("CREATE", name), ("ADD", name, oracle.records(4)), ("SCORE", name, oracle.records(10)))
    requests = by_library(daemon, "requests_total")
    assert sorted(requests.values()) == [10, 10, 10, 30] and requests["(other)"] == 30
    assert by_library(daemon, "busy_seconds_total").keys() == requests.keys()


def test_a_waiting_job_is_named_and_client_kill_ends_it(serve):
    daemon, wire = serve(*HELD)
    job = Wire(daemon)
    job.must("HELLO", 2, "SETNAME", "job")
    number = job.must("CLIENT", "ID")
    job.send(("SCORE", "book", oracle.records(40)))
    wait_until(lambda: usage(wire)["state"] == "slow", "the queue is noticed", 30)
    assert re.search(
        rf"^slow +Questions on book from job \(client {number} .* in the queue", daemon.ctl("status").stdout, re.M
    )
    assert by_library(daemon, "queue_records") == {"book": 40} and daemon.metric("glyphd_slow") == 1
    assert re.search(r"name=job .* library=book .* queued-records=40 ", cli(daemon, "CLIENT", "LIST"))

    assert daemon.client().client_kill_filter(_id=number) == 1
    assert "CLIENT KILL" in job.read() and job.ended()
    assert "name=job" not in cli(daemon, "CLIENT", "LIST") and wire.info("queued_records") == "0"
    assert cli(daemon, "CLIENT", "KILL", "ID", number) == "0\n"
    wait_until(lambda: daemon.metric("glyphd_slow") == 0, "all is well again", 30)


def test_a_killed_glyphctl_stops_instead_of_asking_again(serve):
    daemon, wire = serve(*HELD)
    command = [BIN / "glyphctl", "--server", daemon.address, "bench", "book"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as job:
        waiting = rf"id=(\d+) .* name=glyphctl:{job.pid} .* cmd=score"
        found = wait_until(lambda: re.search(waiting, wire.must("CLIENT", "LIST").decode()), "it has asked", 60)
        assert wire.must("CLIENT", "KILL", "ID", found[1]) == 1
        assert "CLIENT KILL" in job.communicate(timeout=60)[1] and job.returncode == 1


def test_client_kill_takes_the_forms_that_redis_does(serve):
    daemon, wire = serve()
    idle = [Wire(daemon) for _ in range(3)]
    numbers = [each.must("CLIENT", "ID") for each in idle]
    addresses = ["{}:{}".format(*each.socket.getsockname()) for each in idle]
    assert wire.must("CLIENT", "KILL", "ID", numbers[0], "ADDR", addresses[1]) == 0
    assert cli(daemon, "client", "kill", "id", numbers[0]) == "1\n"
    assert daemon.client().client_kill(addresses[1]) is True
    assert daemon.client().client_kill_filter(addr=addresses[2]) == 1
    assert [each.ended() for each in idle] == [True] * 3
    for words in ([], ["ID"], ["ID", "x"], ["ID", 1, "SKIPME"], ["SKIPME", "no"], ["ID", 1, "USER", "default"]):
        assert kind(wire.call("CLIENT", "KILL", *words)) == "ERR", words
    me = wire.must("CLIENT", "ID")
    assert wire.must("CLIENT", "KILL", "ID", me) == 0
    results, killed = wire.pipeline(
        ("SCORE", "book", oracle.records(3000)), ("CLIENT", "KILL", "ID", me, "SKIPME", "no")
    )
    assert (len(results), killed) == (3000 * 8, 1) and wire.ended()


def test_a_client_on_the_unix_socket_is_listed_with_what_it_has_learnt(serve, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("unix") / "socket")
    daemon, _ = serve("--unix", path)
    local = redis.Redis(unix_socket_path=path, client_name="local")
    local.execute_command("LEARN", "book", oracle.records(9).tobytes())
    (row,) = (row for row in daemon.client().client_list() if row["name"] == "local")
    assert (row["library"], row["records"]) == ("book", "9") and str(os.getpid()) in row["addr"]
    assert cli(daemon, "CLIENT", "KILL", "ADDR", row["addr"]) == "1\n"


def test_either_password_may_look_but_only_the_full_one_may_act(start_daemon):
    daemon = start_daemon("--backend", "host", "--read-only", env=PASSWORDS)
    looks = [("CLIENT", "LIST"), ("SLOWLOG", "GET"), ("SLOWLOG", "LEN"), ("USAGE",)]
    acts = [("CLIENT", "KILL", "ID", 1000), ("SLOWLOG", "RESET")]
    wire = Wire(daemon)
    assert [kind(reply) for reply in wire.pipeline(*looks, *acts)] == ["NOAUTH"] * 6
    wire.must("AUTH", "barley")
    assert [kind(reply) for reply in wire.pipeline(*looks, *acts)] == [None] * 4 + ["NOPERM"] * 2
    with pytest.raises(redis.exceptions.NoPermissionError):
        daemon.client(password="barley").client_kill_filter(_id=wire.must("CLIENT", "ID"))
    wire.must("AUTH", "sesame")
    assert [kind(reply) for reply in wire.pipeline(*looks, *acts)] == [None] * 6


def test_a_command_over_100_ms_is_slow_unless_the_settings_say_otherwise(serve, tmp_path):
    (tmp_path / "glyphd.toml").write_text("")
    daemon, wire = serve("--max-wait", "150ms", "--config", tmp_path / "glyphd.toml")
    client = daemon.client(client_name="ann")
    assert client.slowlog_reset() is True
    client.execute_command("TOP", "book", 3, oracle.records(7).tobytes())
    (entry,) = client.slowlog_get()
    assert (entry["command"], entry["client_name"]) == (b"TOP book records=7", b"ann")
    assert entry["client_address"].decode() == client.client_info()["addr"]
    assert entry["duration"] >= 150_000 and abs(entry["start_time"] - time.time()) < 60
    assert cli(daemon, "SLOWLOG", "GET", 1).split()[3:6] == ["TOP", "book", "records=7"]
    assert re.search(r"^TOP book records=7 .* ann ", daemon.ctl("status").stdout, re.M)

    (tmp_path / "glyphd.toml").write_text('slow_command = "1min"')
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: wire.must("CONFIG", "GET", "slow_command")[1] == b"60s", "the setting is read", 30)
    assert cli(daemon, "SLOWLOG", "RESET") == "OK\n"
    client.execute_command("SCORE", "book", oracle.records(7).tobytes())
    assert client.slowlog_len() == 0


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_slow_log_keeps_the_latest_and_never_a_record_label_or_password(serve, protocol):
    daemon, wire = serve("--slow-command", "1us", env=PASSWORDS)
    client, records = daemon.client(password="sesame", protocol=protocol), oracle.records(2)
    wire.must("AUTH", "default", "sesame")
    wire.must("ADD", "book", records, "LABELS", "private", "private")
    wire.must("SCORE", "book", records.tobytes().hex(), "TEXT")
    assert kind(wire.call("ADD", "sesame", records)) == "NOLIBRARY"
    wire.must("DUMP", "book")
    commands = [entry["command"] for entry in client.slowlog_get(-1)]
    assert {b"ADD book records=2", b"SCORE book records=2", b"ADD records=2", b"DUMP book"} <= set(commands)
    assert all(re.fullmatch(rb"[A-Z]+( book)?( records=\d+)?", command) for command in commands), commands

    for _ in range(140):
        wire.must("SCORE", "book", records)
    numbers = [entry["id"] for entry in client.slowlog_get(1000)]
    assert numbers == list(range(numbers[0], numbers[0] - 128, -1))
    assert (client.slowlog_len(), len(client.slowlog_get()), client.slowlog_get(0)) == (128, 10, [])
    for words in (["GET", "x"], ["GET", -2], ["LEN", 1], ["CLEAR"], []):
        assert kind(wire.call("SLOWLOG", *words)) == "ERR", words
