"""Another commit of the arena, installed under `.tools`, so that a benchmark can run it beside today's code.

    for version in (earlier(), TODAY):
        subprocess.run([version.arena, "--version"])
        subprocess.run([version.python, "-m", "benchmarks.refit"], cwd=version.folder)

The first use takes the commit out of git and installs what its own lock file names. Later uses find it there.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parent.parent
TOOLS = (ROOT / ".tools").resolve()
RELEASE = "a564c2d"
"""Version 0.1.0."""


@dataclass(frozen=True)
class Version:
    name: str
    folder: Path
    """Its source. Start `python -m` or `python -c` here, as both import `app` from where they are started."""
    python: Path

    @property
    def arena(self) -> Path:
        return self.python.with_name("arena")


TODAY = Version("today", ROOT, Path(sys.executable))


def earlier(commit: str = RELEASE) -> Version:
    """The commit, with the libraries of its tests, so that its own benchmarks' helpers can be used too."""
    asked = ["git", "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"]
    found = subprocess.run(asked, cwd=ROOT, capture_output=True, text=True)
    if found.returncode:
        raise SystemExit(f"This clone has no commit {commit}. If it is shallow, run `git fetch --unshallow`.")
    full = found.stdout.strip()
    folder = TOOLS / "earlier" / full[:12]
    with FileLock(f"{folder}.lock"):
        if not (installed := folder / ".installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            archive = subprocess.check_output(["git", "archive", full], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
            uv("sync", "--frozen", "--project", folder, "--python", sys.executable, "--compile-bytecode")
            installed.touch()
    return Version(commit, folder, folder / ".venv/bin/python")


def uv(*arguments: object) -> None:
    """Run the uv that `make` uses, out of reach of the environment that the benchmark itself runs in."""
    own = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    program = shutil.which("uv") or TOOLS / "bin/uv"
    subprocess.run([program, "--quiet", *map(str, arguments)], env=environment, check=True)
