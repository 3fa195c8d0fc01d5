"""Times commands, and prints each beside its peer."""

import operator
import os
import resource
import subprocess
import sys
import sysconfig
from typing import NamedTuple

ENVIRONMENT = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
# Users' Python caches its byte code.
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)
# A child's peak memory counts what its parent held, so a parent that holds nothing starts each command.
TIMER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp("sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def cost(folder, *commands, repeats=1):
    """Wall time of the shell commands in turn, and the peak memory of any one process. The best of `repeats`."""
    costs = []
    for _ in range(repeats):
        timer = [sys.executable, "-S", "-c", TIMER, f"({' && '.join(commands)}) >output.txt 2>&1"]
        timed = subprocess.run(timer, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, check=False)
        if timed.returncode:
            raise SystemExit(f"{commands} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
        costs.append(Cost(*map(float, timed.stdout.split())))
    return min(costs)


def cpu_seconds(folder, command):
    """Returns the CPU time of the command and of all that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost(folder, command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_in_turns(folder, ours, peer, repeats):
    return median_turn([[cpu_seconds(folder, command) for command in (ours, peer)] for _ in range(repeats)])


def in_turns(folder, ours, peer, repeats):
    """Taken in turns, so that a busy moment of the machine hits both alike."""
    turns = [(cost(folder, ours), cost(folder, peer)) for _ in range(repeats)]
    return median_turn(turns, lambda ours, peer: ours.seconds / peer.seconds)


def median_turn(turns, ratio=operator.truediv):
    """Each side's best time would do on a steady machine. On a shared one, a single quick moment decides that."""
    return sorted(turns, key=lambda turn: ratio(*turn))[len(turns) // 2]


def traced_and_plain(folder, command, repeats):
    return in_turns(folder, f"protocov run -- {command}", command, repeats)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compare(work, ours, peer):
    row(work, f"{ours:.2f} s of CPU", f"{peer:.2f} s of CPU", f"{ours / peer:.2f}× the CPU")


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
