"""JaCoCo's name patterns: `*` and `?` over the whole name, and nothing else special."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Iterable


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    # `[` opens a set in fnmatch, but is part of `String[]` here.
    expression = re.compile("|".join(fnmatch.translate(each.replace("[", "[[]")) for each in patterns) or "(?!)")
    return lambda name: expression.match(name) is not None
