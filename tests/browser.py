"""A dashboard in a process of its own, and Chromium."""

import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support import PROTOCOV, environment, require


@contextmanager
def serving(project, *arguments, port=0):
    command = [*PROTOCOV, "serve", "--no-browser", "--port", str(port), *map(str, arguments)]
    with subprocess.Popen(command, cwd=project.path, env=environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1].rstrip("/")
        finally:
            server.terminate()


@contextmanager
def chromium():
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
