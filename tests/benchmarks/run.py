"""`make bench`: each kind of work beside its peer, as rows of a Markdown table. Name sections to run only those."""

import functools
import os
import shutil
import sys
import tempfile
from pathlib import Path

import workloads
from audit import audit
from classes import classes
from go import go
from indexing import indexing
from measure import compare, cost, cpu_in_turns, faster, in_turns, relative, row, traced_and_plain
from mutation import isolation, mutation
from proxy import proxy, proxy_memory

from protocov.collectors.probe.children import BOOT_FOLDER

TESTS = Path(__file__).parents[1]
SCRATCH = tempfile.TemporaryDirectory(prefix="protocov-bench-")
PYTEST = "python -m pytest -q -p no:dash -p no:cacheprovider"
SAME_NUMBERS = """
import json
theirs = {(name, each["start_line"]): [each["summary"][f"{side}_{noun}"] for noun in ("lines", "branches") for side in ("missing", "covered")]
          for name, file in json.load(open("coverage.json"))["files"].items() for key, each in file["functions"].items() if key}
ours = {(each["file"], each["line"]): [each["counters"][noun][side] for noun in ("line", "branch") for side in ("missed", "covered")]
        for each in json.load(open("report.json"))["methods"]}
assert ours == theirs, "the numbers differ from coverage.py's"
"""
RUNTIME = """
import sys, time
def timed(work, times):
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times * 1e6
import google.protobuf.internal.builder
start = time.perf_counter()
if sys.argv[1] == "builders":
    from gen.f0_builders import M0
    build = lambda: M0.new_builder().set_name0("a").set_size0(1).set_kind0(1).add_tags0("t").build()
    write, parse = M0.to_bytes, M0.parse_from
    def grow(count):
        builder = M0.new_builder()
        return timed(lambda: builder.add_tags0("t"), count)
else:
    from f0_pb2 import M0
    build = lambda: M0(name0="a", size0=1, kind0=1, tags0=["t"])
    write, parse = M0.SerializeToString, M0.FromString
    def grow(count):
        message = M0()
        return timed(lambda: message.tags0.append("t"), count)
imported = (time.perf_counter() - start) * 1e6
message = build()
wire = write(message)
print(imported, timed(build, 50000), timed(lambda: write(message), 50000), timed(lambda: parse(wire), 50000), grow(10**4), grow(10**6))
"""


@functools.cache
def sized(methods, per_file=50):
    folder = workloads.builders_project(Path(SCRATCH.name, f"{methods}-{per_file}"), methods, per_file)
    cost(folder, *(f"protocov run -o {name} -- python {name}_calls.py" for name in workloads.DRIVERS))
    return folder


@functools.cache
def demo():
    cost(Path(SCRATCH.name), "protocov demo --no-serve demo")
    return Path(SCRATCH.name, "demo")


def reports():
    for methods, per_file in ((10_000, 50), (100_000, 50), (100_000, 1000)):
        folder = sized(methods) if per_file == 50 else sized(methods, per_file)
        size = f"{methods:,} methods in {len(list(folder.glob('schema/*')))} .proto"
        for name in workloads.DRIVERS:
            report = "protocov report run --format json -o report.json"
            ours = cost(folder, f"protocov run -o run -- python {name}_calls.py", report, repeats=3)
            peer = cost(folder, f"coverage run --branch --include='*_builders.py' {name}_calls.py", "coverage json -q")
            (folder / "same.py").write_text(SAME_NUMBERS)
            cost(folder, "python same.py")
            faster(f"`run` and `report`, {size}, {name} calls", ours, peer)
    folder = sized(100_000)
    ours = cost(folder, "protocov report run --format html -o report.html", repeats=2)
    faster("Static HTML, 100,000 methods; peer: `coverage html`", ours, cost(folder, "coverage html -q"))


def starting():
    folder = Path(SCRATCH.name, "small")
    folder.mkdir()
    shutil.copy(TESTS / "fixtures" / "shop.proto", folder)
    cost(folder, "protocov roundtrip shop.proto")
    for command in ("report", "gaps", "check --min field=1"):
        costs = in_turns(folder, f"protocov {command}", 'python -c "import google.protobuf.descriptor_pb2"', repeats=15)
        relative(f"`{command.split()[0]}` on a small run; peer: importing `descriptor_pb2`", *costs)


def published():
    """Real packages' own tests. This section downloads them with pip."""
    for release, (needs, tests) in workloads.PUBLISHED.items():
        name = release.partition("==")[0]
        folder = Path(SCRATCH.name, name)
        folder.mkdir()
        cost(
            folder,
            f"pip download --no-deps --no-binary {name} {release}",
            f"pip install --no-deps --target site-packages {release} {needs}",
            "tar xf *.tar.gz --strip-components=1 --wildcards '*/tests'",
        )
        costs = traced_and_plain(folder, f"{PYTEST} -o pythonpath=site-packages {tests}", repeats=15)
        relative(f"Tracing tests of {release.replace('==', ' ')}; peer: no tracing", *costs)


def scaling():
    commands = {
        "generate": "protocov generate schema --out fresh && rm -r fresh",
        "check": "protocov check random --min line=1% --baseline random",
        "gaps": "protocov gaps random",
        "diff": "protocov diff regular random",
        "combine": "protocov combine regular random -o both",
    }
    for name, command in commands.items():
        relative(
            f"`{name}`, 100,000 methods; peer: 10,000",
            *(cost(sized(methods), command) for methods in (100_000, 10_000)),
        )
    folder = sized(10_000)
    for at in range(50):
        shutil.copy(folder / ("regular", "random")[at % 2], folder / f"shard{at:02}")
    relative(
        "`combine`, 50 shards; peer: 5",
        *(cost(folder, f"protocov combine {shards} -o all") for shards in ("shard*", "shard0[0-4]")),
    )


def tracing():
    folder = sized(10_000)
    (folder / "test_many.py").write_text(workloads.BUILDER_SUITE.replace("{tests}", "5000"))
    contexts = f"{PYTEST} test_many.py --cov=gen --cov-branch --cov-context=test --cov-report="
    ours, peer = in_turns(folder, f"protocov run -o many -- {PYTEST} test_many.py", contexts, repeats=3)
    relative("Tracing and saving 5,000 tests of builders; peer: pytest-cov with per-test contexts", ours, peer)
    size = (folder / "many").stat().st_size / 2**20
    relative(
        f"`report` on that run ({size:.1f} MB); peer: a run with no tests",
        *(cost(folder, f"protocov report {run}", repeats=2) for run in ("many", "regular")),
    )

    folder = Path(SCRATCH.name, "stock")
    folder.mkdir()
    shutil.copy(TESTS / "fixtures" / "shop.proto", folder)
    cost(folder, "python -m grpc_tools.protoc -I. --python_out=. shop.proto")
    for tests, repeats in ((2_000, 15), (20_000, 3)):
        (folder / "test_orders.py").write_text(workloads.STOCK_SUITE.replace("{tests}", str(tests)))
        costs = cpu_in_turns(folder, f"protocov run -- {PYTEST}", PYTEST, repeats)
        compare(f"Tracing {tests:,} tests that only convert; peer: no tracing", *costs)


def example():
    """NEWEST_PROJECT may name a newer Python that has protobuf, pytest and coverage.py, as in `.ci/run`."""
    sys.path.insert(0, str(TESTS))
    from environments import with_pytest

    folder, suite = demo(), "-m pytest -q -p no:cacheprovider"
    bare = with_pytest(Path(SCRATCH.name, "bare"), "coverage").python
    with_greenlet = with_pytest(Path(SCRATCH.name, "greenlet"), "coverage", "greenlet").python
    (folder / "same.py").write_text(SAME_NUMBERS)
    for python in filter(None, (bare, os.environ.get("NEWEST_PROJECT"))):
        # Without a session, that folder only makes the round-trip engine importable.
        peer = f"PYTHONPATH={BOOT_FOLDER} {python} -m coverage run --branch {suite}"
        costs = cpu_in_turns(folder, f"protocov run -o whole -- {python} {suite}", peer, repeats=3)
        measured = f"{python} -m coverage json -q --include='yarn/*,gen/*_builders.py'"
        cost(folder, measured, "protocov report whole --format json -o report.json", "python same.py", f"{python} -V")
        version = (folder / "output.txt").read_text().splitlines()[-1]
        compare(f"The YARN suite under `run`, {version}; peer: `coverage run --branch`", *costs)
    commands = (f"protocov run -o whole -- {python} {suite}" for python in (with_greenlet, bare))
    compare("The same with greenlet installed; peer: without it", *cpu_in_turns(folder, *commands, repeats=3))


def jacoco():
    folder = Path(SCRATCH.name)
    workloads.jacoco_report(folder / "large.xml", 200)
    ours = cost(folder, "protocov import large.xml -o large")
    for peer, handler in (
        ("with a handler that does nothing", "lambda name, attributes: None"),
        ("with no handler", "None"),
    ):
        code = f"from xml.parsers import expat; p = expat.ParserCreate(); p.StartElementHandler = {handler}; p.ParseFile(open('large.xml', 'rb'))"
        relative(f"`import` of a 200 MB report; peer: expat {peer}", ours, cost(folder, f'python -c "{code}"'))


def runtime():
    folder, results = sized(10_000), []
    (folder / "runtime.py").write_text(RUNTIME)
    cost(folder, "python -m grpc_tools.protoc -Ischema --python_out=. f0.proto", "python -m compileall -q f0_pb2.py")
    for kind in ("builders", "stock"):
        cost(folder, f"python runtime.py {kind}")
        results.append(map(float, (folder / "output.txt").read_text().split()))
    works = (
        "import 50 messages",
        "build four fields",
        "serialize",
        "parse",
        "each of 10,000 `add_x`",
        "each of 1,000,000 `add_x`",
    )
    for work, ours, peer in zip(works, *results, strict=True):
        row(
            f"Builders: {work}; peer: stock `_pb2`",
            f"{ours:,.2f} µs",
            f"{peer:,.2f} µs",
            f"{ours / peer:.1f}× the time",
        )


def dashboard():
    sys.path.insert(0, str(TESTS))
    from browsing import compare

    compare((sized(100_000), "random"), (demo(), ".protocov"))


SECTIONS = {
    each.__name__: each
    for each in (
        reports,
        starting,
        scaling,
        tracing,
        published,
        mutation,
        isolation,
        indexing,
        audit,
        example,
        jacoco,
        classes,
        go,
        runtime,
        dashboard,
        proxy,
        proxy_memory,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"No section is called {unknown.pop()}. The sections: {', '.join(SECTIONS)}.")
    row("Work", "protocov", "Peer", "Ratio")
    row(*["---"] * 4)
    with SCRATCH:
        for name in sys.argv[1:] or SECTIONS:
            SECTIONS[name]()
