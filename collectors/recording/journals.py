"""Reads what the measured processes wrote to their journals."""

from __future__ import annotations

import base64
import json
from binascii import crc32
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from protocov.analytics.model.verdicts import Verdict
from protocov.codegen.pb2_source import embedded_file
from protocov.collectors.probe import journal
from protocov.collectors.probe.fields.traced_files import STOCK
from protocov.collectors.recording.arcs import ArcCollector
from protocov.collectors.recording.processes import Process
from protocov.collectors.recording.rpc_facts import RpcEvent
from protocov.collectors.recording.stock_schemas import Announcement
from protocov.collectors.recording.verdicts import read_verdict


@dataclass
class Journals:
    processes: list[Process] = field(default_factory=list)
    arcs: ArcCollector = field(default_factory=ArcCollector)
    facts: dict[tuple[Any, ...], set[str]] = field(default_factory=lambda: defaultdict(set))  # to their tests
    rpcs: dict[RpcEvent, set[str]] = field(default_factory=lambda: defaultdict(set))  # to their tests
    schemas: set[Announcement] = field(default_factory=set)
    digests: dict[Path, set[str]] = field(default_factory=lambda: defaultdict(set))  # of files as they were loaded
    deselected: set[str] = field(default_factory=set)
    missed_threads: bool = False
    broken_hooks: str = ""
    verdicts: list[Verdict] = field(default_factory=list)


def read_journals(folder: Path) -> Journals:
    result = Journals()
    for path in sorted(folder.glob(f"*{journal.SUFFIX}")):
        result.processes.append(_read(path, result))
    for tests in result.facts.values():
        tests.discard("")
    return result


def _read(path: Path, result: Journals) -> Process:
    process = Process()
    tests_by_id: dict[int, set[str]] = {}
    with path.open("rb") as file:
        # A process that is still running, or was killed, may leave half a line.
        for line in (each[:-1] for each in file if each.endswith(b"\n") and each != b"\n"):
            checksum, text = line[:8], line[8:]
            if checksum == b"%08x" % crc32(text):
                _add(json.loads(text), result, process, tests_by_id)
            else:
                process.damaged_entries += 1
    return process


def _wire(descriptor: str | dict[str, Any]) -> bytes:
    if isinstance(descriptor, str):
        return base64.b64decode(descriptor)
    return FileDescriptorProto(**descriptor).SerializeToString()


def _add(entry: list[Any], result: Journals, process: Process, tests_by_id: dict[int, set[str]]) -> None:
    match entry:
        case ["tests", finished]:
            for tests, ids in finished:
                for number in tests_by_id.keys() & ids:  # the others' entries were damaged
                    tests_by_id[number].update(tests)
        case ["fact", number, test, fact]:
            tests_by_id[number] = result.facts[tuple(fact)]
            tests_by_id[number].add(test)
        case ["rpc", kind, method, detail, test]:
            result.rpcs[RpcEvent(kind, method, detail)].add(test)
        case ["service_file", filename, module, path] if proto := embedded_file(Path(filename)):
            result.schemas.add(Announcement(filename, proto.SerializeToString(), module, path, STOCK))
        case ["schema", key, descriptor, module, path, runtime, class_names]:
            process.has_messages = True
            result.schemas.add(Announcement(key, _wire(descriptor), module, path, runtime, tuple(class_names.items())))
        case ["loaded", filename, digest]:
            result.digests[Path(filename)].add(digest)
        case ["arcs", test, by_file]:
            result.arcs.add(test, by_file)
        case ["verdict", verdict]:
            result.verdicts.append(read_verdict(verdict))
        case ["broken", version, cause]:
            result.broken_hooks = f"protobuf {version} ({cause})"
        case ["deselected", tests]:
            result.deselected.update(tests)
        case ["threads"]:
            result.missed_threads = True
        case _:
            process.add(entry)
