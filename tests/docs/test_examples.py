"""Runs the examples in README.md and docs/.

A fenced block marked `sh test`, `python test` or `console test` is an example. Those of one page run in order, in one
folder, against one fresh daemon, whose ports take the place of 7878 and 7879. The folder starts with library.npy
(1,024 records), requests.npy (2,000) and model.toml; a line `<!-- test setup: COMMAND -->` can make more, with the
checkout in $ROOT. Python blocks share their variables. In a console block each `$ command` must print the lines below
it, where `...` stands for anything.
"""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, ROOT

EXAMPLE = re.compile(
    r"^ *```(?P<language>\w+) test\n(?P<code>.*?)^ *```$|^<!-- test setup: (?P<setup>.*?) -->$", re.M | re.S
)
PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]) if EXAMPLE.search(page.read_text())]


def shell(code, stderr=subprocess.PIPE):
    command = ["bash", "-e", "-o", "pipefail", "-c", code]
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        errors="replace",
        timeout=300,
    )


def run_script(code):
    done = shell(code, stderr=subprocess.STDOUT)
    assert done.returncode == 0, f"{code}\nfailed:\n{done.stdout}"


def run_transcript(transcript):
    def tidy(text):
        return "\n".join(line.rstrip() for line in text.strip().splitlines())

    for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
        command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
        done = shell(command)
        pattern = ".*".join(map(re.escape, tidy(shown).split("...")))
        # A terminal shows both streams; a page may leave out the progress and summaries on standard error.
        printed = [done.stdout + done.stderr, *([done.stdout] if done.returncode == 0 else [])]
        assert any(re.fullmatch(pattern, tidy(text), re.S) for text in printed), f"$ {command}\n{printed[0]}"
        assert done.returncode == 0 or tidy(shown).strip("."), f"$ {command}\nfailed:\n{printed[0]}"


@pytest.fixture
def workshop(daemon, tmp_path, monkeypatch):
    """Makes the present folder and environment those of a reader whose daemon is at the default address."""
    folder, tools = tmp_path / "examples", tmp_path / "tools"
    folder.mkdir()
    tools.mkdir()
    np.save(folder / "library.npy", oracle.records(1024, seed=1))
    np.save(folder / "requests.npy", oracle.records(2000, seed=2))
    (folder / "model.toml").write_text(oracle.MODEL)
    glyphctl = shlex.quote(str(BIN / "glyphctl"))
    (tools / "glyphctl").write_text(
        f'#!/bin/sh\ncase " $* " in *" --server "*) exec {glyphctl} "$@";; esac\n'
        f'exec {glyphctl} --server {daemon.address} "$@"\n'
    )
    (tools / "glyphctl").chmod(0o755)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, [tools, BIN, Path(sys.executable).parent, os.environ["PATH"]])))
    monkeypatch.setenv("PYTHONPATH", f"{ROOT / 'client' / 'python'}:{BIN.parent / 'python'}")
    monkeypatch.setenv("ROOT", str(ROOT))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    return {"7878": str(daemon.port), "7879": str(daemon.http_port)}


def case_of(page):
    """A sanitizer build has no extension module."""
    native = re.search(r"glyphd\.(Matcher|Reader|encode)\(", page.read_text())
    return pytest.param(page, id=page.name, marks=[pytest.mark.release_only] if native else [])


@pytest.mark.parametrize("page", [case_of(page) for page in PAGES])
def test_the_examples_work(page, workshop):
    text = re.sub(r"\b787[89]\b", lambda port: workshop[port[0]], page.read_text())
    variables = {"__name__": "__main__"}
    for example in EXAMPLE.finditer(text):
        code = textwrap.dedent(example["code"] or example["setup"])
        if example["language"] == "python":
            lines_before = "\n" * text.count("\n", 0, example.start("code"))
            exec(compile(lines_before + code, page, "exec"), variables)
        else:
            {"sh": run_script, "console": run_transcript, None: run_script}[example["language"]](code)
