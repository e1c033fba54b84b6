"""Makes the virtual environments in which the loaders run."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def python_of(name: str) -> Path:
    top = os.environ.get("DSCLEAN_JUDGES_ENVS") or HERE.parent / ".venv-judges"
    return Path(top).resolve() / name / "bin/python"


def prepare(name: str) -> None:
    """Install the environment, unless it already holds what its requirement files ask for."""
    python = python_of(name)
    libraries = HERE / f"requirements/{name}.txt"
    loaders = HERE / f"requirements/{name}-no-deps.txt"
    wanted = libraries.read_text() + loaders.read_text()
    stamp = python.parent.parent / "installed.txt"
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing the {name} environment in {stamp.parent}", file=sys.stderr)
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", stamp.parent], check=True)
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"]
    subprocess.run([*install, "-r", libraries], check=True, stdout=sys.stderr)
    subprocess.run([*install, "--no-deps", "-r", loaders], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)
