"""The lines that a format puts before its table, and what they say of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

MAX_LINES = 10_000


@dataclass
class Preamble:
    """Attributes:
    lines: How many to skip.
    sideways: True if the format has its samples in columns.
    n_about: How many columns after the first describe the features.
    n_described: How many rows below the header describe the samples.
    facts: Values for each sample, in the columns' order, by their name.
    """

    lines: int = 0
    sideways: bool | None = None
    n_about: int = 0
    n_described: int = 0
    facts: dict[str, list[str]] = field(default_factory=dict)


def read_preamble(lines: Iterator[str]) -> Preamble:
    """Of GCT, of a GEO series matrix, or a block of ``#`` comments; else an empty one."""
    line, found = next(lines, ""), Preamble()
    if re.fullmatch(r"#1\.[23]\s*", line):
        sizes = [int(size) for size in re.findall(r"\d+", next(lines, ""))]
        n_about, n_described = sizes[2:4] if len(sizes) > 3 else (1, 0)
        return Preamble(2, True, n_about, n_described)
    if line.lstrip('"').startswith(("!Series", "!Sample", "!series", "^")):
        while line.lstrip('"')[:1] in ("!", "^") or (line and not line.strip()):
            _note_sample(line, found.facts)
            line, found.lines, found.sideways = next(lines, ""), found.lines + 1, True
        return found
    last = ""
    while line.startswith("#") and found.lines < MAX_LINES:
        last, line, found.lines = line, next(lines, ""), found.lines + 1
    # The last comment may be the header, unless one follows it.
    has_header = not re.search(r"(^|[\t,; ])[+-]?[\d.]+(e[+-]?\d+)?([\t,;]|$)", line.rstrip())
    found.lines -= bool(last) and not (has_header and found.lines > 1)
    return found


def _note_sample(line: str, facts: dict[str, list[str]]) -> None:
    """GEO's characteristics are cells such as ``tissue: liver``, in no fixed line."""
    tag, *cells = (cell.strip('"') for cell in line.rstrip("\r\n").split("\t"))
    if tag.startswith(("!Sample_title", "!Sample_source_name")):
        facts.setdefault(tag.removeprefix("!Sample_").removesuffix("_ch1"), cells)
    elif tag.startswith("!Sample_characteristics"):
        for i, (name, colon, value) in enumerate(cell.partition(": ") for cell in cells):
            if colon and i < len(own := facts.setdefault(name, [""] * len(cells))):
                own[i] = value
