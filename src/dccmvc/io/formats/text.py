"""What one quick pass over a text file's bytes tells, without holding them in memory."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from dccmvc.errors import InputError, option
from dccmvc.io.guards import open_bytes

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
BLOCK = 2**18


@dataclass(frozen=True)
class TextFile:
    """``size`` is in unpacked bytes. ``tail`` is what follows the last line end."""

    path: Path
    encoding: str
    size: int
    line_feeds: int
    tail: str

    def open(self) -> io.TextIOWrapper:
        codec = "utf-8-sig" if self.encoding == "utf_8" else self.encoding
        return io.TextIOWrapper(open_bytes(self.path), codec)


def scan(path: Path, encoding: str | None) -> TextFile:
    """Measure a file, and take its encoding from its first block that is not plain ASCII."""
    size, line_feeds, sample, tail = 0, 0, b"", b""
    with open_bytes(path) as file:
        while block := file.read(BLOCK):
            while block[-1] > 127 and len(block) < BLOCK + 4096 and (more := file.read(4)):
                block += more  # end between characters
            size += len(block)
            line_feeds += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            sample = block if not sample or (sample.isascii() and not block.isascii()) else sample
            end = block.rfind(b"\n")
            end = max(end, block.rfind(b"\r", end + 1))
            tail = block[end + 1 :] if end >= 0 else tail[-(2**24) :] + block
    if encoding is None:
        matches = from_bytes(
            sample, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
        )
        # Numbers say little about a language, so valid UTF-8 wins over the library's best guess.
        encoding = min((m.encoding for m in matches), key="utf_8".__ne__, default=None)
    if encoding is None:
        raise InputError(
            f"{path} is not a text table, or its encoding is unusual: name it with {option('encoding')}."
        )
    last = tail.replace(b"\0", b"").decode("latin-1")
    return TextFile(path, encoding, size, line_feeds, last)
