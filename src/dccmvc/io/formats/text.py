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
BLOCK = 2**24


@dataclass(frozen=True)
class TextFile:
    """``size`` is in unpacked bytes. ``tail`` is what follows the last line end."""

    path: Path
    encoding: str
    size: int
    line_feeds: int
    tail: str

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(open_bytes(self.path), self.encoding)


def scan(path: Path, encoding: str | None) -> TextFile:
    """Measure a file and, unless it is named, find its encoding from all its bytes."""
    data = _unpacked(path)
    if encoding is None:
        encoding = chardet.detect(
            data, max_bytes=max(1, len(data)), include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
    if encoding is None:
        raise not_text(path)
    end = data.rfind(b"\n")
    end = max(end, data.rfind(b"\r", end + 1))
    tail = data[end + 1 :].replace(b"\0", b"").decode("latin-1")
    return TextFile(path, encoding, len(data), data.count(b"\n"), tail)


def not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not a text table. Give it the ending of its format or, if it is text, name "
        f"its encoding, as in {option('encoding', 'utf-8')}."
    )


def _unpacked(path: Path) -> bytes:
    """A file's bytes. Memory is checked on the way, since gzip may understate their number."""
    data = io.BytesIO()
    with open_bytes(path) as file:
        while data.write(file.read(BLOCK)):
            check_fits(path, data.tell())
    return data.getvalue()
