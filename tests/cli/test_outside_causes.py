"""A full disk, a closed stream and the like get a clear message, never the exit status of a bug."""

import errno
import fcntl
import json
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from ddpdoctor.model.files import replace_file

FAILED_JOB = Path(__file__).parents[1] / "recorded" / "exception"
PROGRAM = [sys.executable, "-m", "ddpdoctor"]


def shell(redirection, *arguments):
    command = ["bash", "-c", f'"$@" {redirection}', "bash", *PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize("arguments", [("explain", FAILED_JOB), ("rules", "list"), ("--help",)])
@pytest.mark.parametrize(("redirection", "why"), [(">/dev/full", "No space left on device"), (">&-", "it is closed")])
def test_standard_output_that_takes_nothing(arguments, redirection, why):
    done = shell(redirection, *arguments)
    assert (done.returncode, done.stderr) == (2, f"ddpdoctor: cannot write to standard output: {why}\n")


def test_the_bundle_is_saved_though_the_report_is_lost(cli, tmp_path):
    done = shell(">/dev/full", "probe", "--only", "env", "--save", tmp_path / "probe.zip")
    assert done.returncode == 2
    assert json.loads(cli("explain", tmp_path / "probe.zip", "--format", "json").stdout)["checks"]


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-", "<&- >&- 2>&-"])
def test_streams_that_the_report_does_not_need(tmp_path, redirection):
    done = shell(redirection, "explain", FAILED_JOB, "-o", tmp_path / "report.json")
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "report.json").read_text())["verdict"] == "problem"


def test_closed_standard_input():
    done = shell("<&-", "explain", "-")
    assert done.returncode == 2
    assert "stdin: could not be read" in done.stderr


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--exit-code"], 1)])
def test_a_reader_that_has_gone_leaves_the_status_alone(flags, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PROGRAM, "explain", FAILED_JOB, *flags], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_pipe_that_does_not_block_gets_the_whole_report():
    reading, writing = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    process = subprocess.Popen([*PROGRAM, "explain", FAILED_JOB, "--format", "html"], stdout=writing)
    os.close(writing)
    page = b""
    with open(reading, "rb", buffering=0) as pipe:
        while (piece := pipe.read(7)) != b"":  # slower than it is written, so that the pipe fills
            page += piece or b""
    assert process.wait() == 0
    assert page.rstrip().endswith(b"</html>")


@pytest.mark.parametrize("start", [["watch", "--out", "record"], ["run"]])
def test_a_job_finds_its_streams_closed_as_they_were(tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNODES", "1")
    monkeypatch.setenv("NODE_RANK", "0")
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    count_open = "n=0; for fd in 0 1 2; do [ -e /proc/$$/fd/$fd ] && n=$((n + 1)); done; exit $((40 + n))"
    assert shell("<&- >&- 2>&-", *start, "--", "sh", "-c", count_open).returncode == 40


@pytest.mark.parametrize("command", ["explain", "triage"])
def test_a_report_that_does_not_fit_leaves_the_old_one(cli, tmp_path, command):
    report = tmp_path / "report.json"
    report.write_text("old")
    done = cli(command, FAILED_JOB, "-o", report, preexec_fn=small_files)
    assert (done.returncode, done.stderr) == (2, f"ddpdoctor: cannot write {report}: File too large\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.json": "old"}


def test_a_cache_that_does_not_fit_is_done_without(cli, tmp_path):
    done = cli("explain", FAILED_JOB, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, preexec_fn=small_files)
    assert (done.returncode, done.stdout[:7]) == (0, "PROBLEM")
    assert list(tmp_path.glob("*/*")) == []


@pytest.mark.parametrize("flag", ["-o", "--rules"])
def test_a_path_that_the_system_refuses(cli, flag):
    done = cli("explain", FAILED_JOB, flag, "a" * 300)
    assert done.returncode == 2
    assert done.stderr.endswith("aaa: File name too long\n")


def test_too_few_descriptors_are_named(cli):
    done = cli("probe", "--only", "env", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (5, 5)))
    assert done.returncode == 2
    assert re.search(r"ddpdoctor: cannot go on: .*(no more files|Too many open files)", done.stderr)


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    replace_file(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o640)


def test_standard_output_by_its_name_is_not_replaced(tmp_path):
    report = tmp_path / "report"
    report.touch()
    before = report.stat().st_ino
    assert shell(f">{report}", "explain", FAILED_JOB, "-o", "/dev/stdout").returncode == 0
    assert (report.stat().st_ino, report.read_text()[:7]) == (before, "PROBLEM")


@pytest.fixture
def mounted_file(tmp_path, monkeypatch):
    """Like a file that is mounted into a container, it can be written and not replaced."""

    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(Path, "replace", busy)
    (tmp_path / "report").write_bytes(b"old report")
    return tmp_path / "report"


@pytest.mark.parametrize("content", [b"short", b"longer than the old one"])
def test_a_file_that_cannot_be_replaced_is_overwritten(mounted_file, content):
    replace_file(mounted_file, content)
    assert {path.name: path.read_bytes() for path in mounted_file.parent.iterdir()} == {"report": content}


def test_overwriting_finds_out_first_whether_there_is_room(mounted_file):
    code = f"from ddpdoctor.model.files import *; overwrite(Path({str(mounted_file)!r}), bytes(2000))"
    done = subprocess.run([sys.executable, "-c", code], preexec_fn=small_files, capture_output=True, text=True)
    assert "File too large" in done.stderr
    assert mounted_file.read_bytes() == b"old report"
