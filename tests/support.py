"""A scratch project, and the ways that tests drive protocov in it."""

import contextlib
import csv
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner

from protocov.cli.main import cli

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
SHOP = (FIXTURES / "shop.proto").read_text()
PARCEL = FIXTURES / "parcel"
# `.ci/run` has the probe's tests measure other versions too, with a protoc whose code their protobuf can load.
PYTHON = os.environ.get("MEASURED_PYTHON", sys.executable)
PROTOC = (os.environ.get("PROTOC_PYTHON", sys.executable), "-m", "grpc_tools.protoc")
PYTEST = (PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:dash")
PROTOCOV = (sys.executable, "-m", "protocov.cli")
QUICK = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def environment(**extra):
    """Without what tells programs that they run in CI or in a test, which changes what tox and protocov do."""
    inherited = {key: value for key, value in os.environ.items() if not re.match("PYTEST_|GITHUB_|CI$", key)}
    return {**inherited, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"], **extra}


def require(found, what):
    """Skips where a tool is missing, except in CI, which installs them all."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")
    return found


def table(path, delimiter="\t"):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter, quoting=csv.QUOTE_NONE))


class Project:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        (path / "protocov.toml").touch()

    def write(self, name, text):
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return target

    def shell(self, *command, status=0, cwd="", env=None, **options):
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.path / cwd,
            env=environment(**env or {}),
            capture_output=True,
            text=True,
            timeout=900,
            **options,
        )
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result

    def run(self, *command, options=(), **how):
        """`protocov run`, in a process of its own."""
        return self.shell(*PROTOCOV, "run", *options, "--", *command, **how)

    def run_script(self, text, **how):
        self.write("script.py", text)
        return self.run(PYTHON, "script.py", **how)

    def cli(self, *arguments, status=0, env=None):
        """Any other command, in this process, which is quicker. A traceback fails the test."""
        with contextlib.chdir(self.path):
            result = CliRunner(env={"GITHUB_ACTIONS": None, **(env or {})}).invoke(
                cli, list(map(str, arguments)), catch_exceptions=False
            )
        assert status is None or result.exit_code == status, result.output
        return result

    def error(self, *arguments):
        return self.cli(*arguments, status=2).stderr

    def report(self, *arguments):
        return json.loads(self.cli("report", *arguments, "--format", "json").stdout)

    def fields(self, fact, *arguments, source=None):
        found = (each for each in self.report(*arguments)["fields"] if each[fact] and source in (None, each["source"]))
        return {f"{each['message'].rpartition('.')[2]}.{each['field']}" for each in found}

    def seen(self, *arguments):
        return {each["value"] for each in self.report(*arguments)["enum_values"] if each["seen"]}

    def protoc(self, *arguments):
        self.shell(*PROTOC, "-I.", *arguments)

    def with_pb2(self, schema=SHOP, name="shop.proto"):
        self.write(name, schema)
        self.protoc("--python_out=.", name)
        shutil.rmtree(self.path / "__pycache__", ignore_errors=True)
        return self

    def with_builders(self, schema=SHOP):
        self.write("shop.proto", schema)
        self.cli("generate", "shop.proto", "--out", "gen")
        return self

    def load(self, *arguments):
        """Generates a package with a name of its own, and returns a function that imports its modules."""
        package = f"gen_{uuid.uuid4().hex}"
        self.cli("generate", *arguments, "--out", package)
        return lambda module: self.imported(f"{package}.{module}")

    def imported(self, module):
        sys.path.insert(0, str(self.path))
        try:
            importlib.invalidate_caches()
            return importlib.import_module(module)
        finally:
            sys.path.remove(str(self.path))
