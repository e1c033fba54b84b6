"""Runs the tests on Windows' Python, on the oldest versions allowed, or on the newest Python.

    python scripts/platforms.py windows|oldest|newest [ARGUMENTS OF PYTEST]

Each Python comes from conda-forge through micromamba, and goes into a folder such as
.venv-windows. Windows' Python runs under Wine. The tests are those marked `everywhere`.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = ROOT / "pyproject.toml"
# Python 3.15 must wait until simplejpeg and chardetng-py have wheels for it.
PYTHONS = {"windows": "3.12", "oldest": "3.11.0", "newest": "3.14"}
LINKER = "x86_64-w64-mingw32-ld"  # Debian has it in binutils-mingw-w64-x86-64
# These would fetch add-ons, open a debugger, write menus, and make each os.stat much slower.
UNUSED_PARTS_OF_WINE = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe,mountmgr.sys"
OLDEST_EXTRAS = ("cluster", "mat", "remote")
WHEELS = "--only-binary=:all:"


def run(*words: object, **options: object) -> None:
    done = subprocess.run([str(word) for word in words], cwd=ROOT, **options)
    if done.returncode:
        sys.exit(done.returncode)


def require(program: str) -> None:
    if not shutil.which(program):
        sys.exit(f"This run needs {program}, which is not on PATH.")


def uv_pip(*words: object) -> None:
    run(sys.executable, "-m", "uv", "pip", *words, "--quiet")


def avoid_gaps_of_wine(folder: Path) -> None:
    """Wine 8 ends a process that calls a function of Windows which it lacks."""
    # `platform` and `shutil.copy2` take another way when these two are absent.
    (folder / "DLLs/_wmi.pyd").unlink()
    (folder / "Lib/site-packages/wine.pth").write_text("import _winapi; del _winapi.CopyFile2\n")
    # Wheels made with Rust need this library. Forward its one function.
    exports = folder / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    run(LINKER, "--shared", "--entry=0", "-o", exports.with_suffix(".dll"), exports)


def install(name: str, folder: Path) -> None:
    require("micromamba")
    shutil.rmtree(folder, ignore_errors=True)
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder]
    create += ["--override-channels", "--channel", "conda-forge"]
    wanted = ["--requirements", PROJECT, "--extra", "test-light", WHEELS]
    if name == "windows":
        run(*create, "--platform", "win-64", f"python={PYTHONS[name]}")
        system = ["--python-platform", "windows", "--python-version", PYTHONS[name]]
        packages = folder / "Lib/site-packages"
        uv_pip("install", *wanted, *system, "--python", sys.executable, "--target", packages)
        avoid_gaps_of_wine(folder)
        # Workers and the tests' own processes must find the source too.
        (packages / "dsclean.pth").write_text("../../../src\n")
        return
    run(*create, f"python={PYTHONS[name]}")
    python = ["--python", folder / "bin/python"]
    if name == "oldest":
        pins, extras = folder / "pins.txt", [f"--extra={extra}" for extra in OLDEST_EXTRAS]
        lowest = ["--resolution=lowest-direct", WHEELS]
        uv_pip("compile", PROJECT, *extras, *python, *lowest, "-o", pins)
        wanted += ["--requirements", pins]
    uv_pip("install", *wanted, *python)
    uv_pip("install", "--no-deps", "--editable", ROOT, *python)


def test_under_wine(folder: Path, pytest: list[str], environment: dict[str, str]) -> None:
    environment |= {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        # NumPy needs Microsoft's own C library.
        "WINEDLLOVERRIDES": f"ucrtbase=n,b;{UNUSED_PARTS_OF_WINE}=",
        "LC_ALL": "C.UTF-8",  # or Wine cannot store names in other scripts
        "DSCLEAN_LINUX_COPIES": str(copies := folder / "linux-copies"),
    }
    shutil.rmtree(copies, ignore_errors=True)
    run(sys.executable, "-P", ROOT / "tests/support/sample_copies.py", copies)
    # Python under Wine cannot use a file or a terminal of Linux as its output, but it can a pipe.
    with subprocess.Popen(
        ["wine", folder / "python.exe", "-u", *pytest],
        cwd=ROOT,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        while block := process.stdout.read1():
            sys.stdout.buffer.write(block)
            sys.stdout.flush()
    sys.exit(process.returncode)


def files_with_marked_tests() -> list[str]:
    """Collecting the other files takes long, and they may import packages that are absent here."""
    files = sorted((ROOT / "tests").rglob("test_*.py"))
    marked = [file for file in files if b"mark.everywhere" in file.read_bytes()]
    return [file.relative_to(ROOT).as_posix() for file in marked]


def main(name: str = "", *arguments: str) -> None:
    if name not in PYTHONS:
        sys.exit(__doc__)
    if name == "windows":
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            print("NOT RUN: the tests under Wine need Linux on x86-64. On Windows, use make test.")
            return
        require("wine")
        require(LINKER)
    folder = ROOT / f".venv-{name}"
    recipe, made_from = PROJECT.read_bytes() + Path(__file__).read_bytes(), folder / "recipe"
    if not made_from.exists() or made_from.read_bytes() != recipe:
        install(name, folder)
        made_from.write_bytes(recipe)
    environment = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith("PYTHON") and key != "DSCLEAN_CORPUS"
    }
    environment.setdefault("DSCLEAN_EXAMPLES", "3")
    pytest = ["-m", "pytest", "-n", "auto", "--maxprocesses", "8", "-m", "everywhere", *arguments]
    pytest += ["-o", f"testpaths={' '.join(files_with_marked_tests())}"]
    if name == "windows":
        test_under_wine(folder, pytest, environment)
    else:
        run(folder / "bin/python", *pytest, env=environment)


if __name__ == "__main__":
    main(*sys.argv[1:])
