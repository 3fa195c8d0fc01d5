"""The public entry to the engine."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.roundtrip.converter import Converter, storage_class
from protocov.collectors.roundtrip.findings import RoundTripError
from protocov.collectors.roundtrip.ledger import Ledger
from protocov.collectors.roundtrip.mutation import Mutations
from protocov.collectors.roundtrip.options import Options, Reasons
from protocov.collectors.roundtrip.proto_side import ProtoSide
from protocov.collectors.roundtrip.record_side import RecordSide, drafting_for, has_attribute
from protocov.collectors.roundtrip.samples import Sampler
from protocov.collectors.roundtrip.tree import Tree


class RoundTrip:
    """Checks that a pair of converters loses nothing.

    A field is named by its dotted path from `message` (`address.zip`), or by its full name (`shop.Address.zip`) to
    mean it wherever it occurs. Each exception takes a reason, which reports show.

    Args:
        message: A stock `_pb2` class or a generated message class.
        to_proto: Turns a record into a message.
        from_proto: Turns a message into a record.
        record: A record class, or a factory for one, to start from records as well.
        ignore: Fields not to compare. `field:kind` ignores one kind of finding there, and `*:kind` everywhere.
        values: For a field or a type, the only values to send.
        unordered: Lists whose order may change.
        unique: Lists that are never sent with a repeat, or the key field of a list's entries.
        required: Fields or oneofs that are always sent, because the converter needs them.
    """

    _follows_sub_messages = True

    def __init__(
        self,
        message: type,
        to_proto: Callable[[Any], Any],
        from_proto: Callable[[Any], Any],
        *,
        record: Callable[..., Any] | None = None,
        ignore: Reasons | None = None,
        values: Mapping[Any, Iterable[Any]] | None = None,
        unordered: Reasons | None = None,
        unique: Reasons | None = None,
        required: Reasons | None = None,
    ) -> None:
        self._message = message
        self._descriptor = storage_class(message).DESCRIPTOR
        self._functions = (to_proto, from_proto)
        self._drafting = drafting = drafting_for(record) if record is not None else None
        self._options = Options(ignore or {}, unordered or {}, unique or {}, required or {}, values or {})
        tree = self._tree()
        self._options.check_names(
            lambda key: tree.has_name(key) or bool(drafting and has_attribute(drafting, key)),
            lambda: [*tree.names, *(drafting.root.attributes if drafting else ())],
            self._descriptor.full_name,
        )

    def verify(self) -> None:
        """Raises RoundTripError if anything is lost. Under `protocov run`, the verdict is recorded too."""
        __tracebackhide__ = True
        tree, ledger = self._tree(), Ledger()
        sampler, converter = Sampler(tree), Converter(self._message, tree.root, *self._functions)
        records = RecordSide(self._drafting, sampler, converter, ledger) if self._drafting else None
        if records:
            records.learn_supplied_values()
        sampler.check_supplied_values_fit()
        if ProtoSide(sampler, converter, ledger, records.seen.observe if records else None).search() and records:
            records.search()
            Mutations(records).search()
        record = self._record_name(converter)
        if journal.folder:
            self._record_verdict(record, ledger)
        if entries := ledger.entries():
            subject = f"the round trip of {self._descriptor.full_name}" + (f" through {record}" if record else "")
            raise RoundTripError(subject, [finding for finding, _ in entries])

    def _tree(self) -> Tree:
        return Tree(self._descriptor, self._options, self._follows_sub_messages)

    def _record_name(self, converter: Converter) -> str:
        cls = self._drafting.root.cls if self._drafting else converter.record_type
        return cls.__name__ if cls else getattr(self._functions[1], "__name__", "record")

    def _record_verdict(self, record: str, ledger: Ledger) -> None:
        entries = ledger.entries()
        outcomes = {slot.declared: "ignored" for slot in ledger.sent}
        outcomes |= {slot.declared: "survived" for slot in ledger.sent if not slot.ignored}
        # A difference that was ignored by its kind is still not a survival.
        outcomes |= dict.fromkeys(ledger.troubled, "ignored")
        outcomes |= {declared: "lost" for _, declared in entries if declared}
        all_ignored = bool(ledger.sent) and all(slot.ignored for slot in ledger.sent)
        status = "failed" if entries else "skipped" if all_ignored else "passed"
        findings = [(*dataclasses.astuple(each)[:4], declared, each.example) for each, declared in entries]
        head = (self._descriptor.full_name, record, status, journal.test, ledger.samples)
        journal.record("verdict", (*head, findings, self._options.declared(), sorted(outcomes.items())))
