"""Stand-ins for GitHub: its API for comments, on loopback, and a runner for the steps of action.yml."""

import json
import re
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import yaml

from support import ROOT, environment

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
BOT = {"login": "github-actions[bot]", "type": "Bot"}
# The author of each token. Any other may only read, as a fork's does.
WRITERS = {"workflow-token": BOT, "personal-token": {"login": "owner", "type": "User"}}


class Api(HTTPServer):
    """Holds the comments on pull request 7 of owner/shop."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.comments, self.requests, self.is_broken = [], [], False
        self.url = f"http://127.0.0.1:{self.server_port}/api/v3"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def add(self, body, user):
        self.comments.append({"id": 1000 + len(self.comments), "body": body, "user": user})
        return self.comments[-1]

    def answer(self, method, path, query, user, body):
        self.requests.append(method)
        path, refused = path.removeprefix("/api/v3"), (403, {"message": "Resource not accessible by integration"})
        thread = "/repos/owner/shop/issues/7/comments"
        by_path = {f"/repos/owner/shop/issues/comments/{each['id']}": each for each in self.comments}
        if self.is_broken:
            return 502, {}
        if (method, path) == ("GET", "/user"):
            return (200, user) if user and user != BOT else refused
        if (method, path) == ("GET", thread):
            size = min(100, int(query.get("per_page", 30)))
            return 200, self.comments[(int(query.get("page", 1)) - 1) * size :][:size]
        if not user:
            return refused
        if len(body) > 65_536:
            return 422, {"message": "Body is too long"}
        if (method, path) == ("POST", thread):
            return 201, self.add(body, user)
        if method == "PATCH" and path in by_path:
            by_path[path]["body"] = body
            return 200, by_path[path]
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, user = urlsplit(self.path), WRITERS.get(self.headers["Authorization"].removeprefix("Bearer "))
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, answer = self.server.answer(
            self.command, url.path, dict(parse_qsl(url.query)), user, sent.get("body", "")
        )
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class Job:
    """Runs steps as actions/runner does: it pastes expressions in as text, and gives each script to bash."""

    def __init__(self, workspace, inputs, event=None, known=None, **variables):
        self.workspace, self.temp = workspace, Path(tempfile.mkdtemp(dir=workspace.parent))
        self.values = {"github.token": "workflow-token", **(known or {})}
        defaults = {name: self.pasted(each.get("default", "")) for name, each in ACTION["inputs"].items()}
        assert inputs.keys() <= defaults.keys()
        self.values |= {f"inputs.{name}": value for name, value in (defaults | inputs).items()}
        (self.temp / "event.json").write_text(json.dumps(event or {}))
        self.variables = variables | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_REPOSITORY": "owner/shop",
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "RUNNER_TEMP": str(self.temp),
            "no_proxy": "127.0.0.1",
        }

    def pasted(self, text):
        return re.sub(r"\$\{\{ ([\w.-]+) \}\}", lambda found: self.values.get(found[1], ""), text)

    def holds(self, condition):
        """Knows only the expressions that action.yml uses."""
        terms = [re.fullmatch(r"([\w.-]+)(?: != '(\w+)')?", each) for each in condition[4:-3].split(" && ")[1:]]
        assert condition.startswith("${{ !cancelled() && ")
        return all(self.values.get(each[1], "").lower() != (each[2] or "") for each in terms)

    def run(self, steps):
        status, log = 0, ""
        (self.temp / "summary").touch()
        for step in steps:
            if self.holds(step["if"]) if "if" in step else not status:
                result = self._run_step(step)
                status, log = status or result.returncode, log + result.stdout
        outputs = {name: self.pasted(each["value"]) for name, each in ACTION["outputs"].items()}
        return SimpleNamespace(status=status, log=log, summary=(self.temp / "summary").read_text(), **outputs)

    def _run_step(self, step):
        (self.temp / "output").write_text("")
        (self.temp / "step.sh").write_text(self.pasted(step["run"]))
        result = subprocess.run(
            [step["shell"], "--noprofile", "--norc", "-e", "-o", "pipefail", self.temp / "step.sh"],
            cwd=self.workspace / self.pasted(step.get("working-directory", "")),
            env=environment(**self.variables, **{name: self.pasted(value) for name, value in step["env"].items()}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        for line in (self.temp / "output").read_text().splitlines():
            name, _, value = line.partition("=")
            self.values[f"steps.{step['id']}.outputs.{name}"] = value
        return result
