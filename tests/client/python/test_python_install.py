"""The package as pip installs it, away from the checkout. No index is used."""

import os
import shutil
import subprocess
import sys

import pytest
from support.daemon import BIN, ROOT
from support.programs import program

pytestmark = pytest.mark.release_only

USE = """
import sys, glyphd, numpy
client = glyphd.Client(sys.argv[1])
client.create("book")
client.add("book", numpy.eye(8, dtype=int), ["slash"])
print(glyphd.__file__, *client.labels("book", client.score("book", numpy.eye(8, dtype=int))["id"]))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(checkout):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", checkout / "client" / "python")
    (built,) = checkout.glob("client/python/dist/glyphd-*-py3-none-any.whl")
    return built


def git_url(checkout):
    git = [program("git", "git"), "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add the package"]):
        run(*git, *step)
    return f"git+{checkout.as_uri()}#subdirectory=client/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_pip_installs_a_working_typed_package(source, start_daemon, tmp_path):
    checkout, site = tmp_path / "checkout", tmp_path / "site"
    shutil.copytree(ROOT / "client" / "python", checkout / "client" / "python")
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    run(*pip, source(checkout))

    daemon = start_daemon("--backend", "host")
    printed = run(sys.executable, "-c", USE, daemon.address, cwd=site, env=os.environ | {"PYTHONPATH": str(site)})
    assert printed.split() == [str(site / "glyphd" / "__init__.py"), "slash"]
    assert (site / "glyphd" / "py.typed").exists()
    version = daemon.client().info()["glyphd_version"]
    assert "Requires-Dist: redis" in (site / f"glyphd-{version}.dist-info" / "METADATA").read_text()


def test_the_native_package_works_alone_is_typed_and_shares_no_file_with_the_client(run_python, tmp_path):
    """The extension module comes from this build, as pip would compile the whole engine again."""
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    run(
        *pip,
        "--config-settings=wheel.cmake=false",
        "--config-settings=wheel.platlib=true",
        ROOT / "client" / "python-engine",
    )
    run("cmake", "--install", BIN.parent, "--component", "python", "--prefix", site)
    version = run(BIN / "glyphd", "--version").split()[-1]
    assert {path.name for path in site.iterdir()} == {
        f"glyphd_engine{end}" for end in ("", ".pth", f"-{version}.dist-info")
    }
    own_copy = site / "glyphd_engine/client/glyphd"
    assert all(
        path.exists()
        for path in (own_copy / "py.typed", *(site / "glyphd_engine" / name for name in ("py.typed", "_native.pyi")))
    )

    (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
    code = """
        matcher = glyphd.Matcher(backend="host")
        matcher.add(glyphd.encode([np.eye(28)]), ["slash"])
        print(glyphd.__file__, *matcher.labels(matcher.score(glyphd.encode([np.eye(40)]))))
    """
    assert run_python(code, path=[site])[0].split() == [str(own_copy / "__init__.py"), "slash"]
    with pytest.raises(AssertionError, match="needs glyphd of the same release"):
        run_python("glyphd.__version__ = '0.1.0'; glyphd.Matcher", path=[site])
