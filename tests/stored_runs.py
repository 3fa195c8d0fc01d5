"""Small programs to record, and edits that stand in for what a slower collector would have found."""

import json
import re

from protocov.analytics.store.reader import read_run
from protocov.analytics.store.writer import write_run

TOUCH = {
    "with_pb2": "import shop_pb2\ndef touch(name, value): shop_pb2.Order(**{name: value})\n",
    "with_builders": "from gen.shop_builders import Order\ndef touch(name, value): getattr(Order.new_builder(), 'set_' + name)(value)\n",
}


def gaps(project, *arguments):
    return json.loads(project.cli("gaps", "--format", "json", *arguments).stdout)["gaps"]


def failures(project, *arguments, status=1):
    lines = project.cli("check", *arguments, status=status).stdout.splitlines()
    return [line.removeprefix("FAIL ") for line in lines if line.startswith("FAIL")]


def edited(path, edit):
    run = read_run(path)
    edit(run)
    write_run(run, path)


def as_if_mutated(path, unasserted=(), untried=()):
    """Every site is asserted but those of the named fields."""

    def edit(run):
        run.scope.kinds.add("mutate")
        for schema in run.schemas:
            schema.source = schema.source._replace(facts=schema.source.facts | {"asserted"})
        for site in run.sites():
            if site.name in untried:
                site.unknown = frozenset({"asserted"})
            elif site.name not in unasserted:
                site.add_use("asserted")

    edited(path, edit)


def as_if_audited(path, *verdicts):
    def edit(run):
        run.scope.kinds.add("audit")
        run.verdicts.extend(verdicts)

    edited(path, edit)


def marked_sites(text):
    lines = enumerate(text.lstrip("\n").splitlines(), 1)
    return {(at, site) for at, line in lines for site in re.findall(r"(?:write|read) \w+\.\w+", line.partition("#")[2])}


def sites_ran(project, *arguments, file="app.py"):
    found = (each for each in project.report(*arguments)["sites"] if each["file"] == file)
    return {(e["line"], f"{e['operation']} {e['message'].rpartition('.')[2]}.{e['field']}"): e["ran"] for e in found}
