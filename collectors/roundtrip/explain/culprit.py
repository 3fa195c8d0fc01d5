"""Finds the line to look at for a failure, which may be in a helper of the converter that the user named.

Data is lost where two inputs become one. So it runs the converter on what was sent and on what came back, and looks for
the innermost function that was given different arguments and returned the same.
"""

from __future__ import annotations

import inspect
import linecache
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import length_hint
from pathlib import PurePath
from types import CodeType
from typing import Any, NamedTuple

from protocov.collectors.message_classes import GENERATED_FILES, message_name, storage_of
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.roundtrip import tracing
from protocov.collectors.roundtrip.findings import EDIT_KINDS
from protocov.collectors.roundtrip.records.snapshots import Array, build, parts, with_attribute
from protocov.collectors.roundtrip.records.types import is_protobuf_container, record_type
from protocov.collectors.roundtrip.search.trials import Convert, Failure, Trials
from protocov.collectors.roundtrip.tracing import Call, returns_something
from protocov.collectors.roundtrip.values.messages import set_fields, with_field
from protocov.collectors.roundtrip.values.tree import FieldNode, MessageNode, letters

_MOST_OBJECTS = 200  # in an argument; a smallest input has far fewer
_PROSE = re.compile(r"""("\S*?"|'\S*?')|".*?"|'.*?'|#.*""")  # a sentence or a comment may use a field's name as a word
_UNRELATED = -1, False  # the closeness of a call that has none of the field's messages, and does not name it
_Maker = Callable[[], Any]
_Twins = list[tuple[Call, Call]]  # a call in the run on what was sent, and the like one in the other run


class Culprit(NamedTuple):
    filename: str = ""  # if the project has none of the code
    line: int = 0
    helper: str = ""  # as `module:function`, if it treats any field's value alike, and so is one cause for all
    naming: Sequence[int] = ()  # all the lines of its function that name the field


def culprit(trials: Trials, failure: Failure, is_exact: bool = True) -> Culprit:
    """Returns where the failure arises in the converter's own code. Unless `is_exact`, it goes by names."""
    if failure.error:
        frames = [each for each in tracing.own_steps(failure.error) if _is_by_hand(each.tb_frame.f_code)]
        if not frames:
            return Culprit()
        # A `raise`, or a line of a helper, is one cause for all the fields that reach it.
        frame, is_inner = frames[-1].tb_frame, frames[1:] and frames[-1].tb_frame.f_code.co_name[0] != "<"
        cause = _title(frame.f_code, frame.f_globals) if is_inner or tracing.is_deliberate(failure.error) else ""
        return Culprit(frame.f_code.co_filename, frames[-1].tb_lineno, cause)
    try:
        convert, given, twin = _faulty_step(trials, failure)
        calls = _calls(convert, given, is_exact)
    except Exception:  # it converted the same input a moment ago
        return Culprit()
    field, merging = failure.field, []
    if is_exact and twin is not None:
        with suppress(Exception):  # the converter refuses what came back
            merging = _merging(calls, _calls(convert, twin, True))
    # A value that is altered takes a branch that the altered one does not.
    is_altered = failure.finding.kind in ("changed", "truncated")
    branches = {call: sorted(call.lines - twin.lines)[-1:] for call, twin in merging if is_altered}
    if helper := _helper(failure, calls, merging):
        return _at_helper(helper, branches.get(helper, []))
    # A getter of another attribute also returns the same for both inputs.
    candidates = [call for call, _ in merging if not field or _closeness(call, field, "")[:2] != _UNRELATED] or calls
    if not (named := [each for each in candidates if each.code.co_name[0] != "<"] or candidates):
        return Culprit()
    call = max(named, key=lambda each: _closeness(each, field, failure.finding.kind)) if field else named[-1]
    lines = _lines(call, failure)
    if is_exact and is_altered and (helper := next(_untraced_helpers(call, lines, failure), None)):
        return _at_helper(helper, [])
    # A function that alters a field without naming it does so in a loop over all of them.
    is_generic = not lines and failure.finding.kind in ("changed", "truncated", "precision_lost", "zero_to_unset")
    cause = _title(call.code, call.namespace) if is_generic else ""
    return Culprit(call.code.co_filename, [*branches.get(call, ()), *lines, _def_line(call.code)][0], cause, lines)


def _at_helper(helper: Call, lines: list[int]) -> Culprit:
    lines = lines or ([*body] if len(body := _body(helper.code)) == 1 else [_def_line(helper.code)])
    return Culprit(helper.code.co_filename, lines[0], _title(helper.code, helper.namespace))


def _untraced_helpers(call: Call, lines: list[int], failure: Failure) -> Iterator[Call]:
    """Returns those on these lines that cut at the length received. A cache, a generator or a thread hides a call."""
    names = re.findall(r"\w+", " ".join(map(_body(call.code).__getitem__, lines)))
    functions = (each for name in names for each in tracing.plain_functions(call.namespace.get(name)))
    helpers = (Call(0, each.__code__, each.__globals__, list(each.__defaults__ or ()), []) for each in functions)
    return (each for each in helpers if length_hint(failure.received) in each.length_limits() - {0})


def _is_by_hand(code: CodeType) -> bool:
    return not (code.co_filename.startswith("<") or code.co_filename.endswith(GENERATED_FILES))


def shown_path(filename: str) -> str:
    """Returns the path from the project's root or else from the folder that the file was imported from."""
    path = PurePath(filename)
    folders = [each for each in sys.path if each and path.is_relative_to(each)]
    return project_path(filename) or (path.relative_to(max(folders, key=len)) if folders else path).as_posix()


def _faulty_step(trials: Trials, failure: Failure) -> tuple[Convert, _Maker, _Maker | None]:
    """Returns the direction that is at fault, and what makes its input: as it was sent, and as it came back."""
    field, attribute, sample = failure.field, failure.attribute, failure.sample or {}
    if failure.record:
        other = with_attribute(failure.record, attribute, failure.received) if attribute else None
        if field and other and failure.finding.kind not in EDIT_KINDS:
            with suppress(Exception):  # there is no such record
                sample, back = (trials.plain_of(build(each)) for each in (failure.record, other))
                # By its name, since one attribute may fill the namesakes in several arms of a oneof.
                wholes = (set_fields(trials.root, each) for each in (sample, back))
                ours, theirs = ([value for one, value in each if one.name == field.name] for each in wholes)
                if ours != theirs or (failure.finding.kind == "unset_to_zero" and not ours):
                    return trials.record_of, lambda: sample, (lambda: back) if ours != theirs else None
        return trials.plain_of, lambda: build(failure.record), (lambda: build(other)) if other else None
    if field is None or failure.finding.kind == "duplicated":
        return trials.plain_of, lambda: trials.record_of(sample), None
    back = with_field(sample, field, failure.received, trials.root)
    held = trials.held(sample, field, failure.received)
    # The reader is at fault if it makes the same record of both, or if that already has the value as it comes back.
    arrived = [trials.types.snapshot(failure.received)] if failure.received is not None else []
    if field.is_list and failure.finding.kind == "changed":
        arrived += [each for each in failure.received if each not in failure.sent]
    found = [each for value in held or () for each in (value, *parts(value))]
    found += [each for array in found if isinstance(array, Array) for each in array.content()]
    if held == [] or any(type(each) is type(one) and each == one for each in found for one in arrived):
        return trials.record_of, lambda: sample, lambda: back
    return trials.plain_of, lambda: trials.record_of(sample), lambda: trials.record_of(back)


def _calls(convert: Convert, make: _Maker, is_exact: bool) -> list[Call]:
    calls = tracing.own_calls(partial(convert, make()), _fingerprint if is_exact else None, is_exact)
    return [each for each in calls if _is_by_hand(each.code) and not each.code.co_flags & inspect.CO_GENERATOR]


def _title(code: CodeType, namespace: dict[str, Any]) -> str:
    return f"{namespace.get('__name__')}:{code.co_qualname}"


def _fingerprint(value: Any) -> str:
    """Returns text that is equal for equal data, and holds the text of each part."""
    opened: dict[int, Any] = {}  # an argument may lead to every object in the program, and back to itself

    def text(value: Any) -> str:
        if callable(value) or (content := _content(value)) is None:
            return "" if callable(value) else re.sub(r" at 0x[0-9a-f]+|\.0$", "", repr(value))  # 1.0 is 1
        if len(opened) > _MOST_OBJECTS or (content and id(value) in opened):
            return ""
        opened[id(value)] = value
        return f"[{','.join(map(text, content))}]"

    with suppress(Exception):  # an object that is still being built
        return text(value)
    return ""


def _content(value: Any) -> Sequence[Any] | None:
    """Returns what a message, a collection or a record holds, without running its code. A single value has None."""
    cls: type = type(value)
    if cls in (str, int, float, bool, bytes):
        return None
    if message_name(value):
        return [(field.name, each) for field, each in storage_of(value).ListFields()]
    own = list(getattr(value, "__dict__", {}).values())
    if isinstance(value, dict | list | tuple) or is_protobuf_container(cls):
        items = sorted(value.items(), key=lambda entry: repr(entry[0])) if isinstance(value, Mapping) else value
        return [*items, *own]
    slots = (name for base in cls.__mro__ for name in vars(base).get("__slots__", ()) if name[:2] != "__")
    return [*own, *(getattr(value, name, None) for name in slots)] if record_type(cls) else None


def _is_bare(value: Any) -> bool:
    """Tells whether it is no record or message, and no collection of those."""
    name, cls = message_name(value), value.__class__
    if record_type(cls) or (name and not name.startswith("google.protobuf.")):
        return False
    return bool(name) or all(map(_is_bare, (_content(value) or [])[:2]))


def _merging(calls: list[Call], twins: list[Call]) -> _Twins:
    """Returns each call that made the same of the sent input as its twin did of the other, with that twin."""
    calls, twins = list(calls), list(twins)
    for call in calls.copy():
        if same := next((each for each in twins if (each.code, each.inputs) == (call.code, call.inputs)), None):
            calls.remove(call)
            twins.remove(same)
    alike = ((call, [each for each in twins if (each.code, each.output) == (call.code, call.output)]) for call in calls)
    return [(call, max(its, key=lambda each: len({*each.inputs} & {*call.inputs}))) for call, its in alike if its]


def _helper(failure: Failure, calls: list[Call], merging: _Twins) -> Call | None:
    """Returns the innermost function that takes the field's bare value and passes on a damaged one."""
    field = failure.field
    for call, twin in merging:
        differing = [each for at, each in enumerate(call.arguments) if call.inputs[at] != twin.inputs[at]]
        # One that caps a list is handed records too, but returns them as they are.
        first = call.result[:1] if type(call.result) in (list, tuple) else []
        is_cut = any(each is one for each in first for given in differing for one in _content(given) or ())
        is_told_which = field and repr(field.name) in {*call.inputs} & {*twin.inputs}  # as `optional(m, "limit")` is
        is_bare = is_cut or is_told_which or all(map(_is_bare, (*differing, call.result)))
        is_used = type(call.result) in (dict, list) or call.output in calls[-1].output
        is_used |= not (_is_something(call.result) or all(map(_is_something, (failure.sent, failure.received))))
        takes_a_target = any(message_name(each) or is_protobuf_container(type(each)) for each in call.arguments)
        passes_it_on = (is_used and type(call.result) is not bool) if returns_something(call.code) else takes_a_target
        is_named = call.code.co_name[0] != "<" or call.code.co_qualname == "<lambda>"
        # One that names fields converts a whole sub-message that is held as a dict or a tuple.
        is_whole = isinstance(call.result, dict | tuple) and field and _fields_named(call.code, field.parent)
        if is_bare and passes_it_on and is_named and call is not calls[-1] and not is_whole:
            return call
    # One that damages its own result again, as escaping does, merges nothing.
    sent, received = _fingerprint(failure.sent), _fingerprint(failure.received)
    exact = (each for each in calls[:-1] if {sent, received} & {*each.inputs} == {sent} and each.output == received)
    return next(exact, None) if _is_something(failure.sent) and _is_something(failure.received) else None


def _is_something(value: Any) -> bool:
    return hasattr(value, "ndim") or bool(value)  # an array refuses to be true or false


def _handled(call: Call) -> set[str]:
    return set(map(message_name, [*call.arguments, *(call.result[:1] if type(call.result) is list else [call.result])]))


def _fields_named(code: CodeType, node: MessageNode) -> int:
    return sum(letters(name) in tracing.words_in(code) for name in node.fields)


def _closeness(call: Call, field: FieldNode, kind: str) -> tuple[int, bool, int, bool]:
    """Ranks a call by the deepest message on the field's path that it takes or returns, and whose fields it names."""
    handled = _handled(call)
    alters_it = kind != "dropped" and letters(field.name) in tracing.words_in(call.code)  # to forget it needs no name
    for depth, node in reversed(list(enumerate(each.parent for each in field.lineage))):
        if node.descriptor.full_name in handled and (named := _fields_named(call.code, node)):
            return depth, alters_it, named, True
    # One that names most of the fields builds the message in a way that shows in no argument.
    named = _fields_named(call.code, field.parent)
    is_inner = named > 1 and 2 * named >= len(field.parent.fields) and call.code.co_name != "__init__"
    return len(field.holders) if is_inner else -1, alters_it, named, field.parent.descriptor.full_name in handled


def _lines(call: Call, failure: Failure) -> list[int]:
    """Returns the lines that name the field or, in the converter of an outer message, its holder."""
    field, body, handled = failure.field, _body(call.code), _handled(call)
    siblings = set(field.parent.fields if field else ())  # `old_code` does not name `code`, though `set_code` does

    def naming(*names: str) -> list[int]:
        pattern = re.compile(rf"\b(?:\w*_)?(?:{'|'.join(map(re.escape, names))})\b", re.IGNORECASE)
        return [line for line, text in body.items() if {*pattern.findall(text)} - siblings.difference(names)]

    lines = naming(field.name if field else failure.finding.field.rpartition(".")[2])
    is_outer = field and field.parent.descriptor.full_name not in handled
    holders = (each for each in reversed(field.holders if field else []) if each.parent.descriptor.full_name in handled)
    if is_outer and (holder := next(holders, None)):
        beside = naming(holder.name)
        rivals = [each.name for each in holder.siblings if each.is_message]
        elsewhere = naming(*rivals) if rivals else []
        lines = sorted({*lines} & {*beside}) or sorted({*lines} - {*elsewhere}) or beside
    return lines


def _body(code: CodeType) -> dict[int, str]:
    """Returns the lines of a function that have code, less their prose, after its `def` unless all is on that line."""
    start, lines = _def_line(code), {line or 0 for each in tracing.codes_in(code) for *_, line in each.co_lines()}
    body = sorted(line for line in lines if line > start) or [start]
    return {line: _PROSE.sub(r"\1", linecache.getline(code.co_filename, line)) for line in body}


def _def_line(code: CodeType) -> int:
    """Returns the line of the `def`, which comes after any decorators."""
    lines = enumerate(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :], code.co_firstlineno)
    return next((line for line, text in lines if f"def {code.co_name}" in text), code.co_firstlineno)
