"""A real daemon whose device is made to fail: see faulty_device.cpp."""

import os
import urllib.error

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, wait_until
from support.wire import Wire, kind

LIBRARY = oracle.records(600)


class Rig:
    def __init__(self, start_daemon, folder, *flags, fault=""):
        self.fault_file = folder / "fault"
        self.inject(fault)
        environment = {
            "LD_PRELOAD": str(BIN / "faulty_device.so"),
            "GLYPHD_FAULT_FILE": str(self.fault_file),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }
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
