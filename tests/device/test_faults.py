"""A real daemon whose device is made to fail: see faulty_device.cpp."""

import os
import re
import subprocess
import urllib.error
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, wait_until
from support.wire import Wire, kind

LIBRARY = oracle.records(600)


def faulty_environment(fault_file):
    return {
        "LD_PRELOAD": str(BIN / "faulty_device.so"),
        "GLYPHD_FAULT_FILE": str(fault_file),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


def list_devices(folder, fault):
    (folder / "fault").write_text(fault)
    environment = os.environ | faulty_environment(folder / "fault")
    return subprocess.run([BIN / "glyphd", "devices"], env=environment, capture_output=True, text=True, check=True)


def fastest_kernels(folder):
    return re.search("default model: (.*)", list_devices(folder, "").stdout)[1].split(", ")


class Rig:
    def __init__(self, start_daemon, folder, *flags, fault="", env=None):
        self.fault_file = folder / "fault"
        self.inject(fault)
        environment = faulty_environment(self.fault_file) | (env or {})
        self.daemon = start_daemon("--backend", "opencl", *flags, env=environment)
        self.wire = Wire(self.daemon)
        self.wire.must("CREATE", "book", "MODEL", oracle.MODEL)
        self.wire.must("ADD", "book", LIBRARY)
        self.seed = 0

    def inject(self, fault):
        self.fault_file.write_text(fault)

    def fresh_requests(self):
        self.seed += 1
        return oracle.records(200, self.seed)

    def score(self):
        requests = self.fresh_requests()
        assert self.wire.must("SCORE", "book", requests) == oracle.best(LIBRARY, requests).tobytes()

    def within(self):
        requests = self.fresh_requests()
        requests["bound"] = 90
        found = [sorted(np.frombuffer(row, oracle.RESULT)["id"]) for row in self.wire.must("WITHIN", "book", requests)]
        assert found == [list(np.flatnonzero(row < 90)) for row in oracle.scores(LIBRARY, requests)]
        assert any(found)

    def launches_for(self, question):
        before = self.daemon.metric("glyphd_kernel_launches_total")
        question()
        return self.daemon.metric("glyphd_kernel_launches_total") - before

    def faults(self, fault):
        rows = self.daemon.get("/metrics").splitlines()
        return next(
            float(row.split()[-1]) for row in rows if row.startswith(f'glyphd_device_faults_total{{kind="{fault}"')
        )

    def kernel_for_the_default_model(self):
        self.wire.must("CREATE", "plain")
        self.wire.must("ADD", "plain", LIBRARY)
        assert self.launches_for(lambda: self.wire.must("SCORE", "plain", self.fresh_requests())) > 0
        described = self.wire.must("DESCRIBE", "plain")
        return described[described.index(b"kernel") + 1].decode()

    def healthy(self):
        try:
            self.daemon.get("/healthz")
        except urllib.error.HTTPError as error:
            assert error.code == 503
            return False
        return True

    def recover(self):
        self.inject("")
        wait_until(lambda: self.daemon.metric("glyphd_device_set_aside") == 0, "the device is back")
        assert self.launches_for(self.score) > 0
        assert self.healthy()


@pytest.mark.parametrize("fault", ["mismatch", "error", "hang"])
def test_a_faulty_device_is_set_aside_and_no_answer_suffers(start_daemon, tmp_path, fault):
    rig = Rig(start_daemon, tmp_path, "--check-share", 1, "--launch-timeout", "1s")
    for count, question in enumerate([rig.score, rig.within], 1):
        assert rig.launches_for(question) > 0
        rig.inject(fault)
        question()
        assert rig.faults(fault) == rig.daemon.metric("glyphd_device_faults_total") == count
        assert rig.daemon.log().count("is set aside") == count
        assert rig.healthy() == (fault != "hang")
        assert rig.daemon.metric("glyphd_device_hung") == (fault == "hang")

        wait_until(lambda: "failed its self-test" in rig.daemon.log().split("is set aside")[-1], "it is tested")
        assert rig.daemon.metric("glyphd_device_set_aside") == 1
        assert rig.launches_for(question) == 0
        rig.recover()


def test_the_default_sample_finds_a_device_that_has_gone_wrong(start_daemon, tmp_path):
    rig = Rig(start_daemon, tmp_path)
    rig.score()
    rig.inject("mismatch")
    wait_until(lambda: rig.wire.must("SCORE", "book", rig.fresh_requests()) and rig.faults("mismatch"), "it is found")
    rig.score()


def test_a_device_that_fails_from_the_start_leaves_the_host_to_serve(start_daemon, tmp_path):
    rig = Rig(start_daemon, tmp_path, fault="error")
    assert rig.launches_for(rig.score) == 0
    assert rig.daemon.metric("glyphd_device_set_aside") == 1
    rig.recover()
    assert rig.kernel_for_the_default_model() == fastest_kernels(tmp_path)[0]


@pytest.mark.parametrize(("fault", "place"), [("error-once", 0), ("first-program", 1)])
def test_a_kernel_gives_way_only_for_a_fault_that_lasts(start_daemon, tmp_path, fault, place):
    kernels = fastest_kernels(tmp_path)
    if len(kernels) < 2:
        pytest.skip("this device has only one kernel")
    rig = Rig(start_daemon, tmp_path, fault=fault)
    assert rig.kernel_for_the_default_model() == kernels[place]
    assert rig.daemon.log().count("is not used") == place
    assert rig.daemon.metric("glyphd_device_faults_total") == 0


@pytest.mark.release_only
def test_a_segment_larger_than_any_buffer_goes_to_the_host_and_spares_the_device(start_daemon, tmp_path):
    rig = Rig(start_daemon, tmp_path, fault="small-buffers", env={"POCL_MAX_PTHREAD_COUNT": "1"})
    large, requests = np.resize(LIBRARY, 200_000), rig.fresh_requests()[:20]
    rig.wire.must("CREATE", "large", "MODEL", oracle.MODEL)
    rig.wire.must("ADD", "large", large)

    def score_large():
        assert rig.wire.must("SCORE", "large", requests) == oracle.best(LIBRARY, requests).tobytes()

    for _ in range(3):
        assert rig.launches_for(score_large) == 0
        assert rig.launches_for(rig.score) > 0
    assert rig.daemon.log().count("the host scores 200000 entries that do not fit") == 1
    assert rig.daemon.metric("glyphd_device_faults_total") == 0


def test_a_lack_of_memory_fails_one_command_and_is_no_fault_of_the_device(start_daemon, tmp_path):
    rig = Rig(start_daemon, tmp_path)
    rig.score()
    for fault in ("host-memory", "device-memory"):  # On a processor they are the same memory
        rig.inject(fault)
        assert "out of memory" in rig.wire.call("SCORE", "book", rig.fresh_requests())
        rig.inject("")
        assert rig.launches_for(rig.score) > 0
    assert rig.daemon.metric("glyphd_device_faults_total") == 0


def test_a_platform_that_fails_hides_no_other(start_daemon, tmp_path):
    rig = Rig(start_daemon, tmp_path, fault="platform")
    assert rig.launches_for(rig.score) > 0
    assert rig.daemon.log().count("platform Broken is skipped") == 1


def test_a_card_under_pocls_cuda_driver_gets_no_ptx(tmp_path):
    listed = list_devices(tmp_path, "gpu").stdout
    assert "gpu-table" in listed and "gpu-mma" not in listed and "gpu-dp4a" not in listed


@pytest.fixture
def small_disk(tmp_path):
    """small_disk("size=1m") is a new file system, mounted with those options, that only this test sees."""
    holders = []

    def mount(options):
        folder = tmp_path / "disk"
        folder.mkdir()
        script = 'mount -t tmpfs -o "$0" tmpfs "$1" && echo mounted && cat'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holders.append(subprocess.Popen(["unshare", "-rm", "sh", "-c", script, options, folder], **pipes))
        if not holders[-1].stdout.readline():
            pytest.skip("this user may not mount a file system in a namespace")
        return Path(f"/proc/{holders[-1].pid}/root{folder}")

    yield mount
    for holder in holders:
        holder.communicate()


@pytest.mark.release_only
def test_with_the_disk_nearly_full_the_host_serves_until_there_is_room(start_daemon, tmp_path, small_disk):
    disk = small_disk("size=32m")
    (disk / "filler").write_bytes(bytes((32 << 20) - 120_000))
    rig = Rig(start_daemon, tmp_path, env={"POCL_CACHE_DIR": str(disk / "cache")})
    assert rig.launches_for(rig.score) == 0
    assert "has less than 16 MiB free" in rig.daemon.log()
    rig.daemon.kill()
    rig.daemon.start()
    rig.wire = Wire(rig.daemon)
    assert rig.launches_for(rig.score) == 0
    (disk / "filler").unlink()
    rig.recover()


def test_with_a_noexec_cache_the_host_serves(start_daemon, tmp_path, small_disk):
    rig = Rig(start_daemon, tmp_path, env={"POCL_CACHE_DIR": str(small_disk("noexec") / "cache")})
    assert rig.launches_for(rig.score) == 0
    assert "is mounted noexec" in rig.daemon.log()


def test_timers_fire_and_the_daemon_stops_while_a_launch_hangs(start_daemon, tmp_path):
    rig = Rig(start_daemon, tmp_path, "--launch-timeout", "3s", "--max-queue-time", "300ms")
    wait_until(lambda: kind(rig.wire.call("SCORE", "book", rig.fresh_requests())) is None, "the kernel is built")
    rig.inject("hang")
    requests = rig.fresh_requests()
    rig.wire.send(("SCORE", "book", requests))
    wait_until(lambda: rig.daemon.metric("glyphd_queue_records") == len(requests), "it is accepted")
    assert kind(Wire(rig.daemon).call("TOP", "book", 2, requests)) == "BUSY"
    rig.daemon.process.terminate()
    assert rig.wire.read() == oracle.best(LIBRARY, requests).tobytes()
    assert rig.daemon.process.wait(60) == 0
