"""Cut the folders from absolute paths, since a report gets passed on."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath

ROOT = re.compile(r"""(?<![^\s'"=(])(?:/|[A-Za-z]:[\\/]|\\\\)""")


def without_folders(texts: Iterable[str]) -> dict[str, str]:
    """Each text, with only as many of a path's last folders as tell files of one name apart."""
    paths = {text: list(_paths(text)) for text in texts}
    homes = defaultdict(set)
    for found in paths.values():
        for _, _, folder, name in found:
            homes[name].add(folder)
    cut = {}
    for text, found in paths.items():
        cut[text] = text
        for start, end, folder, name in reversed(found):
            depth = 0
            while len({own[::-1][:depth] for own in homes[name]}) < len(homes[name]):
                depth += 1
            kept = "".join(f"{part}/" for part in folder[max(1, len(folder) - depth) :])
            cut[text] = cut[text][:start] + kept + cut[text][end:]
    return cut


def _paths(text: str) -> Iterator[tuple[int, int, tuple[str, ...], str]]:
    """Where each path's folders start and end, their names, and the file's.

    The disk tells where a name ends: a folder's may hold spaces, and a column's a slash.
    """
    end = 0
    for root in ROOT.finditer(text):
        start = root.start()
        ends = [i + 1 for i in range(root.end(), len(text) - 1) if text[i] in "/\\"]
        if start >= end and (folders := [i for i in ends if os.path.isdir(text[start:i])]):
            end = folders[-1]
            stops = (i for i in range(len(text), end, -1) if os.path.exists(text[start:i]))
            name = text[end : next(stops, len(text))]
            yield start, end, PurePath(text[start:end]).parts, name
