"""Says what a gap is, and what test is missing."""

from __future__ import annotations

from protocov.analytics.measure.gaps import (
    Gap,
    LostData,
    SkippedField,
    UnseenValues,
    UntestedField,
    UntestedMethods,
    UntestedRpc,
    UnusedMessages,
    WeakSite,
)
from protocov.analytics.model.items import Site
from protocov.analytics.text import plural

_VERBS = {"written": "writes", "read": "reads"}
_NEVER = {("serialized", "parsed"): "never on the wire", ("populated",): "never held a value, only the default"}


def problem(gap: Gap) -> str:
    match gap:
        case LostData(verdict=verdict, finding=finding):
            through = f" by {verdict.record}" if verdict.record else ""
            return f"{finding.kind.replace('_', ' ')}{through}: sent {finding.sent}, received {finding.received}"
        case UnusedMessages(messages=[message], methods=methods):
            never_run = f", {plural(len(methods), 'method')} never run" if methods else ""
            return f"never used: {plural(len(message.fields), 'field')}{never_run}"
        case UnusedMessages(messages=messages):
            return f"{len(messages):,} messages never used"
        case SkippedField():
            return _skipped(gap)
        case UntestedField(kind="oneof_arm", field=field):
            return f"never the arm of {field.oneof}"
        case UntestedField(missing=missing):
            return _NEVER.get(tuple(missing)) or "never " + " or ".join(missing)
        case WeakSite(site=site):
            return site_problem(site)
        case UnseenValues(values=values, unseen=unseen):
            return f"{len(unseen):,} of {plural(len(values), 'value')} never seen"
        case UntestedRpc(kind="rpc"):
            return "never called"
        case UntestedRpc():
            return "no test sees it fail"
        case UntestedMethods(kind="method", methods=methods):
            return f"{plural(len(methods), 'method')} never run"
        case UntestedMethods(methods=methods):
            branches = sum(method.counts["branch"].missed for method in methods)
            return f"{plural(branches, 'branch')} not taken in {plural(len(methods), 'method')}"
    raise NotImplementedError(gap.kind)


def advice(gap: Gap) -> str:
    """For a gap in the project's own code, where a bare call would raise the figure and test nothing. Else empty."""
    match gap:
        case SkippedField(is_named=True):
            return "Add a test in which it has a value, and assert on the result."
        case SkippedField():
            return "If it was forgotten, handle it here and assert on it. If not, exclude it with a reason."
        case WeakSite(site=site) if site.fact("populated") is False:
            return "Add a test in which it has another value, and assert on the result."
        case WeakSite(site=site) if site.operation == "write":
            return "Assert on this field in a test that reaches the line."
        case WeakSite():
            return "Assert on what this field becomes, in a test that reaches the line."
        case UnseenValues() if gap.function:
            return "Add a test that sends each of them through this code."
        case UntestedField(kind="oneof_arm") if gap.function:
            return "Add a test that sends this arm through this code."
    return ""


def items(gap: Gap) -> list[str]:
    """The messages, methods or enum values that it groups."""
    match gap:
        case UnusedMessages(messages=[_], methods=methods):
            return [f"{method.owner.name}.{method.display}" for method in methods]
        case UnusedMessages(messages=messages):
            return [message.name for message in messages]
        case UnseenValues(unseen=unseen):
            return [value.name for value in unseen]
        case UntestedMethods(methods=methods):
            return [method.display for method in methods]
    return []


def site_problem(site: Site) -> str:
    if site.fact("populated") is False:
        return f"only ever {'written' if site.operation == 'write' else 'read'} with the default here"
    if site.operation == "write":
        return "no test fails if this write is dropped"
    return "no test fails if this read gives the default"


def _skipped(gap: SkippedField) -> str:
    never = "never " + " or ".join(gap.missing)
    if any(gap.field.fact(name) for name in gap.missing):
        never += " by the application"
    if gap.is_named:
        return f"{never}, though this line names it"
    siblings = f"{gap.handled} of the message's {len(gap.message.fields)} fields"
    return f"{never}, though {gap.function} {_VERBS[gap.missing[0]]} {siblings}"
