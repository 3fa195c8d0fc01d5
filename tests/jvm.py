"""Real JaCoCo reports of the Java that protoc really generates.

To try another version of protobuf, put its protoc on PATH and its Java runtime's class path in PROTOBUF_JAVA.
"""

import os
import shutil
from pathlib import Path

from support import FIXTURES, require

JAVA = FIXTURES / "java"
_JARS = Path("/usr/share/java")
RUNTIME = Path(os.environ.get("PROTOBUF_JAVA", _JARS / "protobuf.jar"))
_LIBRARIES = [RUNTIME, *(_JARS / f"{name}.jar" for name in ("org.jacoco.core", "org.jacoco.report", "asm-all"))]
_QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class Jvm:
    """Each of `speed`, `small` and `lite` is a Java package, with the same schemas generated in that way."""

    WAYS = ("speed", "small", "lite")

    def __init__(self, project):
        require_java()
        self.project = project
        for folder in ("src", "classes", "tools", "reports"):
            (project.path / folder).mkdir()
        for way in self.WAYS:
            self._generate(way)
        self._javac("tools", JAVA / "Measure.java")
        self._javac("classes", *(project.path / "src").rglob("*.java"))

    def measure(self, programs):
        """`programs` holds, by class name, the source of each. Each of their methods gets a report."""
        self._javac(
            "classes",
            *(self.project.write(f"src/{name.replace('.', '/')}.java", text) for name, text in programs.items()),
        )
        self.project.shell("java", *_QUICK_START, "-cp", _path("tools"), "Measure", "classes", "reports", *programs)

    def _generate(self, way):
        for name in ("kinds2.proto", "kinds3.proto"):
            mode = {"speed": "SPEED", "small": "CODE_SIZE", "lite": "LITE_RUNTIME"}[way]
            options = f'option java_package = "{way}"; option optimize_for = {mode};'
            self.project.write(f"{way}/{name}", (JAVA / name).read_text() + options)
            self.project.shell("protoc", f"-I{way}", f"--java_out={'lite:' if way == 'lite' else ''}src", name)

    def _javac(self, output, *sources):
        javac(self.project, output, *sources)


def require_java():
    tools = all(map(shutil.which, ("protoc", "javac"))) and all(map(os.path.exists, _LIBRARIES))
    require(tools, "protoc, a JDK, libprotobuf-java or libjacoco-java")


def javac(project, output, *sources, flags=("-g",)):
    # JaCoCo 0.8.6 reads no newer class files than Java 14's.
    options = (*(f"-J{each}" for each in _QUICK_START), "--release", "11", *flags, "-nowarn", "-proc:none")
    project.shell("javac", *options, "-cp", _path("classes"), "-d", output, *sources)


def program(name, methods, imports=""):
    package, _, simple_name = name.partition(".")
    bodies = (f"public static void {method}() throws Exception {{\n{body}\n}}" for method, body in methods.items())
    return "\n".join((f"package {package};", imports, f"public class {simple_name} {{", *bodies, "}"))


def _path(folder):
    return os.pathsep.join(map(str, [folder, *_LIBRARIES]))
