"""Running a command in a process of its own, and measuring that process."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A process inherits its parent's peak memory, so a small one in between does the measuring.
_LAUNCHER = """
import os, resource, subprocess, sys
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
_, status, used = os.wait4(subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL).pid, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, status)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    failed: bool
    messages: str


@dataclass(frozen=True)
class Shell:
    """A scratch folder in which commands run, with bytecode cached as after an install."""

    folder: Path

    def python(self, *arguments: str, cap: int = 0) -> Run:
        """Run Python. With `cap`, in bytes of address space, it is expected to fail."""
        environment = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
        }
        command = [sys.executable, "-Sc", _LAUNCHER, str(cap), sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=True
        )
        seconds, megabytes, status = map(float, done.stdout.split())
        if status and not cap:
            raise RuntimeError(f"{arguments} failed: {done.stderr}")
        return Run(seconds, megabytes, bool(status), done.stderr)

    def recog(self, command: str, cap: int = 0) -> Run:
        return self.python("-m", "recog", *shlex.split(command), cap=cap)
