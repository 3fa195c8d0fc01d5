"""GitHub refuses a comment of more than 65,536 characters, and any command's Markdown may become one."""

import random
import re
import sys

import pytest

from protocov.analytics.exports import comment
from protocov.analytics.text import TextTable
from support import Project

LIMIT = 65_536
LONG = "x" * 250


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A project that grows by 150 modules and by 600 fields whose names are long."""
    project = Project(tmp_path_factory.mktemp("large"))
    reason = "@" * 300  # each takes eight characters once it is escaped
    rules = (f'[[exclude]]\nfield = "*.M0.f{at}_*"\nreason = "{reason}"\n' for at in range(12))
    project.write("protocov.toml", "".join(rules))
    for name, modules, type_, messages in (("before", 1, "string", 30), ("after", 150, "int32", 60)):
        for number in range(modules):
            classes = (f"class Converter{each}:\n    def f(self):\n        return 1\n" for each in "ABC")
            project.write(f"app/module_{number}.py", "".join(classes))
        fields = "".join(f"{type_} f{at}_{LONG} = {at + 1};" for at in range(20))
        project.with_pb2(
            'syntax = "proto3"; package shop;' + "".join(f"message M{at} {{ {fields} }}" for at in range(messages))
        )
        script = "import app.module_0, shop_pb2\nfor name in shop_pb2.DESCRIPTOR.message_types_by_name: getattr(shop_pb2, name)(**{'f19_' + 'x' * 250: None})"
        project.run(sys.executable, "-c", script, options=["--source", "app", "--schema", "shop.proto", "-o", name])
    return project


@pytest.mark.parametrize(
    "command", ["report after", "gaps after --all --limit 500", "diff before after", "check after --baseline before"]
)
def test_every_command_fits_and_says_what_it_left_out(large, command):
    text = large.cli(*command.split(), "--format", "markdown", status=None).stdout
    assert len(text.encode()) <= LIMIT - 1000
    assert re.search(r"and [\d,]+ more", text) and "#### Excluded by the settings" in text


def test_a_report_keeps_its_totals_and_counts_the_tables_that_it_left_out(large):
    text = large.cli("report", "after", "--format", "markdown").stdout
    left_out = int(re.search(r"comment: (\d+) more sections \(app.module.*`protocov report` prints", text)[1])
    assert "| Lines |" in text and len(text) > 0.9 * LIMIT
    assert text.count("#### app.module") + left_out == 150


@pytest.mark.parametrize("seed", range(20))
def test_any_sections_fit_and_no_row_vanishes_unsaid(seed):
    chance = random.Random(seed)

    def texts():
        return [chance.choice("x@é😀`") * chance.choice([1, 40, 2000]) for _ in range(chance.choice([1, 30, 300]))]

    tables = [
        TextTable(f"T{at}", ["A", "B"], [[each, each] for each in texts()]) for at in range(chance.randint(1, 40))
    ]
    sections = [comment.bullets("notes", texts(), "protocov"), *map(comment.table, tables), comment.paragraphs("End.")]
    text = "\n".join(comment.comment(sections, "protocov"))
    assert len(text.encode()) <= LIMIT - 1000 and "\nEnd.\n" in text
    shown = text.split("#### ")[1:]
    for table, part in zip(tables, shown, strict=False):
        more = re.search(r"^and (\d+) more$", part, re.M)
        assert part.startswith(table.title) and part.count("\n| ") - 2 + int(more[1] if more else 0) == len(table.rows)
    assert len(shown) == len(tables) or "Left out, to fit" in text
