"""Whenever a command is stopped, its folder holds one run's results and the user's own files."""

import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import milviz
from milviz.cli import main, output, results
from milviz.export import report
from milviz.io import safe_csv
from tests.browser import ROOT

QUICK = ["--sample", "plane", "--n-rounds", "1", "--max-landmarks", "40"]
TABLES = {"predictions.csv", "scores.csv", "prototypes.csv", "weights.csv"}
REPORT = "<!doctype html><title>milviz: seed {}</title>"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits")


def command(out, seed, *more):
    return ["run", *QUICK, "--seed", str(seed), "--out", str(out), *more]


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def drafts(folder):
    return [path for path in folder.glob(".*") if path.name != ".milviz-results.json"]


def child(words, before="", **options):
    """The command in a process of its own, as its script starts it."""
    script = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
{before}
from milviz.cli import main
sys.exit(main())"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script, *words], cwd=ROOT, **pipes, **options)


@pytest.fixture(scope="module", autouse=True)
def short_report():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "report_html", lambda run, _: REPORT.format(run.setup.shift.seed))
        yield


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The folders of two seeds, where nothing went wrong."""
    folders = [tmp_path_factory.mktemp("whole") for _ in range(2)]
    for seed, folder in enumerate(folders):
        assert main(command(folder, seed)) == 0
        (folder / "notes.txt").write_text("mine")
    return folders


@pytest.fixture
def out(whole, tmp_path):
    return shutil.copytree(whole[0], tmp_path / "out")


def seed_in(folder, whole):
    """Of the saved run, after checking that every other file is that run's too."""
    seed, found = milviz.load_run(folder / "run.milviz").setup.shift.seed, visible(folder)
    del found["run.milviz"]
    assert found.items() <= visible(whole[seed]).items() and "notes.txt" in found
    return seed


def test_after_every_write_and_rename_the_folder_holds_one_run(out, whole, monkeypatch):
    """A kill leaves what stands at that moment."""
    moments = []

    def watched(act):
        def act_and_look(*given):
            act(*given)
            moments.append((seed_in(out, whole), set(visible(out))))

        return act_and_look

    def long_report(run, _):
        assert moments[-1] == (1, {*TABLES, "run.milviz", "notes.txt"})
        return REPORT.format(1)

    monkeypatch.setattr(Path, "replace", watched(Path.replace))
    monkeypatch.setattr(os, "fsync", watched(os.fsync))
    monkeypatch.setattr(report, "report_html", long_report)
    assert main(command(out, 1)) == 0
    seeds = [seed for seed, _ in moments]
    assert len(seeds) > 15 and seeds == sorted(seeds) and seeds[0] == 0
    assert set(visible(out)) == set(visible(whole[1])) == moments[-1][1] and not drafts(out)
    assert "chance" in milviz.load_run(out / "run.milviz").findings


@posix
@pytest.mark.parametrize(
    ("place", "number", "seed"),
    [
        ("milviz.models.miki.MIKI.fit", signal.SIGKILL, 0),
        ("os.fsync", signal.SIGKILL, 0),
        ("pathlib.Path.replace", signal.SIGINT, 1),
        ("milviz.analysis.findings.finding", signal.SIGKILL, 1),
        ("os.fsync", signal.SIGTERM, 0),
    ],
)
def test_a_signal_at_each_stage(out, whole, place, number, seed):
    trap = f"""
import os, pathlib, signal, milviz.analysis.findings
act = {place}
{place} = lambda *given, **named: (signal.raise_signal({int(number)}), act(*given, **named))[1]"""
    process = child(command(out, 1), trap)
    said = process.communicate()[1]
    assert seed_in(out, whole) == seed and set(visible(out)) >= TABLES
    assert (out / "report.html").exists() == (seed == 0)
    if number == signal.SIGKILL:
        assert process.returncode == -number
        assert main(["run", str(out / "run.milviz"), "--out", str(out)]) == 0
    else:
        assert process.returncode == 128 + number and "Traceback" not in said
        assert said.count("Interrupted") == 1 and said.endswith("milviz: Interrupted.\n")
    assert not drafts(out)


@posix
@pytest.mark.parametrize("answer", ["raise", "raise ImportError('a C extension failed')", "pass"])
def test_ctrl_c_in_an_import_is_one_line_whatever_the_library_makes_of_it(answer, tmp_path):
    trap = f"""
import signal, sys
class Trap:
    def find_spec(name, *_):
        if name == "numpy":
            import milviz.cli.stopping, time
            milviz.cli.stopping._GRACE = 0.2
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {answer}
            time.sleep(100)
sys.meta_path.insert(0, Trap)"""
    process = child(command(tmp_path, 0), trap)
    assert (process.communicate()[1], process.returncode) == ("milviz: Interrupted.\n", 130)


@posix
def test_ctrl_c_reaches_a_sweeps_workers_and_none_answers(tmp_path):
    import psutil

    words = ["sweep", *QUICK, "--jobs", "2", "--out", str(tmp_path / "sweep.csv")]
    process = child(words, start_new_session=True)
    while process.poll() is None and not any(
        each.cpu_times().user > 0.3 for each in psutil.Process(process.pid).children()
    ):
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    said = [line for line in process.communicate()[1].splitlines() if not line.startswith("[")]
    assert (said, process.returncode) == (["milviz: Interrupted."], 130)


def test_no_report_leaves_no_old_report_but_one_that_milviz_did_not_write(out, whole, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    for folder in (out, tmp_path):
        assert main(command(folder, 1, "--no-report")) == 0
    assert seed_in(out, whole) == 1 and not (out / "report.html").exists()
    assert (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.parametrize(("name", "seed"), [("weights.csv", 0), ("report.html", 1)])
def test_a_full_disk_is_named_and_leaves_no_mixture(out, whole, name, seed, monkeypatch, capsys):
    def write(stream):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    add = results.Draft.add
    monkeypatch.setattr(
        results.Draft, "add", lambda d, path, its: add(d, path, write if path.name == name else its)
    )
    assert main(command(out, 1)) == 1
    said = capsys.readouterr().err
    assert f"{out / name} cannot be written: the disk is full." in said
    assert ("The fit and its tables are saved" in said) == bool(seed)
    assert seed_in(out, whole) == seed and set(visible(out)) >= TABLES and not drafts(out)


def test_a_file_that_is_held_open_changes_nothing(out, whole, monkeypatch, capsys):
    def refusing(path, target, replace=Path.replace):
        if path == out / "predictions.csv":
            raise PermissionError(errno.EACCES, "it is in use")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refusing)
    assert main(command(out, 1)) == 1 and visible(out) == visible(whole[0])
    assert "predictions.csv cannot be written: it is in use" in capsys.readouterr().err


def test_a_slow_report_is_not_put_beside_a_later_commands_fit(out, whole, monkeypatch, capsys):
    def overtaken(*_):
        return REPORT.format(main(command(out, 0, "--no-report")))

    monkeypatch.setattr(report, "report_html", overtaken)
    assert main(command(out, 1)) == 1 and "another command" in capsys.readouterr().err
    assert seed_in(out, whole) == 0


def test_pictures_are_all_of_one_run(tmp_path):
    from milviz.export.geojson import file_stems

    (tmp_path / "mine.geojson").write_text("mine")
    words = ["run", "--sample", "photographs", *QUICK[2:], "--no-report", "--out", str(tmp_path)]
    assert main([*words, "--geojson", str(tmp_path)]) == 0
    stems = file_stems(milviz.load_run(tmp_path / "run.milviz").test)
    assert {path.stem for path in tmp_path.glob("*.geojson")} == {*stems, "mine"}
    assert main([*words, "--seed", "1"]) == 0
    assert [path.stem for path in tmp_path.glob("*.geojson")] == ["mine"]


def test_a_log_gets_a_plain_line_for_each_stage(out, capsys):
    assert main(command(out, 1)) == 0
    printed, said = capsys.readouterr()
    stages = re.findall(r"^\[[\d:]+\] +\d+% ([^:\n]+)", said, re.MULTILINE)
    assert list(dict.fromkeys(stages)) == ["Fitting MIKI", "Saving the fit", "Making the report"]
    assert not {"\r", "\x1b"} & set(said) and "Fitting" not in printed


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_step_is_shown_while_it_lasts(is_terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
    monkeypatch.setattr(output, "_LOG_NEWS", 0)
    with output.status_line("Fitting") as progress:
        progress(0, "Round 1")
        progress(0.5, "Round\x1b 2")
        for _ in range(1000):
            if "Fitting: Round 2" not in stream.getvalue():
                time.sleep(0.02)
    assert re.search(r"50%.* Fitting: Round 2", said := stream.getvalue())
    assert ("\r" in said, "\n" in said) == (is_terminal, not is_terminal)


@pytest.mark.parametrize("n_rows", [0, 3, 7])
def test_a_table_is_the_same_when_it_is_written_in_parts(tmp_path, monkeypatch, n_rows):
    monkeypatch.setattr(results, "_ROWS_AT_ONCE", 3)
    table = pd.DataFrame({"bag": list("ab=d,\n-"), "score": [0.5, None, 1, 2, 3, 4, 5]})[:n_rows]
    with results.draft() as files:
        files.add_csv(tmp_path / "scores.csv", table)
    assert (tmp_path / "scores.csv").read_bytes() == safe_csv(table)
