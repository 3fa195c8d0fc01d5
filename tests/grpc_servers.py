"""The depot's service on gRPC's own libraries for Node, Go and Java. The programs are in fixtures/servers."""

import contextlib
import os
import shutil
import subprocess

from golang import go, plugin
from support import FIXTURES, Project, environment, require

DEPOT = ("depot.proto", "depot_types.proto")


class Server:
    def __init__(self, language, folder):
        self.project = Project(shutil.copytree(FIXTURES / "servers" / language, folder / language))
        for name in DEPOT:
            shutil.copy(FIXTURES / "depot" / name, self.project.path)
        self._command = getattr(self, f"_build_{language}")()

    @contextlib.contextmanager
    def serving(self, address="127.0.0.1:0", age=0, protos=DEPOT, **variables):
        """Yields the server's address. It sends GOAWAY on a connection that is `age` milliseconds old."""
        command = [*self._command, address, str(age), *protos]
        options = {"cwd": self.project.path, "env": environment(**variables), "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **options) as process:
            try:
                port = process.stdout.readline()
                yield address if address.startswith("unix:") else f"127.0.0.1:{int(port)}"
            finally:
                process.kill()

    def _build_node(self):
        require(shutil.which("npm"), "Node, with npm,")
        options = "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"
        require(not self.project.shell("npm", "install", *options, status=None).returncode, "What npm must download")
        return ["node", "server.js"]

    def _build_go(self):
        for name in ("go.mod", "go.sum"):
            shutil.copy(FIXTURES / "go" / name, self.project.path)
        packages = ",".join(f"M{name}=example.com/app/pb" for name in DEPOT)
        for name in ("go", "go-grpc"):
            generator = f"--plugin=protoc-gen-{name}={plugin(name)}"
            self.project.protoc(generator, f"--{name}_out=module=example.com/app,{packages}:.", *DEPOT)
        go(self.project.path, "build", "-buildvcs=false", "-o", "server")
        return [self.project.path / "server"]

    def _build_java(self):
        require(all(map(shutil.which, ("mvn", "javac"))), "Maven, with a JDK,")
        for name in DEPOT:
            self.project.write(f"src/main/protobuf/{name}", (self.project.path / name).read_text())
        built = self.project.shell("mvn", "-B", "-q", "compile", "dependency:copy-dependencies", status=None)
        require("Could not transfer" not in built.stdout, "What Maven needs to download")
        assert built.returncode == 0, built.stdout
        return ["java", "-XX:TieredStopAtLevel=1", "-cp", f"target/classes{os.pathsep}target/dependency/*", "Main"]
