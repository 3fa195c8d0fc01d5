"""What pyproject.toml cannot express: packages found below a name that no folder has, and a .pth file beside them."""

from setuptools import Command, Distribution, find_packages, setup

HOOK = "collectors/probe/boot/protocov.pth"
CODE = find_packages(include=["analytics*", "cli*", "codegen", "collectors*", "dashboard*"])
PACKAGES = [f"protocov.{name}" for name in (*CODE, "collectors.probe.boot", "data", "protos")]


class InstallHook(Command):
    """Stands in for install_data, the one step that both wheels and editable installs run."""

    def initialize_options(self):
        self.install_dir = None

    def finalize_options(self):
        self.set_undefined_options("install", ("install_lib", "install_dir"))

    def run(self):
        self.mkpath(self.install_dir)
        self.copy_file(HOOK, self.install_dir)


class WithHook(Distribution):
    def has_data(self):
        """What an editable install asks, where a wheel asks has_data_files."""
        return True


setup(packages=PACKAGES, data_files=[("", [HOOK])], distclass=WithHook, cmdclass={"install_data": InstallHook})
