"""Round-trips one pair, and makes its verdict."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import PurePath

from protocov.collectors.audit.disguise import Disguise
from protocov.collectors.audit.pairing import Pair
from protocov.collectors.audit.scripts import converters, script
from protocov.collectors.audit.severity import Judge
from protocov.collectors.audit.source import CannotCall
from protocov.collectors.message_classes import GENERATED_FILES, storage_class
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.roundtrip import blame
from protocov.collectors.roundtrip.culprit import culprit
from protocov.collectors.roundtrip.drafts import Drafting
from protocov.collectors.roundtrip.ledger import Entry, Ledger
from protocov.collectors.roundtrip.options import Options
from protocov.collectors.roundtrip.plain import Plain, to_plain
from protocov.collectors.roundtrip.search import Function, Search
from protocov.collectors.roundtrip.tree import Tree
from protocov.collectors.roundtrip.valid_records import ValidRecords
from protocov.collectors.roundtrip.verdicts import Json, finding_json

# Fewer than in a test, since the types further in mostly have pairs of their own.
_MOST_PLACES = 300
_FEW_FIELDS = 3  # a true pair may lose all of so few


class OutOfTime(BaseException):
    """Ends the search. What it has found stands, and the fields that it did not reach are undecided."""


def describe(pair: Pair) -> Json:
    """The start of a verdict, which needs no call."""
    function = pair.writer.function
    return {
        "message": pair.message_name,
        "record": " | ".join(each.__name__ for each in pair.records) or "(unknown)",
        "to_proto": function.title,
        "from_proto": pair.reader.function.title,
        "audited": True,
        "path": project_path(function.code.co_filename) or _installed_path(function.code.co_filename),
        "line": function.code.co_firstlineno,
    }


class Examination:
    def __init__(self, pair: Pair, checked: Callable[[Function], Function]) -> None:
        """Every call of the converters goes through `checked`."""
        tree = Tree(
            storage_class(pair.message).DESCRIPTOR, Options({}, {}, {}, {}, {}), deep=True, most_places=_MOST_PLACES
        )

        def search_of(pair: Pair) -> Search:
            write, read = map(checked, converters(pair))
            return Search(pair.message, write, read, tree, Ledger(keeps_every_kind=True))

        self.disguise = Disguise(pair, search_of)
        self.pair = self.disguise.pair
        self.search = search_of(self.pair)
        self.records = ValidRecords(Drafting(None), self.search.trials)
        self.examples: list[Plain] = []
        self.losses: list[Entry] = []

    def run(self) -> None:
        pair, search = self.pair, self.search
        watched = [to_plain(message, search.tree.root) for message in self.disguise.messages()]
        shapes = [shape for cls in pair.records if (shape := self.records.drafting.shape(cls))]
        self.examples = search.valid_messages(watched, self.records, shapes)
        if not self.examples:
            cause = self.disguise.mask(blame.describe(search.rejection)) if search.rejection else "no reason given"
            raise CannotCall(f"no valid message was found ({cause}); a test that calls it would supply one")
        search.from_valid(self.examples, self.disguise.records(), self.records)

    def verdict(self) -> Json:
        search, ledger = self.search, self.search.ledger
        self._check_something_was_decided()
        self.losses, notes = Judge(search, self.records.seen, self.pair.records).losses_and_notes()
        findings = [self._finding(each, "loss") for each in self.losses]
        verdict = describe(self.pair) | {
            "status": "failed" if self.losses else "passed",
            "samples": ledger.samples,
            "findings": findings + [self._finding(each, "note") for each in notes],
            "outcomes": sorted(ledger.outcomes(search.tree, self.losses).items()),
        }
        if not self.pair.records and search.converter.record_type:
            verdict["record"] = search.converter.record_type.__name__
        return verdict

    def _check_something_was_decided(self) -> None:
        ledger = self.search.ledger
        # A sub-message may come back with nothing in it, and a clock's field says nothing either way.
        judged = [each for each in ledger.tried if not each.is_message and each.declared not in ledger.stamped]
        if self.pair.is_named_as_converter:
            are_strangers = len(judged) > _FEW_FIELDS and ledger.carried.isdisjoint(judged)
        else:  # only their types made them a pair
            are_strangers = len(judged) > 1 and all(each.declared in ledger.damaged for each in judged)
        if are_strangers or (len(ledger.tried) > _FEW_FIELDS and not ledger.carried):
            raise CannotCall("no field comes back, so the two do not seem to be each other's reverse")
        if self.search.tree.places and not (ledger.tried or ledger.damaged):
            raise CannotCall("it refuses every message that has a field set; a test that calls it would supply one")

    def _finding(self, entry: Entry, severity: str) -> Json:
        code = self.pair.writer.function.code
        filename, line = culprit(self.search, entry, self._is_own) or (code.co_filename, code.co_firstlineno)
        finding = finding_json(entry, project_path(filename) or _installed_path(filename), line, self.disguise.mask)
        return finding | {"severity": severity, "script": script(self.disguise, self.search, entry)}

    def _is_own(self, filename: str) -> bool:
        """In the project, or in the installed package that has the pair."""
        packages = {half.function.module.partition(".")[0] for half in (self.pair.writer, self.pair.reader)}
        is_generated = filename.endswith(GENERATED_FILES)
        top = _installed_path(filename).partition("/")[0].removesuffix(".py")
        return not is_generated and (top in packages or bool(project_path(filename)))


def _installed_path(filename: str) -> str:
    """Relative to the folder that it was imported from."""
    path = PurePath(filename)
    folders = [each for each in sys.path if each and path.is_relative_to(each)]
    return path.relative_to(max(folders, key=len)).as_posix() if folders else path.as_posix()
