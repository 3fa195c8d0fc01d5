"""The error that a user can fix."""

from collections.abc import Iterable


class InputError(Exception):
    """Bad input, with a text that says what is wrong, where, and what to do."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    import difflib  # every command imports this module, and few need this

    choices = list(choices)
    nearest = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(choices)}."
