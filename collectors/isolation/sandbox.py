"""Provides the one way in which protocov runs the user's code on input that it has invented."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from protocov.analytics.errors import InputError
from protocov.collectors.isolation.inside import RefusalLog
from protocov.collectors.isolation.policy import Policy, Unavailable
from protocov.collectors.probe.children import SESSION_VARIABLE


class Sandbox:
    """Runs one command at a time, with no input and no output. Nothing that the command starts outlives this."""

    def __init__(self, policy: Policy, shared: Path) -> None:
        """Starts the warden. Writes in `shared` are kept. Raises InputError if the policy cannot be upheld."""
        private = os.path.realpath(tempfile.mkdtemp(prefix="protocov-"))
        # The command's own, under its true name. That is short, since tests make sockets below it.
        self.scratch = os.path.join(private, "t")
        os.mkdir(self.scratch)
        self.refusals = RefusalLog(str(shared))
        self._warden = subprocess.Popen(
            [sys.executable, "-P", "-m", "protocov.collectors.isolation.warden"],
            env={**os.environ, SESSION_VARIABLE: ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # it has to outlast Ctrl-C, in order to clear up
        )
        try:
            self._ask(policy, private, self.scratch, os.path.realpath(shared))
        except Unavailable as lack:
            self.close()
            raise InputError(
                f"This machine cannot isolate your code from your files and servers: {lack}. Run protocov in a Linux "
                "container, or pass --no-isolation if changed requests and writes can do no harm here."
            ) from None

    def start(self, command: list[str], environment: dict[str, str]) -> None:
        """Starts a command, after stopping the one before."""
        self.stop()
        self._ask("start", command, environment)

    def wait(self, seconds: float) -> int | None:
        """Returns the exit status as `subprocess` gives it, or None if the command is still running by then."""
        status: int | None = self._ask("wait", seconds)
        return status

    def checkpoint(self, forking: int) -> bool:
        """Notes how things stand, for the trials that this process will fork. False if they would share a server."""
        return bool(self._ask("checkpoint", forking))

    def follow(self, trial: int) -> None:
        """Takes note of a fork that leads a process group."""
        self._ask("follow", trial)

    def interrupt(self) -> None:
        """Sends Ctrl-C to the fork that is being followed, or else to the command."""
        self._ask("interrupt")

    def changed_files(self) -> list[str]:
        """Returns the paths whose changes since the checkpoint are about to be thrown away."""
        return list(self._ask("changed_files"))

    def roll_back(self) -> bool:
        """Kills and undoes all since the checkpoint. Returns False if that takes `stop`."""
        return bool(self._ask("roll_back"))

    def stop(self) -> None:
        """Kills the command, and throws away what it wrote."""
        self._ask("stop")

    def close(self) -> None:
        self.refusals.close()
        self._warden.communicate(pickle.dumps(None))

    def _ask(self, *request: object) -> Any:
        assert self._warden.stdin and self._warden.stdout
        reply: object = InputError("The process that isolates your code has ended, and the code with it. Try again.")
        with suppress(EOFError, BrokenPipeError):
            pickle.dump(request, self._warden.stdin)
            self._warden.stdin.flush()
            reply = pickle.load(self._warden.stdout)
        if isinstance(reply, Exception):
            raise reply
        return reply


def check_available(policy: Policy) -> None:
    """Raises InputError if isolation cannot work here, so that this does not show only after an hour of tests."""
    if policy.isolates:
        with tempfile.TemporaryDirectory(prefix="protocov-") as folder, closing(Sandbox(policy, Path(folder))):
            pass
