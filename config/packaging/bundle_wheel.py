"""Makes a wheel of glyphd-engine work on other machines: bundle_wheel.py WHEEL MODULE FOLDER.

It gets the extension module, the libraries that auditwheel finds it to need, and their Debian packages' licences.
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Of these, headers or drawn letters are compiled in.
COMPILED_IN = (
    "/usr/include/boost/version.hpp",
    "/usr/include/CL/opencl.hpp",
    "/usr/include/CL/cl.h",
    "/usr/include/eigen3/Eigen/Cholesky",
)
FONT_PACKAGES = ("fonts-oldstandard", "fonts-ebgaramond")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def package_of(pattern: str) -> str:
    return output_of("dpkg-query", "--search", pattern).partition(":")[0]


def add_licences(tree: Path) -> None:
    folder = tree / "glyphd_engine" / "licenses"
    # auditwheel puts a hash in each name: libtiff-0123abcd.so.6.0.0
    names = [re.sub(r"-[0-9a-f]{8}(?=\.)", "", file.name) for file in (tree / "glyphd_engine.libs").iterdir()]
    packages = {*map(package_of, [*COMPILED_IN, *(f"*/{name}" for name in names)]), *FONT_PACKAGES}
    for package in packages:
        notice = Path("/usr/share/doc", package, "copyright").read_text(errors="replace")
        (folder / package).write_text(notice)
        for common in Path("/usr/share/common-licenses").iterdir():
            if str(common) in notice:
                shutil.copy(common, folder)
    (folder / "nanobind").write_text(importlib.metadata.distribution("nanobind").read_text("licenses/LICENSE") or "")
    versions = output_of(
        "dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}\n", *sorted(packages)
    )
    (folder / "SOURCES").write_text(f"The libraries in this wheel are Debian's builds of these sources:\n{versions}")


def unpack(wheel: Path, folder: Path) -> Path:
    output_of(sys.executable, "-m", "wheel", "unpack", "--dest", folder, wheel)
    return next(folder.iterdir())


def bundle(wheel: Path, module: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tree = unpack(wheel, scratch / "plain")
        shutil.copy(module, tree / "glyphd_engine")
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, tree)
        output_of(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", scratch, scratch / wheel.name)
        tree = unpack(next(scratch.glob("*manylinux*.whl")), scratch / "repaired")
        add_licences(tree)
        print(output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, tree), end="")


if __name__ == "__main__":
    bundle(*map(Path, sys.argv[1:]))
