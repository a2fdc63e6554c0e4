"""The code and the machine that made a result."""

import os
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path

import psutil

_CHECKOUT = Path(__file__).parents[2]


def provenance() -> dict[str, str]:
    return {
        "commit": _commit(),
        "version": version("mldf"),
        "cpu": _cpu(),
        "cores": str(os.cpu_count()),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "python": platform.python_version(),
    }


def _commit() -> str:
    # An installed package may lie inside some other project's repository.
    if not (_CHECKOUT / ".git").exists():
        return "unknown"
    try:
        commit = _git("rev-parse", "HEAD")
        return commit + ("-dirty" if _git("status", "--porcelain", "--", "mldf") else "")
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def _git(*arguments: str) -> str:
    # Without the flag, `status` takes the index's lock and can fail the user's own commit.
    command = ["git", "--no-optional-locks", "-C", str(_CHECKOUT), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def _cpu() -> str:
    listing = Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
