"""Starts a command as a stricter machine would: `python restricted.py [nobody] [CALL...] -- COMMAND...`.

Each CALL then fails with EPERM, as under Docker's profile. Only the command's own process tree is affected.
"""

import ctypes
import os
import platform
import struct
import sys
from contextlib import suppress
from pathlib import Path

NOBODY = 65534
NUMBERS = {
    "x86_64": {"unshare": 272, "setns": 308, "mount": 165, "clone": 56, "ptrace": 101, "seccomp": 317},
    "aarch64": {"unshare": 97, "setns": 268, "mount": 40, "clone": 220, "ptrace": 117, "seccomp": 277},
}
EVERYWHERE = {"clone3": 435, "pidfd_getfd": 438, "landlock": 444}
NEW_NAMESPACES = 0x7E020000
# An ordinary container on a kernel without Landlock, and no root in it.
CONTAINER = ("nobody", "unshare", "setns", "mount", "clone", "clone3", "pidfd_getfd", "landlock")


def restricted(*words):
    return (sys.executable, __file__, *words, "--")


def hand_over(folder):
    """Gives a tree to the user that `nobody` runs as."""
    if os.geteuid() == 0:
        for path in [folder, *folder.rglob("*")]:
            os.lchown(path, NOBODY, NOBODY)


def running(mark):
    """Returns the processes that have this text in their command line or their environment."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(mark.encode() in (folder / name).read_bytes() for name in ("cmdline", "environ")):
                found.append(int(folder.name))
    return found


def _prctl(*arguments):
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in (*arguments, 0, 0, 0)]
    assert ctypes.CDLL(None).prctl(*words[:5]) == 0


def _become_nobody():
    needed = [Path(__file__).resolve(), Path(sys.executable).resolve(), Path(sys.prefix, "bin")]
    is_hidden = any(not folder.stat().st_mode & 1 for path in needed for folder in path.parents)
    _prctl(8, is_hidden)  # PR_SET_KEEPCAPS
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    if is_hidden:  # the checkout is in root's home, so it keeps CAP_DAC_READ_SEARCH, which lets it read and no more
        assert ctypes.CDLL(None).capset(struct.pack("Ii", 0x20080522, 0), struct.pack("6I", 4, 4, 4, 0, 0, 0)) == 0
        _prctl(47, 2, 2)  # PR_CAP_AMBIENT_RAISE


def _withhold(names):
    steps = [(0x20, 0, 0, 0)]
    for name in names:
        number = (NUMBERS[platform.machine()] | EVERYWHERE)[name]
        refusal = (0x06, 0, 0, 0x50000 | (38 if name == "clone3" else 1))
        if name == "clone":
            steps += [
                (0x15, 0, 4, number),
                (0x20, 0, 0, 16),
                (0x45, 0, 1, NEW_NAMESPACES),
                refusal,
                (6, 0, 0, 0x7FFF0000),
            ]
        else:
            steps += [(0x15, 0, 1, number), refusal]
    steps.append((6, 0, 0, 0x7FFF0000))
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in steps))
    _prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
    _prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)))  # PR_SET_SECCOMP


if __name__ == "__main__":
    split = sys.argv.index("--")
    words, command = sys.argv[1:split], sys.argv[split + 1 :]
    if "nobody" in words and os.geteuid() == 0:
        _become_nobody()
    _withhold(each for each in words if each != "nobody")
    os.execvp(command[0], command)
