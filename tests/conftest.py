import pytest
from hypothesis import settings

from benchmarks.data import FOLDER
from dccmvc import DCCMVC
from dccmvc.cli import main
from tests.planted import base

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data."""
    if not FOLDER.is_dir():
        pytest.skip(f"needs the public data in {FOLDER}; set DCCMVC_DATA")
    return FOLDER


@pytest.fixture(scope="session")
def fitted():
    """A model of the base data. Tests must not change it."""
    return DCCMVC(3, random_state=0).fit(base()[0])


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder, and give its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return end.value.code, *capsys.readouterr()

    return command
