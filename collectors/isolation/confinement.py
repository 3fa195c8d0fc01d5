"""Restricts a process, and all its descendants, before it starts the isolated command."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from collections.abc import Callable, Iterable, Mapping

from protocov.collectors.isolation.calls import CallRule, Flag, SystemCall
from protocov.collectors.isolation.kernel import MACHINE, checked, libc, prctl, syscall
from protocov.collectors.isolation.machines import LAST_KNOWN_NUMBER

_NO_NEW_PRIVILEGES = 38

# These would get past the rules. Programs take ENOSYS for an old kernel, and do without.
_WITHHELD = (
    *("io_uring_setup", "openat2", "open_by_handle_at", "process_vm_writev", "pidfd_getfd"),
    *("open_tree", "move_mount", "fsopen", "fspick", "mount_setattr", "add_key", "request_key", "keyctl"),
)
_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _TRACE, _NO_SUCH_CALL = 0x7FFF0000, 0x7FF00000, 0x00050000 | errno.ENOSYS
_SET_FILTER = 1
_ALL_THREADS = 1
_KEEP_SPECULATION = 4  # or kernels before 5.16 slow all of the process down

# CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE.
_HARMLESS_CAPABILITIES = 0b100_1111_1111
_CAPABILITIES_VERSION = 0x20080522

_ASK_VERSION, _PATH_BENEATH, _SCOPE_SIGNAL = 1, 1, 2
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_CHANGE_ENTRIES = 0b11_1111_1111_0000  # removing, making each kind of file, and moving between folders


def seccomp_program(rules: Mapping[str, CallRule]) -> bytes:
    """Returns a classic BPF program that hands the calls with a rule to the tracer."""
    program = [
        _step(_LOAD, _ARCH_AT),
        _step(_IF_EQUAL, MACHINE.audit_arch, yes=1),
        _step(_RETURN, _NO_SUCH_CALL),
        _step(_LOAD, _NUMBER_AT),
        _step(_IF_ABOVE, LAST_KNOWN_NUMBER, no=1),
        _step(_RETURN, _NO_SUCH_CALL),
    ]
    blocks = {name: [_step(_RETURN, _NO_SUCH_CALL)] for name in _WITHHELD}
    blocks |= {name: _block(rule) for name, rule in rules.items() if name in MACHINE.numbers}
    for name, block in blocks.items():
        program += [_step(_IF_EQUAL, MACHINE.numbers[name], no=len(block)), *block]
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def confine(program: bytes, writable: Iterable[str]) -> None:
    prctl(_NO_NEW_PRIVILEGES, 1)
    _apply_landlock(writable)
    _drop_capabilities()
    steps = ctypes.create_string_buffer(program)
    syscall("seccomp", _SET_FILTER, _KEEP_SPECULATION, struct.pack("HP", len(program) // 8, ctypes.addressof(steps)))


def add_filter(call: SystemCall, program: bytes, on_success: Callable[[int], None]) -> None:
    """Has the stopped process take on one more filter, before it makes its call again."""
    description = call.place(struct.pack("HP", len(program) // 8, call.place(program)))
    call.make_first("seccomp", (_SET_FILTER, _ALL_THREADS | _KEEP_SPECULATION, description), on_success)


def _block(rule: CallRule) -> list[bytes]:
    def test(condition: int, flag: Flag, action: int) -> list[bytes]:
        load = _step(_LOAD, _ARGUMENTS_AT + 8 * flag.argument)
        return [load, _step(condition, flag.bits, no=1), _step(_RETURN, action)]

    if rule.only_without:
        return [*test(_IF_ANY_BIT, rule.only_without, _ALLOW), _step(_RETURN, _TRACE)]
    if rule.only_equal:
        return [*test(_IF_EQUAL, rule.only_equal, _TRACE), _step(_RETURN, _ALLOW)]
    tests = [step for flag in rule.only_with for step in test(_IF_ANY_BIT, flag, _TRACE)]
    return [*tests, _step(_RETURN, _ALLOW if tests else _TRACE)]


def _step(code: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    """Packs one BPF instruction. `yes` and `no` are how many instructions a test jumps over."""
    return struct.pack("HBBI", code, yes, no, value)


def _drop_capabilities() -> None:
    """Drops the capabilities with which root could set the clock, change the network or send raw packets."""
    header = struct.pack("Ii", _CAPABILITIES_VERSION, 0)
    held = (ctypes.c_uint32 * 6)()  # three sets of the first 32 capabilities, then of the others
    checked(libc.capget(header, held))
    checked(libc.capset(header, struct.pack("3I12x", *(each & _HARMLESS_CAPABILITIES for each in held[:3]))))


def _apply_landlock(writable: Iterable[str]) -> None:
    """Turns on Landlock where the kernel has it, to stop a write or signal that a fault in our rules lets through."""
    try:
        version = syscall("landlock_create_ruleset", 0, 0, _ASK_VERSION)
    except OSError:
        return
    if version < 2:  # it forbids every move between folders
        return
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    handled = struct.pack("QQQ", on_files | _CHANGE_ENTRIES, 0, _SCOPE_SIGNAL if version >= 6 else 0)
    ruleset = syscall("landlock_create_ruleset", handled, len(handled), 0)
    for path in filter(os.path.exists, writable):
        rights = on_files | (_CHANGE_ENTRIES if os.path.isdir(path) else 0)
        syscall("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    syscall("landlock_restrict_self", ruleset, 0)
