"""A project's own virtual environment, which has never heard of protocov."""

import importlib.util
import sys
import venv
from pathlib import Path

PYTEST_NEEDS = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "attr", "tomli")


class Environment:
    def __init__(self, path, *packages):
        """The packages are linked from ours, which is quick and needs no network."""
        venv.create(path, symlinks=True)
        self.path = path
        self.python = path / "bin" / "python"
        self.site_packages = path / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
        for name in packages:
            if spec := importlib.util.find_spec(name):
                origin = Path(spec.origin)
                source = origin.parents[name.count(".")] if origin.stem == "__init__" else origin
                for each in (source, *source.parent.glob(f"{name}-*.dist-info")):
                    (self.site_packages / each.name).symlink_to(each)

    def write(self, name, text):
        target = self.site_packages / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)

    def script(self, name, text, flags=""):
        script = self.path / "bin" / name
        script.write_text(f"#!{self.python}{flags}\n{text}\n")
        script.chmod(0o755)
        return script


def with_pytest(path, *more):
    environment = Environment(path, "google.protobuf", *PYTEST_NEEDS, *more)
    environment.pytest = environment.script("pytest", "import pytest; raise SystemExit(pytest.main())")
    return environment
