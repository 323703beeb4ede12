"""Imports point one way, as docs/architecture.md lists the layers."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "dccmvc"
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
    if path.parent != SOURCE or not path.name.startswith("__")
}


def imports(module):
    """The package's modules that this one imports, inside functions too."""
    names = []
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            for alias in node.names:
                full = f"{node.module}.{alias.name}"
                names.append(full if full.removeprefix("dccmvc.") in FILES else node.module)
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return {name.removeprefix("dccmvc.") for name in names if name.startswith("dccmvc.")}


def top(module):
    return module.partition(".")[0]


def test_imports_point_down_the_documented_table():
    table = (ROOT / "docs/architecture.md").read_text().split("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    order = [name for row in rows for name in re.findall(r"`(\w+)(?:/|\.py)`", row)]
    assert set(order) == set(map(top, FILES))
    upward = [
        (module, other)
        for module in FILES
        for other in imports(module)
        if order.index(top(other)) < order.index(top(module))
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module: imports(module) for module in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_front_uses_only_the_estimator():
    inner = ("analysis", "model", "persistence", "drafting", "nn")
    front = [module for module in FILES if top(module) in ("cli", "report", "study")]
    used = {(module, other) for module in front for other in imports(module)}
    assert [pair for pair in used if top(pair[1]) in inner or "estimator." in pair[1]] == []


def test_no_file_name_occurs_twice():
    names = Counter(path.name for path in FILES.values() if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []
