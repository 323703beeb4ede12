"""Results are not lost, mixed or half written, whatever happens around a command."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from dccmvc import DCCMVC
from dccmvc.cli.output import FIT, results
from tests.planted import base

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and terminals")

CLUSTER = ("cluster", "a.csv", "-k", "3", "-o", "out")
PREDICT = ("predict", "m", "a.csv", "--truth", "truth.csv", "-o", "out")


@pytest.fixture(autouse=True)
def files(run, fitted):
    views, truth = base()
    views["a"].to_csv("a.csv")
    pd.DataFrame({"type": truth}, views["a"].index).to_csv("truth.csv")
    fitted.save("m")


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def earlier(*names):
    Path("out").mkdir()
    for name in names:
        Path("out", name).write_text("earlier")
    return contents()


def apart(arguments, before="", **options):
    """Run a command in a process of its own, after some Python."""
    code = f"{before}\nfrom dccmvc.cli import main\nmain({list(arguments)!r})"
    return subprocess.run([sys.executable, "-u", "-c", code], text=True, check=False, **options)


def signal_after(monkeypatch, owner, name, number):
    real = getattr(owner, name)

    def call(*arguments, **keywords):
        result = real(*arguments, **keywords)
        signal.raise_signal(number)
        return result

    monkeypatch.setattr(owner, name, call)


def test_a_closed_pipe_loses_nothing():
    reader, writer = os.pipe()
    os.close(reader)
    done = apart([*CLUSTER, "--no-report"], stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, set(contents())) == (0, set(FIT[:3]))


def test_a_terminal_that_hangs_up_loses_nothing(run, monkeypatch):
    near, far = os.openpty()
    assign = DCCMVC.assign

    def hang_up(*arguments, **keywords):
        os.close(near)
        signal.raise_signal(signal.SIGHUP)
        return assign(*arguments, **keywords)

    monkeypatch.setattr(DCCMVC, "assign", hang_up)
    with open(far, "w", buffering=1) as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        patch.setattr(sys, "stderr", terminal)
        assert run(*PREDICT)[0] == 0
    assert len(pd.read_csv("out/clusters.csv")) == 300


def test_no_streams_at_all(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        assert run(*PREDICT)[0] == 0
    assert len(pd.read_csv("out/clusters.csv")) == 300


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_that_a_file_did_not_take_is_reported(run, monkeypatch):
    with open("/dev/full", "w", buffering=1) as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        status, _, errors = run(*PREDICT)
    assert (status, errors) == (2, "Error: Cannot print the output: No space left on device.\n")
    assert len(pd.read_csv("out/clusters.csv")) == 300


@pytest.mark.parametrize("limit", [100, 30_000])  # the table fails, or the model does
def test_a_full_disk_is_one_message_and_keeps_earlier_results(limit):
    before = earlier(*FIT)
    cap = (
        "import resource, sklearn.cluster\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    )
    done = apart([*CLUSTER, "--force"], cap, capture_output=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Cannot write the results in out" in done.stderr
    assert "File too large" in done.stderr
    assert contents() == before


def test_a_disk_that_tells_late_that_it_is_full(run, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, _, errors = run(*PREDICT)
    assert (status, "No space left" in errors, Path("out").exists()) == (2, True, False)


@pytest.fixture
def interruptible():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_stopped_run_leaves_nothing(run, monkeypatch, number, status):
    handler = signal.getsignal(number)
    signal_after(monkeypatch, pd.DataFrame, "to_csv", number)
    assert run(*PREDICT)[0] == status
    assert not Path("out").exists()
    assert signal.getsignal(number) is handler


def test_a_signal_cannot_split_a_set_of_results(monkeypatch):
    earlier("x", "y")
    signal_after(monkeypatch, Path, "replace", signal.SIGINT)
    with suppress(KeyboardInterrupt), results(Path("out"), ["x", "y"], True) as path_for:
        for name in "xy":
            path_for(name).write_text("new")
    assert contents() == {"x": b"new", "y": b"new"}


@pytest.mark.parametrize("command", [CLUSTER, PREDICT, ("demo", "-o", "out")])
def test_a_run_in_progress_keeps_its_files_and_checkpoint(run, command):
    with results(Path("out"), FIT, False) as path_for:
        Path("out/checkpoint").write_text("first")
        for _ in range(2):  # a refused run must not release the claim
            status, _, errors = run(*command, "--force")
            assert (status, "Another run is writing" in errors) == (2, True)
        path_for("clusters.csv").write_text("first")
    assert contents() == {"checkpoint": b"first", "clusters.csv": b"first"}


def test_runs_with_different_files_share_a_folder(run):
    with results(Path("out"), ["march.csv"], False):
        assert run(*PREDICT)[0] == 0
    assert set(contents()) == {"clusters.csv"}


def test_a_killed_run_does_not_block_the_next(run):
    kill = (
        "import os, dccmvc.cli.output as output\n"
        f"output._earlier = lambda *_: os.kill(os.getpid(), {signal.SIGKILL})"
    )
    assert apart(PREDICT, kill).returncode == -signal.SIGKILL
    assert run(*PREDICT)[0] == 0
    assert set(contents()) == {"clusters.csv"}


@pytest.mark.parametrize("other", [*FIT[1:], "annotated.h5ad"])
@pytest.mark.parametrize("command", [PREDICT, ("diagnose", "m", "a.csv", "-o", "out/clusters.csv")])
def test_new_clusters_do_not_join_another_runs_files(run, command, other):
    before = earlier("clusters.csv", other)
    status, _, errors = run(*command, "--force")
    assert (status, other in errors, contents()) == (2, True, before)


def test_clusters_may_lie_beside_the_model_that_gave_them(run):
    earlier("clusters.csv")
    model = Path("m").rename("out/model.dccmvc")
    before = model.read_bytes()
    assert run("predict", model, "a.csv", "-o", "out", "--force")[0] == 0
    assert (len(pd.read_csv("out/clusters.csv")), model.read_bytes()) == (300, before)


def test_a_new_fit_removes_what_it_does_not_replace(run):
    earlier(*FIT, "annotated.h5mu", "notes.txt")
    assert run(*CLUSTER, "--force", "--no-report")[0] == 0
    assert set(contents()) == {*FIT[:3], "notes.txt"}
