"""Says what a gap is."""

from __future__ import annotations

from protocov.analytics.measure.gaps import Gap, LostData, UnseenValues, UntestedField, UntestedMethods, UnusedMessage
from protocov.analytics.text import plural


def problem(gap: Gap) -> str:
    match gap:
        case LostData(verdict=verdict, finding=finding):
            through = f" by {verdict.record}" if verdict.record else ""
            return f"{finding.kind.replace('_', ' ')}{through}: sent {finding.sent}, received {finding.received}"
        case UnusedMessage(message=message, methods=methods):
            never_run = f", {plural(len(methods), 'method')} never run" if methods else ""
            return f"never used: {plural(len(message.fields), 'field')}{never_run}"
        case UntestedField(kind="oneof_arm", field=field):
            return f"never the arm of {field.oneof}"
        case UntestedField(missing=missing):
            return "never " + " or ".join(missing)
        case UnseenValues(values=values, unseen=unseen, field=field):
            unheld = "" if field else "; no field has this type"
            return f"{len(unseen):,} of {plural(len(values), 'value')} never seen{unheld}"
        case UntestedMethods(kind="method", methods=methods):
            return f"{plural(len(methods), 'method')} never run"
        case UntestedMethods(methods=methods):
            branches = sum(method.counts["branch"].missed for method in methods)
            return f"{plural(branches, 'branch')} not taken in {plural(len(methods), 'method')}"
    raise NotImplementedError(gap)


def items(gap: Gap) -> list[str]:
    """The methods or enum values that it groups."""
    match gap:
        case UnusedMessage(methods=methods):
            return [f"{method.owner.name}.{method.display}" for method in methods]
        case UnseenValues(unseen=unseen):
            return [value.name for value in unseen]
        case UntestedMethods(methods=methods):
            return [method.display for method in methods]
    return []
