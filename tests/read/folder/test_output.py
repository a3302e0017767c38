"""Which files of a folder count as the job's output."""

import json
import os
import subprocess
from email.message import EmailMessage

import pytest

from ddpdoctor import pipeline
from ddpdoctor.cli.options import emit
from ddpdoctor.model import PassedOver
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.folder import held, selection
from ddpdoctor.triage.inbox import diagnose
from tests.bundle.helpers import save
from tests.explaining import RECORDED, answer, explain
from tests.read.folder.folders import OOM, PROSE, TRACEBACK, TRAINS, batch_script, names_read, packed, recorded, write

FORMS = ["folder", "gztar", "zip"]
ERROR_FILE = json.dumps({"message": {"message": OOM, "extraInfo": {"py_callstack": TRACEBACK, "timestamp": "1"}}})
ODD_LOGS = {
    **dict.fromkeys(
        [
            *("output", "out.txt", "job.o123", "fit.sh.e4711", "nohup.out", "stderr", "4711", "kestrel.example.org"),
            *("wandb/run-20260301_100000-ab12/files/output.log", "train.log.1", "train.log.2026-03-01", "a.log.2.gz"),
            *("train.txt", "runs/test/console", "data/run1/train.log", "what we got.TXT", "paste.md", "worker.json"),
            *("multirun/10-00-00/.submitit/77_0/77_0_0_log.err", ".logs/n1.log", ".slurm_logs/77.out"),
        ],
        TRACEBACK,
    ),
    "none_x/attempt_0/1/error.json": ERROR_FILE,
    "one-line": OOM,
    "from_scratch.txt": TRACEBACK,
    "data_parallel.txt": TRACEBACK,
    "no-notes.log.1": TRACEBACK,
    "runs/full_data/error.json": ERROR_FILE,
    "warned.txt": f"Loading\n2026-03-01 10:00:00 I port.cc:113] You may see other results.\n{TRACEBACK}",
    "generated-first": PROSE * 5000 + TRACEBACK,
    "coloured": "".join(f"\x1b[31m{line}\x1b[0m\r\n" for line in TRACEBACK.splitlines()),
    "powershell.txt": TRACEBACK.encode("utf-16"),
    "container-json": json.dumps({"log": f"{OOM}\n", "stream": "stderr", "time": "2026-03-01T10:00:00Z"}),
    "ticket.md": f"# It fails\n\n```\n{TRACEBACK}```\n",
    "from-the-lab.md": f"Hi,\n\nour training stops:\n\n{OOM}\n",
}


@pytest.mark.parametrize("form", FORMS[:2])
@pytest.mark.parametrize("name", ODD_LOGS)
def test_an_oddly_named_log_is_read_beside_a_healthy_one(name, form, rulebook, tmp_path):
    job = write(tmp_path / "job", {"n0.log": TRAINS, "README.md": PROSE, name: ODD_LOGS[name]})
    assert answer(explain(rulebook, packed(job, form)))[0] == "gpu.oom"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "name",
    [
        *("notes.txt", "writeup.md", "tests/out/x.log", "tests/run.txt", "data/out.txt", "docs/a.log", "sample.txt"),
        *("third_party/apex/examples/run.log", "pip-install.log"),
    ],
)
def test_a_log_in_an_unlikely_place_is_read_only_if_there_is_no_other(name, form, rulebook, tmp_path):
    text = f"This is all that was printed.\n{TRACEBACK}"
    job = write(tmp_path / "job", {name: text, "job.sbatch": batch_script("fit.py"), "README.md": PROSE})
    assert answer(explain(rulebook, packed(job, form)))[0] == "gpu.oom"
    assert explain(rulebook, packed(write(job, {"train.log": TRAINS}), form)).verdict == "healthy"


@pytest.mark.parametrize("name", ["README.md", "docs/errors.md", "TROUBLESHOOTING.txt", "NOTES.md", "tests/data/a.log"])
def test_documentation_is_not_read_in_a_tree_without_logs(name, rulebook, tmp_path):
    files = {name: f"If you see this, lower the batch size:\n{TRACEBACK}", "job.sbatch": batch_script(), "setup.py": ""}
    assert explain(rulebook, write(tmp_path, files)).findings == []


def test_a_folder_of_nothing_but_other_files_says_what_it_holds(rulebook, tmp_path):
    write(tmp_path, {"README.md": OOM, "a.json": "{}", "model.pt": "x"})
    with pytest.raises(InputError, match=r"nothing to read: Passed over, documentation and notes: README\.md.*name it"):
        explain(rulebook, tmp_path)


@pytest.mark.parametrize("name", ["ticket.md", "README.md", "anything"])
def test_a_ticket_of_one_file_is_read_whatever_its_name(name, rulebook, tmp_path):
    ticket = write(tmp_path / "4711", {name: f"This is what we get after an hour, and do not know why:\n\n{OOM}\n"})
    assert diagnose(ticket, rulebook).category == "gpu.oom"


@pytest.mark.parametrize("name", ["story.txt", "issue-4711.md", "from alice.txt"])
def test_the_reporters_words_beside_a_log_are_read(name, rulebook, tmp_path):
    write(tmp_path, {"n0.log": TRAINS, name: "I killed a node, and then the training hung for an hour.\n"})
    assert name in names_read(pipeline.collect([tmp_path], rulebook))


def test_a_quiet_nodes_log_is_read_with_its_siblings(rulebook, tmp_path):
    write(tmp_path, {"kestrel07.txt": TRACEBACK, "kestrel12.txt": "starting\n", "labels.txt": "cat\ndog\n"})
    assert {log.document.node for log in pipeline.collect([tmp_path], rulebook).logs} == {"kestrel07", "kestrel12"}


def test_a_text_that_only_the_rules_know_is_read(rulebook, tmp_path):
    write(tmp_path, {"n0.log": TRAINS, "kernel": "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n"})
    assert "kernel" in names_read(pipeline.collect([tmp_path], rulebook))


def test_pods_with_long_annotations_are_told_from_a_manifest(rulebook, tmp_path):
    pod = f"apiVersion: v1\nkind: Pod\nmetadata:\n  annotations: {{a: {'x' * 5000}}}\n  name: w-0\n"
    state = "spec:\n  containers:\n  - name: a\nstatus:\n  phase: Failed\n"
    write(tmp_path, {"n0.log": TRAINS, "saved.yaml": pod + state, "manifest.yaml": pod})
    assert names_read(pipeline.collect([tmp_path], rulebook)) == {"n0.log", "saved.yaml"}


def test_a_named_file_is_read_and_only_once(rulebook, tmp_path):
    write(tmp_path, {"train.log": TRAINS, "README.md": OOM})
    evidence = pipeline.collect([tmp_path, tmp_path / "README.md", tmp_path / "train.log"], rulebook)
    assert (len(evidence.logs), evidence.passed_over) == (2, [])
    assert answer(pipeline.judge(evidence, rulebook))[0] == "gpu.oom"


def test_an_archive_attached_to_a_mail_is_sorted_too(rulebook, tmp_path):
    mail = EmailMessage()
    mail.set_content("Is this run fine?")
    with open(packed(write(tmp_path / "job", {"train.log": TRAINS, "README.md": OOM}), "zip"), "rb") as archive:
        mail.add_attachment(archive.read(), "application", "zip", filename="job.zip")
    report = explain(rulebook, write(tmp_path, {"a.eml": mail.as_bytes()}) / "a.eml")
    assert (report.verdict, [group.reason for group in report.details.passed_over]) == ("healthy", ["docs"])


CROWDS = {
    "numbers": lambda n: f"{n}.txt",
    "words": lambda n: f"{''.join('ghijklmnqp'[int(digit)] for digit in str(n))}.txt",
    "folders": lambda n: f"texts/{n % 150}/{n}.txt",
    "outputs": lambda n: f"output_{n}.txt",
}


@pytest.mark.parametrize("log", ["out.txt", "stderr", "runs/a/kestrel.txt", "logs/4711.txt"])
@pytest.mark.parametrize("crowd", CROWDS)
def test_a_log_is_found_in_a_crowd_most_of_which_is_never_opened(crowd, log, rulebook, tmp_path, monkeypatch):
    write(tmp_path, {CROWDS[crowd](n): PROSE for n in range(900)} | {"n0.log": TRAINS, log: TRACEBACK})
    looked_at, stat = set(), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **options: looked_at.add(path) or stat(path, **options))
    report = explain(rulebook, tmp_path)
    assert answer(report)[0] == "gpu.oom"
    assert sum(group.count for group in report.details.passed_over) == 900
    assert len(looked_at) < 300


def test_without_another_log_the_whole_crowd_is_searched(rulebook, tmp_path):
    write(tmp_path, {CROWDS["words"](n): PROSE for n in range(300)} | {"zzz/zz/zebra.txt": PROSE, "zz.txt": TRACEBACK})
    assert answer(explain(rulebook, tmp_path))[0] == "gpu.oom"


def test_the_logs_of_hundreds_of_nodes_are_all_read(rulebook, tmp_path):
    write(tmp_path, {f"{folder}/kestrel{n}.txt": TRAINS for n in range(120) for folder in "ab"})
    assert len(pipeline.collect([tmp_path], rulebook).logs) == 240


@pytest.mark.parametrize("form", FORMS)
def test_what_was_passed_over_is_counted_by_reason(form, rulebook, tmp_path):
    others = {f"sample{n}.json": "{}" for n in range(30)} | {
        "README.md": OOM,
        ".git/HEAD": "",
        ".git/a/b": "",
        ".env": "",
    }
    report = explain(rulebook, packed(write(tmp_path / "job", recorded("exception") | others), form))
    counts = {group.reason: (group.count, len(group.names)) for group in report.details.passed_over}
    assert counts == {"docs": (1, 1), "data": (30, 20), "folder": (1, 1), "credentials": (1, 1)}


@pytest.mark.slow
@pytest.mark.parametrize("form", ["terminal", "html", "markdown", "json"])
def test_each_report_says_what_was_passed_over_and_how_to_have_it_read(form, cli, tmp_path):
    output = cli("explain", write(tmp_path, {"train.log": TRAINS, "README.md": OOM}), "--format", form).stdout
    words = " ".join(output.replace("`", "").split())
    assert "Passed over" in words
    assert words.count("documentation and notes: README.md") == 1
    assert "ddpdoctor explain FOLDER FOLDER/FILE" in words
    if form == "json":
        assert json.loads(output)["passed_over"] == [{"reason": "docs", "count": 1, "names": ["README.md"]}]


@pytest.mark.parametrize("name", ["why.txt", "why.md", "why.json", "why.html"])
def test_an_earlier_report_is_not_taken_for_a_log(name, rulebook, tmp_path):
    emit(explain(rulebook, RECORDED / "exception"), None, tmp_path / name)
    report = explain(rulebook, write(tmp_path, {"train.log": TRAINS}))
    assert (report.verdict, report.details.passed_over) == ("healthy", [PassedOver("report", 1, (name,))])


@pytest.mark.parametrize("status", ["", "ddpdoctor: the job is started anyway: --warn-only was given\n"])
def test_a_log_that_begins_with_the_report_of_run_is_read(status, rulebook, tmp_path):
    log = tmp_path / "gpu01.txt"
    emit(explain(rulebook, RECORDED / "exception"), None, log)
    log.write_text(log.read_text() + status + TRAINS * 1000 + TRACEBACK)
    report = explain(rulebook, write(tmp_path, {"gpu02.txt": TRAINS}))
    assert (answer(report)[0], report.details.passed_over) == ("gpu.oom", [])


def test_a_log_that_came_with_the_repository_counts_only_if_it_changed_or_is_alone(rulebook, tmp_path):
    write(tmp_path, {"results/old.log": TRACEBACK})
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", "-C", tmp_path, *command], check=True, env={"PATH": os.environ["PATH"]})
    assert answer(explain(rulebook, tmp_path))[0] == "gpu.oom"
    assert explain(rulebook, write(tmp_path, {"results/new.log": TRAINS})).verdict == "healthy"
    assert answer(explain(rulebook, write(tmp_path, {"results/old.log": TRAINS + TRACEBACK})))[0] == "gpu.oom"


def test_a_bundle_among_the_tests_of_an_archived_tree_is_not_opened(rulebook, tmp_path):
    job = write(tmp_path / "job", {"train.log": TRAINS, "tests/a.py": ""})
    save(rulebook, [RECORDED / "exception"], job / "tests/saved.zip")
    assert explain(rulebook, packed(job, "gztar")).verdict == explain(rulebook, job).verdict == "healthy"


def test_a_large_archive_of_data_is_given_up(rulebook, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "DATA_ARCHIVE_BYTES", 0)
    monkeypatch.setattr(selection, "DATA_ARCHIVE_MEMBERS", 5)
    archive = packed(write(tmp_path / "images", {f"{n}.jpg": "" for n in range(50)}), "tar")
    job = write(tmp_path / "job", {"train.log": TRAINS})
    os.rename(archive, job / "images.tar")
    data, binary = explain(rulebook, job).details.passed_over
    assert (data, binary.count) == (PassedOver("data", 1, ("images.tar",)), 5)


def test_a_log_that_is_too_large_to_wait_in_memory_is_read_at_once(rulebook, tmp_path, monkeypatch):
    monkeypatch.setattr(held, "MAX_TOTAL_BYTES", 10)
    job = write(tmp_path / "job", {"n0.log": TRAINS, "kestrel": TRACEBACK})
    assert answer(explain(rulebook, packed(job, "tar")))[0] == "gpu.oom"


def test_pipes_and_links_do_not_stop_it(rulebook, tmp_path):
    write(tmp_path, {"train.log": TRAINS})
    for name in ("pipe", "pipe.sh", "pipe.log"):
        os.mkfifo(tmp_path / name)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.log").symlink_to("nowhere")
    report = explain(rulebook, tmp_path)
    assert report.verdict == "healthy"
    assert PassedOver("folder", 1, ("loop/",)) in report.details.passed_over
