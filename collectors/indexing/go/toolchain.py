"""Runs the user's own `go` so that it downloads nothing and changes no file, and builds the indexer with it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from protocov.analytics.errors import InputError

_SOURCE = Path(__file__).with_name("indexer")
_OLDEST = (1, 23)  # the first whose go/types knows aliases by default
# Without GONOPROXY, private modules would still be fetched. Without GONOSUMDB, checksums would.
_OFFLINE = {"GOPROXY": "off", "GONOPROXY": "none", "GONOSUMDB": "*"}
_SETTINGS = ("GOVERSION", "GOROOT", "GOARCH", "GOHOSTOS", "GOHOSTARCH", "GOFLAGS", "GOWORK", "GOMODCACHE")
_LINES_QUOTED = 4
DOWNLOAD = (
    "protocov downloads nothing: run `go mod download`, or `go mod tidy` if go.mod lacks a module, and try again."
)


class Go:
    """Runs the toolchain that the module in `folder` selects. `scratch` is for files that need not outlive it."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        program = shutil.which("go")
        if program is None:
            raise InputError(
                "There is no `go` on the PATH, and protocov reads Go with your own toolchain. "
                f"Install Go {_OLDEST[0]}.{_OLDEST[1]} or later, or add its folder to the PATH."
            )
        self.folder, self._scratch, self._program = folder, scratch, program
        self.settings: dict[str, str] = json.loads(self._run("env", "-json", *_SETTINGS))
        version = re.search(r"go(\d+)\.(\d+)", self.settings["GOVERSION"])
        if not version or (int(version[1]), int(version[2])) < _OLDEST:
            raise InputError(
                f"{program} is {self.settings['GOVERSION'] or 'too old'}, and protocov needs Go "
                f"{_OLDEST[0]}.{_OLDEST[1]} or later. Put a newer one first on the PATH."
            )

    def listing(self, *arguments: str, tags: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Returns the objects that `go list` prints. `tags` are added to those in GOFLAGS."""
        flags = ["-buildvcs=false"]
        if re.search(r"-mod=mod\b", self.settings["GOFLAGS"]):  # that would rewrite go.mod
            flags.append("-mod=readonly")
        if tags:
            own = re.findall(r"-tags=([\w.,]+)", self.settings["GOFLAGS"])[-1:]
            flags.append(f"-tags={','.join([*own, *tags])}")
        if self.settings["GOWORK"] not in ("", "off"):
            flags.append(f"-overlay={self._guard(Path(self.settings['GOWORK'] + '.sum'))}")
        return list(_objects(self._run("list", *flags, *arguments)))

    def index(self, packages: list[dict[str, Any]]) -> dict[str, Any]:
        request = json.dumps({"Arch": self.settings["GOARCH"], "Packages": packages})
        done = subprocess.run([self._indexer()], input=request.encode(), capture_output=True, check=False)
        if done.returncode:
            raise InputError(
                f"protocov's Go indexer stopped with status {done.returncode} in {self.folder}: {_quoted(done.stderr)} "
                "If the machine did not run out of memory, please report this as a bug."
            )
        answer: dict[str, Any] = json.loads(done.stdout)
        return answer

    def _guard(self, sums: Path) -> Path:
        """Returns an overlay for a workspace's checksums, to which Go adds even when it is told to change nothing."""
        copy, overlay = self._scratch / sums.name, self._scratch / "overlay.json"
        copy.write_bytes(sums.read_bytes() if sums.is_file() else b"")
        overlay.write_text(json.dumps({"Replace": {str(sums): str(copy)}}))
        return overlay

    def _indexer(self) -> Path:
        """Returns the indexer, built once for each version of itself and of Go, whose go/types must know the syntax."""
        sources = [path.read_bytes() for path in sorted(_SOURCE.iterdir()) if path.suffix in (".go", ".mod")]
        host = [self.settings[name] for name in ("GOVERSION", "GOHOSTOS", "GOHOSTARCH")]
        name = f"go-indexer-{hashlib.sha256(repr((sources, host)).encode()).hexdigest()[:16]}"
        name += ".exe" if os.name == "nt" else ""
        with suppress(OSError, RuntimeError):  # there may be no home folder to write to
            cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "protocov"
            cache.mkdir(parents=True, exist_ok=True)
            return self._built(cache / name)
        return self._built(self._scratch / name)

    def _built(self, target: Path) -> Path:
        if target.is_file():
            return target
        # What the project builds for, and how, is no concern of the indexer's.
        plain = {"GOFLAGS": "-buildvcs=false", "GOWORK": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
        plain |= {"GOOS": self.settings["GOHOSTOS"], "GOARCH": self.settings["GOHOSTARCH"]}
        selected = shutil.which("go", path=Path(self.settings["GOROOT"], "bin")) or self._program
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            command = [selected, "build", "-o", str(Path(folder, target.name)), "."]
            done = subprocess.run(command, cwd=_SOURCE, env=os.environ | _OFFLINE | plain, capture_output=True)
            if done.returncode:
                raise InputError(
                    f"{selected} could not build protocov's indexer in {_SOURCE}: {_quoted(done.stderr)} "
                    "Check that it can build a program of yours."
                )
            return Path(folder, target.name).replace(target)

    def _run(self, *arguments: str) -> str:
        environment = os.environ | _OFFLINE | {"PWD": str(self.folder)}  # Go would keep a link in PWD unresolved
        try:
            done = subprocess.run([self._program, *arguments], cwd=self.folder, env=environment, capture_output=True)
        except OSError as error:
            raise InputError(f"{self._program} cannot be run: {error.strerror}. Install Go again.") from error
        if done.returncode:
            said = _quoted(done.stderr)
            advice = DOWNLOAD if is_undownloaded(said) else "Make `go list ./...` work there, and try again."
            raise InputError(f"Go cannot list the packages in {self.folder}: {said} {advice}")
        return done.stdout.decode(errors="replace")


def is_undownloaded(complaint: str) -> bool:
    return bool(re.search(r"GOPROXY=off|go\.sum|no required module|lookup disabled|toolchain not available", complaint))


def _quoted(output: bytes) -> str:
    lines = (line.strip() for line in output.decode(errors="replace").splitlines())
    wanted = [line.removeprefix("go: ") for line in lines if line and not line.startswith("go: downloading")]
    return " ".join(wanted[:_LINES_QUOTED]).rstrip(".") + "."


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, at = json.JSONDecoder(), 0
    while (at := text.find("{", at)) >= 0:
        found, at = decoder.raw_decode(text, at)
        yield found
