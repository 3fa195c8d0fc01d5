"""The Dash app and the static HTML report. Both show the same pages, which are pure functions of a run."""

__all__: list[str] = []
