"""A message names an option as its reader would type it."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import dccmvc
from dccmvc import InputError, read_dataset
from dccmvc.cli import app
from dccmvc.cli.flags import as_flags
from dccmvc.errors import option

PACKAGE = Path(dccmvc.__file__).parent
TABLE = "id,x,y,{0}\na,1.5,2.5,2020-01-31\nb,2.5,0.5,2020-02-01\nc,0.5,1.5,2020-02-02\n"


def library_nodes():
    for path in PACKAGE.rglob("*.py"):
        if path.relative_to(PACKAGE).parts[0] != "cli":
            yield from ((path.name, node) for node in ast.walk(ast.parse(path.read_bytes())))


def test_only_the_command_line_knows_its_flags():
    commands = get_command(app).commands.values()
    flags = {f for c in commands for p in c.params for f in p.opts + p.secondary_opts}
    named = {
        (file, word)
        for file, node in library_nodes()
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for word in re.findall(r"--[a-z-]+", node.value)
    }
    assert {(file, word) for file, word in named if word in flags} == set()


def test_each_option_that_a_message_names_exists_in_both_interfaces():
    names = {
        node.args[0].value
        for _, node in library_nodes()
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "option"
        and isinstance(node.args[0], ast.Constant)
    }
    assert "transpose" in names
    keywords = {*inspect.signature(read_dataset).parameters, *dccmvc.DCCMVC().get_params()}
    for method in dccmvc.DCCMVC.explain, dccmvc.DCCMVC.survival:
        keywords |= inspect.signature(method).parameters.keys()
    assert names <= keywords
    flags = {
        flag for own in get_command(app).commands.values() for p in own.params for flag in p.opts
    }
    with as_flags():
        assert set(map(option, names | {"kinds", "groups"})) <= flags


@pytest.mark.parametrize(
    ("keywords", "python", "flags"),
    [
        ({"transpose": "z"}, "transpose='z'", "--transpose z"),
        ({"id_column": "z"}, "id_column='z'", "--id-column z"),
        ({"kinds": {"z": "rna"}}, "kinds={'z': 'rna'}", "--kind z=rna"),
        ({"groups": {"g": "z"}}, "groups={'g': 'z'}", "--group g=z"),
        ({"batch": "z"}, "batch='z'", "--batch z"),
    ],
)
def test_one_mistake_in_two_spellings(run, keywords, python, flags):
    Path("a.csv").write_text(TABLE.format("note"))
    errors = run("inspect", "a.csv", *flags.split())[2]
    with pytest.raises(InputError) as raised:
        read_dataset("a.csv", **keywords)
    assert str(raised.value).startswith(python)
    assert errors == f"Error: {flags}{str(raised.value).removeprefix(python)}\n"


@pytest.mark.parametrize(
    ("name", "typed"), [("--keep", "--keep"), ("{x}", "'{x}'"), ("keep=", "keep="), ("%s", "%s")]
)
def test_the_names_of_columns_are_not_rewritten(run, name, typed):
    Path("a.csv").write_text(TABLE.format(name))
    start = f"{name} (a.csv): dates or times; "
    assert f"{start}--keep {typed} makes it" in run("inspect", "a.csv")[1]
    (left_out,) = read_dataset("a.csv").readings["a"].left_out
    assert str(left_out) == f"{start}keep={name!r} makes it a feature"


def test_a_command_may_have_its_own_flag_for_an_option(run, fitted):
    fitted.save("m")
    columns = fitted.schemas_[0].columns
    Path("a.csv").write_text(f"id,{','.join(columns)}\ns0{',0.5' * len(columns)}\n")
    errors = run("annotate", "m", "a.csv", "--labels=--truth")[2]
    assert errors.startswith("Error: --labels --truth: no file")
    errors = run("retrieve", "m", "a.csv", "--gallery", "a.csv", "--gallery-rename", "z=b")[2]
    assert errors.startswith("Error: --gallery-rename z=b: no view")
