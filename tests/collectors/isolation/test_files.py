"""An isolated command sees its own changes exactly as it would see real ones, and nobody else sees them."""

import os
import shutil
import sys
import textwrap
import uuid
from pathlib import Path

import pytest

from support import require

PRELUDE = """
import ctypes, errno, mmap, os, pathlib, random, shutil, sqlite3, stat, subprocess, sys, tempfile, threading
from pathlib import Path
HOME = os.path.dirname(os.getcwd())
def attempt(action):
    try:
        print(str(action()).replace(HOME, ""))
    except OSError as error:
        print(errno.errorcode.get(error.errno))
def shell(line):
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    return done.returncode, done.stdout
def tree(folder):
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        content = os.readlink(entry) if entry.is_symlink() else entry.is_file() and Path(entry).read_bytes()[:60]
        print(f"{entry.path} {oct(entry.stat(follow_symlinks=False).st_mode)} {content}".replace(HOME, ""))
        if entry.is_dir(follow_symlinks=False):
            tree(entry)
"""
CHANGES = """
Path("kept").write_text("new")
open("../outside/kept", "a").write("more")
Path("to_outside/inner/deep").write_text("through a link")
Path("dangling").write_text("made through a link")
os.open("kept", os.O_CREAT | os.O_EXCL)
os.truncate("folder/a", 2)
mmap.mmap(os.open("folder/b", os.O_RDWR), 0).write(b"X")
sqlite3.connect("made.db").executescript("create table t as select 1").execute("select * from t").fetchall()
ctypes.CDLL(None).unlink(b"folder/sub/c")
os.rmdir("folder")
os.rmdir("folder/sub")
os.unlink("folder")
os.mkdir("folder")
os.makedirs("folder/sub/again")
os.rename("folder", "moved")
os.path.exists("folder/a")
os.replace("moved/a", "../outside/kept")
os.rename("missing", "kept")
os.link("read_only", "twin") or os.stat("read_only").st_nlink
os.symlink("../outside", "moved/../new_link") or sorted(os.listdir("new_link"))
os.access("read_only", os.W_OK) and open("read_only", "w").write("as root")
open("locked/new", "w").close()
os.chmod("locked", 0o700) or open("locked/newer", "w").close()
os.fchmod(os.open("../outside/other", os.O_RDONLY), 0o600)
os.utime(os.open("script", os.O_RDONLY), (1, 2)) or os.stat("script").st_mtime
os.utime("../outside", (3, 4)) or os.stat("../outside").st_mtime
os.setxattr(os.open("../outside/third", os.O_RDONLY), "user.a", b"b") or os.listxattr("../outside/third")
os.write(os.open(f"/proc/self/fd/{os.open('../outside/fourth', os.O_RDONLY)}", os.O_WRONLY), b"reopened")
os.mkfifo("pipe") or stat.S_ISFIFO(os.stat("pipe").st_mode)
shell("echo 1 > /dev/null; echo 2 > /dev/stdout; cp -a ../outside copy; sed -i s/o/0/ copy/other; ls copy")
shell("mkdir -p a/b; cd a/b; /bin/pwd -P; readlink /proc/self/cwd; cp ../../script .; ./script x; cat ../../kept")
shell("cp /bin/sh own_sh; printf '#!%s/own_sh -e\\necho $0 $1' $PWD > run; chmod +x run; ./run y")
shell("tar cf t.tar moved && rm -r moved && tar xf t.tar && rm t.tar && find moved | sort")
shutil.rmtree("../outside/inner")
Path("fresh.py").write_text("x = 5") and __import__("fresh").x
tempfile.TemporaryFile(dir=".").write(b"unnamed")
[(each.start(), each.join()) for each in [threading.Thread(target=os.mkdir, args=[f"t{n}"]) for n in range(3)]]
"""
RANDOM = """
names = ["kept", "folder", "folder/a", "folder/sub", "folder/sub/c", "to_outside", "to_outside/inner", "dangling", "x",
         "x/y", "folder/x", "../outside/kept", "../outside/inner/deep", "folder/sub/..", "to_outside/../project/x", "folder/"]
actions = [
    lambda a, b: Path(a).write_text(b), lambda a, b: open(a, "a").write(b), lambda a, b: open(a, "x").close(),
    lambda a, b: open(a).read(), lambda a, b: sorted(os.listdir(a)), lambda a, b: oct(os.lstat(a).st_mode),
    lambda a, b: os.unlink(a), lambda a, b: os.rmdir(a), lambda a, b: os.mkdir(a), lambda a, b: os.rename(a, b),
    lambda a, b: os.symlink(a.lstrip("./"), b), lambda a, b: os.chmod(a, 0o750), lambda a, b: os.path.realpath(a),
    lambda a, b: os.link(a, b, follow_symlinks=False),
]
chance = random.Random(SEED)
for _ in range(60):
    action, a, b = chance.choice(actions), chance.choice(names), chance.choice(names)
    try:
        print(actions.index(action), a, b, str(action(a, b)).replace(HOME, ""))
    except OSError:
        print(actions.index(action), a, b, "fails")
"""


def furnish(machine):
    for name in ("kept", "read_only", "folder/a", "folder/b", "folder/sub/c", "locked/file"):
        machine.write(name, f"old {name}")
    for name in ("kept", "other", "third", "fourth", "inner/deep"):
        machine.write(f"../outside/{name}", f"old {name}")
    machine.write("script", '#!/bin/sh\necho "$0" "$1"').chmod(0o755)
    (machine.path / "read_only").chmod(0o444)
    (machine.path / "locked").chmod(0o555)
    (machine.path / "to_outside").symlink_to(machine.path.parent / "outside")
    (machine.path / "dangling").symlink_to("../outside/target")


def compare_with_real_changes(machine, program):
    furnish(machine)
    before = machine.state()
    program = f"{PRELUDE}{program}\ntree(HOME)"
    isolated = machine.isolated(program)
    assert machine.state() == before
    assert isolated.splitlines() == machine.launch(sys.executable, "-c", program).stdout.splitlines()
    assert machine.state() != before


def test_every_kind_of_change_looks_real_and_is_not(machine):
    lines = [f"attempt(lambda: {line})" for line in CHANGES.strip().splitlines()]
    compare_with_real_changes(machine, "sys.dont_write_bytecode = True\n" + "\n".join(lines))


@pytest.mark.parametrize("seed", range(int(os.environ.get("ISOLATION_SEEDS", "5"))))
def test_random_changes_look_real_and_are_not(machine, seed):
    compare_with_real_changes(machine, RANDOM.replace("SEED", str(seed)))


@pytest.mark.parametrize(
    "watcher",
    [
        "threading.Thread(target=look)",
        "__import__('multiprocessing').get_context('fork').Process(target=look)",
        "threading.Thread(target=subprocess.Popen(['sh', '-c', 'read _; ls'], stdin=waiting).wait)",
    ],
)
def test_one_that_began_before_the_first_change_sees_it(machine, watcher):
    program = f"""
waiting, going = os.pipe()
def look():
    os.read(waiting, 1)
    print(os.path.exists("first"), sorted(os.listdir()), flush=True)
watcher = {watcher}
watcher.start()
os.mkdir("first")
os.write(going, b"\\n")
watcher.join()
"""
    compare_with_real_changes(machine, program)


def test_shared_folders_and_other_mounts_are_covered(machine):
    paths = [Path(folder, f"protocov-test-{uuid.uuid4().hex}") for folder in ("/tmp", "/var/tmp", "/dev/shm")]
    program = f"for path in {list(map(str, paths))}: open(path, 'w').write('mine'); print(open(path).read())"
    assert machine.isolated(program).split() == ["mine"] * 3
    assert not any(path.exists() for path in paths)


def test_a_static_program_is_covered(machine):
    compiler = require(shutil.which("cc"), "a C compiler")
    machine.write("kept", "old")
    machine.write("wipe.c", '#include <stdio.h>\nint main() { return remove("kept"); }')
    machine.shell(compiler, "-static", "-o", "wipe", "wipe.c")
    assert machine.isolated("import os; print(os.system('./wipe'), os.path.exists('kept'))").split() == ["0", "False"]
    assert (machine.path / "kept").read_text() == "old"


def test_an_allowed_path_is_really_written_and_no_link_in_it_leads_further(machine):
    machine.write("kept", "old")
    machine.write("cache/entry", "old")
    (machine.path / "cache" / "link").symlink_to("../kept")
    program = """
        import os
        for name in ("cache/entry", "cache/new", "cache/link", "log", "draft"):
            open(name, "w").write("new")
        os.replace("draft", "cache/final")
    """
    machine.isolated(textwrap.dedent(program), writable=[machine.path / "cache", machine.path / "log"])
    found = [(machine.path / name).read_text() for name in ("cache/entry", "cache/new", "cache/final", "log", "kept")]
    assert found == ["new", "new", "new", "new", "old"]


def test_a_named_pipe_of_another_program_is_refused(machine):
    pipe = machine.path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDWR | os.O_NONBLOCK), "rb") as reader:
        program = f"{PRELUDE}attempt(lambda: os.write(os.open('pipe', os.O_WRONLY), b'x'))"
        assert machine.isolated(program) == "EACCES\n"
        assert (machine.options, reader.read()) == ([f"--allow-write {pipe}"], None)
        machine.isolated(program, writable=[pipe])
        assert reader.read() == b"x"
