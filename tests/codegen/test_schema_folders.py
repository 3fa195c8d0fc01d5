"""Which files a folder stands for. In a buf workspace, the truth is `buf ls-files`."""

import random
import sys
from pathlib import Path

import pytest

from protocov.codegen.compiler import run_buf
from protocov.codegen.schema import load_schema

BROKEN = 'syntax = "proto3"; import "missing.proto";'
FOLDERS = ["", "a", "a/old", "a/older", "a/v1", "a/v1/x", "a/.hidden", "b", "b/old", "b/v1", "c/d", "c/d/e", "loose"]
WORKSPACES = {
    "v2": {"buf.yaml": "version: v2\nmodules:\n- path: a\n  excludes: [a/old, a/v1/x]\n- path: b\n- path: c/d\n"},
    "v2 with includes": {"buf.yaml": "version: v2\nmodules:\n- path: a\n  includes: [a/v1]\n  excludes: [a/v1/x]\n"},
    "v2 with one path twice": {
        "buf.yaml": "version: v2\nmodules:\n- {path: ., includes: [b]}\n- {path: ., includes: [c], excludes: [c/d/e]}\n"
    },
    "v2 without modules": {"buf.yaml": "version: v2\n"},
    "v2 saved on Windows": {"buf.yaml": '\ufeffversion: "v2"\r\nmodules:\r\n- path: ./a/\r\n  excludes: [a/old/]\r\n'},
    "v1": {"buf.yaml": "version: v1\nbuild:\n  excludes: [a/old, c]\n"},
    "v1 workspace": {
        "buf.work.yaml": "version: v1\ndirectories: [a, b]\n",
        "a/buf.yaml": "version: v1\nbuild:\n  excludes: [old]\n",
        "c/buf.yaml": "version: v1\n",
    },
}


def proto(name, *imports):
    return f'syntax = "proto3"; message {name} {{ int32 x = 1; }}' + "".join(f'import "{each}";' for each in imports)


def counted(*arguments):
    schema = load_schema(list(map(str, arguments)))
    return {schema.paths[name] for name in schema.named}


def built_by_buf(workspace, folder="."):
    result = run_buf(workspace, "ls-files", folder)
    assert result.returncode == 0, result.stderr
    return {workspace / name for name in result.stdout.decode().splitlines()}


def fill(project, settings, below=""):
    for at, folder in enumerate(FOLDERS):
        project.write(Path(below, folder, f"m{at}.proto"), proto(f"M{at}"))
    for name, text in settings.items():
        project.write(Path(below, name), text.encode())
    return project.path / below


@pytest.mark.parametrize("kind", WORKSPACES)
def test_a_workspace_stands_for_the_files_that_buf_builds(project, kind):
    workspace = fill(project, WORKSPACES[kind], "api")
    expected = built_by_buf(workspace)
    for path in set(workspace.rglob("*.proto")) - expected:
        path.write_text(BROKEN)
    assert counted(workspace) == counted(project.path) == expected
    for folder in {path.parent for path in expected}:
        assert counted(folder) == {path for path in expected if path.is_relative_to(folder)}


@pytest.mark.parametrize("seed", range(5))
def test_random_excludes_agree_with_buf(project, seed):
    excludes = random.Random(seed).sample(["a/old", "a/older", "a/v1", "a/.hidden", "b/v1", "c/d/e", "loose"], 3)
    workspace = fill(project, {"buf.yaml": f"version: v2\nmodules:\n- path: .\n  excludes: {excludes}\n"})
    assert counted(workspace) == built_by_buf(workspace)


def test_links_are_followed_as_buf_follows_them(project):
    project.write("api/buf.yaml", "version: v2\n")
    project.write("shared/b.proto", proto("B"))
    (project.path / "api/linked").symlink_to("../shared")
    (project.path / "api/circle").symlink_to(".")
    assert counted(project.path / "api") == built_by_buf(project.path / "api") == {project.path / "api/linked/b.proto"}


@pytest.mark.parametrize("kind", ["v2", "v1 workspace"])
@pytest.mark.parametrize("argument", ["a", "a/v1", "a/v1/m4.proto"])
def test_a_module_imports_from_the_others_which_do_not_count(project, kind, argument):
    workspace = fill(project, WORKSPACES[kind])
    project.write("a/v1/m4.proto", proto("M4", "old/m8.proto", "m1.proto"))
    project.write("a/old/m8.proto", BROKEN)
    assert counted(workspace / argument) == {
        path for path in built_by_buf(workspace, "a") if path.is_relative_to(workspace / argument)
    }


def test_a_folder_that_buf_leaves_out_can_still_be_named(project):
    workspace = fill(project, WORKSPACES["v2"])
    assert counted(workspace / "a/old", workspace / "loose") == {
        workspace / "a/old/m2.proto",
        workspace / "loose/m12.proto",
    }


def test_settings_that_buf_cannot_read_are_named(project):
    fill(project, {"buf.yaml": "version: v2\nmodulez: []\n"})
    error = project.error("generate", ".", "--out", "gen")
    assert "buf cannot read its settings" in error and "modulez" in error and len(error.splitlines()) == 1


@pytest.mark.parametrize("settings", ["", "buf.yaml"])
def test_environments_and_build_output_do_not_count(project, settings):
    project.with_pb2(proto("Order"))
    marks = ("venv/pyvenv.cfg", "conda/conda-meta/history", "java/pom.xml", "kt/build.gradle.kts", "vendor/modules.txt")
    copies = ("venv/include", "conda/include", "web/node_modules/x", "deps/site-packages", "build/lib", "vendor/x")
    for name in filter(None, (*marks, settings)):
        project.write(name, "version: v2")
    for folder in (*copies, "java/target/classes", "kt/build/resources", "kt/app/build/extracted-include-protos"):
        project.write(f"{folder}/shop.proto", BROKEN)
    for at, folder in enumerate(("target", "build/v1", "api/vendor", "env")):
        project.write(f"{folder}/own.proto", proto(f"Own{at}"))
    project.run(sys.executable, "-c", "import shop_pb2; shop_pb2.Order(x=1)", options=["--schema", "."])
    assert {each["message"] for each in project.report()["fields"]} == {"Order", "Own0", "Own1", "Own2", "Own3"}


def test_a_librarys_file_can_be_imported_or_named(project):
    own = project.write("own.proto", proto("Own", "money/money.proto"))
    library = project.write("node_modules/pay/protos/money/money.proto", proto("Money"))
    assert counted(project.path) == {own}
    assert counted(project.path / "node_modules/pay") == {library}
