"""Modules that are in the checkout and that the command did not load."""

import importlib
import subprocess
import sys

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from protocov.analytics.store.reader import read_run
from protocov.codegen.pb2_source import embedded_file, files_of
from support import SHOP

AUDIT = (
    'syntax = "proto3"; package audit; message Entry { string who = 1; message Note {} map<string, string> tags = 2; }'
)
PROTO_PLUS = """
    import proto

    __protobuf__ = proto.module(package="books.v1", manifest={"Book"})

    class Book(proto.Message):
        class Page(proto.Message):
            text = proto.Field(proto.STRING, number=1)

        class Kind(proto.Enum):
            NOVEL = 0

    raise SystemExit("it must not be imported")
"""


def with_audit(project, folder):
    project.with_pb2().write("audit.proto", AUDIT)
    (project.path / folder).mkdir(parents=True)
    project.protoc(f"--python_out={folder}", "audit.proto")
    return project


def test_they_are_listed_without_being_imported(project):
    with_audit(project, "app/gen").write("app/books.py", PROTO_PLUS)
    project.write("app/broken_pb2.py", "DESCRIPTOR = pool.AddSerializedFile(b'\\xff')")
    project.write(".venv/library_pb2.py", (project.path / "app/gen/audit_pb2.py").read_bytes())
    project.run_script("import shop_pb2", options=["-o", "run"])
    run = read_run(project.path / "run")
    assert [(each.owner, each.path) for each in run.unloaded if not each.member] == [
        ("audit.Entry", "app/gen/audit_pb2.py"),
        ("audit.Entry.Note", "app/gen/audit_pb2.py"),
        ("books.v1.Book", "app/books.py"),
        ("books.v1.Book.Page", "app/books.py"),
    ]
    assert [schema.module_path for schema in run.schemas] == ["shop_pb2.py"]


@pytest.mark.parametrize(
    ("folder", "packages", "path", "module"),
    [
        ("myapp/gen", ["myapp", "myapp/gen"], "", "myapp.gen.audit_pb2"),
        ("src/corp/myapp/gen", ["src/corp/myapp/gen"], "src", "corp.myapp.gen.audit_pb2"),
        ("python/myapp", ["python/myapp"], "python", "myapp.audit_pb2"),
        ("generated", [], "generated", "audit_pb2"),
    ],
)
def test_a_suggestion_imports_a_module_by_its_real_name(project, folder, packages, path, module):
    with_audit(project, folder)
    for package in packages:
        project.write(f"{package}/__init__.py", "")
    project.run_script("import shop_pb2", options=["--schema", "audit.proto"], env={"PYTHONPATH": path})
    assert f"from {module} import Entry" in project.cli("gaps", "--all", "--format", "json").stdout
    project.shell(sys.executable, "-c", f"from {module} import Entry", env={"PYTHONPATH": path})


def test_a_module_reads_as_it_imports_also_once_it_is_formatted(project):
    text = project.with_pb2(SHOP + 'message Odd { string a = 1 [json_name = "\'\\"\\\\é"]; }').path / "shop_pb2.py"
    dump = "import shop_pb2, sys; sys.stdout.buffer.write(shop_pb2.DESCRIPTOR.serialized_pb)"
    expected = FileDescriptorProto.FromString(subprocess.check_output([sys.executable, "-c", dump], cwd=project.path))
    assert embedded_file(text) == expected
    if importlib.util.find_spec("ruff"):
        project.shell("ruff", "format", "--isolated", text)
        assert embedded_file(text) == expected


def test_a_module_is_found_in_the_projects_environment_without_running_it(project, monkeypatch):
    site_packages = ".venv/lib/python3.13/site-packages"
    with_audit(project, f"{site_packages}/library").write(".venv/pyvenv.cfg", "")
    project.write(f"{site_packages}/library/__init__.py", "raise SystemExit('it must not be imported')")
    project.write(
        "log.proto",
        'syntax = "proto3"; import "audit.proto"; import "shop.proto"; message Log { audit.Entry entry = 1; }',
    )
    project.protoc(f"--python_out={site_packages}/library", "log.proto")
    monkeypatch.chdir(project.path)
    (file,) = files_of("library.log_pb2")
    assert file.message_types_by_name["Log"].fields[0].message_type.full_name == "audit.Entry"
    assert [each.name for each in files_of("library")] == ["audit.proto", "log.proto"]
    assert files_of("no.such_pb2") == []
