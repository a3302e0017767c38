"""Reading the folders that watchers leave, in all the ways that people hand them over."""

import gzip
import io
import shutil
import subprocess
import sys
import threading
import time

import pytest
from msgspec.structs import replace

import ddpdoctor
from ddpdoctor import pipeline
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.record import files
from ddpdoctor.read.record.layout import Output
from ddpdoctor.read.record.lines import encode
from ddpdoctor.read.stream import Source
from ddpdoctor.report.html_view import render_html
from ddpdoctor.report.json_view import render_json
from tests.explaining import RECORDED, explain
from tests.read.record.made import HOUR, NOON, folder_name, leave, met, record

RUN = met(record("n1", [0, 1]), record("n2", [2, 3], at=1))
EARLIER = met(
    record("n1", [0, 1], at=-300, status=1, id="aaaaaa"), record("n3", [2, 3], at=-300, status=1, id="bbbbbb")
)
DUMP = b'{"version": "2.4", "pg_config": {}, "entries": []}'


@pytest.fixture
def out(tmp_path):
    return tmp_path / "ddpdoctor-watch"


@pytest.fixture
def collect(rulebook):
    return lambda *paths: pipeline.collect(paths, rulebook)


def leave_run(out, run=RUN):
    folders = [leave(out, run[0], run[1:]), *(leave(out, other) for other in run[1:])]
    for number, folder in enumerate(folders):
        (folder / "dumps").mkdir(exist_ok=True)
        (folder / "dumps" / f"nccl_trace_rank_{2 * number}").write_bytes(DUMP)
    return folders


def contents(evidence):
    return sorted((replace(each, source="") for each in evidence.records), key=lambda each: each.header.node)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


@pytest.mark.parametrize("form", ["one folder", "side by side", "the leader's", "files", "zip", "gztar", "joined"])
def test_every_form_gives_the_records_and_nothing_else(form, out, tmp_path, collect, rulebook):
    leader, follower = leave_run(out)
    report = explain(rulebook, RECORDED / "healthy")
    (leader / "report.html").write_text(render_html(report))
    (leader / "report.json").write_text(render_json(report))
    for name in (".record.jsonl.new", ".peers.jsonl.gz.new", ".report.html.new", "dumps/.nccl_trace_rank_1.new"):
        (leader / name).write_bytes(b'{"ddpdoctor":"rec')
    (tmp_path / "joined.txt").write_bytes(b"".join(map(encode, RUN)))
    paths = {
        "one folder": lambda: [out],
        "side by side": lambda: [leader, follower],
        "the leader's": lambda: [leader],
        "files": lambda: [leader / "record.jsonl", leader / "report.json", follower / "record.jsonl"],
        "joined": lambda: [tmp_path / "joined.txt"],
    }.get(form, lambda: [shutil.make_archive(tmp_path / "all", form, out)])()
    evidence = collect(*paths)
    assert contents(evidence) == RUN
    assert (evidence.logs, evidence.dumps, evidence.notes, evidence.gaps) == ([], [], [], [])


def test_standard_input_and_the_api(out, cli):
    leave_run(out)
    assert ddpdoctor.explain(out).job.node_of_rank == {0: "n1", 1: "n1", 2: "n2", 3: "n2"}
    done = cli("explain", "-", "--exit-code", input=b"".join(map(encode, RUN)).decode())
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_that_passed_through_windows_is_whole(encoding, tmp_path, collect):
    (tmp_path / "saved.txt").write_bytes(encode(RUN[0]).decode().replace("\n", "\r\n").encode(encoding))
    assert contents(collect(tmp_path)) == RUN[:1]


def test_other_programs_files_of_the_same_names_are_still_logs(tmp_path, collect):
    (tmp_path / "record.jsonl").write_text('{"step": 1, "loss": 2.5}\n')
    (tmp_path / "report.json").write_text('{"error": "NCCL timeout"}\n')
    evidence = collect(*tmp_path.iterdir())
    assert (len(evidence.logs), evidence.records, evidence.gaps) == (2, [], [])


def test_a_report_alone_is_named_as_ours(tmp_path, collect, rulebook):
    (tmp_path / "report.json").write_text(render_json(explain(rulebook, RECORDED / "healthy")))
    with pytest.raises(InputError, match="ddpdoctor's own report"):
        collect(tmp_path)


def test_the_latest_run_is_judged_and_the_others_are_named(out, collect):
    old, new = leave_run(out, EARLIER)[0], leave_run(out)[0]
    evidence = collect(out)
    assert contents(evidence) == RUN
    assert evidence.notes == [f"Judged the latest run, {new.name}, and not 1 other run: {old.name}."]
    assert evidence.dumps == []


def failure_log(seconds, pid, host="n1"):
    stamp = time.strftime("%m%d %H:%M:%S", time.gmtime(NOON + seconds))
    return (
        f"E{stamp}.000000 7 torch/distributed/elastic/multiprocessing/api.py:874] failed (exitcode: -9) "
        f"local_rank: 0 (pid: {pid}) of binary: python\nRoot Cause (first observed failure):\n[0]:\n"
        f"  host      : {host}\n  rank      : 0 (local_rank: 0)\n  exitcode  : -9 (pid: {pid})\n"
    )


@pytest.mark.parametrize(
    ("log", "judged"),
    [
        (failure_log(99, 1000), RUN),
        (failure_log(-201, 700), EARLIER),
        (failure_log(-201, 700) + failure_log(99, 1000), RUN),
        (failure_log(99 + 300, 1000), RUN),
        (failure_log(200, 4321), []),
        (failure_log(-2 * HOUR, 1000), []),
        (failure_log(2 * HOUR, 1000), []),
        (failure_log(200 * 24 * HOUR, 1000, "n9"), []),
        (failure_log(200, 4321, "n9"), RUN),
        ("2026-06-10 09:00:00 staging the data\nstep 1 loss 2.0\n", RUN),
        ("step 1 loss 2.0\n", RUN),
        (f"step 1\nReport: /w/ddpdoctor-watch/{folder_name(EARLIER[0].header)}/report.html\n", EARLIER),
        ("step 1\nReport: /w/ddpdoctor-watch/n1-20260610-130000-cccccc/report.html\n", []),
    ],
)
def test_the_logs_choose_the_run(log, judged, out, tmp_path, collect):
    leave_run(out, EARLIER)
    leave_run(out)
    (tmp_path / "job.log").write_text(log)
    evidence = collect(tmp_path)
    assert (contents(evidence), len(evidence.logs), evidence.dumps) == (judged, 1, [])
    assert ("of another run than the logs" in evidence.notes[0]) == (not judged)


@pytest.mark.parametrize("offset", [9 * HOUR, None])
def test_a_log_is_stamped_in_its_nodes_time_zone(offset, out, tmp_path, collect):
    leave(out, record("n1", [0, 1], nodes=1, utc_offset=offset))
    (tmp_path / "job.log").write_text(failure_log(9 * HOUR + 99, 1000))
    assert collect(tmp_path).records


def test_an_earlier_verdict_in_an_appended_log_does_not_rule_out_the_run_that_it_ends_with(out, tmp_path, collect):
    text = "Report: /w/ddpdoctor-watch/n1-20260610-110000-cccccc/report.html\nstep 1\nstep 2\n"
    leave(out, replace(record("n1", [0, 1], nodes=1), output=[Output(name="job.log", text=text)]))
    (tmp_path / "job.log").write_text(text)
    assert collect(tmp_path).records


def test_the_log_of_an_earlier_run_is_left_out_with_it(out, tmp_path, collect):
    leave_run(out, EARLIER)
    leave_run(out)
    (tmp_path / "slurm-1.out").write_text(failure_log(-201, 700))
    (tmp_path / "slurm-2.out").write_text(failure_log(99, 1000))
    evidence = collect(tmp_path)
    assert (contents(evidence), [log.document.name for log in evidence.logs]) == (RUN, ["slurm-2.out"])
    assert "Left out the logs of other runs: slurm-1.out." in evidence.notes


def test_a_good_run_does_not_override_the_log_of_one_that_failed(out, tmp_path, rulebook):
    (tmp_path / "job.log").write_text(failure_log(2 * HOUR, 4321))
    alone = explain(rulebook, tmp_path)
    leave_run(out)
    assert alone.verdict == "problem"
    assert explain(rulebook, tmp_path).findings == alone.findings


@pytest.mark.parametrize("size", [0, 20, -30])
def test_the_leaders_copy_makes_up_for_a_damaged_record(size, out, collect):
    cut(leave_run(out)[1] / "record.jsonl", size)
    evidence = collect(out)
    assert (contents(evidence), evidence.gaps, evidence.dumps) == (RUN, [], [])


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("size", [0, 20, -30])
def test_the_dumps_stand_in_for_a_damaged_record(size, archived, out, tmp_path, collect):
    cut(leave_run(out, EARLIER)[0] / "record.jsonl", size)
    evidence = collect(shutil.make_archive(tmp_path / "all", "tar", out) if archived else out)
    assert sorted(dump.rank for dump in evidence.dumps) == [0, 2]
    assert "damaged" in evidence.gaps[0]


def test_one_nodes_dumps_do_not_stand_in_for_all(out, collect):
    leader = leave_run(out, EARLIER)[0]
    cut(leader / "record.jsonl", -30)
    assert collect(leader).dumps == []


def test_dumps_that_are_named_without_their_record_are_read(out, collect):
    assert len(collect(*(folder / "dumps" for folder in leave_run(out))).dumps) == 2


@pytest.mark.parametrize("content", [b"", b"\0" * 5000, b"\xff" * 99], ids=["empty", "zeros", "junk"])
def test_a_lost_record_counts_unless_it_is_of_an_earlier_run(content, out, rulebook):
    leave_run(out)
    (leave(out, EARLIER[1]) / "record.jsonl").write_bytes(content)
    assert explain(rulebook, out).verdict == "healthy"
    (leave(out, record("n1", at=500)) / "record.jsonl").write_bytes(content)
    assert explain(rulebook, out).verdict == "inconclusive"


def test_a_lost_record_alone_is_an_error_that_says_so(out, collect):
    cut(leave(out, RUN[0]) / "record.jsonl", 20)
    with pytest.raises(InputError, match=r"record\.jsonl: a damaged record"):
        collect(out)


def test_a_cut_file_of_the_peers_is_read_as_far_as_it_goes(out, collect):
    leader = leave(out, RUN[0], RUN[1:])
    cut(leader / "peers.jsonl.gz", -40)
    evidence = collect(leader)
    assert [bool(each.damage) for each in contents(evidence)] == [False, True]
    assert evidence.gaps == ["The record of n2 in peers.jsonl is damaged: its end is missing."]


def test_a_hole_of_zeros_does_not_join_two_lines(out, collect):
    path = leave(out, RUN[0]) / "record.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"pid":1001', b'"pid":1\0\0\0') + b"\0" * 9000)
    [read] = collect(out).records
    assert ([each.pid for each in read.snapshots[0].processes], bool(read.damage)) == ([1000], True)


@pytest.mark.parametrize("filling", [b"\n", b"x", b"x\n"])
def test_endless_input_is_read_only_up_to_a_limit(filling):
    class Endless(io.RawIOBase):
        start, given = encode(RUN[0]), 0

        def read(self, size):
            self.given += size
            piece, self.start = self.start[:size], self.start[size:]
            return piece or filling * (size // len(filling) or 1)

    endless = Endless()
    file = files.read_file(Source("record.jsonl", endless), [])
    assert (len(file.records), file.has_lost) == (1, True)
    assert endless.given < 2 * files.MAX_LINE_BYTES


def live(node, ranks, age=0):
    return record(node, ranks, at=int(time.time() - NOON - 100 - age), ended=None, status=None, id=f"{ranks[0]:06}")


def test_records_are_read_whole_and_as_live_while_they_are_replaced(out, collect, monkeypatch):
    monkeypatch.setattr(files, "QUIET_SECONDS", 200)
    leader, follower = met(live("n1", [0, 1]), live("n2", [2, 3]))
    folder, done = leave(out, leader, [follower]), threading.Event()

    def rewrite():
        while not done.wait(0.001):
            (folder / ".record.jsonl.new").write_bytes(encode(leader))
            (folder / ".record.jsonl.new").replace(folder / "record.jsonl")

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        seen = [collect(out) for _ in range(20)]
    finally:
        done.set()
        writer.join()
    for evidence in seen:
        assert contents(evidence) == [replace(each, abandoned=False) for each in (leader, follower)]
        assert (evidence.notes, evidence.gaps, evidence.logs) == ([], [], [])


@pytest.mark.parametrize("age", [0, 60, 24 * HOUR, -24 * HOUR])
def test_a_record_without_an_end_that_nobody_rewrites_is_abandoned(age, out, collect, monkeypatch):
    monkeypatch.setattr(files, "QUIET_SECONDS", 0.3)
    leader, follower = met(live("n1", [0, 1], age), live("n2", [2, 3], age))
    assert [each.abandoned for each in collect(leave(out, leader, [follower])).records] == [True, True]


@pytest.mark.parametrize(("age", "abandoned"), [(0, False), (600, True)])
def test_a_record_in_an_archive_is_judged_by_its_age(age, abandoned, tmp_path, collect, monkeypatch):
    monkeypatch.setattr(files, "QUIET_SECONDS", 300)
    (tmp_path / "copy.gz").write_bytes(gzip.compress(encode(live("n1", [0, 1], age))))
    assert collect(tmp_path).records[0].abandoned is abandoned


def test_explaining_a_log_loads_nothing_of_records_but_their_names():
    code = "import sys, ddpdoctor; ddpdoctor.explain(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, RECORDED / "healthy"], text=True).split()
    assert [name for name in loaded if ".record." in name or ".watch" in name] == ["ddpdoctor.read.record.names"]
