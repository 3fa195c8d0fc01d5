"""Runs one command at a time under the tracer, and undoes all that it did."""

from __future__ import annotations

import errno
import os
import queue
import resource
import signal
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from protocov.collectors.isolation.confinement import confine
from protocov.collectors.isolation.file_calls import HARMLESS_DEVICES, FileCalls
from protocov.collectors.isolation.inside import RefusalLog
from protocov.collectors.isolation.kernel import prctl
from protocov.collectors.isolation.layer import Layer
from protocov.collectors.isolation.listeners import listeners
from protocov.collectors.isolation.looking import Looking
from protocov.collectors.isolation.network_calls import NetworkCalls
from protocov.collectors.isolation.policy import Policy, Unavailable
from protocov.collectors.isolation.process_calls import ProcessCalls, process_status
from protocov.collectors.isolation.snapshot import FolderSnapshot, remove
from protocov.collectors.isolation.tracer import Tracer

_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER; a container's first process may never reap them
_NOT_STARTED = 127


class _Checkpoint(NamedTuple):
    files: FolderSnapshot | None = None
    claimed: frozenset[str] = frozenset()
    merged: frozenset[str] = frozenset()
    threads: frozenset[int] = frozenset()
    objects: frozenset[tuple[str, int | str]] = frozenset()
    stops_looking: bool = False
    forking: int = 0


class Isolated:
    def __init__(self, policy: Policy, private: str, scratch: str, shared: str) -> None:
        """Prepares the layer.

        The command really writes in `scratch` (in `private`), in `shared` and where the policy says.
        """
        self._top, self._links, self._copies = (os.path.join(private, name) for name in ("files", "l", "copies"))
        self._private, self._scratch = private, scratch
        for folder in (self._top, self._links, self._copies):
            os.mkdir(folder)
        self._layer = Layer(self._top, [scratch, shared, *policy.writable])
        files = FileCalls(self._layer, lambda number: number in self._tracer.threads)
        network = NetworkCalls(self._layer, files, policy.servers, self._links)
        self._processes = ProcessCalls(self._peers)
        rules = files.rules() | network.rules() | self._processes.rules()
        self._looking = Looking(self._layer, rules)
        self._tracer: Tracer = Tracer(rules, RefusalLog(shared), self._looking.postpones)
        # Landlock needs a path that exists, and lets a file be replaced only if its folder is open.
        opened = [each if os.path.isdir(each) else os.path.dirname(each) for each in policy.writable]
        fenced = [private, shared, *opened, *HARMLESS_DEVICES, "/dev/pts", "/proc"]
        self._confine = partial(confine, self._looking.first_filter, fenced)
        self._checkpoint = _Checkpoint()
        self._follower: threading.Thread | None = None
        self._status: int | None = None
        self._trial = self._leader = 0
        prctl(_ADOPT_ORPHANS, 1)
        self._try_out()

    def start(self, command: list[str], environment: dict[str, str]) -> None:
        self._launch(lambda: os.execvpe(command[0], command, environment))

    def wait(self, seconds: float | None) -> int | None:
        assert self._follower
        self._follower.join(seconds)
        return None if self._follower.is_alive() else self._status

    def checkpoint(self, forking: int) -> bool:
        with self._tracer.changed:
            if any(map(_has_socket, self._processes_beside(forking))):
                return False
            layer, threads, objects = self._layer, self._tracer.threads, self._processes.objects
            files = FolderSnapshot([self._top, self._scratch], self._copies)
            state = frozenset(layer.claimed), frozenset(layer.merged), frozenset(threads), frozenset(objects)
            self._checkpoint = _Checkpoint(files, *state, self._looking.is_stopped, forking)
            self._looking.forking = forking
        return True

    def follow(self, trial: int) -> None:
        self._trial = trial

    def interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._trial or self._leader, signal.SIGINT)

    def changed_files(self) -> list[str]:
        with self._tracer.changed:
            return sorted(self._layer.claimed - self._checkpoint.claimed)

    def roll_back(self) -> bool:
        assert self._checkpoint.files
        with self._tracer.changed:
            self._tracer.kill_others(self._checkpoint.threads)
            self._return_to_checkpoint()
            try:
                return self._checkpoint.files.restore()
            except OSError:  # the trial has made something of the checkpoint's unreadable
                return False

    def stop(self) -> None:
        if self._follower:
            with self._tracer.changed:
                self._tracer.kill_all()
            self._follower.join()
        self._checkpoint = _Checkpoint()
        self._return_to_checkpoint()
        for folder in (self._top, self._scratch, self._links, self._copies):
            if os.path.lexists(folder):
                remove(folder)
            os.mkdir(folder)

    def _return_to_checkpoint(self) -> None:
        checkpoint = self._checkpoint
        self._layer.reset(checkpoint.claimed, checkpoint.merged)
        self._processes.remove_objects(kept=checkpoint.objects)
        self._looking.is_stopped, self._looking.forking = checkpoint.stops_looking, checkpoint.forking
        self._trial = 0

    def _peers(self, thread: int) -> Collection[int]:
        """Returns the threads that this one may signal.

        To a trial, the process that it was forked from is an outsider.
        """
        older = self._checkpoint.threads
        return self._tracer.threads.keys() - (() if thread in older else older)

    def _processes_beside(self, process: int) -> set[int]:
        """Returns the threads that belong neither to that process nor to one that has started it."""
        others = set(self._tracer.threads)
        while process in others:
            others -= set(map(int, os.listdir(f"/proc/{process}/task")))
            process = int(process_status(process)[1])
        return others

    def _launch(self, work: Callable[[], object]) -> None:
        seized: queue.SimpleQueue[OSError | None] = queue.SimpleQueue()
        self._status = None
        self._follower = threading.Thread(target=self._follow, args=(work, seized))
        self._follower.start()
        if error := seized.get():
            raise error

    def _follow(self, work: Callable[[], object], seized: queue.SimpleQueue[OSError | None]) -> None:
        waiting, going = os.pipe()
        self._leader = os.fork()
        if not self._leader:
            os.close(going)
            self._become_command(work, waiting)
        try:
            self._tracer.seize(self._leader)
            os.write(going, b".")
            seized.put(None)
        except OSError as error:
            seized.put(error)
        os.close(waiting)
        os.close(going)
        self._tracer.follow(self._on_end)

    def _become_command(self, work: Callable[[], object], waiting: int) -> None:
        status = _NOT_STARTED
        try:
            if os.read(waiting, 1):
                os.setsid()
                for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
                    signal.signal(number, signal.SIG_DFL)
                nowhere = os.open(os.devnull, os.O_RDWR)
                for stream in range(3):
                    os.dup2(nowhere, stream)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the kernel writes a dump, and not through the layer
                self._confine()
                work()
                status = 0
        finally:
            os._exit(status)

    def _on_end(self, process: int, status: int) -> None:
        if process == self._leader:
            self._status = os.waitstatus_to_exitcode(status)
            self._tracer.kill_all()

    def _try_out(self) -> None:
        """Shows that each mechanism works here, before any of the user's code depends on it."""
        try:
            for protocol in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
                listeners(protocol, 0)
        except OSError as error:
            raise Unavailable(f"its kernel does not tell whose a socket is (sock_diag: {error.strerror})") from error
        marker = os.path.join(self._private, "marker")
        try:
            self._launch(partial(os.mkdir, marker))
        except OSError as error:
            hint = ", as a debugger, kernel.yama.ptrace_scope or a seccomp profile may" * (error.errno == errno.EPERM)
            raise Unavailable(f"something keeps a process from tracing its own child (ptrace){hint}") from error
        finally:
            self.wait(None)
        if not os.path.isdir(self._top + marker):
            raise Unavailable("its kernel does not let a process filter its own system calls (seccomp, and /proc)")
        self.stop()


def _has_socket(thread: int) -> bool:
    with suppress(OSError):
        folder = f"/proc/{thread}/fd"
        return any(os.readlink(f"{folder}/{name}").startswith("socket:") for name in os.listdir(folder))
    return False
