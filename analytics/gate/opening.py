"""Opens a run as the settings shape it. Every view gets its run here, so all show the same figures."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.gate.settings import Settings
from protocov.analytics.measure.rollups import measured_nothing
from protocov.analytics.measure.selection import DEPRECATED, apply_exclusions
from protocov.analytics.model.run import Run
from protocov.analytics.store.project import project_root
from protocov.analytics.store.reader import read_run


def open_run(path: Path, settings: Settings) -> Run:
    run = read_run(path)
    apply_settings(run, settings)
    return run


def apply_settings(run: Run, settings: Settings) -> None:
    run.discount_unusable_enums()
    apply_exclusions(run, settings.exclusions, settings.exclude_deprecated)


def record_exclusions(run: Run, settings: Settings) -> None:
    """Stores the settings' exclusions in a new run, so that `diff` can name those that change later."""
    run.scope.exclusions |= {str(each): each.reason for each in settings.exclusions}
    if settings.exclude_deprecated:
        run.scope.exclusions |= dict([DEPRECATED])


def require_something_to_show(run: Run) -> None:
    if measured_nothing(run) and not run.excluded:
        raise InputError(f"{run.path} is empty. {' '.join(run.info.refusals) or 'Nothing was measured.'}")


def why_outdated(run: Run) -> str:
    """Returns "" unless the project has a schema, or a file with sites, that is no longer as the run measured it."""
    root = project_root(Path())
    texts = {schema.path: schema.text for schema in run.schemas if schema.path} | run.site_files
    for path, text in sorted(texts.items()):
        with suppress(OSError):  # a later step of a pipeline may have only the run
            if _ascii_words((root / path).read_bytes()) != _ascii_words(text.text().encode()):
                return f"{path} has changed since {run.path} was recorded. Record again, or name that run to judge it."
    return ""


def _ascii_words(data: bytes) -> list[str]:
    """Returns a file's ASCII words, which are the same whatever its encoding and line ends."""
    return data.decode("ascii", errors="ignore").split()
