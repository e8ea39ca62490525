import asyncio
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

    def __init__(self, client, name, wait):
        self.client, self.name, self.wait = client, name, wait

    def __getattr__(self, method):
        return lambda *arguments, **keywords: self.wait(getattr(self.client, method)(self.name, *arguments, **keywords))


@pytest.fixture(params=["Client", "AsyncClient", pytest.param("Matcher", marks=pytest.mark.release_only)])
def new_library(request):
    """Makes empty libraries, in the daemon and then again in this process: new_library(model="hamming")."""
    if request.param == "Matcher":
        yield functools.partial(glyphd.Matcher, backend="host")
        return
    client = getattr(glyphd, request.param)(request.getfixturevalue("shared_daemon").address)
    loop, libraries = asyncio.new_event_loop(), []
    wait = loop.run_until_complete if request.param == "AsyncClient" else lambda value: value

    def create(**options):
        library = OneLibrary(client, f"python-{len(libraries)}", wait)
        library.create(**options)
        libraries.append(library)
        return library

    yield create
    for library in libraries:
        library.drop()
    wait(client.close())
    loop.close()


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
