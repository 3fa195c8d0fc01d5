"""Keeps passwords, and what the environment holds, out of the text that protocov records and shows."""

from __future__ import annotations

import re
from binascii import b2a_base64
from collections.abc import Iterable, Iterator
from functools import cache

from protocov.collectors.probe.unmocked import os

MASK = "***"
_HUMP = r"(?-i:(?<=[a-z])(?=[A-Z]))"  # as in accessKey
_SECRET_WORD = (
    r"(?:passw|passphrase|secret|token(?!iz)|credential|cookie|signature|bearer|api-?key|authoriz"
    rf"|(?:(?<![a-z])|{_HUMP})(?:pass|pwd|pw|keys?|auth|creds?|dsn|pat|pin|otp|sig|jwt|salt)(?:(?![a-z])|{_HUMP}))"
)
_SECRET_NAME = rf"[\w.-]*?{_SECRET_WORD}[\w.-]*"
_IN_URL = (
    r"(://[^/\s:@]*:)\S+(?=@)"
    r"|((?i:https?|wss?|grpcs?)://|://(?=[^/\s:@]{16}))[^/\s:@]+(?=@)"  # a token in place of a user's name
    r"|(\b\w+:)(?!//)[^\s@]+(?=@(?:tcp|unix)\()"
)
# With fewer characters, a value or a part of one turns up in other text by chance.
_TELLING_LENGTH, _SHORTEST_SECRET = 8, 3
# These say what is running and where. A test's name or a command may well repeat them.
_PLAIN_VARIABLES = re.compile(r"(PYTEST_(CURRENT|XDIST)|PROTOCOV_|PYTHON|LC_|LS_COLORS$|LANG|TERM|(OLD)?PWD$|_$)")


class Secrets:
    """Finds these values in text, also where they were cut up, changed in case or encoded."""

    def __init__(self, values: Iterable[str | bytes]) -> None:
        spellings = {_lowered(spelling) for value in values for spelling in _spellings(value)}
        self._short = [each for each in spellings if _SHORTEST_SECRET <= len(each) < _TELLING_LENGTH * 2]
        self._pieces = {piece for spelling in spellings for _, piece in _pieces(spelling)}

    def mask(self, text: str) -> str:
        lowered = _lowered(text)
        found = [(start, piece) for start, piece in _pieces(lowered) if piece in self._pieces]
        for secret in filter(lowered.__contains__, self._short):
            found += [(match.start(), secret) for match in re.finditer(re.escape(secret), lowered)]
        hidden = {index for start, piece in found for index in range(start, start + len(piece))}
        if not hidden:
            return text
        return "".join(MASK * (index - 1 not in hidden) if index in hidden else each for index, each in enumerate(text))


def environment_values() -> dict[str, str]:
    """Returns the name of each value that could be a secret, the longest first. Of a URL, the password is one too."""
    found = {}
    for name, value in sorted(os.environ.items()):
        is_named_so = re.search(_SECRET_WORD, name, re.IGNORECASE) and value.lower() not in ("true", "false")
        is_long = len(value) >= (_SHORTEST_SECRET + 1 if is_named_so else _TELLING_LENGTH)
        if is_long and not _PLAIN_VARIABLES.match(name) and not _is_path(value):
            found[value] = f"${name}"
            for password in re.findall(r"://[^/\s:@]*:(\S{4,})@", value):
                found.setdefault(password, MASK)
    return dict(sorted(found.items(), key=lambda each: -len(each[0])))


def masked_command(words: Iterable[str]) -> list[str]:
    masked: list[str] = []
    follows_secret_option = False
    for word in words:
        if follows_secret_option and not word.startswith("--"):
            masked.append(MASK)
        elif masked[-1:] == ["-c"]:  # a line of shell, which goes on after a value
            masked.append(masked_text(word))
        elif assignment := re.match(rf"(?:-[\w-]+=)?{_SECRET_NAME}=(?=.)", word, re.IGNORECASE):
            masked.append(assignment[0] + MASK)
        else:
            masked.append(masked_text(word))
        follows_secret_option = bool(re.fullmatch(rf"-(?!-no-){_SECRET_NAME}", word, re.IGNORECASE))
    return masked


def masked_text(text: str) -> str:
    """Hides the secrets in a line of shell, a URL, a header, JSON or a connection string."""
    value = r"""(?:(?:bearer|basic|token) +)?(?:"[^"]*"|'[^']*'|[^\s"'&;]+)"""
    text = re.sub(_IN_URL, lambda match: (match[1] or match[2] or match[3]) + MASK, text)
    named = rf"""(?<![\w.-])({_SECRET_NAME}(?:["']?\s*=|["']:|: )\s*|-(?!-no-){_SECRET_NAME} +(?!--)|bearer +){value}"""
    return _without_environment(re.sub(named, rf"\1{MASK}", text, flags=re.IGNORECASE), environment_values())


def test_name(node: str) -> str:
    """pytest puts parameters into a test's name. One that came from the environment is shown as its variable."""
    name, bracket, parameters = node.replace("\0", "").partition("[")
    return name + bracket + _without_environment(parameters, note_environment()) if bracket else name


@cache
def note_environment() -> dict[str, str]:
    """Returns its values as pytest spells them. It is read once, so that no test can rename a later one."""
    return {value.encode("unicode_escape").decode(): name for value, name in environment_values().items()}


def _without_environment(text: str, names: dict[str, str]) -> str:
    for value, name in names.items():
        if value in text:
            pattern = re.escape(value) if len(value) >= _TELLING_LENGTH else rf"(?<![\w/.]){re.escape(value)}(?![\w/.])"
            text = re.sub(pattern, name.replace("\\", ""), text)
    return text


def _is_path(value: str) -> bool:
    return any(os.path.isabs(each) and os.path.exists(os.path.dirname(each)) for each in value.split(os.pathsep)[:1])


def _lowered(text: str) -> str:
    """Keeps the length, which the lower case of this one letter would change."""
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Yields each stretch that is long enough to tell, with its start. Common ones, such as "https://", are not."""
    for start in range(len(text) - _TELLING_LENGTH + 1):
        piece = text[start : start + _TELLING_LENGTH]
        if not piece.isalnum():
            piece = text[start : start + _TELLING_LENGTH * 2].ljust(_TELLING_LENGTH * 2)
        if piece.strip(piece[0]):
            yield start, piece


def _spellings(value: str | bytes) -> Iterator[str]:
    data = value if isinstance(value, bytes) else value.encode(errors="replace")
    text = data.decode(errors="replace")
    yield from (text, repr(text)[1:-1], repr(data)[2:-1])
    if len(data) >= _TELLING_LENGTH:
        yield data.hex()
        for skipped in range(3):  # base64 spells it in three ways, by what comes before it
            yield b2a_base64(data[skipped:], newline=False).decode()
