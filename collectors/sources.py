"""The sources that the collectors make runs from. Each is stored in the run, which is all that a view knows of it."""

from protocov.analytics.model.sources import Source

_ON_THE_WIRE = frozenset({"serialized", "parsed", "seen", "called", "handled", "failed"})
_TRACED = _ON_THE_WIRE | {"written", "read"}

BUILDERS = Source(
    "python",
    "Python",
    "python",
    ("line", "branch", "complexity", "method", "class"),
    _TRACED | {"ran", "indexed"},
    recorded_by=frozenset({"run", "roundtrip"}),
    mutation_facts=frozenset({"populated", "asserted"}),
)
STOCK = Source(
    "pb2",
    "stock _pb2",
    "python",
    facts=_TRACED | {"populated", "ran", "indexed", "misused"},
    recorded_by=frozenset({"run"}),
    mutation_facts=frozenset({"asserted"}),
)
WIRE = Source("wire", "On the wire", "wire", facts=_ON_THE_WIRE, recorded_by=frozenset({"proxy"}))
JAVA = Source(
    "jacoco",
    "Java",
    "java",
    ("instruction", "line", "branch", "complexity", "method", "class"),
    frozenset({"written", "read"}),
    merges_exactly=False,
    infers=True,
)
JAVA_WITH_CLASSES = JAVA._replace(facts=JAVA.facts | {"indexed", "ran", "called", "handled"})
