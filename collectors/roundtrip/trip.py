"""The public entry to the engine."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from protocov.collectors.copies import texts_in
from protocov.collectors.message_classes import message_name, storage_class
from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip.explain.culprit import culprit
from protocov.collectors.roundtrip.findings import KINDS, RoundTripError, SetupError
from protocov.collectors.roundtrip.records.snapshots import RecordTypes
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.search.trials import Failure, Mode, Trials
from protocov.collectors.roundtrip.values.tree import Options, Reasons, SchemaTree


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
        extended: With examples, also looks for what `protocov audit` does: a loss behind a flag, a zero that is
            confused with None, and an exception that is no rejection.
    """

    _is_of_accessors = False  # such a trip has no record, and hands a sub-message over whole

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
        extended: bool = False,
    ) -> None:
        if storage_class(message) is None:
            raise SetupError(f"RoundTrip takes a _pb2, proto-plus or generated message class, not {message!r}.")
        self._message, self._descriptor = message, storage_class(message).DESCRIPTOR
        self._functions = (to_proto, from_proto)
        self._examples = [] if examples is None else _checked_examples(examples, self._descriptor.full_name)
        self._records = [each for each in self._examples if not message_name(each)]
        self._mode = Mode(is_strict=examples is None, is_extended=extended and examples is not None)
        self._types = types = RecordTypes(record, is_extended=self._mode.is_extended)
        if record is None and self._records:
            types.root = types.of(self._records[0].__class__)
        self._options = Options(ignore or {}, unordered or {}, unique or {}, required or {}, values or {})
        self._tree = tree = SchemaTree(self._descriptor, self._options, is_deep=not self._is_of_accessors)
        root_class = types.root and types.root.cls
        self._options.check_names(
            lambda key: bool(key in tree.keys or tree.find(key) or types.has_attribute(root_class, key)),
            lambda: [*tree.keys, *(types.root.attributes if types.root else ())],
            self._descriptor.full_name,
        )

    def verify(self) -> None:
        """Raises RoundTripError if anything is lost. Under `protocov run`, the verdict is recorded too."""
        __tracebackhide__ = True
        trials = Trials(self._message, *self._functions, self._tree, self._types, self._mode)
        search = Search(trials, varies_records=bool(self._types.root or self._records or self._mode.is_extended))
        if messages := search.least_message() if self._mode.is_strict else search.vouched_for(self._examples):
            search.run(messages, self._records, edits=True)
        # One for each field: the kind that explains the others best.
        best = (min(each, key=lambda failure: KINDS.index(failure.finding.kind)) for each in trials.failures.values())
        failures = sorted(best, key=lambda failure: failure.finding.field)
        maker = self._types.root.cls if self._types.root else trials.record_class or self._functions[1]
        record = "" if self._is_of_accessors else getattr(maker, "__name__", "record")
        if journal.folder:
            self._record_verdict(record, trials, failures)
        if failures:
            subject = f"the round trip of {self._descriptor.full_name}" + (f" through {record}" if record else "")
            mask = Secrets(environment_values()).mask
            raise RoundTripError(subject, [each.finding.masked(mask) for each in failures])

    def _record_verdict(self, record: str, trials: Trials, failures: list[Failure]) -> None:
        outcomes = trials.outcomes(failures)
        is_skipped = bool(outcomes) and not failures and all(field.is_ignored for field in self._tree.fields())
        # A run is shared more widely than a test's output, so it does not get the test's own values either.
        supplied = [*self._examples, *self._options.values.values()] if failures else []
        texts = [text for each in supplied for text in texts_in([self._types.snapshot(each), each])]
        mask = Secrets([*texts, *environment_values()] if failures else ()).mask
        blamed = ((each, culprit(trials, each)) for each in failures)
        verdict = {
            "message": self._descriptor.full_name,
            "record": record,
            "status": "failed" if failures else "skipped" if is_skipped else "passed",
            "reason": "every field is ignored" if is_skipped else "",
            "test": journal.test,
            "samples": trials.count,
            "to_proto": function_name(self._functions[0]) if record else "",
            "from_proto": function_name(self._functions[1]) if record else "",
            "findings": [each.as_json(project_path(at.filename) or "", at.line, mask) for each, at in blamed],
            "ignores": self._options.declared(),
            "outcomes": outcomes,
        }
        journal.record("verdict", verdict)


def function_name(function: Any) -> str:
    """Returns its name as `module:function`."""
    while isinstance(function, functools.partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{getattr(named, '__module__', None) or 'builtins'}:{named.__qualname__}"


def _checked_examples(examples: Any, message: str) -> list[Any]:
    is_one_value = isinstance(examples, str | bytes | Mapping) or hasattr(examples, "_fields")
    if is_one_value or not isinstance(examples, Iterable):
        raise SetupError("examples takes a list of valid messages or records: examples=[...].")
    given = list(examples)
    if not given:
        raise SetupError("examples is empty. Give at least one valid message or record, or leave examples out.")
    for example in given:
        if message_name(example) not in ("", message):
            raise SetupError(f"examples has a {message_name(example)}, but this is a round trip of {message}.")
    return given
