"""Keeps the Action's one comment on a pull request up to date. Failing to do so never fails the job."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import posixpath
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from protocov.analytics.exports.github import workflow_command

_PER_PAGE = 100  # the most that GitHub gives
_SECONDS_TO_ANSWER = 30


def main() -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" not in event:
        return
    key = f"{posixpath.normpath(os.environ['ACTION_FOLDER'])}\n{os.environ['ACTION_KEY']}"
    marker = f"<!-- protocov {hashlib.sha256(key.encode()).hexdigest()[:12]} -->"
    try:
        _post(event["pull_request"]["number"], marker, Path(os.environ["ACTION_MARKDOWN"]).read_text(encoding="utf-8"))
    except (OSError, HTTPException, ValueError) as error:
        is_refused = isinstance(error, HTTPError) and error.code in (401, 403, 404)
        why = "The token needs `pull-requests: write`, which a fork's pull request never gets. " * is_refused
        print(workflow_command("warning", f"Posted no comment ({error}). {why}The job summary has the verdict."))


def _post(number: int, marker: str, text: str) -> None:
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    thread, content = f"{issues}/{number}/comments", {"body": f"{marker}\n{text}"}
    marked = (each for each in _comments(thread) if (each.get("body") or "").startswith(marker))
    if earlier := next((each for each in marked if _is_ours(each.get("user") or {})), None):
        _call("PATCH", f"{issues}/comments/{earlier['id']}", content)
    else:
        _call("POST", thread, content)


def _comments(thread: str) -> Iterator[Any]:
    for page in itertools.count(1):
        comments = _call("GET", f"{thread}?per_page={_PER_PAGE}&page={page}")
        yield from comments
        if len(comments) < _PER_PAGE:
            return


def _is_ours(author: dict[str, Any]) -> bool:
    """Returns whether the token may have written it. Anybody can copy the marker, and could then edit the verdict."""
    if author.get("type") == "Bot":
        return True
    try:
        return bool(author.get("login") == _call("GET", "/user")["login"])
    except HTTPError:  # a workflow's token is no user's
        return False


def _call(method: str, path: str, content: object = None) -> Any:
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json", "User-Agent": "protocov"}
    data = json.dumps(content).encode() if content else None
    request = Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['ACTION_TOKEN'].strip()}")
    with urlopen(request, timeout=_SECONDS_TO_ANSWER) as response:
        return json.load(response)


if __name__ == "__main__":
    main()
