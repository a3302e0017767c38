"""Exports of log platforms give the plain log's answer, and lead back to the export."""

import gzip
import json
import re

import pytest

from ddpdoctor.model.errors import InputError
from ddpdoctor.read.exports import convert, is_export
from ddpdoctor.report.json_view import report_data
from tests.explaining import RECORDED, answer, errors, explain
from tests.read.exports import forms
from tests.read.exports.forms import START, WITH_HOSTS, Entry, entries_of, json_lines, pretty, table
from tests.read.exports.test_round_trip import unpacked

TRAINS = "".join(f"epoch 0 step {step} loss 0.5\n" for step in range(30))
TRACEBACK = """[rank1]: Traceback (most recent call last):
[rank1]:   File "train.py", line 20, in <module>
[rank1]:     main()
[rank1]:   File "train.py", line 9, in main
[rank1]:     label = classes[name]
[rank1]: KeyError: '标签'
"""
FAILS = entries_of({"n2": TRAINS + TRACEBACK})
TITLE = "KeyError at train.py:9: '标签'"


@pytest.fixture
def explain_file(rulebook, tmp_path):
    def run(name, content):
        (tmp_path / name).write_bytes(forms.as_bytes(content))
        return explain(rulebook, tmp_path)

    return run


def outcome(report):
    return report.verdict, answer(report), [finding.title for finding in errors(report)[:1]]


@pytest.mark.parametrize("job", ["exception", "slow-checkpoint", "killed", "healthy"])
@pytest.mark.parametrize("form", forms.FORMS)
def test_the_plain_logs_answer(job, form, rulebook, tmp_path):
    forms.export_job(RECORDED / job, form, tmp_path)
    assert outcome(explain(rulebook, tmp_path)) == outcome(explain(rulebook, RECORDED / job))


@pytest.mark.parametrize("form", WITH_HOSTS)
def test_evidence_has_the_exports_line_host_and_time(form, explain_file):
    content = WITH_HOSTS[form](FAILS)
    finding = report_data(explain_file(form, content))["findings"][0]
    quote = finding["evidence"][0]
    assert (finding["title"], list(finding["nodes"])) == (TITLE, ["n2"])
    assert (quote["source"], quote["node"], quote["time"]) == (form, "n2", FAILS[-1].iso)
    assert "KeyError" in content.split("\n")[quote["line"] - 1]


SAVED = {
    "fenced": lambda text: f"```\n{text}\n```\n",
    "below its command": lambda text: f"$ fetch-logs --since 1h\n{text}",
    "windows": lambda text: text.replace("\r", "").replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", ["google-text.json", "logcli.jsonl", "datadog.csv"])
def test_as_people_save_them(form, saved, explain_file):
    report = explain_file("export", SAVED[saved](WITH_HOSTS[form](FAILS)))
    assert (outcome(report), report.details.gaps) == (("problem", ("job.user-exception", ["n2"], [1]), [TITLE]), [])


def test_a_table_that_was_copied_as_markdown(explain_file):
    entries = [entry._replace(text=entry.text.replace("loss", "| loss")) for entry in FAILS[::-1]]
    header = "**CloudWatch Logs Insights**\n\n---\n| @timestamp | @message | @logStream |\n| --- | --- | --- |\n"
    rows = "".join(f"| {entry.spaced} | {entry.text} | {entry.host} |\n" for entry in entries)
    report = explain_file("a.txt", f"{header}{rows}---\n")
    assert (outcome(report), report.details.gaps) == (("problem", ("job.user-exception", ["n2"], [1]), [TITLE]), [])


def test_a_message_of_several_lines(explain_file):
    content = WITH_HOSTS["datadog.csv"]([Entry(START, "n2", TRAINS), Entry(START + 1, "n2", TRACEBACK)])
    finding = explain_file("a.csv", content).findings[0]
    assert (finding.title, finding.evidence[0].line) == (TITLE, 7)


@pytest.mark.parametrize("lines_per_time", [9, 1000])
@pytest.mark.parametrize("ties", ["oldest first", "newest first"])
def test_equal_times_in_either_order(lines_per_time, ties, explain_file):
    entries = entries_of({"n2": TRAINS + TRACEBACK}, lines_per_time)
    rows = sorted(entries, key=lambda entry: -entry.time) if ties == "oldest first" else entries[::-1]
    content = table(["Date", "Host", "Content"], [(entry.iso, entry.host, entry.text) for entry in rows])
    assert explain_file("a.csv", content).findings[0].title == TITLE


@pytest.mark.parametrize("form", ["datadog.csv", "datadog.json", "loki.json", "insights.csv", "filter-log-events.json"])
def test_the_platforms_usual_order_where_all_times_are_equal(form):
    content = WITH_HOSTS[form]([Entry(START, "n1", "first"), Entry(START, "n1", "second")])
    assert unpacked(form, content.encode())[0][1] == "first\nsecond\n"


@pytest.mark.parametrize(
    ("stream", "node"),
    [
        ("train-2026-03-01/algo-2-1772359200", "algo-2"),
        ("app-application.var.log.containers.llama-worker-3_default_pytorch-0a1b.log", "llama-worker-3"),
        ("node7/stderr", "node7"),
        ("i-0123456789abcdef0", "i-0123456789abcdef0"),
        ("ecs/train/0f1e2d", None),
    ],
)
def test_the_host_in_a_streams_name(stream, node, explain_file):
    content = WITH_HOSTS["filter-log-events.json"]([entry._replace(host=stream) for entry in FAILS])
    assert answer(explain_file("a.json", content)) == ("job.user-exception", [node] if node else [], [1])


def test_a_machines_id_yields_to_its_name(explain_file):
    entries = entries_of({"i-0123456789abcdef0": (RECORDED / "exception" / "n2.log").read_text()})
    finding = explain_file("a.csv", WITH_HOSTS["datadog.csv"](entries)).findings[0]
    assert (finding.nodes, finding.evidence[0].node) == (("n2",), "i-0123456789abcdef0")


def test_the_exports_times_order_the_timeline(explain_file):
    fallout = "[rank0]: RuntimeError: [pair.cc:534] Connection closed by peer [10.0.0.2]:41"
    report = explain_file("a.json", WITH_HOSTS["loki.json"]([*FAILS, Entry(START + 5000, "n1", fallout)]))
    assert [(event.time, event.where) for event in report.details.timeline][-2:] == [
        ("10:00:00", "rank 1"),
        ("10:00:05", "rank 0"),
    ]


def test_a_collectors_record_as_the_message(explain_file):
    wrapped = [
        entry._replace(host="fluent", text=json.dumps({"log": entry.text, "kubernetes": {"pod_name": "trainer-1"}}))
        for entry in FAILS
    ]
    report = explain_file("a.csv", WITH_HOSTS["insights.csv"](wrapped))
    assert outcome(report) == ("problem", ("job.user-exception", ["trainer-1"], [1]), [TITLE])


def test_a_traceback_below_a_programs_own_json(explain_file):
    steps = ({"time": entry.iso, "level": "INFO", "message": entry.text} for entry in entries_of({"": TRAINS * 5}))
    finding = explain_file("train.log", json_lines(steps) + TRACEBACK).findings[0]
    assert (finding.title, finding.evidence[0].source, finding.evidence[0].line) == (TITLE, "train.log", 156)


HEALTHY = entries_of({"n1": TRAINS * 3})
INCOMPLETE = {
    "cut.json": (WITH_HOSTS["google-text.json"](HEALTHY)[:-200], "cut or damaged at line"),
    "cut.csv": (WITH_HOSTS["datadog.csv"](HEALTHY)[:-9], "cut or damaged at line 91"),
    "cut.json.gz": (gzip.compress(WITH_HOSTS["logcli.jsonl"](HEALTHY).encode())[:-20], "read only in part"),
    "page.json": (pretty({"events": forms.events(HEALTHY), "NextToken": "abc"}), "Export all pages"),
    "excel.csv": (table(["timestamp", "message"], [("1.77236E+12", e.text) for e in HEALTHY]), "no known format"),
    "no-messages.json": (pretty([{"insertId": "a", "timestamp": FAILS[0].iso}]), "no message was found"),
    "deep.json": ('{"ingestionTime": 1, "a": ' + "[" * 100_000, "nests over 100 deep"),
    "unknown.json": (pretty([{"when": e.time, "what": e.text} for e in FAILS]), "form that is not understood"),
    "unknown.csv": (table(["when", "what"], [(e.time, e.text) for e in FAILS]), "form that is not understood"),
}


@pytest.mark.parametrize("name", INCOMPLETE)
def test_what_is_not_read_whole_is_never_healthy(name, explain_file):
    assert explain_file("n0.log", TRAINS).verdict == "healthy"
    content, said = INCOMPLETE[name]
    report = explain_file(name, content)
    assert report.verdict != "healthy"
    assert any(gap.startswith(name.removesuffix(".gz") + ": ") and said in gap for gap in report.details.gaps)


def test_the_message_in_which_a_download_broke_off(explain_file):
    oom = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity"
    content = WITH_HOSTS["filter-log-events.json"]([*HEALTHY, Entry(START + 99, "n1", oom)])
    assert answer(explain_file("a.json", content[: content.index(" capacity")]))[:2] == ("gpu.oom", ["n1"])


def test_beyond_the_limit_of_size(explain_file, tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "MAX_IN_MEMORY_BYTES", 5000)
    monkeypatch.setattr(convert, "MAX_PLAIN_BYTES", 1000)
    with pytest.raises(InputError, match=r"a\.json: could not be read: it is over .* Export a shorter time"):
        explain_file("a.json", WITH_HOSTS["loki.json"](entries_of({"n2": TRAINS * 9})))
    newest_first = explain_file("a.json", WITH_HOSTS["logcli.jsonl"](entries_of({"n2": TRAINS * 9})))
    assert any("only searched as plain text" in gap for gap in newest_first.details.gaps)
    in_order = json_lines({"time": e.iso, "message": e.text} for e in entries_of({"n2": TRAINS * 9 + TRACEBACK}))
    report = explain_file("a.json", in_order)
    assert (report.findings[0].title, report.details.gaps) == (TITLE, [])


@pytest.mark.parametrize(
    ("source", "node"), [("gpu-07", "gpu-07"), ("python3", None), ("fit2.py", None), ("stderr", None)]
)
def test_a_source_may_be_a_host(source, node, explain_file):
    content = json_lines(
        {"timestamp": e.iso, "source": source, "message": e.text} for e in entries_of({"a": TRACEBACK})
    )
    assert explain_file("a.json", content).findings[0].evidence[0].node == node


def test_an_export_whose_log_is_large(explain_file):
    content = WITH_HOSTS["loki.json"]([Entry(START, "n2", TRAINS * 2000), Entry(START + 1, "n2", TRACEBACK)])
    finding = explain_file("a.json", content).findings[0]
    assert (finding.title, finding.evidence[0].time) == (TITLE, "2026-03-01T10:00:00.001Z")


def test_sentences_name_the_exports_lines(explain_file):
    warning = "[W301 10:00:00.1 socket.cpp:207] [c10d] The hostname of the client socket cannot be retrieved. err=-3\n"
    report = explain_file("a.csv", WITH_HOSTS["datadog.csv"](entries_of({"n1": warning + TRAINS})))
    assert re.search(r"Line 32 of a\.csv: ", report.findings[0].explanation)


@pytest.mark.parametrize(
    "content",
    [
        json_lines([{"text": "a web page", "timestamp": "2019-04-25T12:57:54Z", "url": "http://a.example"}] * 3),
        pretty([{"role": "user", "message": "hello", "time": 1772359200}]),
        table(["step", "time", "loss"], [(1, 1772359200, 0.5)]),
        "2026-03-01 10:00:00,123 INFO step 1\n2026-03-01 10:00:01,123 INFO step 2\n",
        '{"apiVersion": "v1", "kind": "Event", "message": "Killing", "lastTimestamp": "2026-03-01T10:00:00Z"}',
    ],
)
def test_data_and_plain_logs_are_no_exports(content):
    assert not is_export("a", content.encode())
