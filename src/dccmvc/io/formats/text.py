"""A text file's encoding and size. Its text is then read as a stream."""

import io
from dataclasses import dataclass
from pathlib import Path

import chardet

from dccmvc.errors import InputError, option
from dccmvc.io.guards import check_fits, open_bytes

UTF_8 = ["ascii", "utf-8", "utf-8-sig"]
WIDE_UNICODE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
# Among more code pages the library would have to guess, and a table has too few words for that.
ENCODINGS = [*UTF_8, *WIDE_UNICODE, "cp1252"]
BLOCK = 2**22
MOST_TELLING = 2**26


@dataclass(frozen=True)
class TextFile:
    """``size`` is in unpacked bytes. ``tail`` is what follows the last line end."""

    path: Path
    encoding: str
    size: int
    line_ends: int
    tail: str

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(open_bytes(self.path), self.encoding)


def scan(path: Path, encoding: str | None) -> TextFile:
    """Measure a file and, unless it is named, find its encoding from the parts that can tell."""
    telling, size, line_ends, block = b"", 0, 0, b""
    with open_bytes(path) as file:
        while more := file.read(BLOCK) + file.readline(BLOCK):
            block = more
            if not size or (len(telling) < MOST_TELLING and not block.isascii()):
                telling += block
            size, line_ends = size + len(block), line_ends + _line_ends(block)
            check_fits(path, size / 2)  # on the way, since gzip may understate the size
    if encoding is None:
        encoding = chardet.detect(
            telling, max_bytes=len(telling) + 1, include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
    if encoding is None:
        raise not_text(path)
    tail = block[max(map(block.rfind, (b"\n", b"\r"))) + 1 :]
    return TextFile(path, encoding, size, line_ends, tail.replace(b"\0", b"").decode("latin-1"))


def not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not a text table. Give it the ending of its format or, if it is text, name "
        f"its encoding, as in {option('encoding', 'utf-8')}."
    )


def _line_ends(block: bytes) -> int:
    return block.count(b"\n") + (b"\r" in block and block.count(b"\r") - block.count(b"\r\n"))
