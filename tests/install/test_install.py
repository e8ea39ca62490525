"""glyphd as `cmake --install` and the .deb files deliver it, away from the checkout."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from support import oracle
from support.daemon import BIN, ROOT, free_ports, wait_until

pytestmark = pytest.mark.release_only

UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
UNIT = "lib/systemd/system/glyphd.service"


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def place():
    """A folder that any user can reach and write, unlike pytest's own, with glyphd installed in it."""
    with tempfile.TemporaryDirectory(prefix="glyphd install ") as name:
        os.chmod(name, 0o1777)
        run("cmake", "--install", BIN.parent, "--prefix", Path(name) / "prefix", umask=0o022)
        yield Path(name)


def start_as_the_unit_would(place, *flags):
    """Takes its command and environment from the installed unit, and waits to be told that it is ready."""
    unit = (place / "prefix" / UNIT).read_text()
    settings = [word for line in re.findall(r"^Environment=(.*)", unit, re.M) for word in line.split()]
    env = dict(each.replace("%S", f"{place}/state").replace("%C", f"{place}/cache").split("=") for each in settings)
    command = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.M)[1])
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(place / "notify"))
        (place / "notify").chmod(0o666)
        manager.settimeout(120)
        env |= {"PATH": "/usr/bin:/bin", "NOTIFY_SOCKET": str(place / "notify")}
        daemon = subprocess.Popen([*command, *flags], cwd="/", env=env, **UNPRIVILEGED)
        try:
            while b"READY=1" not in manager.recv(1024):
                pass
        except TimeoutError:
            daemon.kill()
            raise
    return daemon


def build_consumer(place):
    source = Path(shutil.copytree(Path(__file__).parent / "consumer", place / "consumer"))
    run("cmake", "-G", "Ninja", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={place}/prefix")
    run("cmake", "--build", source / "build")
    assert str(ROOT) not in (source / "build" / "build.ninja").read_text()
    return source / "build"


def test_the_main_job_and_other_projects_run_from_an_installation(place):
    library, requests = oracle.records(1024), oracle.records(78_000, seed=1)
    np.save(place / "library.npy", library)
    np.save(place / "requests.npy", requests)
    (place / "model.toml").write_text(oracle.MODEL)
    consumer = build_consumer(place)

    (port,) = free_ports(1)
    daemon = start_as_the_unit_would(place, "--port", str(port), "--http-port", "0", "--backend", "opencl")
    try:
        assert Path(f"/proc/{daemon.pid}").stat().st_uid != 0
        glyphctl = [place / "prefix/bin/glyphctl", "--server", f"127.0.0.1:{port}"]
        run(*glyphctl, "import", "book", "library.npy", "--model", "model.toml", cwd=place, **UNPRIVILEGED)
        run(*glyphctl, "submit", "book", "requests.npy", "--output", "results.npy", cwd=place, **UNPRIVILEGED)
        assert run(consumer / "describe", f"127.0.0.1:{port}", "book") == "1024\n"
    finally:
        daemon.terminate()
    assert daemon.wait(60) == 0
    expected = np.concatenate([oracle.best(library, part) for part in np.split(requests, 13)])
    assert np.load(place / "results.npy").tobytes() == expected.tobytes()
    assert (place / "state/glyphd/book.sqlite").exists()
    assert list((place / "cache/glyphd/pocl").rglob("*.so"))

    assert re.fullmatch(r"1 [1-9]\n", run(consumer / "match"))
    run(
        sys.executable,
        ROOT / "tests/docs/draw_book.py",
        cwd=place,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
    )
    assert run(consumer / "read_page", "learn/1.tif", "scans/2.tif", cwd=place).startswith("as the sun rose")


def test_a_c_program_builds_by_pkg_config_and_finds_only_our_symbols(place):
    prefix = place / "prefix"
    env = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "glyphd", env=env))
    strictly = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"]
    run("cc", *strictly, prefix / "share/doc/glyphd/docs/port.c", *flags, "-o", place / "port")
    printed = run(place / "port", env=env)
    assert printed.count("times as fast") == 3 and printed.endswith("\n0 answers differ\n")

    declared = re.findall(r"^\S.* (glyphd_\w+)\(", (prefix / "include/glyphd/glyphd.h").read_text(), re.M)
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", prefix / "lib/libglyphd.so").split()
    assert set(exported) - {"GLYPHD_0.2"} == {f"{name}@@GLYPHD_0.2" for name in declared}
    dynamic = run("readelf", "--dynamic", prefix / "lib/libglyphd.so")
    assert "[libglyphd.so.0]" in dynamic and "OpenCL" not in dynamic


def test_installing_again_keeps_the_settings(place):
    settings = place / "prefix/etc/glyphd/glyphd.toml"
    settings.write_text("port = 1\n")
    run("cmake", "--install", BIN.parent, "--prefix", place / "prefix")
    assert settings.read_text() == "port = 1\n"


def test_the_unit_reloads_with_nothing_but_the_shell(start_daemon):
    """Debian's /bin/kill is in procps, which the package does not depend on."""
    daemon = start_daemon("--backend", "host")
    command = re.search(r"^ExecReload=(.*)", (ROOT / "config/glyphd.service.in").read_text(), re.M)[1]
    assert command.startswith("/bin/sh ")
    run(*shlex.split(command.replace("${MAINPID}", str(daemon.process.pid))), env={"PATH": "/nowhere"})
    wait_until(lambda: "reloaded" in daemon.log(), "the settings are read again")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit_and_finds_it_hardened(place):
    unit = place / "prefix" / UNIT
    complaints = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert complaints.returncode == 0 and "glyphd" not in complaints.stderr, complaints.stderr
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_the_deb_files_hold_working_programs_and_name_what_they_need(tmp_path):
    run("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", tmp_path)
    (programs,), (development,) = tmp_path.glob("glyphd_*.deb"), tmp_path.glob("libglyphd-dev_*.deb")
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", programs, root)
    version = run("dpkg-deb", "--field", programs, "Version").strip()
    for program in ("glyphd", "glyphctl"):
        assert version in run(root / "usr/bin" / program, "--version")
    assert 'ExecStart="/usr/bin/glyphd" --config "/etc/glyphd/glyphd.toml"' in (root / "usr" / UNIT).read_text()
    assert (root / (root / "DEBIAN/conffiles").read_text().strip("/\n")).is_file()
    depends = run("dpkg-deb", "--field", programs, "Depends")
    for package in ("libsqlite3", "liblept", "pocl-opencl-icd", "libvips", "libqpdf", "poppler-utils", "libxml2"):
        assert package in depends
    assert "usr/include/glyphd/matcher.h" in run("dpkg-deb", "--contents", development)
