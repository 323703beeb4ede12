"""Print pip constraints that hold each dependency at the lowest version in pyproject.toml.

Packages named as arguments keep their line in constraints.txt instead, or stay free without one.
"""

import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BOUND = re.compile(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)")


def pins(kept: list[str]) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    bounds = {m.groups() for group in groups for m in map(BOUND.match, group) if m}
    if unknown := set(kept) - {name for name, _ in bounds}:
        sys.exit(f"pyproject.toml gives no lowest version of {', '.join(sorted(unknown))}.")
    usual = (ROOT / "constraints.txt").read_text().splitlines()
    lowest = [f"{name}=={version}" for name, version in sorted(bounds) if name not in kept]
    return lowest + [line for line in usual if line.partition("==")[0] in kept]


if __name__ == "__main__":
    print(*pins(sys.argv[1:]), sep="\n")
