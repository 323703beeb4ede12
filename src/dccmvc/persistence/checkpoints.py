"""Keep a long fit's state on disk, so that an interrupted one resumes to the same result."""

import hashlib
import os
import time
from pathlib import Path
from typing import Any

from dccmvc.errors import InputError
from dccmvc.persistence.container import read_state, write_state
from dccmvc.preprocessing import Prepared

VERSION = 1
INTERVAL = 30.0  # seconds between writes; a fit that is shorter writes nothing


class Checkpoint:
    """One file, tied to the data and settings of the fit that writes it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if not self.path.parent.is_dir():
            raise InputError(f"The checkpoint's folder {self.path.parent} does not exist.")
        self.saved = read_state(self.path, "checkpoint", VERSION)[0] if self.path.exists() else None
        self._fingerprint = ""
        self._written = time.monotonic()

    def bind(self, data: Prepared, settings: str) -> None:
        """Name the fit. The saved state of any other is refused, and left as it is."""
        digest = hashlib.sha256(settings.encode())
        digest.update(data.x.data)
        self._fingerprint = digest.hexdigest()
        if self.saved and self.saved["fingerprint"] != self._fingerprint:
            raise InputError(
                f"The checkpoint {self.path} is from a fit with other data or settings. Repeat "
                "that fit to resume it, or delete the file to start anew."
            )

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._written >= INTERVAL

    def write(self, state: dict[str, Any]) -> None:
        write_state(self.path, state | {"fingerprint": self._fingerprint}, "checkpoint", VERSION)
        self._written = time.monotonic()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
