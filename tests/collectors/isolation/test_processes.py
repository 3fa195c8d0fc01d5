"""An isolated command signals only its own processes, and leaves none behind."""

import ctypes
import os
import subprocess
import sys
import uuid

from restricted import running


def test_it_signals_no_other_process_by_any_call(machine):
    waiting = [*machine.prefix, sys.executable, "-c", "print(flush=True); input()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as other:
        other.stdout.readline()
        program = f"""
            import fcntl, os, signal, socket
            pid = {other.pid}
            os.kill(pid, 0)
            for way in (
                lambda: os.kill(pid, 9),
                lambda: os.killpg(pid, 9),
                lambda: signal.pidfd_send_signal(os.pidfd_open(pid), 9),
                lambda: fcntl.fcntl(socket.socket(), fcntl.F_SETOWN, pid),
            ):
                try:
                    way()
                except PermissionError:
                    print("refused")
            print(os.system(f"kill {{pid}} 2>/dev/null") != 0)
        """
        assert machine.isolated(program).split() == ["refused"] * 4 + ["True"]
        assert machine.options == ["--no-isolation"]
        other.communicate(b"\n")
    assert other.returncode == 0


def test_its_own_processes_stop_go_on_and_die(machine):
    program = """
        import multiprocessing, os, signal, subprocess
        child = subprocess.Popen(["sleep", "100"], start_new_session=True)
        child.send_signal(signal.SIGSTOP)
        print(os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1]))
        child.send_signal(signal.SIGCONT)
        os.killpg(child.pid, signal.SIGTERM)
        print(child.wait())
        with multiprocessing.Pool(2) as pool:
            print(sum(pool.map(abs, [-1, -2])))
    """
    assert machine.isolated(program).split() == ["True", "-15", "3"]
    assert machine.options == []


def test_a_daemon_ends_with_the_command(machine):
    mark = uuid.uuid4().hex
    program = f"""
        import os, time  # {mark}
        if not os.fork():
            os.setsid()
            if not os.fork():
                time.sleep(300)
            os._exit(0)
        os.wait()
    """
    machine.isolated(program)
    assert running(mark) == []


def test_shared_memory_by_key_is_its_own_and_is_removed(machine):
    libc, key = ctypes.CDLL(None), os.getpid()
    theirs = libc.shmget(key, 16, 0o3666)
    assert theirs >= 0
    try:
        program = f"""
            import ctypes
            libc = ctypes.CDLL(None)
            print(libc.shmget({key}, 0, 0), libc.shmctl({theirs}, 0, None), libc.shmget({key}, 16, 0o3600))
        """
        found, removed, own = map(int, machine.isolated(program).split())
        assert (found, removed, libc.shmget(key, 0, 0)) == (-1, -1, theirs)
        assert own >= 0
        assert libc.shmctl(own, 2, ctypes.create_string_buffer(256)) == -1
    finally:
        libc.shmctl(theirs, 0, None)
