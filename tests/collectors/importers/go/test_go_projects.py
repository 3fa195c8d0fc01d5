"""The shapes that Go projects have, and what goes wrong with them."""

import os
import shutil

import pytest

from golang import Module
from support import PROTOCOV, require

READS = 'package {}\n\nimport "example.com/app/pb"\n\nfunc {}(order *pb.Order) string {{\n\treturn order.GetId()\n}}\n'
TEST = 'package {}\n\nimport "testing"\n\nfunc Test(*testing.T) {{ Id(nil) }}\n'


@pytest.fixture
def module(tmp_path):
    module = Module(tmp_path / "my app")
    module.write("app.go", READS.format("app", "Id"))
    module.write("app_test.go", TEST.format("app"))
    return module


def files_with_sites(module):
    return {file: ran for (file, *_), ran in module.sites().items()}


def contents(module):
    return {
        path: path.read_bytes() for path in module.path.rglob("*") if path.is_file() and ".protocov" not in path.parts
    }


def add_second_module(module):
    declared = (module.path / "go.mod").read_text().replace("example.com/app", "example.com/second")
    module.write("second/go.mod", declared + "require example.com/app v0.0.0\nreplace example.com/app => ../\n")
    module.write("second/second.go", READS.format("second", "Id"))
    module.write("second/second_test.go", TEST.format("second"))
    shutil.copy(module.path / "go.sum", module.path / "second")


def test_a_workspace_is_read_whole_and_left_as_it_was(module):
    add_second_module(module)
    module.go("work", "init", ".", "second")
    module.cover(".", "./second")
    before = contents(module)
    module.shell(*PROTOCOV, "import", "../cover.out", cwd="second")
    assert files_with_sites(module) == {"app.go": True, "second/second.go": True}
    assert contents(module) == before


def test_a_workspace_gets_no_checksums(module):
    module.go("work", "init", ".")
    (module.path / "go.sum").unlink()
    before = contents(module)
    assert "go mod download" in module.error("audit")
    assert contents(module) == before


def test_modules_without_a_workspace(module):
    add_second_module(module)
    module.cover(".")
    module.go("test", "-C", "second", "-coverprofile=cover.out")
    module.cli("import")
    assert files_with_sites(module) == {"app.go": True, "second/second.go": True}
    assert "second" in module.cli("audit").stderr
    assert files_with_sites(module) == {"app.go": None}


def test_a_vendored_schema_counts_as_far_as_it_is_used(module):
    add_second_module(module)
    module.write("second/protocov.toml", "")
    module.go("-C", "second", "mod", "vendor")
    module.path /= "second"
    module.cli("audit", env={"GOMODCACHE": str(module.path / "empty")})
    assert files_with_sites(module) == {"second.go": None}
    assert {each["message"] for each in module.report()["fields"]} == {"shop.v1.Order"}


def test_build_tags_come_from_goflags_or_from_the_profile(module):
    module.write("extra.go", "//go:build extra && !windows\n\n" + READS.format("app", "Extra"))
    assert "extra.go" in module.cli("audit").stderr
    assert files_with_sites(module) == {"app.go": None}
    module.cli("audit", env={"GOFLAGS": "-tags=extra"})
    assert files_with_sites(module) == {"app.go": None, "extra.go": None}
    module.cover("-tags=extra", ".")
    module.cli("import")
    assert files_with_sites(module) == {"app.go": True, "extra.go": False}


def test_a_package_that_is_all_behind_a_tag(module):
    module.write("extra/extra.go", "//go:build extra\n\n" + READS.format("extra", "Id"))
    module.write("extra/extra_test.go", "//go:build extra\n\n" + TEST.format("extra"))
    module.write("generate.go", "//go:build ignore\n\n" + READS.format("main", "Id"))
    assert "leave out extra/extra.go, which" in module.cli("audit").stderr
    module.cover("-tags=extra", "./...")
    module.cli("import")
    assert files_with_sites(module) == {"app.go": True, "extra/extra.go": True}


def test_a_baseline_is_not_passed_without_its_build_tags(module):
    module.write("extra.go", "//go:build extra\n\n" + READS.format("app", "Extra"))
    module.cli("audit", env={"GOFLAGS": "-tags=extra"})
    module.cli("check", "--update-baseline", "baseline.txt")
    module.cli("audit")
    assert "did not look at extra.go" in module.error("check", "--baseline", "baseline.txt")


def test_a_module_is_the_root_where_nothing_else_is(module):
    (module.path / "protocov.toml").unlink()
    module.shell(*PROTOCOV, "audit", cwd="pb")
    assert files_with_sites(module) == {"app.go": None}


def test_a_profile_from_another_system(module):
    module.write("app_plan9.go", READS.format("app", "Other"))
    module.cover(".")
    profile = (module.path / "cover.out").read_text()
    module.write("cover.out", profile + profile.replace("app.go", "app_plan9.go").replace("5.33", "5.36"))
    assert "Set GOOS" in module.cli("import").stderr
    assert module.report()["run"]["partial"] == "could not read app_plan9.go"
    module.cli("import", env={"GOOS": "plan9"})
    assert files_with_sites(module) == {"app.go": True, "app_plan9.go": True}


def test_cgo(module):
    require(shutil.which("gcc"), "gcc")
    module.write(
        "native.go",
        """
        package app

        // typedef struct { int count; } stock;
        // static stock twice(int x) { stock s = {2 * x}; return s; }
        import "C"
        import "example.com/app/pb"

        var Item = Twice(&pb.Order_Item{})

        func Twice(item *pb.Order_Item) *pb.Order_Item {
            stock := C.twice(C.int(item.Quantity)) // read quantity=yes
            return &pb.Order_Item{Quantity: int32(stock.count)} // write quantity=yes
        }
        """,
    )
    module.cover(".")
    module.cli("import")
    assert module.report()["run"]["partial"] is None
    assert module.marked("native.go").items() < module.sites().items()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("package broken\nfunc F() { missing() }", "does not compile: broken/broken.go:2:12: undefined: missing"),
        ("package broken\nfunc F( {", "does not compile: broken/broken.go:2:9"),
        ("packet broken", "does not compile: broken/broken.go:1:1"),
        ('package broken\nimport _ "example.com/app/broken"', "import cycle"),
        ('package broken\nimport _ "example.org/absent"', "go mod download"),
    ],
)
def test_no_gate_passes_on_a_package_that_cannot_be_read(module, code, said):
    module.cover(".")
    for command in ("audit", "import"):
        module.cli(command)
        module.cli("check", "--update-baseline", f"{command}.txt")
    module.write("broken/broken.go", code)
    for command in ("audit", "import"):
        warning = module.cli(command).stderr
        assert warning.count("Could not read example.com/app/broken") == 1 and said in warning
        assert module.report()["run"]["partial"] == "could not read example.com/app/broken"
        assert "could not read" in module.error("check", "--baseline", f"{command}.txt")
        assert "could not read" in module.error("check")
    assert "could not read" in module.error("check", "--fail-under", "10")
    assert "could not read" in module.error("check", "--min", "site=10")


def test_modules_that_are_not_downloaded(module, tmp_path):
    before = contents(module)
    error = module.cli("audit", status=2, env={"GOMODCACHE": str(tmp_path / "empty"), "GOFLAGS": "-mod=mod"}).stderr
    assert error.count("go mod download") == 1 and "google.golang.org/protobuf" in error
    assert contents(module) == before and not list(tmp_path.glob("empty/**/*.zip"))


def test_go_mod_is_not_tidied(module):
    module.write("go.mod", "module example.com/app\ngo 1.25.0\n")
    before = contents(module)
    assert "go mod tidy" in module.cli("audit", status=2, env={"GOFLAGS": "-mod=mod"}).stderr
    assert contents(module) == before


def test_a_broken_go_mod(module):
    module.write("go.mod", "module example.com/app\nrequire (")
    assert "go.mod:" in module.error("audit")


def test_a_module_without_messages(module):
    for path in (module.path / "pb").iterdir():
        path.unlink()
    module.write("app.go", "package app")
    assert "declares or uses a protobuf message" in module.error("audit")


def test_none_of_the_projects_code_runs(module):
    module.write("init.go", 'package app\nimport "os"\nfunc init() { os.WriteFile("ran", nil, 0o600) }')
    module.cli("audit")
    assert not (module.path / "ran").exists()


def test_the_indexer_is_built_once(module, tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "GOCACHE": module.go("env", "GOCACHE").strip()}
    module.cli("audit", env=cache)
    (built,) = (tmp_path / "cache" / "protocov").iterdir()
    when = built.stat().st_mtime_ns
    module.cli("audit", env=cache)
    assert built.stat().st_mtime_ns == when
    module.cli("audit", env=cache | {"XDG_CACHE_HOME": os.devnull})


def test_no_go(project):
    project.write("go.mod", "module example.com/app")
    assert "There is no `go` on the PATH" in project.cli("audit", status=2, env={"PATH": str(project.path)}).stderr


def test_an_old_go(project):
    project.write("go.mod", "module example.com/app")
    project.write("bin/go", '#!/bin/sh\necho \'{"GOVERSION": "go1.19.8"}\'').chmod(0o755)
    assert (
        "is go1.19.8, and protocov needs Go 1.23"
        in project.cli("audit", status=2, env={"PATH": str(project.path / "bin")}).stderr
    )
