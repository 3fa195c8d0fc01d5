"""Says how far `mutate` is and how long it will take: in place on a terminal, and now and then in a log."""

from __future__ import annotations

import sys
import threading
import time
from contextlib import suppress

_SECONDS_BETWEEN_LOG_LINES = 15
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, total: int) -> None:
        self.total = total
        self._done = 0
        self._on_terminal = sys.stderr.isatty()
        self._lock = threading.Lock()
        self._began = self._first_done = time.monotonic()
        self._last_shown: float | None = None

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if self._done == 1:
                self._first_done = now
            if self._on_terminal:
                self._write(_ERASE_LINE + self._text(now))
            elif self._is_time_to_log(now):
                self._last_shown = now
                self._write(self._text(now) + "\n")

    def say(self, text: str) -> None:
        with self._lock:
            self._write(f"{_ERASE_LINE if self._on_terminal else ''}{text}\n")

    def close(self) -> None:
        if self._on_terminal:
            self._write(_ERASE_LINE)

    def _is_time_to_log(self, now: float) -> bool:
        if self._last_shown is None:
            return self._done >= self.total // 10 and self._done > 1
        return now - self._last_shown > _SECONDS_BETWEEN_LOG_LINES

    def _text(self, now: float) -> str:
        # The first site has also waited for pytest to collect.
        each = (now - self._first_done) / (self._done - 1) if self._done > 1 else now - self._began
        seconds = max(1, round(each * (self.total - self._done)))
        left = f"{seconds} s" if seconds < 100 else f"{round(seconds / 60)} min"
        return f"Tried {self._done} of {self.total} sites" + (f", about {left} left" if self._done < self.total else "")

    @staticmethod
    def _write(text: str) -> None:
        with suppress(OSError):  # the terminal has been closed
            print(text, end="", file=sys.stderr, flush=True)
