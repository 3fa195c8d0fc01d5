"""The command line: one thin module for each command."""

__all__: list[str] = []
