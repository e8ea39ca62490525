"""The C++ client against a real daemon."""

import os
import subprocess

from support.daemon import BIN


def test_every_command_blocking_and_asynchronous(start_daemon):
    daemon = start_daemon("--backend", "host")
    environment = os.environ | {"GLYPHD_SERVER": daemon.address}
    done = subprocess.run([BIN / "client_live_test"], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_manuals_programs_print_what_it_says(desk):
    def output_of(program):
        return subprocess.check_output([BIN / program, desk.daemon.address], text=True, timeout=300)

    assert output_of("client_example_1") == "ink 128\n78000\n"
    assert output_of("client_example_2") == "1000\n"
