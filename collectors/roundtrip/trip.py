"""The public entry to the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from protocov.collectors.message_classes import GENERATED_FILES, message_name, storage_class
from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip.converter import Converter
from protocov.collectors.roundtrip.culprit import culprit, function_name
from protocov.collectors.roundtrip.drafts import Drafting
from protocov.collectors.roundtrip.findings import RoundTripError, SetupError
from protocov.collectors.roundtrip.ledger import Ledger
from protocov.collectors.roundtrip.options import Options, Reasons
from protocov.collectors.roundtrip.record_shapes import shape_of
from protocov.collectors.roundtrip.record_side import drafting_for, has_attribute
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.substitution import texts_in
from protocov.collectors.roundtrip.tree import Tree
from protocov.collectors.roundtrip.verdicts import finding_json


class RoundTrip:
    """Checks that a pair of converters loses nothing.

    A field is named by its dotted path from `message` (`address.zip`), or by its full name (`shop.Address.zip`) to
    mean it wherever it occurs. Each exception takes a reason, which reports show.

    Args:
        message: A stock `_pb2` class, a proto-plus class or a generated message class.
        to_proto: Turns a record into a message.
        from_proto: Turns a message into a record.
        record: A record class, or a factory for one, to start from records as well.
        ignore: Fields not to compare. `field:kind` ignores one kind of finding there, and `*:kind` everywhere.
        values: For a field or a type, the only values to send.
        unordered: Lists whose order may change.
        unique: Lists that are never sent with a repeat, or the key field of a list's entries.
        required: Fields or oneofs that are always sent, because the converter needs them.
        examples: Valid messages or records, to vary one field at a time. An exception is then a rejection.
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
        examples: Iterable[Any] | None = None,
    ) -> None:
        if storage_class(message) is None:
            raise SetupError(f"RoundTrip takes a _pb2, proto-plus or generated message class, not {message!r}.")
        self._message = message
        self._descriptor = storage_class(message).DESCRIPTOR
        self._functions = (to_proto, from_proto)
        self._examples = None if examples is None else _checked_examples(examples, self._descriptor.full_name)
        drafting = drafting_for(record) if record is not None else None
        if drafting is None and (records := [each for each in self._examples or () if not message_name(each)]):
            drafting = Drafting(shape_of(records[0].__class__))
        self._drafting = drafting
        self._options = Options(ignore or {}, unordered or {}, unique or {}, required or {}, values or {})
        tree = self._tree()
        self._options.check_names(
            lambda key: tree.has_name(key) or bool(drafting and has_attribute(drafting, key)),
            lambda: [*tree.names, *(drafting.root.attributes if drafting and drafting.root else ())],
            self._descriptor.full_name,
        )

    def verify(self) -> None:
        """Raises RoundTripError if anything is lost. Under `protocov run`, the verdict is recorded too."""
        __tracebackhide__ = True
        search = Search(self._message, *self._functions, self._tree(), Ledger())
        if self._examples is None:
            search.with_any_input(self._drafting)
        else:
            search.with_examples(self._examples, self._drafting)
        record = self._record_name(search.converter)
        if journal.folder:
            self._record_verdict(record, search)
        if entries := search.ledger.entries():
            subject = f"the round trip of {self._descriptor.full_name}" + (f" through {record}" if record else "")
            mask = Secrets(environment_values()).mask
            raise RoundTripError(subject, [entry.finding.masked(mask) for entry in entries])

    def _tree(self) -> Tree:
        return Tree(self._descriptor, self._options, self._follows_sub_messages)

    def _record_name(self, converter: Converter) -> str:
        root = self._drafting.root if self._drafting else None
        cls = root.cls if root else converter.record_type
        return cls.__name__ if cls else getattr(self._functions[1], "__name__", "record")

    def _record_verdict(self, record: str, search: Search) -> None:
        entries = search.ledger.entries()
        outcomes = search.ledger.outcomes(search.tree, entries)
        all_ignored = bool(outcomes) and all(slot.ignored for slot in search.tree.slots())
        findings = []
        # A run is shared more widely than a test's output, so it does not get the test's own values either.
        supplied = [*(self._examples or ()), *self._options.values.values()] if entries else []
        texts = [text for each in supplied for text in texts_in(Drafting(None).snapshot(each))]
        secrets = Secrets([*texts, *environment_values()] if entries else ())
        for entry in entries:
            filename, line = culprit(search, entry, _is_own) or ("", 0)
            findings.append(finding_json(entry, project_path(filename) or "", line, secrets.mask))
        verdict = {
            "message": self._descriptor.full_name,
            "record": record,
            "status": "failed" if entries else "skipped" if all_ignored else "passed",
            "reason": "every field is ignored" if all_ignored and not entries else "",
            "test": journal.test,
            "samples": search.ledger.samples,
            "to_proto": function_name(self._functions[0]) if record else "",
            "from_proto": function_name(self._functions[1]) if record else "",
            "findings": findings,
            "ignores": self._options.declared(),
            "outcomes": sorted(outcomes.items()),
        }
        journal.record("verdict", verdict)


def _is_own(filename: str) -> bool:
    return bool(project_path(filename)) and not filename.endswith(GENERATED_FILES)


def _checked_examples(examples: Any, message: str) -> list[Any]:
    if (
        not isinstance(examples, Iterable)
        or isinstance(examples, str | bytes | Mapping)
        or hasattr(examples, "_fields")
    ):
        raise SetupError("examples takes a list of valid messages or records: examples=[...].")
    given = list(examples)
    if not given:
        raise SetupError("examples is empty. Give at least one valid message or record, or leave examples out.")
    for example in given:
        if message_name(example) not in ("", message):
            raise SetupError(f"examples has a {message_name(example)}, but this is a round trip of {message}.")
    return given
