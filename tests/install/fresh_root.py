"""Tries the packages in build/packages, and the Containerfile's steps, in fresh Debian roots. `./run fresh` runs it.

It needs root. Each command has namespaces of its own, so no mount or process outlasts it, and only those that install
something have the network. With CMAKE_CXX_COMPILER_LAUNCHER=ccache, the builds in the roots share your cache.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from support import oracle  # noqa: E402

PACKAGES = ROOT / "build" / "packages"
USER = "65534:65534"
APT = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends"

PYTHON_JOB = """
import glob, pathlib, pickle
import glyphd, numpy as np, PIL.Image

matcher = glyphd.Matcher(pathlib.Path("model.toml"))
matcher.add(np.load("library.npy"))
results = pickle.loads(pickle.dumps(matcher)).score(np.load("requests.npy"))
assert results.tobytes() == np.load("expected.npy").tobytes()
assert len(glyphd.encode([np.eye(9)])) == 1

reader = glyphd.Reader()
reader.learn(PIL.Image.open("learn/1.tif"), open("learn/1.gt.txt").read())
page = PIL.Image.open("scans/2.tif")
assert reader.read(np.asarray(page.convert("L")))[0].text.startswith("as the sun rose")
print(len(results), "answers are right, and a page is read, by the kernel", matcher.info()["kernel"])
"""

WITHOUT_IMAGE_PROGRAMS = """
assert not any(glob.glob(f"/usr/lib/*/lib{name}*") for name in ("OpenCL", "vips", "lept", "tiff", "qpdf"))
for name, package in [("/tmp/page.webp", "libvips"), ("/tmp/page.pdf", "poppler-utils")]:
    page.convert("RGB").save(name)
    try:
        reader.read(name)
    except glyphd.Error as error:
        assert package in str(error), error
    else:
        raise AssertionError(f"{name} was read without {package}")
"""

# Starts its arguments as a daemon.
DAEMON_JOB = """
"$@" & daemon=$!
cd /job
ask() {
  exec 3<>/dev/tcp/127.0.0.1/7879 && printf 'GET %s HTTP/1.0\\r\\nHost: glyphd.svc\\r\\n\\r\\n' $1 >&3 && cat <&3
}
until ask /readyz 2>/dev/null | grep -q ' 200 '; do kill -0 $daemon; sleep 0.2; done
glyphctl import records library.npy --model model.toml
glyphctl submit records requests.npy --output /tmp/results.npy
cmp <(tail -c 624000 /tmp/results.npy) <(tail -c 624000 expected.npy)
glyphctl import book learn/1.tif
glyphctl submit book scans/2.tif --output /tmp/book.pdf
glyphctl submit book /tmp/book.pdf --output /tmp/book.txt
grep -q 'as the sun rose' /tmp/book.txt
glyphctl status
kill $daemon; wait $daemon
"""


def call(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, **options)


class Root:
    def __init__(self, scratch):
        """A copy of a minimal Debian 12 that reaches packages as this machine does, with the job's files in /job."""
        self.path = Path(tempfile.mkdtemp(dir=scratch))
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}
        self.env |= {name: os.environ[name] for name in ("JOBS", "GLYPHD_WARNINGS_AS_ERRORS") if name in os.environ}
        self.user, self.folder, self.mounts = "0:0", "/", {"/dev": "/dev", "/sys": "/sys"}
        call("cp", "-a", f"{scratch}/base/.", self.path)
        call("cp", "-a", scratch / "job", self.path)
        shutil.copy("/etc/hosts", self.path / "etc")
        shutil.copy("/etc/ssl/certs/ca-certificates.crt", self.path / "authorities.crt")
        self.env |= {"PIP_CERT": "/authorities.crt", "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        (self.path / "etc/dpkg/dpkg.cfg.d/no-sync").write_text("force-unsafe-io\n")

    def run(self, script, *arguments, network=False, user=None, shell="bash"):
        steps = [f'mount -t proc proc "{self.path}/proc"', "true" if network else "ip link set lo up"]
        steps += [f'mount --rbind "{outer}" "{self.path}{inner}"' for inner, outer in self.mounts.items()]
        inside = ["env", "-i", "-C", self.folder, *(f"{name}={value}" for name, value in self.env.items())]
        chroot = [
            "chroot",
            f"--userspec={user or self.user}",
            self.path,
            *inside,
            shell,
            "-ec",
            script,
            "-",
            *arguments,
        ]
        namespaces = ["--mount", "--pid", "--fork", "--kill-child", *([] if network else ["--net"])]
        call("unshare", *namespaces, "sh", "-ec", "; ".join([*steps, 'exec "$@"']), "-", *chroot)

    def copy_in(self, files, folder):
        (self.path / folder.lstrip("/")).mkdir(exist_ok=True)
        for file in files:
            shutil.copy(file, self.path / folder.lstrip("/"))

    def run_python(self, code):
        self.run('cd /job; /venv/bin/python -c "$1"', code, user=USER)

    def share_compiler_cache(self, sources):
        if os.environ.get("CMAKE_CXX_COMPILER_LAUNCHER") == "ccache":
            self.run(f"mkdir -p /ccache; {APT} ccache >/dev/null", network=True)
            self.mounts["/ccache"] = call("ccache", "-k", "cache_dir", capture_output=True, text=True).stdout.strip()
            self.env |= {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_DIR": "/ccache", "CCACHE_BASEDIR": sources}
            self.env |= {"CCACHE_NOHASHDIR": "1", "CCACHE_MAXSIZE": "0"}


def check_wheel(scratch):
    root = Root(scratch)
    root.copy_in(PACKAGES.glob("*.whl"), "/wheels")
    root.run(f"{APT} python3-venv >/dev/null; python3 -m venv /venv", network=True)
    root.run("/venv/bin/pip install -q /wheels/glyphd_engine-*-abi3-manylinux*.whl pillow", network=True)
    root.run_python(PYTHON_JOB + WITHOUT_IMAGE_PROGRAMS)
    root.run("cd /venv/lib/*/site-packages/glyphd_engine/licenses; test -s glyphd -a -s libtiff6 -a -s SOURCES")
    root.run("/venv/bin/pip install -q --no-index /wheels/glyphd-*.whl")
    root.run_python(PYTHON_JOB)
    root.run("/venv/bin/pip uninstall -qy glyphd")
    root.run_python(PYTHON_JOB)
    root.run("/venv/bin/pip install -q --no-index /wheels/glyphd-*.whl; /venv/bin/pip uninstall -qy glyphd-engine")
    root.run_python("import glyphd; glyphd.Client()")


def follow_guides(root):
    """Runs the examples that tests/docs/test_examples.py runs, but as installed, and on the default ports."""
    root.copy_in(PACKAGES.glob("glyphd_engine-*.whl"), "/wheels")
    root.run(f"{APT} python3-venv redis-tools >/dev/null; python3 -m venv /venv", network=True)
    root.run("/venv/bin/pip install -q /wheels/*.whl scikit-learn faiss-cpu", network=True)
    for guide in ("read-a-book", "match-from-a-program", "run-the-service"):
        text = (root.path / f"usr/share/doc/glyphd/docs/{guide}.md").read_text()
        script, python = [f"cp -r /job /tmp/{guide}; cd /tmp/{guide}; glyphd --data-dir data 2>log &"], ""
        for language, code in re.findall(r"^```(\w+) test\n(.*?)^```", text, re.M | re.S):
            python += code * (language == "python")
            script += [code] if language == "sh" else re.findall(r"^\$ (.*)", code, re.M)
        assert python or script[1:]
        root.run("\n".join([*script, '/venv/bin/python -c "$1"']), python, user=USER)


def check_deb(scratch):
    root = Root(scratch)
    root.copy_in(PACKAGES.glob("*.deb"), "/debs")
    root.run(f"{APT} /debs/glyphd_*.deb >/dev/null", network=True)
    root.run(DAEMON_JOB, "glyphd", "--config", "/etc/glyphd/glyphd.toml", user=USER)
    root.run(f"{APT} /debs/libglyphd-dev_*.deb gcc libc6-dev pkgconf >/dev/null", network=True)
    root.run("cc -O2 /usr/share/doc/glyphd/docs/port.c $(pkg-config --cflags --libs glyphd) -o /tmp/port; /tmp/port")
    follow_guides(root)


def check_container(scratch):
    """Carries out the few kinds of instruction that the file has. Its first stage then also installs from a git URL."""
    stages, command = [], None
    for line in (ROOT / "Containerfile").read_text().replace("\\\n", "").splitlines():
        instruction, _, rest = line.partition(" ")
        if instruction == "FROM":
            assert rest.split()[0] == "debian:12-slim"
            stages.append(root := Root(scratch))
        elif instruction == "COPY" and rest.startswith("--from="):
            _, pattern, folder = rest.split()
            root.copy_in(stages[0].path.glob(pattern.lstrip("/")), folder)
        elif instruction == "COPY":
            assert rest == ". /source"
            call("git", "-c", "safe.directory=*", "clone", "--quiet", "--no-hardlinks", ROOT, root.path / "source")
            root.share_compiler_cache("/source")
        elif instruction == "RUN":
            root.run(rest, network=True, shell="sh")
        elif instruction == "WORKDIR":
            root.folder = rest
        elif instruction == "USER":
            root.user = rest
        elif instruction == "ENV":
            root.env |= dict(word.split("=") for word in shlex.split(rest))
        elif instruction == "CMD":
            command = json.loads(rest)
        else:
            assert instruction in ("", "#", "VOLUME", "EXPOSE"), line
    root.run('test $(id -u) != 0; "$@" 2>&1 | grep "needs a password"', *command)
    root.env["GLYPHD_PASSWORD"] = "for-this-check"
    root.run(DAEMON_JOB + "test -s /var/lib/glyphd/records.sqlite", *command)

    root = stages[0]
    root.run(f"{APT} git python3-dev python3-venv >/dev/null; python3 -m venv /venv", network=True)
    # In the folder and with the flags of `./run`, so that ccache has seen it before.
    root.env |= {"SKBUILD_BUILD_DIR": "../../build", "CCACHE_BASEDIR": "/tmp"}
    root.env["CMAKE_ARGS"] = f"-DCMAKE_COMPILE_WARNING_AS_ERROR={root.env.get('GLYPHD_WARNINGS_AS_ERRORS', 'OFF')}"
    root.run('/venv/bin/pip install -q "git+file://$PWD#subdirectory=client/python-engine" pillow', network=True)
    root.run_python(PYTHON_JOB)


def make_job(folder):
    folder.mkdir()
    library, requests = oracle.records(1024), oracle.records(78_000, seed=1)
    np.save(folder / "library.npy", library)
    np.save(folder / "requests.npy", requests)
    np.save(folder / "expected.npy", np.concatenate([oracle.best(library, part) for part in np.split(requests, 13)]))
    (folder / "model.toml").write_text(oracle.MODEL)
    call(sys.executable, "-B", ROOT / "tests/docs/draw_book.py", cwd=folder, env={"PYTHONPATH": str(ROOT / "tests")})


if __name__ == "__main__":
    checks = {"wheel": check_wheel, "deb": check_deb, "container": check_container}
    chosen = {name: checks[name] for name in sys.argv[1:] or checks}
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="glyphd-fresh-", dir="/var/tmp") as name:
        scratch = Path(name)
        make_job(scratch / "job")
        debootstrap = ["debootstrap", "--variant=minbase", "bookworm", scratch / "base"]
        call("unshare", "--mount", *debootstrap, stdout=subprocess.DEVNULL)
        for title, check in chosen.items():
            print(f"== {title}", flush=True)
            check(scratch)
    print("== passed")
