"""Runs a command so that it changes no file, reaches no server and signals no process but its own.

`sandbox.py` is the interface. It starts `warden.py`, a process that traces the command: a seccomp filter stops each
system call that names a file, an address or a process, and the rules in the `_calls` modules redirect or refuse it.
Namespaces would be less work, but containers and CI runners withhold them.

Only `inside.py` is imported by the isolated processes. The warden needs nothing but the standard library.
"""
