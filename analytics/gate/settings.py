"""Reads `[tool.protocov]`, `protocov.toml` or a --config file."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from protocov.analytics.errors import InputError, suggestion
from protocov.analytics.gate.limits import parse_count, parse_ratio
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.measure.selection import Exclusion
from protocov.analytics.model.facts import COUNTERS, OPERATIONS
from protocov.analytics.store.project import project_root

ELEMENTS = ("bundle", "package", "sourcefile", "class", "method", "message", "service")
VALUES = ("coveredratio", "missedratio", "coveredcount", "missedcount", "totalcount")
MAX_BYTES = 2**20
_SWITCHES = ("allow_failed_tests", "strict_new_methods", "exclude_deprecated", "warn_only", "no_isolation")
_KEYS = (
    *("source", "schema", "import_roots", "fail_under", "min", "rules", "baseline", "exclude"),
    *("allow_network", "allow_write", "audit", *_SWITCHES),
)
_EXCLUDED_TOGETHER = (
    ("message", "field", "operation"),
    ("file", "function", "message", "field"),
    ("service", "rpc"),
    ("enum_value",),
)
_LOSS_KINDS = (
    *("swapped", "dropped", "raised", "truncated", "reordered", "deduplicated", "duplicated", "precision_lost"),
    *("sign_lost", "changed", "appeared", "unset_to_zero", "zero_to_unset"),
)
_LIMIT_KEYS = ("counter", "value", "minimum", "maximum")


class Rule(NamedTuple):
    origin: str  # where the user wrote it
    counter: str = "line"
    value: str = "coveredratio"
    minimum: Fraction | None = None
    maximum: Fraction | None = None
    element: str = "bundle"
    includes: tuple[str, ...] = ("*",)
    excludes: tuple[str, ...] = ()


class AuditSettings(NamedTuple):
    """The table `audit`. Each entry has all the keys of its list, with "" for one that was left out."""

    packages: tuple[str, ...] = ()
    python: str = ""
    pairs: tuple[dict[str, str], ...] = ()  # to_proto, from_proto and message
    skip: tuple[dict[str, str], ...] = ()  # function and reason
    accept: tuple[dict[str, str], ...] = ()  # field, kind, function and reason


class Settings(NamedTuple):
    source: tuple[Path, ...] = ()
    schema: tuple[str, ...] = ()
    import_roots: tuple[Path, ...] = ()
    fail_under: Fraction | None = None
    minimums: Mapping[str, Fraction] = MappingProxyType({})
    rules: tuple[Rule, ...] = ()
    baseline: Path | None = None
    exclusions: tuple[Exclusion, ...] = ()
    allow_failed_tests: bool = False
    strict_new_methods: bool = False
    exclude_deprecated: bool = False
    warn_only: bool = False
    allow_network: tuple[str, ...] = ()
    allow_write: tuple[Path, ...] = ()
    no_isolation: bool = False
    audit: AuditSettings = AuditSettings()


def load_settings(config: Path | None = None, folder: Path = Path()) -> Settings:
    root = project_root(folder)
    found = (Path(os.path.relpath(root / name)) for name in ("protocov.toml", "pyproject.toml"))
    path = config or next((each for each in found if each.is_file()), None)
    if path is None:
        return Settings()
    document = _read_toml(path)
    tools = document.get("tool")
    if isinstance(tools, dict) and "protocov" in tools:
        document = tools["protocov"]
    elif path.name == "pyproject.toml":
        return Settings()
    return _settings(_Table(document, str(path), _KEYS), path.parent)


def choice(typed: object, choices: Collection[str], where: str, noun: str) -> str:
    """Reads one of several words, whatever its case and separators: `COVERED_RATIO` is `coveredratio`."""
    by_letters = {_letters(each): each for each in choices}
    if _letters(str(typed)) not in by_letters:
        raise InputError(f"{where}: unknown {noun} {typed!r}. {suggestion(str(typed).lower(), choices)}")
    return by_letters[_letters(str(typed))]


def counter_name(typed: object) -> str:
    """Reads a counter's name. An unknown one is kept, for the gate to look up among the run's own."""
    return next((name for name in COUNTERS if _letters(name) == _letters(str(typed))), str(typed))


def is_module_name(name: str) -> bool:
    return all(map(str.isidentifier, name.split("."))) and not name.endswith("__main__")


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text).lower()


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such settings file. Check the path given to --config.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of 1 MB for settings. Check that it is the right file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f'{path} is not valid TOML: {error}. Text such as "80%" needs quotes.') from error


class _Table:
    """A TOML table whose keys are known and whose values are checked as they are taken."""

    def __init__(self, content: object, where: str, keys: Collection[str] | None) -> None:
        # Without `keys`, the table's keys are counters.
        if not isinstance(content, dict):
            raise InputError(f"{where} must be a table of keys and values.")
        self.where = where
        self.content = {
            choice(key, keys, where, "key") if keys else counter_name(key): value for key, value in content.items()
        }
        if len(self.content) < len(content):
            raise InputError(f"{where} has one key twice, in two spellings. Keep one.")

    def texts(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        value = self.content.get(key, [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and item.isprintable() for item in items):
            raise InputError(f"{self.where}: {key} must be text in quotes, or a list of such.")
        if key == "allow_write" and not all(map(str.strip, items)):
            raise InputError(f"{self.where}: {key} has an empty path. Name the file or folder, or take it out.")
        return tuple(item.strip() for item in items) or default

    def text(self, key: str) -> str:
        value = self.content.get(key, "")
        if not isinstance(value, str) or "\0" in value:
            raise InputError(f"{self.where}: {key} must be text in quotes.")
        return " ".join(value.split("\n")).strip()

    def switch(self, key: str) -> bool:
        return choice(self.content.get(key, False), ("true", "false"), self.where, f"value for {key}") == "true"

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        return choice(self.content.get(key, default), choices, self.where, key)

    def limit(self, key: str, is_ratio: bool = True) -> Fraction | None:
        if key not in self.content:
            return None
        return (parse_ratio if is_ratio else parse_count)(self.content[key], f"{self.where}, {key}")

    def tables(self, key: str, noun: str, keys: Collection[str]) -> list[_Table]:
        value = self.content.get(key, [])
        items = value if isinstance(value, list) else [value]
        return [_Table(item, f"{self.where}, {noun} {number}", keys) for number, item in enumerate(items, 1)]


def _settings(table: _Table, folder: Path) -> Settings:
    minimums = _Table(table.content.get("min", {}), f"{table.where}, min", None)
    rules = table.tables("rules", "rule", ("element", "includes", "excludes", "limits", *_LIMIT_KEYS))
    exclusions = table.tables("exclude", "exclusion", Exclusion._fields)
    return Settings(
        source=tuple(folder / each for each in table.texts("source")),
        schema=tuple(str(folder / each) if (folder / each).exists() else each for each in table.texts("schema")),
        import_roots=tuple(folder / each for each in table.texts("import_roots")),
        fail_under=table.limit("fail_under"),
        minimums={name: limit for name in minimums.content if (limit := minimums.limit(name)) is not None},
        rules=tuple(rule for each in rules for rule in _rules(each)),
        baseline=folder / table.text("baseline") if table.text("baseline") else None,
        exclusions=tuple(map(_exclusion, exclusions)),
        allow_network=table.texts("allow_network"),
        allow_write=tuple(folder / os.path.expanduser(each) for each in table.texts("allow_write")),
        audit=_audit(_Table(table.content.get("audit", {}), f"{table.where}, audit", AuditSettings._fields), folder),
        **{key: table.switch(key) for key in _SWITCHES},
    )


def _audit(table: _Table, folder: Path) -> AuditSettings:
    for package in table.texts("packages"):
        if not is_module_name(package):
            raise InputError(
                f"{table.where}: {package!r} in packages is no name that `import` takes, as shop.convert is."
            )
    python = os.path.expanduser(table.text("python"))
    return AuditSettings(
        packages=table.texts("packages"),
        python=os.path.abspath(folder / python) if "/" in python else python,
        pairs=tuple(map(_listed_pair, table.tables("pairs", "pair", ("to_proto", "from_proto", "message")))),
        skip=tuple(_excuse(each, "function") for each in table.tables("skip", "skip", ("function", "reason"))),
        accept=tuple(
            _excuse(each, "field", "function")
            | {"kind": each.choice("kind", _LOSS_KINDS, "") if each.text("kind") else ""}
            for each in table.tables("accept", "accept", ("field", "kind", "function", "reason"))
        ),
    )


def _listed_pair(table: _Table) -> dict[str, str]:
    given = {key: table.text(key) for key in ("to_proto", "from_proto", "message")}
    for key, value in given.items():
        module, _, name = value.partition(":")
        if (value or key != "message") and not (is_module_name(module) and is_module_name(name)):
            example = "shop_pb2:Order" if key == "message" else f"shop.convert:{key}"
            raise InputError(f'{table.where}: give {key} as a module, a colon and a name, such as "{example}".')
    return given


def _excuse(table: _Table, *keys: str) -> dict[str, str]:
    """Returns an entry that has a reason, and at least one of the keys."""
    given = {key: table.text(key) for key in (*keys, "reason")}
    if not any(map(given.get, keys)):
        raise InputError(f"{table.where} does not say what it is for. Give its {' or '.join(keys)}.")
    if not given["reason"]:
        raise InputError(f'{table.where} has no reason. Add reason = "why this is intended".')
    return given


def _rules(table: _Table) -> list[Rule]:
    """Reads the rules, each of which holds its one limit itself or, as in JaCoCo, a list of `limits`."""
    limits = table.tables("limits", "limit", _LIMIT_KEYS)
    if not limits or table.content.keys() & _LIMIT_KEYS:
        limits.append(table)
    rules = []
    for limit in limits:
        value = limit.choice("value", VALUES, "coveredratio")
        minimum, maximum = (limit.limit(key, value.endswith("ratio")) for key in ("minimum", "maximum"))
        counter = counter_name(limit.content.get("counter", "line"))
        if minimum is None and maximum is None:
            raise InputError(f"{limit.where} sets no limit. Give it a minimum or a maximum.")
        if minimum is not None and maximum is not None and minimum > maximum:
            raise InputError(f"{limit.where}: the minimum is above the maximum. Swap them.")
        element = table.choice("element", ELEMENTS, "bundle")
        patterns = table.texts("includes", ("*",)), table.texts("excludes")
        rules.append(Rule(limit.where, counter, value, minimum, maximum, element, *patterns))
    return rules


def _exclusion(table: _Table) -> Exclusion:
    given = {key: table.text(key) for key in Exclusion._fields if table.text(key)}
    if "reason" not in given:
        raise InputError(f'{table.where} has no reason. Add reason = "why this need not be tested".')
    keys = given.keys() - {"reason"}
    if not keys or not any(keys.issubset(each) for each in _EXCLUDED_TOGETHER):
        choices = "; ".join(", ".join(each) for each in _EXCLUDED_TOGETHER)
        raise InputError(f"{table.where} must name what to exclude, with keys from one of these groups: {choices}.")
    exclusion = Exclusion(**given)
    operation = exclusion.operation.lower()
    if operation and not any(map(matcher([operation]), OPERATIONS)):
        raise InputError(f"{table.where}: unknown operation {operation!r}. {suggestion(operation, OPERATIONS)}")
    return exclusion._replace(operation=operation)
