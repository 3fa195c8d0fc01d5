"""Reading a project's Python beside `ast.parse`, and `gaps` on many functions. It downloads qdrant-client with pip."""

import ast
import contextlib
import gc
import io
import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from measure import compare, cost, cpu_seconds, median_turn

from protocov.cli.main import cli
from protocov.collectors.recording import indexing as recording

FUNCTIONS = '''
def encode_{0}(item: Item, is_gift: bool = False) -> shop_pb2.Order:
    """Returns the order of one item."""
    if not item.sku.startswith("sku-"):
        raise ValueError(f"{{item.sku}} is not in the catalogue")
    order = shop_pb2.Order(id=str(item.number + {0}), note=item.note.strip())
    order.items.add(sku=item.sku)
    if is_gift:
        order.gift = True
    return order
'''
PREAMBLE = "import shop_pb2\nclass Item:\n    number: int = 1\n    sku: str = 'sku-1'\n    note: str = ''\n"
CALLS = "import app\nfor name in dir(app)[::2]:\n    name.startswith('encode') and getattr(app, name)(app.Item())"


def converters(folder, count):
    folder.mkdir()
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "shop.proto", folder)
    (folder / "protocov.toml").touch()
    (folder / "app.py").write_text(PREAMBLE + "".join(map(FUNCTIONS.format, range(count))))
    (folder / "test_calls.py").write_text(CALLS)
    cost(folder, "python -m grpc_tools.protoc -I. --python_out=. shop.proto", "protocov run -- python test_calls.py")
    return folder


def seconds(work, *arguments):
    """Without garbage collection, which the command nearly turns off and which would cost the peer the most."""
    gc.collect()
    gc.disable()
    start = time.process_time()
    work(*arguments)
    taken = time.process_time() - start
    gc.enable()
    return taken


def indexing_and_parsing(folder, *command):
    """Records a run to get the indexer's request. The peer parses only the files that can hold sites."""
    spying = mock.patch.object(recording, "index_project", wraps=recording.index_project)
    with (
        contextlib.chdir(folder),
        spying as spy,
        contextlib.redirect_stderr(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        cli(["run", "--", *command])
    (request,) = spy.call_args.args
    texts = [each.text for each in recording.index_project(request).values() if not each.is_generated]
    turns = [(seconds(recording.index_project, request), seconds(list, map(ast.parse, texts))) for _ in range(7)]
    return median_turn(turns)


def indexing():
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
        large, small = (converters(Path(scratch, str(count)), count) for count in (5000, 500))
        turns = [[cpu_seconds(each, "protocov gaps") for each in (large, small)] for _ in range(3)]
        compare("`gaps` on 5,000 functions in one file; peer: 500", *median_turn(turns))
        times = indexing_and_parsing(large, sys.executable, "test_calls.py")
        compare("Indexing those 5,000 functions; peer: `ast.parse`", *times)
        (published := Path(scratch, "qdrant")).mkdir()
        cost(
            published,
            f"touch protocov.toml && {sys.executable} -m venv --without-pip .venv",
            "pip --python .venv/bin/python install qdrant-client==1.18.0",
            "mv .venv/lib/*/site-packages/qdrant_client .",
        )
        times = indexing_and_parsing(published, ".venv/bin/python", "-c", "import qdrant_client.grpc")
        compare("Indexing qdrant-client 1.18.0; peer: `ast.parse`", *times)
