"""lcov 2 refuses a tracefile that contradicts itself. Debian and conda-forge package 1.16, which does not check.

So the rules of 2.0 to 2.5 are written out here. To try a real genhtml as well, put it first on PATH.
"""

import random
import shutil
import sys

import pytest

from protocov.analytics.exports.lcov import report_lcov
from protocov.analytics.exports.line_reports import FunctionHit, Line, LineReport
from protocov.analytics.model.counter import Counter
from support import FIXTURES, PYTEST, ROOT, Project, require

NESTED = """
    def outer():
        def never(x):
            return x

        def nor_this():
            def deeper():
                return 1
            return deeper

        def called():
            return 2
        return called()

    @staticmethod
    def decorated(
        a,
    ):
        '''Its first statement is far from its first line.'''
        return a

    def raises_in_its_condition():
        if 1 / 0:
            return 1
        return 2

    def one_line(): return 1

    def only_a_docstring():
        '''Nothing runs here.'''

    outer()
    try:
        raises_in_its_condition()
    except ZeroDivisionError:
        pass
"""


def records(text, kind):
    return [line.partition(":")[2].split(",") for line in text.splitlines() if line.startswith(f"{kind}:")]


def check_rules(tracefile):
    """Returns whether each function is hit."""
    functions = {}
    for text in tracefile.split("end_of_record")[:-1]:
        lines = {int(number): hits != "0" for number, hits in records(text, "DA")}
        is_hit = {name: hits != "0" for hits, name in records(text, "FNDA")}
        start_of = {name: int(number) for number, name in records(text, "FN")}
        assert len(start_of) == len(records(text, "FN")) and start_of.keys() == is_hit.keys()
        # Since 2.3, no function ends where one that is named like Java's lambdas begins.
        starts = sorted({start for name, start in start_of.items() if ".lambda$" not in name})
        for start, end in zip(starts, [*starts[1:], max(lines) + 1], strict=False):
            assert start in lines
            # Functions that start on one line are one to lcov, and it ends where the next begins.
            ran = any(is_hit[name] for name in start_of if start_of[name] == start)
            assert ran == any(lines.get(number) for number in range(start, end))
        branches = records(text, "BRDA")
        for number in {each[0] for each in branches}:
            assert lines[int(number)] == any(each[3] == "1" for each in branches if each[0] == number)
        functions |= {f"{records(text, 'SF')[0][0]}.{name}": hit for name, hit in is_hit.items()}
    return functions


def exported(project, *run):
    project.cli("report", *run, "--format", "lcov", "-o", "lcov.info")
    functions = check_rules((project.path / "lcov.info").read_text())
    methods = project.report(*run)["totals"]["method"]
    assert len(functions) == methods["missed"] + methods["covered"]
    genhtml = require(shutil.which("genhtml"), "genhtml")
    branches = ["--branch-coverage"] * ("BRDA" in (project.path / "lcov.info").read_text())
    said = project.shell(genhtml, *branches, "lcov.info", "-o", "html").stdout
    assert f"({sum(functions.values())} of {len(functions)} function" in said
    return functions


def test_the_orders_example(tmp_path):
    project = Project(shutil.copytree(ROOT / "protos" / "orders", tmp_path / "orders"))
    project.run(*PYTEST, options=["--source", "shop"])
    functions = exported(project)
    assert project.report()["totals"]["method"]["covered"] == sum(functions.values()) > 0


def test_nested_functions_and_a_condition_that_raises(project):
    project.write("app.py", NESTED)
    project.run(sys.executable, "app.py", options=["--source", "app.py"])
    functions = {name.rpartition(".")[2]: is_hit for name, is_hit in exported(project).items()}
    assert {"never", "nor_this", "deeper", "decorated"} <= functions.keys()
    assert functions["outer"] and functions["called"] and not functions["never"] and not functions["deeper"]


def test_java(project):
    shutil.copytree(FIXTURES / "till", project.path / "till")
    project.cli("import", "till/jacoco.xml", "--schema", "till/till.proto")
    assert sum(exported(project).values()) == project.report()["totals"]["method"]["covered"]


def test_a_java_lambda_that_ran_after_a_method_that_did_not():
    functions = [FunctionHit("A.unused", 1, False), FunctionHit("A.lambda$static$0", 2, True)]
    found = check_rules("".join(report_lcov([LineReport("A.java", [Line(1, False), Line(2, True)], functions)])))
    assert list(found.values()) == [False, True]


@pytest.mark.parametrize("seed", range(3))
def test_any_lines_and_functions_keep_the_rules_and_gain_no_hit(seed):
    chance = random.Random(seed)
    for _ in range(300):
        lines = []
        for number in sorted(chance.sample(range(1, 20), chance.randint(1, 12))):
            ran, branches = chance.random() < 0.5, chance.choice([0, 0, 2])
            taken = chance.randint(0, branches) if ran else 0
            lines.append(Line(number, ran, Counter(branches - taken, taken)))
        functions = [
            FunctionHit(f"f{at}", chance.randint(1, lines[-1].number), chance.random() < 0.5) for at in range(5)
        ]
        found = check_rules("".join(report_lcov([LineReport("a.py", lines, functions)])))
        assert all(each.ran for each in functions if found.get(f"a.py.{each.name}"))
        assert len(found) == len(functions) or not any(found.values())
