"""The command line and the settings file."""

import os
import re
import subprocess

import pytest
from support.daemon import BIN, ROOT, free_ports
from support.wire import Wire


def run(*flags, env=None):
    command = [BIN / "glyphd", *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=os.environ | (env or {}))


def test_help_the_default_file_and_the_docs_cover_every_setting(start_daemon, wire, tmp_path):
    shown = run("--help")
    assert shown.returncode == 0 and "Examples:" in shown.stdout
    assert re.fullmatch(r"glyphd \d+\.\d+\.\d+\n", run("--version").stdout)
    defaults = wire.fields("CONFIG", "GET", "*")
    keys = set(defaults) - {"save", "appendonly"}
    assert {flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", shown.stdout, re.M)} > keys
    assert set(re.findall(r"^\| `([a-z_]+)` \|", (ROOT / "docs" / "settings.md").read_text(), re.M)) == keys

    stated = re.findall(r"^(?:# )?([a-z_]+ = .*)", (ROOT / "config" / "glyphd.toml").read_text(), re.M)
    assert {line.split()[0] for line in stated} == keys
    (tmp_path / "all.toml").write_text("\n".join(stated))
    read = Wire(start_daemon("--backend", "host", "--config", tmp_path / "all.toml")).fields("CONFIG", "GET", "*")
    assert {key for key in keys if read[key] != defaults[key]} == {"port", "http_port", "data_dir"}


def test_a_file_is_read_as_editors_save_it_and_flags_win(start_daemon, tmp_path):
    text = (
        '\ufeffmax_frame = "1.5 MiB"\r\nmax_multi = 70_000\r\nmax_wait = "250us"\r\nread_only = true\r\nmax_batch = 5'
    )
    (tmp_path / "glyphd.toml").write_bytes(text.encode())
    daemon = start_daemon(
        "--backend", "host", "--config", tmp_path / "glyphd.toml", "--max-batch=6", "--read-only=false"
    )
    read = Wire(daemon).fields("CONFIG", "GET", "max_frame", "max_multi", "max_wait", "read_only", "max_batch")
    assert list(read.values()) == [b"6", b"250us", b"1572864", b"70000", b"false"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--colour", "--colour"),
        ("--port 70000", "--port takes a number up to 65535"),
        ("--max-wait 5", "--max-wait takes a time with its unit"),
        ("--max-frame 3parsecs", "--max-frame takes a size"),
        ("--max-connections 0", "max_connections must be above 0"),
        ("--backend cuda", "backend takes auto"),
        ("--check-share 2", "check_share"),
        ("--bind nowhere", "bind takes an IP address"),
        ("--bind 0.0.0.0", "needs a password"),
        ("--bind ::", "needs a password"),
        ("--port 0", "give unix"),
        ("--port 9 --http-port 9", "both 9"),
        ("--max-wait 11s", "max_queue_time"),
        ("--max-queued-records 10", "max_batch is above max_queued_records"),
        ("--max-reply 1GiB", "max_reply is above max_unread"),
        ("--max-unread 2GiB", "max_unread_total"),
        ("--tls-cert cert", "go together"),
        ("--allow-restore", "read_only"),
        ("--backend host --device any", "uses no device"),
        ("--config absent.toml", "absent.toml: No such file"),
        ("--password-file absent", "absent: No such file"),
    ],
)
def test_wrong_or_contradictory_flags_stop_the_start(tmp_path, flags, cause):
    done = run("--data-dir", tmp_path / "data", *flags.split())
    assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nmax-frame = 1", "line 2: there is no setting 'max-frame'"),
        ("[limits]\nmax_frame = 1", "no setting 'limits'"),
        ("max_frame = 64MiB", "line 1"),
        ("max_batch = -1", "max_batch takes a whole number"),
        ("port = [1]", "port takes a single"),
        ("a." * 100000 + "a = 1", "larger than"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    done = run("--config", tmp_path / "bad.toml")
    assert done.returncode == 2 and "bad.toml" in done.stderr and cause in done.stderr


def test_passwords_that_make_no_sense_stop_the_start():
    assert "needs a full password" in run(env={"GLYPHD_QUERY_PASSWORD": "x"}).stderr
    assert "must differ" in run(env={"GLYPHD_QUERY_PASSWORD": "x", "GLYPHD_PASSWORD": "x"}).stderr


def test_what_cannot_be_used_is_named(shared_daemon, wire, tmp_path):
    (port,) = free_ports(1)
    (tmp_path / "file").write_text("keep me")
    for flags, cause in [
        (("--port", shared_daemon.port), f"{shared_daemon.port}: Address already in use"),
        (("--http-port", shared_daemon.http_port), str(shared_daemon.http_port)),
        (("--data-dir", shared_daemon.data_dir), str(shared_daemon.data_dir)),
        (("--unix", tmp_path / "file"), "Address already in use"),
        (("--tls-cert", tmp_path / "file", "--tls-key", tmp_path / "file"), "cannot use tls_cert"),
    ]:
        done = run("--backend", "host", "--port", port, "--http-port", 0, "--data-dir", tmp_path / "data", *flags)
        assert done.returncode == 1 and cause in done.stderr, done.stderr
    assert (tmp_path / "file").read_text() == "keep me" and wire.must("PING") == "PONG"


def test_the_environment_wins_over_the_file_and_flags_over_both(start_daemon, tmp_path):
    (tmp_path / "glyphd.toml").write_text("max_batch = 5\nmax_libraries = 5\nmax_connections = 5")
    env = {"GLYPHD_CONFIG": str(tmp_path / "glyphd.toml"), "GLYPHD_MAX_BATCH": "6", "GLYPHD_MAX_LIBRARIES": "6"}
    env |= {"GLYPHD_MAX_CONNECTIONS": "", "GLYPHD_READ_ONLY": "1", "GLYPHD_PORT": "tcp://127.0.0.1:7878"}
    read = Wire(start_daemon("--backend", "host", "--max-batch=7", env=env)).fields("CONFIG", "GET", "*")
    assert [read[key] for key in ("max_batch", "max_libraries", "max_connections")] == [b"7", b"6", b"5"]
    assert read["read_only"] == b"true"
    refused = run("--port=0", "--http-port=0", env={"GLYPHD_MAX_FRAME": "large"})
    assert refused.returncode == 2 and "GLYPHD_MAX_FRAME takes a size" in refused.stderr
