"""Records the Action's command and checks the run, by calling protocov's own commands."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.exports.github import workflow_command
from protocov.analytics.text import markdown

_PROTOCOV = str(Path(sys.executable).with_name("protocov"))
_REFUSED = 2
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[\n;&|<>`$]")


def main() -> int:
    folder = Path(tempfile.mkdtemp(prefix="protocov-", dir=os.environ["RUNNER_TEMP"]))
    files = {"run": folder / "run.protocov", "markdown": folder / "comment.md", "sarif": folder / "protocov.sarif"}
    try:
        check = [_PROTOCOV, "check", str(files["run"]), *_option("baseline"), *_words("check-options")]
        recorded = _record(files["run"])
        # This call also writes the annotations and the job summary.
        status = subprocess.run(check).returncode or recorded
        _write_verdict(check, "markdown", files["markdown"])
        _write_verdict(check, "sarif", files["sarif"])
    except InputError as error:
        # An earlier commit's comment must not go on saying that the gate passed.
        text = f"### ⚠️ protocov: no verdict\n\n{markdown(str(error), 1000)}\n"
        files["markdown"].write_text(text, encoding="utf-8")
        _append("GITHUB_STEP_SUMMARY", text)
        print(workflow_command("error", str(error)))
        status = _REFUSED
    _append("GITHUB_OUTPUT", "".join(f"{name}={path}\n" for name, path in files.items() if path.exists()))
    return status


def _record(run: Path) -> int:
    """Returns the recorder's exit status, which is the command's if that failed."""
    recorder, command = _input("recorder").lower(), _words("command")
    record = [_PROTOCOV, recorder, *_words("options"), *_option("since"), f"--output={run}"]
    if recorder not in ("run", "import", "proxy"):
        raise InputError(f"The input recorder is {recorder!r}. Set it to run, import or proxy.")
    if not command:  # GitHub does not enforce `required`
        raise InputError("The input command is empty. Set it to the command that runs your tests.")
    # Otherwise `lint && test` would run only the first, and might pass.
    if _SHELL_SYNTAX.search(_QUOTED.sub("", _input("command"))):
        raise InputError("The input command must be one command, since no shell runs it. Wrap it in bash -c '...'.")
    if recorder != "import":
        record += ["--", *command]
    elif status := _status_of(command):
        raise InputError(f"The test command failed with exit status {status}, so its report was not imported.")
    status = _status_of(record)
    if not run.exists():
        raise InputError(f"protocov {recorder} saved no run. The job's log says why.")
    return status


def _write_verdict(check: list[str], format_: str, path: Path) -> None:
    without_summary = {**os.environ, "GITHUB_ACTIONS": ""}
    result = subprocess.run([*check, f"--format={format_}"], capture_output=True, env=without_summary)
    if not result.stdout:
        raise InputError(result.stderr.decode(errors="replace").strip().rpartition("error: ")[2])
    path.write_bytes(result.stdout)


def _status_of(command: list[str]) -> int:
    try:
        return subprocess.run(command).returncode
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror}. Install it in an earlier step.") from error


def _input(name: str) -> str:
    return os.environ[f"ACTION_{name.upper().replace('-', '_')}"].strip()


def _option(name: str) -> list[str]:
    """Returns the input as one word, so that a value which starts with a dash is no option."""
    return [f"--{name}={value}"] if (value := _input(name)) else []


def _words(name: str) -> list[str]:
    try:
        return shlex.split(_input(name).replace("\\\n", ""))
    except ValueError as error:
        raise InputError(f"The input {name} cannot be split into words: {error}. Check its quotes.") from error


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    sys.exit(main())
