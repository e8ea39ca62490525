"""Jobs through a real nats-server, with real workers, and with each of them failing."""

import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, wait_until
from support.nats import PASSWORD, PROGRAM, NatsPeer, NatsServer
from support.pages import draw_page
from support.programs import self_signed
from support.wire import Wire, encode

pytestmark = pytest.mark.skipif(not PROGRAM, reason="nats-server is not installed")

BOOK = "my.book"
FILES, EACH = 40, 200
CHUNKS, RESULTS = "GLYPHD_CHUNKS", "GLYPHD_RESULTS"


class Cluster:
    def __init__(self, folder, start_daemon):
        self.folder, self.start_daemon, self.submitters = folder, start_daemon, []
        self.nats = NatsServer(folder)
        self.nats.start()
        self.files = [folder / f"{number}.npy" for number in range(FILES)]
        for number, file in enumerate(self.files):
            np.save(file, oracle.records(EACH, seed=number + 1))

    def worker(self, *flags, size=300, joined=True):
        daemon = self.start_daemon("--backend", "host", *(["--nats", self.nats.url] if joined else []), *flags)
        daemon.wire = Wire(daemon)
        daemon.wire.must("CREATE", BOOK, "MODEL", oracle.MODEL)
        daemon.wire.must("ADD", BOOK, oracle.records(size), "LABELS", *(id % 9 for id in range(size)))
        daemon.fingerprint = daemon.wire.fields("DESCRIBE", BOOK)["fingerprint"].decode()
        wait_until(lambda: not joined or "taking jobs" in daemon.log(), "the worker has joined")
        return daemon

    def slow_workers(self):
        """Each holds a chunk in its batcher for a while, which gives a fault the time to strike."""
        return [self.worker("--max-wait", "300ms") for _ in range(3)]

    def submit(self, *flags, files=None, url=None, output="job.csv"):
        command = [BIN / "glyphctl", "submit", BOOK, *(files or self.files), "--nats", url or self.nats.url, *flags]
        self.submitters.append(
            subprocess.Popen([*command, "--output", self.folder / output], stderr=subprocess.PIPE, text=True)
        )
        return self.submitters[-1]

    def failure(self, submitter):
        message = submitter.communicate(timeout=120)[1]
        assert submitter.returncode == 1 and not (self.folder / "job.csv").exists(), message
        assert PASSWORD not in message
        return message

    def expect_single_node_output(self, submitter, *flags, files=None, output="job.csv", daemon=None):
        message = submitter.communicate(timeout=120)[1]
        assert submitter.returncode == 0 and "batch" not in message, message
        single = self.folder / f"single-{output}"
        (daemon or self.worker(joined=False)).ctl("submit", BOOK, *(files or self.files), *flags, "--output", single)
        assert (self.folder / output).read_bytes() == single.read_bytes()

    def wait_for_results(self, count):
        wait_until(lambda: self.nats.stored(RESULTS) >= count, f"{count} results are stored")


@pytest.fixture
def cluster(tmp_path, start_daemon):
    cluster = Cluster(tmp_path, start_daemon)
    yield cluster
    for submitter in cluster.submitters:
        submitter.kill()
        submitter.wait()
    cluster.nats.kill()


def scored(workers):
    return [int(worker.wire.info("requests_total")) for worker in workers]


def holds_a_chunk(worker):
    return int(worker.wire.info("queued_records")) > 0


def test_three_workers_share_a_job_and_leave_nothing_behind(cluster):
    workers = cluster.slow_workers()
    cluster.expect_single_node_output(cluster.submit())
    assert min(scored(workers)) > 0
    assert cluster.nats.stored(RESULTS) == 0
    wait_until(lambda: cluster.nats.stored(CHUNKS) == 0, "every chunk is acknowledged")
    assert all(PASSWORD not in worker.log() for worker in workers)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_that_ends_with_chunks_in_hand_loses_none(cluster, stop):
    victim = cluster.slow_workers()[0]
    submitter = cluster.submit()
    wait_until(lambda: holds_a_chunk(victim), "the victim holds a chunk")
    victim.process.send_signal(stop)
    assert victim.process.wait(60) == (0 if stop == signal.SIGTERM else -stop)
    cluster.expect_single_node_output(submitter)


@pytest.mark.parametrize("store", ["kept", "lost"])
def test_a_job_outlasts_a_restart_of_nats(cluster, store):
    cluster.slow_workers()
    submitter = cluster.submit()
    cluster.wait_for_results(4)
    cluster.nats.kill()
    assert submitter.poll() is None
    if store == "lost":
        shutil.rmtree(cluster.nats.store)
    cluster.nats.start()
    cluster.expect_single_node_output(submitter)


def test_a_killed_submitter_resumes_without_scoring_anything_again(cluster):
    workers = cluster.slow_workers()
    submitter = cluster.submit()
    cluster.wait_for_results(12)
    submitter.kill()
    assert submitter.wait() == -signal.SIGKILL and not (cluster.folder / "job.csv").exists()
    cluster.expect_single_node_output(cluster.submit())
    assert sum(scored(workers)) < (FILES + 6) * EACH  # A slow machine may have had a chunk delivered twice


def test_chunks_and_results_of_any_size_fit_the_default_message(cluster):
    cluster.worker()
    large = cluster.folder / "large.npy"
    np.save(large, oracle.records(24_000))
    assert large.stat().st_size > 1 << 20
    job = {"files": [large], "output": "job.npy"}
    cluster.expect_single_node_output(cluster.submit("--top", "12", **job), "--top", "12", **job)


def test_a_worker_with_another_version_never_answers(cluster):
    right, stale = cluster.worker(), cluster.worker(size=299)
    message = cluster.failure(cluster.submit())
    assert right.fingerprint in message and stale.fingerprint in message and "--fingerprint" in message
    cluster.expect_single_node_output(cluster.submit("--fingerprint", right.fingerprint))
    assert scored([stale]) == [0]


def test_a_job_that_no_worker_can_take_ends(cluster):
    assert f"no worker has held library '{BOOK}'" in cluster.failure(cluster.submit("--nats-wait", "0.3"))
    worker = cluster.worker("--max-wait", "300ms")
    submitter = cluster.submit("--nats-wait", "2")
    wait_until(lambda: holds_a_chunk(worker), "the job is under way")
    worker.wire.must("REMOVE", BOOK, 0)
    message = cluster.failure(submitter)
    assert worker.fingerprint in message and "the workers hold" in message


def test_a_chunk_that_brings_down_every_worker_ends_its_job(cluster):
    fingerprint = cluster.worker(joined=False).fingerprint
    submitter = cluster.submit()
    with NatsPeer(cluster.nats) as calls, NatsPeer(cluster.nats) as doomed:
        calls.subscribe("glyphd.call.*")
        while not cluster.nats.stored(CHUNKS):
            calls.publish(calls.next()[1], fingerprint.encode())
        doomed.subscribe("chunks")
        for _ in range(5):
            doomed.publish(f"$JS.API.CONSUMER.MSG.NEXT.{CHUNKS}.my~book_{fingerprint}", b"1", reply="chunks")
            doomed.publish(doomed.next()[1], b"-NAK")
    cluster.worker()
    assert "took it 5 times" in cluster.failure(submitter)
    cluster.expect_single_node_output(cluster.submit())


def test_workers_that_answer_calls_but_no_chunk_end_the_job(cluster):
    submitter = cluster.submit("--timeout", "0.5")
    with NatsPeer(cluster.nats) as idler:
        idler.subscribe("glyphd.call.*")
        while not cluster.nats.stored(CHUNKS):
            idler.publish(idler.next()[1], b"0" * 32)
    assert "no chunk has been answered" in cluster.failure(submitter)


def test_a_chunk_that_is_malformed_or_no_question_gets_an_error(cluster):
    worker = cluster.worker()
    cluster.expect_single_node_output(cluster.submit(files=cluster.files[:1]), files=cluster.files[:1])

    def chunk(command, version=1):
        fields = (BOOK.encode(), worker.fingerprint.encode(), command)
        return struct.pack("<I", version) + b"".join(struct.pack("<I", len(field)) + field for field in fields)

    with NatsPeer(cluster.nats) as peer:
        peer.subscribe("glyphd.result.>")
        for message, reply in [
            (chunk(encode("LABELS", BOOK, 4)), b"*1\r\n$1\r\n4\r\n"),
            (chunk(encode("DROP", BOOK)), b"-"),
            (chunk(b"*3\r\n$5\r\nSCO"), b"-ERR"),
            (chunk(encode("PING"), version=2), b"-ERR a chunk cannot be answered: it has job format 2"),
            (b"?", b"-ERR a chunk cannot be answered: it is cut off"),
        ]:
            peer.publish("glyphd.call.my~book", worker.fingerprint.encode(), reply="nobody")
            peer.publish(f"glyphd.chunk.my~book_{worker.fingerprint}.job.key", message)
            assert peer.next()[2][12:].startswith(reply)
    assert worker.wire.must("LIBRARIES") == [BOOK.encode()]


def test_what_cannot_work_is_refused_with_its_cause(cluster):
    learner = cluster.submit("--learn")
    assert "--nats" in learner.communicate(timeout=60)[1] and learner.returncode == 2
    assert "uthentication" in cluster.failure(cluster.submit(url=cluster.nats.url.replace(PASSWORD, "wrong")))
    cluster.nats.kill()
    assert f"127.0.0.1:{cluster.nats.port}" in cluster.failure(cluster.submit("--nats-wait", "0.2"))


def test_a_worker_serves_its_sockets_until_nats_comes(cluster):
    cluster.nats.kill()
    worker = cluster.worker("--nats", cluster.nats.url, joined=False)
    wait_until(lambda: "cannot connect to NATS" in worker.log(), "the worker has warned")
    cluster.nats.start()
    cluster.expect_single_node_output(cluster.submit())
    assert PASSWORD not in worker.log()


def test_a_malformed_url_stops_the_daemon_and_shows_no_password(tmp_path):
    flags = ["--port", "0", "--http-port", "0", "--backend", "host", "--data-dir", tmp_path]
    command = [BIN / "glyphd", *flags, "--nats", "nats://glyphd:secret@127.0.0.1:port"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "not a NATS address" in done.stderr and "secret" not in done.stderr


def test_tls_is_required_and_the_password_never_goes_out_in_clear(cluster):
    cluster.nats.kill()
    cluster.nats.start("--trace")
    url = cluster.nats.url.replace("nats://", "tls://")
    for urls in (url, f"nats://127.0.0.1:{cluster.nats.port}, {url.replace('tls', 'TLS', 1)}"):
        assert "does not require TLS" in cluster.failure(cluster.submit(url=urls))
    worker = cluster.worker("--nats", url, joined=False)
    wait_until(lambda: "does not require TLS" in worker.log(), "the worker says why it has not joined")
    assert "CONNECT" not in cluster.nats.log_path.read_text()


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_job_runs_over_tls_with_a_private_authority_and_no_other(cluster, host):
    certificate, key = self_signed(cluster.folder)
    other, _ = self_signed(cluster.folder, "other")
    cluster.nats.kill()
    cluster.nats.start("--tls", "--tlscert", certificate, "--tlskey", key)
    url = cluster.nats.url = f"tls://glyphd:{PASSWORD}@{host}:{cluster.nats.port}"
    message = cluster.failure(cluster.submit())
    assert "self-signed certificate" in message and "--nats-ca" in message
    assert "certificate" in cluster.failure(cluster.submit("--nats-ca", other))
    assert "cannot read PEM" in cluster.failure(cluster.submit("--nats-ca", key))
    cluster.worker("--nats-ca", certificate)
    cluster.expect_single_node_output(cluster.submit("--nats-ca", certificate, url=url))


def test_a_certificate_for_another_host_is_refused(cluster):
    certificate, key = self_signed(cluster.folder)
    cluster.nats.kill()
    cluster.nats.start("--addr", "127.0.0.2", "--tls", "--tlscert", certificate, "--tlskey", key)
    url = f"tls://glyphd:{PASSWORD}@127.0.0.2:{cluster.nats.port}"
    assert "mismatch" in cluster.failure(cluster.submit("--nats-ca", certificate, url=url))


@pytest.mark.parametrize("higher", ["first", "second"])
def test_all_scores_is_shared_by_workers_that_differ_in_their_next_id(cluster, higher):
    first, second = cluster.worker("--max-wait", "300ms"), cluster.worker()
    wire = (first if higher == "first" else second).wire
    wire.must("REMOVE", BOOK, wire.must("ADD", BOOK, oracle.records(1)))
    second.wire.must("RELABEL", BOOK, 0, "keeps it out of the job for now")
    submitter = cluster.submit("--all-scores", "--fingerprint", first.fingerprint, output="job.npy")
    wait_until(lambda: holds_a_chunk(first), "the first worker has given the job its columns")
    first.process.send_signal(signal.SIGSTOP)
    second.wire.must("RELABEL", BOOK, 0, 0)
    wait_until(lambda: scored([second])[0] > 0, "the second worker has joined in")
    first.process.send_signal(signal.SIGCONT)
    cluster.expect_single_node_output(submitter, "--all-scores", output="job.npy", daemon=first)


@pytest.mark.release_only
def test_a_worker_reads_a_page_with_the_notes_of_its_restored_library(cluster):
    lines, page = ["the miller sent his three sons", "north into the old lands"], cluster.folder / "page.png"
    draw_page(lines * 6)[0].save(page)
    page.with_suffix(".gt.txt").write_text("\n".join(lines * 6))
    primary = cluster.start_daemon("--backend", "host")
    primary.ctl("import", BOOK, page)
    primary.ctl("dump", BOOK, cluster.folder / "book.dump")
    worker = cluster.worker()
    worker.ctl("restore", BOOK, cluster.folder / "book.dump", "--replace")
    notes = worker.wire.fields("NOTES", BOOK)
    assert notes and notes == Wire(primary).fields("NOTES", BOOK)

    cluster.expect_single_node_output(cluster.submit(files=[page]), files=[page], daemon=primary)
    (cluster.folder / "job.csv").unlink()
    worker.wire.must("ANNOTATE", BOOK, min(notes), "999")
    assert "from a later release" in cluster.failure(cluster.submit(files=[page]))
