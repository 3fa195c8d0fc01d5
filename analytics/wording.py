"""Sentences that the terminal, the exports and the dashboard share."""

from __future__ import annotations

from protocov.analytics.tables import Row, Tables

SOURCES = {"python": "Python", "pb2": "stock _pb2", "jacoco": "Java"}
INFERRED = (
    "Generated Java calls its own getters and some setters, so a fact marked inferred may not be your code's doing."
)


def caveats(run: Tables) -> list[str]:
    """What a reader must know before trusting the figures."""
    info = run.info
    found = list(info.refusals)
    if info.interrupted:
        found.append("The command was interrupted, so this run is incomplete.")
    elif info.exit_code:
        found.append(f"The command failed with exit status {info.exit_code}, so this run may be incomplete.")
    return found + info.notes


def fact_text(field: Row, fact: str) -> str:
    if field["source"] == "jacoco" and fact in ("serialized", "parsed"):
        return "n/a"
    return (
        {"tests": "tests only", "inferred": "inferred"}.get(field.get(f"{fact}_by", ""), "yes") if field[fact] else "no"
    )


def run_title(run: Tables) -> str:
    return run.info.label or " ".join(run.info.command)


def run_time(created: str) -> str:
    return f"{created[:10]} {created[11:19]} UTC"
