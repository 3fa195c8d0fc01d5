"""Real cover profiles, against `go tool cover` and against programs that print what they evaluate."""

import random
import re

import pytest

from golang import Module
from stored_runs import gaps

CODE = """
    package app

    import "example.com/app/pb"

    var Default = &pb.Buyer{Name: "x"} // write name=yes
    var Later = func(b *pb.Buyer) string { return b.City } // read city=no

    func Arms(order *pb.Order) {
        switch order.Payment.(type) {
        case *pb.Order_Card: // read card=yes
        case *pb.Order_Voucher: // read voucher=no
            println()
        }
    }

    func AfterALiteral(name func(func()) string) *pb.Buyer {
        return &pb.Buyer{
            Name: name(func() {}), // write name=yes
            City: "x", // write city=yes
        }
    }

    func Conditions(b *pb.Buyer) bool {
        if b == nil || b.Name == "x" { // read name=yes
            return b.Email == "" // read email=no
        } else if b.Phone == "" && b.City == "" { // read phone=yes, read city=yes
            println()
        }
    again:
        for b.Fax != "" { // read fax=yes
            goto again
        }
        return b != nil || b.Email == "" // read email=unknown
    }

    type Box[T any] struct{}

    func (*Box[T]) Never(b *pb.Buyer) { b.Name = "" } // write name=no
"""
TESTS = """
    package app_test

    import ("testing"; "example.com/app"; "example.com/app/other"; "example.com/app/pb")

    func TestArms(*testing.T) { app.Arms(&pb.Order{GiftNote: "x", Payment: &pb.Order_Card{}}); other.Id(nil) }
    func TestRest(*testing.T) { app.AfterALiteral(func(func()) string { return "" }); app.Conditions(&pb.Buyer{}) }
"""
OTHER = 'package other\n\nimport "example.com/app/pb"\n\nfunc Id(order *pb.Order) string {\n\treturn order.GetId()\n}\n'
OTHERS_SITE = ("other/other.go", 6, "read", "id")


@pytest.fixture
def module(tmp_path):
    module = Module(tmp_path / "app")
    for name, text in {"app.go": CODE, "app_test.go": TESTS, "other/other.go": OTHER}.items():
        module.write(name, text)
    return module


def assert_counts_are_gos(module, profile="cover.out"):
    *lines, total = module.go("tool", "cover", f"-func={profile}").splitlines()
    expected = {
        (name, int(line)): share
        for name, line, share in re.findall(r"app/(\S+):(\d+):\s+\S+\s+(\S+)%", "\n".join(lines))
    }

    def percent(counter):
        return f"{100 * counter['covered'] / max(1, counter['covered'] + counter['missed']):.1f}"

    report, nothing = module.report(), {"missed": 0, "covered": 0}
    found = {
        (each["file"], each["line"]): percent(each["counters"].get("statement", nothing)) for each in report["methods"]
    }
    assert found == expected
    assert total.endswith(f"\t{percent(report['totals']['statement'])}%")


@pytest.mark.parametrize("mode", ["set", "count", "atomic"])
def test_each_mode_with_coverpkg(module, mode):
    module.cover(f"-covermode={mode}", "-coverpkg=./...", "./...")
    module.cli("import", "cover.out")
    assert module.sites() == module.marked("app.go") | {OTHERS_SITE: True}
    assert_counts_are_gos(module)


def test_what_no_profile_covers_is_unknown(module):
    module.cover(".")
    assert "does not cover other/other.go" in module.cli("import").stderr
    assert module.sites() == module.marked("app.go") | {OTHERS_SITE: None}
    assert not any(each["function"] == "Id" and each["kind"] == "site" for each in gaps(module, "--all"))
    # No profile covers a test.
    facts = {each["field"]: (each["written"], each["read"]) for each in module.report()["fields"]}
    assert (facts["gift_note"], facts["labels"], facts["id"]) == ((None, False), (False, False), (False, None))


def test_several_profiles_are_one(module):
    module.cover("-coverpkg=./...", "./...", profile="whole.txt")
    module.cover("-run=Arms", "-coverpkg=./...", ".", profile="a.out")
    module.cover("-run=Rest", "-covermode=count", ".", profile="other/b.out")
    module.cli("import", "whole.txt", "-o", "whole")
    (module.path / "whole.txt").unlink()
    module.cli("import", "-o", "found")
    module.write("joined", (module.path / "a.out").read_bytes() + (module.path / "other/b.out").read_bytes())
    module.cli("import", "joined", "-o", "one")
    for run in ("found", "one"):
        assert module.sites(run) == module.sites("whole")
        assert module.report(run)["totals"] == module.report("whole")["totals"]


def test_a_profile_of_files_and_not_packages(module):
    module.write("other/other_test.go", 'package other\nimport "testing"\nfunc Test(*testing.T) { Id(nil) }')
    module.cover("other/other.go", "other/other_test.go")
    module.cli("import")
    assert module.sites()[OTHERS_SITE] is True


def test_blocks_that_leave_out_braces_and_blank_lines(module):
    """As cmd/cover writes them after Go 1.26."""
    module.write("other/other.go", OTHER.replace("\treturn", "\tprintln()\n\n\treturn").encode() + b"func Empty() {}\n")
    blocks = ("6.2,7.1 2 1", "8.2,9.1 2 1", "10.15,10.15 0 0")
    module.write("cover.out", "mode: set\n" + "".join(f"example.com/app/other/other.go:{each}\n" for each in blocks))
    module.cli("import")
    assert module.sites()["other/other.go", 8, "read", "id"] is True
    assert_counts_are_gos(module)


def test_files_as_windows_saves_them(module):
    module.cover("-coverpkg=./...", "./...")
    module.cli("import", "-o", "plain")
    for name in ("cover.out", "app.go", "pb/shop.pb.go", "pb/shop.proto"):
        module.write(name, b"\xef\xbb\xbf" + (module.path / name).read_bytes().replace(b"\n", b"\r\n"))
    module.cli("import", "-o", "windows")
    assert module.report("windows") | {"run": None} == module.report("plain") | {"run": None}


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda text: "// A new line.\n" + text, "do not fit other/other.go at line 5"),
        (lambda text: text.replace("\treturn", "\tprintln()\n\treturn"), "do not fit other/other.go at line 7"),
        (lambda text: text + "\nfunc New() {\n\tprintln()\n}\n", "do not fit other/other.go at line 10"),
        (None, "there is no example.com/app/other/other.go"),
    ],
)
def test_a_profile_of_other_source_is_refused(module, edit, said):
    module.cover("-coverpkg=./...", "./...")
    if edit:
        module.write("other/other.go", edit(OTHER).encode())
    else:
        (module.path / "other/other.go").rename(module.path / "other/moved.go")
    error = module.error("import", "cover.out")
    assert "cover.out is a profile of other source" in error and said in error and "go test" in error


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (b"", "lists no code"),
        (b"mode: set\n", "lists no code"),
        (b"mode: set\nexample.com/app/app.go:1.1,2.2 1 1\nexample.com/app/app.go:3.1,", "cover.out:3: "),
        (b"mode: set\n\xff\x00", "cover.out:2: "),
        (b"mode: set\nexample.org/else/a.go:1.1,2.2 1 1\n", "it covers example.org/else/a.go"),
        (b"mode: set\nexample.com/app/app.go:900.1,999.2 1 1\n", "do not fit app.go"),
        (None, "cover.out cannot be read"),
    ],
)
def test_bad_profiles(module, text, said):
    if text is not None:
        module.write("cover.out", text)
    assert said in module.error("import", "cover.out")


def test_no_profile_to_find(module):
    assert "go test -coverpkg=./... -coverprofile=cover.out" in module.error("import")


def test_lines_that_a_comment_renumbers_are_unknown(module):
    module.write("other/other.go", OTHER.replace("func Id", "//line other.y:100\nfunc Id").encode())
    module.cover("-coverpkg=./...", "./...")
    module.cli("import")
    assert module.sites() == module.marked("app.go") | {("other/other.go", 7, "read", "id"): None}


class RandomCode:
    """Each site is on a line of its own, inside a call that prints the line if it is evaluated."""

    def __init__(self, seed):
        self.random, self.labels = random.Random(seed), 0

    def site(self):
        return f"\nsaw(@, m.Name, {self.random.choice(['true', 'false'])})"

    def condition(self, depth=2):
        if not depth or self.random.random() < 0.4:
            return self.site()
        return self.random.choice(["({} && {})", "({} || {})", "!({} && {})", "({} != {})"]).format(
            self.condition(depth - 1), self.condition(depth - 1)
        )

    def block(self, depth):
        statements = [self.statement(depth) for _ in range(self.random.randrange(4) if depth else 0)]
        return "\n".join(statements + ["return"] * (self.random.random() < 0.15)) + "\n"

    def statement(self, depth):
        self.labels += 1
        shape = self.random.choice(
            [
                "_ = C",
                "if C {\nB}",
                "if C {\nB} else {\nB}",
                "if C {\nB} else if C {\nB}",
                "if x := C; x {\nB}",
                "switch {\ncase C:\nBcase C, C:\nBdefault:\nB}",
                "switch {\ncase C:\nfallthrough\ncase C:\nB}",
                "for i := 0; i < 2 && C; i, _ = i+1, C {\nB}",
                f"l{self.labels}:\nfor range 2 {{\nif C {{\ncontinue l{self.labels}\n}}\nB}}",
                "{\nB}",
                "_ = []any{func() {\nB}, C}",
                "func() {\nB}()",
                "select {\ncase make(chan bool) <- C:\nBdefault:\nB}",
            ]
        )
        return re.sub("[BC]", lambda match: self.block(depth - 1) if match[0] == "B" else self.condition(), shape)


def test_random_code_ran_as_it_says(tmp_path):
    module, code = Module(tmp_path), RandomCode(seed=23)
    functions = [f"func F{number}(m *pb.Buyer) {{\n{code.block(3)}}}\n" for number in range(150)]
    lines = "".join(['package app\nimport "example.com/app/pb"\n', *functions]).splitlines()
    module.write("app.go", "\n".join(line.replace("@", str(number)) for number, line in enumerate(lines, 1)))
    module.write(
        "saw.go", 'package app\nfunc saw(line int, _ string, result bool) bool { println("saw", line); return result }'
    )
    calls = "\n".join(f"F{number}(&pb.Buyer{{}})" for number in range(140))
    module.write(
        "app_test.go", f'package app\nimport ("testing"; "example.com/app/pb")\nfunc Test(*testing.T) {{\n{calls}\n}}'
    )
    evaluated = set(map(int, re.findall(r"saw (\d+)", module.cover("-v", "."))))
    module.cli("import")
    ran = {line: verdict for (_, line, _, _), verdict in module.sites().items()}
    assert set(ran) == {number for number, line in enumerate(lines, 1) if "@" in line}
    assert [line for line, verdict in ran.items() if verdict not in (None, line in evaluated)] == []
    # The first operand of a statement is never in doubt.
    assert None not in [
        ran[number + 1] for number, line in enumerate(lines, 1) if re.fullmatch(r"(_ =|if) [!(]*", line)
    ]
    assert_counts_are_gos(module)
