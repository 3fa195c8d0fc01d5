import re

import pytest

from protocov.collectors.roundtrip.search.guesses import matching


@pytest.mark.parametrize(
    "pattern",
    [
        r"trips/[a-z0-9]+",
        r"^[A-Z]{3}-\d{4,}$",
        r"projects/(?P<project>[^/]+)/topics/(.+)",
        r"(?i)(red|green|blue)\.\w*",
        r"[^@\s]+@[^@\s]+\.[a-z]{2,}",
        r"\+?[1-9]\d{7,14}",
    ],
)
def test_three_distinct_texts_match(pattern):
    texts = matching(pattern)
    assert len(set(texts)) == 3
    assert all(re.fullmatch(pattern, text) for text in texts)


@pytest.mark.parametrize("pattern", ["[unclosed", r"(a+)b\1", "[a-z]{1000000}", r"(?=\d)[a-z]+"])
def test_what_cannot_be_written_gives_nothing(pattern):
    assert matching(pattern) == []
