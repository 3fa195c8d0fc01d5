"""Holds what differs between processors: the numbers of system calls, and the registers that carry them."""

from __future__ import annotations

from typing import NamedTuple


class Machine(NamedTuple):
    audit_arch: int  # by which seccomp tells a call of this instruction set
    numbers: dict[str, int]
    registers: int  # how many words ptrace's NT_PRSTATUS has; the rest are indexes into them
    number: int
    arguments: tuple[int, ...]
    result: int
    counter: int
    instruction_bytes: int
    number_set: int  # the register set that changes a call's number, or 0 if its register does


def _numbers(text: str) -> dict[str, int]:
    return {name: int(number) for name, number in (each.split("=") for each in text.split())}


# Calls since Linux 5.1 have one number everywhere.
_RECENT = _numbers(
    """pidfd_send_signal=424 io_uring_setup=425 open_tree=428 move_mount=429 fsopen=430 fspick=433 clone3=435
    openat2=437 pidfd_getfd=438 faccessat2=439 mount_setattr=442 landlock_create_ruleset=444 landlock_add_rule=445
    landlock_restrict_self=446 fchmodat2=452"""
)
LAST_KNOWN_NUMBER = 462  # mseal, of Linux 6.10. Later calls include new ways to change a file.

_X86_64 = _numbers(
    """open=2 stat=4 lstat=6 mmap=9 access=21 shmget=29 shmat=30 shmctl=31 connect=42 sendto=44 sendmsg=46 bind=49
    listen=50 clone=56 fork=57 vfork=58 execve=59 kill=62 semget=64 semop=65 semctl=66 msgget=68 msgsnd=69 msgrcv=70
    msgctl=71 fcntl=72 truncate=76 getdents=78 getcwd=79 chdir=80 rename=82 mkdir=83 rmdir=84 creat=85 link=86
    unlink=87 symlink=88 readlink=89 chmod=90 fchmod=91 chown=92 fchown=93 lchown=94 ptrace=101 rt_sigqueueinfo=129
    utime=132 mknod=133 statfs=137 pivot_root=155 prctl=157 chroot=161 mount=165 setxattr=188 lsetxattr=189
    fsetxattr=190 getxattr=191 lgetxattr=192 listxattr=194 llistxattr=195 removexattr=197 lremovexattr=198
    fremovexattr=199 tkill=200 getdents64=217 semtimedop=220 tgkill=234 utimes=235 mq_open=240 mq_unlink=241
    add_key=248 request_key=249 keyctl=250 inotify_add_watch=254 openat=257 mkdirat=258 mknodat=259 fchownat=260
    futimesat=261 newfstatat=262 unlinkat=263 renameat=264 linkat=265 symlinkat=266 readlinkat=267 fchmodat=268
    faccessat=269 utimensat=280 rt_tgsigqueueinfo=297 open_by_handle_at=304 sendmmsg=307 setns=308
    process_vm_writev=311 renameat2=316 seccomp=317 execveat=322 statx=332"""
)
_AARCH64 = _numbers(
    """setxattr=5 lsetxattr=6 fsetxattr=7 getxattr=8 lgetxattr=9 listxattr=11 llistxattr=12 removexattr=14
    lremovexattr=15 fremovexattr=16 getcwd=17 fcntl=25 inotify_add_watch=27 mknodat=33 mkdirat=34 unlinkat=35
    symlinkat=36 linkat=37 renameat=38 mount=40 pivot_root=41 statfs=43 truncate=45 faccessat=48 chdir=49 chroot=51
    fchmod=52 fchmodat=53 fchownat=54 fchown=55 openat=56 getdents64=61 readlinkat=78 newfstatat=79 utimensat=88
    ptrace=117 kill=129 tkill=130 tgkill=131 rt_sigqueueinfo=138 prctl=167 mq_open=180 mq_unlink=181 msgget=186
    msgctl=187 msgrcv=188 msgsnd=189 semget=190 semctl=191 semtimedop=192 semop=193 shmget=194 shmctl=195 shmat=196
    bind=200 listen=201 connect=203 sendto=206 sendmsg=211 add_key=217 request_key=218 keyctl=219 clone=220 execve=221
    mmap=222 rt_tgsigqueueinfo=240 open_by_handle_at=265 setns=268 sendmmsg=269 process_vm_writev=271 renameat2=276
    seccomp=277 execveat=281 statx=291"""
)

MACHINES = {
    "x86_64": Machine(
        audit_arch=0xC000003E,
        numbers=_X86_64 | _RECENT,
        registers=27,
        number=15,
        arguments=(14, 13, 12, 7, 9, 8),
        result=10,
        counter=16,
        instruction_bytes=2,
        number_set=0,
    ),
    "aarch64": Machine(
        audit_arch=0xC00000B7,
        numbers=_AARCH64 | _RECENT,
        registers=34,
        number=8,
        arguments=(0, 1, 2, 3, 4, 5),
        result=0,
        counter=32,
        instruction_bytes=4,
        number_set=0x404,
    ),
}
