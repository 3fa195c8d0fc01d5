"""Writes findings as SARIF 2.1.0, within what GitHub's code scanning accepts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from protocov.analytics.exports.wording import notes
from protocov.analytics.findings.finding import Finding
from protocov.analytics.findings.listing import all_kinds
from protocov.analytics.gate.verdict import GateVerdict
from protocov.analytics.model.items import Item, Message, Place
from protocov.analytics.model.run import Run
from protocov.analytics.text import listing, printable

# GitHub refuses more than 25,000 results, or 10 MB once compressed, and shows only 5,000.
MOST_RESULTS = 25_000
_LONGEST_TEXT = 1_000
_ITEMS_NAMED = 10
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_OTHER_RULES = {
    "limit": ("A limit is broken", "Test more of what the limit counts."),
    "command": ("The test command failed", "Fix that, or set allow_failed_tests."),
}
# GitHub needs a file for each result, also for one about the whole project.
_WHOLE_PROJECT = Place("protocov.toml")
Json = dict[str, object]


class _Result(NamedTuple):
    rule: str
    key: str
    level: str
    text: str
    places: Sequence[Place]  # the first that has a file is its location, and the others are related to it


def findings_sarif(run: Run, findings: Iterable[Finding], folder: str) -> Iterator[str]:
    """Yields the document. `folder` leads from the repository's root to the project's."""
    results = [
        _Result(each.kind.word, each.key, "error" if each.kind.is_proof else "warning", _text(each), _places(each))
        for each in findings
    ]
    yield _document(run, results, folder, [])


def verdict_sarif(run: Run, verdict: GateVerdict, folder: str) -> Iterator[str]:
    results = [
        _Result(each.rule, each.key, "error", each.text, [each.place, *(_places(each.finding) if each.finding else ())])
        for each in verdict.violations
    ]
    yield _document(run, results, folder, verdict.refusals)


def _text(finding: Finding) -> str:
    items = f" ({listing(finding.items, _ITEMS_NAMED)})" if finding.items else ""
    return f"{finding.name}: {finding.problem}{items}. {finding.advice or finding.kind.remedy}"


def _places(finding: Finding) -> list[Place]:
    """Returns a finding's places or, if it has none in the project, the module that defines what it is about."""
    about = finding.parts[0].about if finding.parts else finding.about
    last_resort = [Place(about.schema.module_path or about.schema.name)] if isinstance(about, Item | Message) else []
    return [each for each in (*finding.sites, finding.place) if each.path] or last_resort


def _document(run: Run, results: list[_Result], folder: str, errors: list[str]) -> str:
    warnings, kept = notes(run), results[:MOST_RESULTS]
    if len(results) > len(kept):
        warnings.append(f"The {len(results) - len(kept):,} least important results are left out: GitHub takes no more.")
    described = {word: (kind.noun[0].upper() + kind.noun[1:], kind.remedy) for word, kind in all_kinds().items()}
    rules = [_rule(word, *(described | _OTHER_RULES)[word]) for word in dict.fromkeys(each.rule for each in kept)]
    notifications = [
        {"level": level, "message": _message(text)}
        for level, texts in (("error", errors), ("warning", warnings))
        for text in texts
    ]
    sarif_run = {
        "tool": {"driver": {"name": "protocov", "semanticVersion": version("protocov"), "rules": rules}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "results": [_result(each, folder) for each in kept],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [sarif_run]}, indent=1)


def _rule(word: str, title: str, remedy: str) -> Json:
    return {
        "id": word,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {remedy}"},
        "help": {"text": remedy},
    }


def _result(result: _Result, folder: str) -> Json:
    first, *others = dict.fromkeys(place for place in result.places if place.path) or [_WHOLE_PROJECT]
    return {
        "ruleId": result.rule,
        "level": result.level,
        "message": _message(result.text),
        "locations": [_location(first, folder)],
        "relatedLocations": [_location(place, folder) | {"id": at} for at, place in enumerate(others, 1)],
        "fingerprints": {"protocov/v1": result.key},
        # The only one that GitHub reads.
        "partialFingerprints": {"primaryLocationLineHash": result.key},
    }


def _location(place: Place, folder: str) -> Json:
    artifact = {"uri": quote(str(PurePosixPath(folder, place.path)), errors="replace"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line or 1}}}


def _message(text: str) -> Json:
    """Returns a message with its brackets and braces escaped, which would make a link and a placeholder."""
    shown = printable(text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "...")
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", shown).replace("{", "{{").replace("}", "}}")}
