"""Lays a profile's blocks over the source, and counts statements as `go tool cover -func` does."""

from __future__ import annotations

import collections
import hashlib
from collections.abc import Iterator

from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.lines import pack_lines
from protocov.analytics.model.packed import pack
from protocov.analytics.model.sources import Source
from protocov.collectors.importers.go.profiles import Block, FileCoverage
from protocov.collectors.indexing.go.index import GoFile, Outline, Position


def first_mismatch(coverage: FileCoverage, outline: Outline, data: bytes) -> int:
    """Returns the first line that shows the profile to be of other source, or 0. A profile holds no checksum."""
    lines = data.split(b"\n")

    def misplaced_edges(block: Block) -> Iterator[Position]:
        line, column = block.start
        follows_else = 0 < line <= len(lines) and lines[line - 1][: column - 1].endswith(b"else")
        if block.start not in outline.edges and not follows_else:
            yield block.start
        # After Go 1.26, a block leaves out blank lines and closing braces, and so may end where a line begins.
        if block.end not in outline.edges and block.end[1] != 1 and block.end != block.start:
            yield block.end

    wrong = [edge for block in coverage.blocks for edge in misplaced_edges(block)]
    counted: collections.Counter[Block] = collections.Counter()
    for each in outline.statements:
        block = coverage.block_at(each)
        if block is None or each == block.end or counted[block] == block.statements:
            wrong.append(each)
        else:
            counted[block] += 1
    return min(wrong, default=(0, 0))[0]


def measured_file(
    source: Source, file: GoFile, outline: Outline, coverage: FileCoverage, path: str, text: str
) -> SourceFile:
    """Counts a file's statements. A type's methods are a class, and its other functions one named after the file."""
    measured = SourceFile(source, file.package, path, hashlib.sha256(text.encode()).hexdigest(), text=pack(text))
    classes: dict[str, Class] = {}
    for function in outline.functions:
        name = function.receiver or file.path.stem
        owner = classes.get(name) or classes.setdefault(name, Class(measured, name, generated=file.is_generated))
        blocks = coverage.between(function.start, function.end)
        missed, covered = (
            sum(each.statements for each in blocks if coverage.ran[each] == ran) for ran in (False, True)
        )
        hits = Hits(Counts(statement=Counter(missed, covered)))
        owner.methods.append(Method(owner, function.name, f"{function.name}()", function.start[0], hits))
    measured.classes = list(classes.values())
    measured.sum_methods()
    counts = collections.Counter((each[0], coverage.ran_at(each)) for each in outline.statements)
    lines = () if outline.is_renumbered else sorted({line for line, _ in counts})
    measured.line_table = pack_lines((line, counts[line, False], counts[line, True], 0, 0) for line in lines)
    return measured
