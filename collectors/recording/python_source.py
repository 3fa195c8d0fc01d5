"""Measures any Python file by parsing it. The lines and branches are those of coverage.py's own JSON report."""

from __future__ import annotations

import ast
import bisect
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from protocov.analytics.errors import InputError
from protocov.analytics.model.flow import NO_TESTS, Flow, Hits, Tests, flow_hits, mask
from protocov.codegen.printer import short_hint
from protocov.collectors.recording.arcs import Arcs, tests_by_line

# A function's class (empty at module level), name, display name, line and hits.
MeasuredFunction = tuple[str, str, str, int, Hits]
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MAY_EXCUSE_BRANCHES = re.compile(r"pragma|\b(?:if|while) (?:True|False|0|1):", re.IGNORECASE)


def measure_by_parsing(path: str, text: str, arcs: Arcs) -> tuple[list[MeasuredFunction], bytes | None]:
    """Returns the functions and, for a builder module, its serialized schema. It runs in the project's Python."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid Python ({error}), so it was not measured.") from error
    return list(_measured(path, text, tree, arcs)), _descriptor(tree)


def _descriptor(tree: ast.Module) -> bytes | None:
    for node in tree.body:
        match node:
            case ast.Assign(targets=[ast.Name(id="_DESCRIPTOR")], value=ast.Constant(value=bytes(wire))):
                return wire
    return None


def _measured(path: str, text: str, tree: ast.Module, arcs: Arcs) -> Iterator[MeasuredFunction]:
    report = _report(path, arcs)
    functions = _by_line(report)
    # With nothing run, the report lists every branch that counts; otherwise it lists the excused ones that ran too.
    needs_blank = arcs and (report["excluded_lines"] or _MAY_EXCUSE_BRANCHES.search(text))
    blank = _by_line(_report(path, {})) if needs_blank else functions
    tests = _tests_by_statement(sorted(report["executed_lines"] + report["missing_lines"]), arcs)
    exits = {-end for _, end in arcs if end < 0}
    for owner, name, node in _functions(tree, "", ""):
        line = node.lineno
        measured, possible = functions[line], blank[line]
        ran, missed = set(measured["executed_lines"]), set(map(tuple, measured["missing_branches"]))
        statements = sorted(ran.union(measured["missing_lines"]))
        branches = sorted({*map(tuple, possible["executed_branches"] + possible["missing_branches"])})
        flow = Flow(
            tuple(each - line for each in statements),
            tuple((start - line, end - line if end > 0 else None) for start, end in branches),
            measured["summary"]["num_branches"] - len(branches),
        )
        statements_hit = mask(each in ran for each in statements)
        branches_hit = mask(each not in missed for each in branches)
        entered = bool(ran)
        if statements and statements[0] <= line:  # a one-line def, whose line runs on import
            entered = min(each.lineno for each in (node, *node.decorator_list)) in exits
        by_offset = tuple((each - line, tests[each]) for each in sorted(ran) if tests[each])
        display = f"{name}({', '.join(_parameters(node, bool(owner)))})"
        yield owner, name, display, line, flow_hits(flow, statements_hit, branches_hit, entered, by_offset)


def _report(path: str, arcs: Arcs) -> Any:
    import coverage  # which a run of unedited builders never needs

    analysis = coverage.Coverage(data_file=None, config_file=False, branch=True)
    analysis.get_data().add_arcs({path: list(arcs)})
    with tempfile.TemporaryDirectory(prefix="protocov-") as scratch:
        output = Path(scratch, "report.json")
        analysis.json_report([path], outfile=str(output))
        (report,) = json.loads(output.read_bytes())["files"].values()
    return report


def _by_line(report: Any) -> dict[int, Any]:
    return {each["start_line"]: each for name, each in report["functions"].items() if name}


def _tests_by_statement(statements: list[int], arcs: Arcs) -> dict[int, Tests]:
    tests: dict[int, Tests] = defaultdict(lambda: NO_TESTS)
    for line, names in tests_by_line(arcs).items():
        if at := bisect.bisect_right(statements, line):
            known = tests[statements[at - 1]]
            tests[statements[at - 1]] = known | names if known else names
    return tests


def _functions(node: ast.AST, owner: str, prefix: str) -> Iterator[tuple[str, str, _Function]]:
    """What is nested in a function stays in that function's class, as `outer.inner`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield owner, prefix + child.name, child
            yield from _functions(child, owner, f"{prefix}{child.name}.")
        elif isinstance(child, ast.ClassDef) and prefix:
            yield from _functions(child, owner, f"{prefix}{child.name}.")
        elif isinstance(child, ast.ClassDef):
            yield from _functions(child, f"{owner}.{child.name}".lstrip("."), "")
        elif not isinstance(child, ast.expr):
            yield from _functions(child, owner, prefix)


def _parameters(node: _Function, in_class: bool) -> Iterator[str]:
    """Types, as JaCoCo shows them, or names where there are none."""
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    if in_class and positional and positional[0].arg in ("self", "cls"):
        del positional[0]
    for stars, group in (("", positional), ("*", [args.vararg]), ("", args.kwonlyargs), ("**", [args.kwarg])):
        for each in filter(None, group):
            yield stars + (short_hint(ast.unparse(each.annotation)) if each.annotation else each.arg)
