"""Times commands, and prints each beside its peer."""

import os
import subprocess
import sysconfig
import time
from typing import NamedTuple

ENVIRONMENT = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
# Users' Python caches its byte code.
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def cost(folder, *commands, repeats=1):
    """Wall time of the shell commands in turn, and the peak memory of any one process. The best of `repeats`."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            f"({' && '.join(commands)}) >output.txt 2>&1", shell=True, cwd=folder, env=ENVIRONMENT
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            raise SystemExit(f"{commands} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(costs)


def in_turns(folder, ours, peer, repeats):
    """Taken in turns, so that a busy moment of the machine hits both alike."""
    turns = [(cost(folder, ours), cost(folder, peer)) for _ in range(repeats)]
    return map(min, zip(*turns, strict=True))


def traced_and_plain(folder, command, repeats):
    return in_turns(folder, f"protocov run -- {command}", command, repeats)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def faster(work, ours, peer):
    row(
        work,
        ours,
        peer,
        f"{peer.seconds / ours.seconds:.1f}× faster, {ours.megabytes / peer.megabytes:.2f}× the memory",
    )


def relative(work, ours, peer):
    row(
        work,
        ours,
        peer,
        f"{ours.seconds / peer.seconds:.2f}× the time, {ours.megabytes / peer.megabytes:.2f}× the memory",
    )
