"""Long text, kept compressed until somebody reads it."""

from __future__ import annotations

import zlib


class Packed:
    def __init__(self, data: bytes = b"") -> None:
        self.data = data

    def __bool__(self) -> bool:
        return bool(self.data)

    def text(self) -> str:
        return zlib.decompress(self.data).decode() if self.data else ""

    def lines(self) -> list[str]:
        return self.text().removesuffix("\n").split("\n")


NO_TEXT = Packed()


def pack(text: str) -> Packed:
    return Packed(zlib.compress(text.encode(errors="replace"), 1)) if text else NO_TEXT
