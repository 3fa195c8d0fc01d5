"""Keeps a command's signals, shared memory, semaphores and message queues among its own processes."""

from __future__ import annotations

import errno
import fcntl
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from protocov.collectors.isolation.calls import CallRule, Flag, Refused, SystemCall
from protocov.collectors.isolation.inside import Refusal
from protocov.collectors.isolation.kernel import failure, syscall

_SET_DUMPABLE = 4
_PRIVATE_KEY, _REMOVE = 0, 0
# After these, paths would mean something else to the command than to us, or we could not follow it.
_INCOMPATIBLE = ("ptrace", "mount", "chroot", "pivot_root", "setns")
# System V's kinds of object, each with the calls that take the number of one.
_OBJECT_CALLS = {
    "shm": ("shmat", "shmctl"),
    "sem": ("semop", "semtimedop", "semctl"),
    "msg": ("msgsnd", "msgrcv", "msgctl"),
}


class ProcessCalls:
    def __init__(self, peers: Callable[[int], Collection[int]]) -> None:
        """Takes `peers`, which gives the threads that a thread may signal."""
        self.objects: set[tuple[str, int | str]] = set()  # that the command has made
        self._peers = peers
        self._salt = int.from_bytes(os.urandom(3)) + 1  # so that a key or a name never means another program's object

    def rules(self) -> dict[str, CallRule]:
        rules = {
            **dict.fromkeys(("kill", "tkill", "rt_sigqueueinfo"), CallRule(partial(self._signal, target=0))),
            **dict.fromkeys(("tgkill", "rt_tgsigqueueinfo"), CallRule(partial(self._signal, target=1))),
            "pidfd_send_signal": CallRule(self._signal_by_descriptor),
            "fcntl": CallRule(lambda call: self._check(call, call.integer(2)), only_equal=Flag(1, fcntl.F_SETOWN)),
            # We could no longer read its calls' arguments.
            "prctl": CallRule(lambda call: call.answer(0), only_equal=Flag(0, _SET_DUMPABLE)),
            **dict.fromkeys(("mq_open", "mq_unlink"), CallRule(self._name_queue)),
        }
        rules |= {name: CallRule(partial(_refuse, name)) for name in _INCOMPATIBLE}
        for kind, names in _OBJECT_CALLS.items():
            rules[f"{kind}get"] = CallRule(partial(self._get_object, kind=kind))
            rules |= dict.fromkeys(names, CallRule(partial(self._use_object, kind=kind)))
        return rules

    def remove_objects(self, kept: Collection[tuple[str, int | str]] = ()) -> None:
        for kind, name in self.objects.difference(kept):
            with suppress(OSError):  # the command has removed it
                if isinstance(name, str):
                    syscall("mq_unlink", os.fsencode(name))
                else:
                    syscall(f"{kind}ctl", name, _REMOVE, _REMOVE, 0)
        self.objects.intersection_update(kept)

    def _signal(self, call: SystemCall, target: int) -> None:
        if call.integer(target + 1):
            self._check(call, call.integer(target))
        elif call.integer(target) > 0:  # signal 0 only asks whether the process is there, which Landlock would refuse
            os.kill(call.integer(target), 0)
            call.answer(0)

    def _signal_by_descriptor(self, call: SystemCall) -> None:
        with open(f"/proc/{call.thread.id}/fdinfo/{call.integer(0)}", encoding="ascii") as file:
            numbers = [int(line.split()[1]) for line in file if line.startswith("Pid:")]
        if not numbers:
            raise failure(errno.EBADF)
        if numbers[0] > 0 and call.integer(1):
            self._check(call, numbers[0])

    def _check(self, call: SystemCall, target: int) -> None:
        """Refuses a signal to an outsider. `target` is a thread or, below zero, a group, which no outsider can join."""
        peers = self._peers(call.thread.id)
        if target == 0 or target in peers or (target < -1 and any(_group_of(each) == -target for each in peers)):
            return
        if target > 0 and _is_zombie(target):
            return
        os.kill(target, 0)
        # A group of which only zombies are left has no peer in it, but its number was a peer's.
        if target < -1 and _is_zombie(-target):
            call.answer(0)
            return
        raise Refused(Refusal("signal a process that it had not started"), -errno.EPERM)

    def _get_object(self, call: SystemCall, kind: str) -> None:
        if call.integer(0) != _PRIVATE_KEY:
            call.change(0, call.integer(0) ^ self._salt)
        call.on_success = lambda number: self.objects.add((kind, number))

    def _use_object(self, call: SystemCall, kind: str) -> None:
        if (kind, call.integer(0)) not in self.objects:
            raise failure(errno.EINVAL)

    def _name_queue(self, call: SystemCall) -> None:
        name = f"{call.text(0)}.{self._salt:x}"
        self.objects.add(("mq", name))
        call.change(0, name)


def _refuse(name: str, call: SystemCall) -> None:
    raise Refused(Refusal(f"call {name}"), -errno.EPERM)


def _group_of(thread: int) -> int:
    with suppress(OSError):
        return os.getpgid(thread)
    return 0


def _is_zombie(process: int) -> bool:
    return process_status(process)[:1] == ["Z"]


def process_status(process: int) -> list[str]:
    """Returns a process's state, parent and more, as proc_pid_stat(5) lists them, or nothing if it does not exist."""
    with suppress(OSError), open(f"/proc/{process}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].decode().split()
    return []
