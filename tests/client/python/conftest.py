import functools
import os
import subprocess
import sys
import textwrap

import glyphd
import pytest
from support.daemon import BIN, ROOT


class OneLibrary:
    """A Client that is called as a Matcher is."""

    def __init__(self, client, name):
        self.client, self.name = client, name

    def __getattr__(self, method):
        return functools.partial(getattr(self.client, method), self.name)


@pytest.fixture(params=["Client", pytest.param("Matcher", marks=pytest.mark.release_only)])
def new_library(request):
    """Makes empty libraries, in the daemon and then again in this process: new_library(model="hamming")."""
    if request.param == "Matcher":
        yield functools.partial(glyphd.Matcher, backend="host")
        return
    client, names = glyphd.Client(request.getfixturevalue("shared_daemon").address), []

    def create(**options):
        client.create(name := f"python-{len(names)}", **options)
        names.append(name)
        return OneLibrary(client, name)

    yield create
    for name in names:
        client.drop(name)


@pytest.fixture
def run_python(tmp_path):
    """Runs a program of its own, which must end well, and gives what it wrote to standard output and standard error."""

    def run(code, path=(ROOT / "client" / "python", BIN.parent / "python"), **variables):
        command = [sys.executable, "-c", "import glyphd, numpy as np\n" + textwrap.dedent(code)]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))} | variables
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout, done.stderr

    return run
