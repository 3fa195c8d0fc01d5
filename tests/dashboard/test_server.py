"""`protocov serve` as a process, without a browser."""

import http.client
import json
import os
import signal
import socket
import subprocess

import pytest
from browser import serving
from dashboard_support import built_run, text_of

from protocov.analytics.store.writer import write_run
from support import PROTOCOV, Project


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def url(home):
    with serving(home) as address:
        yield address


def fetch(url, path, host="localhost", sent=None):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    headers = {"Host": host, "Content-Type": "application/json"}
    connection.request("POST" if sent else "GET", path, sent and json.dumps(sent), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def overview(url):
    """Calls the callback that draws a page, as the browser does."""
    callback = json.loads(fetch(url, "/_dash-dependencies")[1])[0]
    outputs = [dict(zip(("id", "property"), each.split("."), strict=True)) for each in callback["output"].strip(".").split("...")]  # fmt: skip
    inputs = [each | {"value": "/"} for each in callback["inputs"]]
    sent = {"output": callback["output"], "outputs": outputs, "inputs": inputs, "state": callback["state"]}
    parts = json.loads(fetch(url, "/_dash-update-component", sent=sent)[1])["response"]["drawing"]["data"]["parts"]
    return text_of(parts["top"] + parts["main"])


def test_it_starts_before_the_first_run_and_follows_runs_and_settings(home, url):
    assert "There is no run in .protocov yet" in overview(url)
    (home.path / ".protocov").mkdir()
    write_run(built_run(), home.path / ".protocov" / "a.protocov")
    assert "Gate passed" in overview(url)
    home.write("protocov.toml", 'fail_under = "90%"')
    assert "Gate failed" in overview(url)
    home.write("protocov.toml", "")
    home.shell("protocov", "run", "--", "no-such-command", status=None)
    assert "older than the last attempt" in home.error("check")
    assert "The gate cannot judge this run." in overview(url)


def test_it_answers_only_to_its_own_name_and_serves_no_other_file(url):
    hosts = ("localhost:1", "127.0.0.1", "example.invalid", "localhost.example.invalid")
    assert [fetch(url, "/", host)[0] for host in hosts] == [200, 200, 403, 403]
    assert fetch(url, "/assets/../app.py")[0] == 404


def test_what_it_cannot_start_with(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in project.error("serve", "--port", taken.getsockname()[1])
    assert "no such run or folder" in project.error("serve", "runz")
    assert "is not a protocov run" in project.error("serve", project.write("notes.txt", "Some text"))


def test_it_ends_though_sigterm_comes_many_times_as_under_timeout_and_make(project):
    command = [*PROTOCOV, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"Dashboard at")
            for _ in range(3000):
                os.kill(server.pid, signal.SIGTERM)
            assert server.wait(30) == -signal.SIGTERM
        finally:
            server.kill()
