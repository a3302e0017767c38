"""Records of real jobs, which every later release must read. Never write them anew: add a folder for a new format.

In `timeout`, rank 3 of 4 sleeps until the others give up. `good` ran to its end. So did `slow`, which is
examples/slow_job.py and holds step times. Only the paths in them were changed.
"""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddpdoctor import pipeline
from ddpdoctor.bundle.redact.key import Key
from ddpdoctor.bundle.redact.redactor import Redactor
from ddpdoctor.model.errors import InputError
from ddpdoctor.report.html_view import render_html
from ddpdoctor.report.json_view import render_json
from tests.bundle.helpers import everything_in, found_in, save
from tests.explaining import answer, errors, explain

SAVED = Path(__file__).with_name("format-1")
TIMEOUT, GOOD, SLOW = SAVED / "timeout", SAVED / "good", SAVED / "slow"
ASLEEP = ("job.slow-rank", ["n2"], [3])
ABSURD = [
    None,
    -1,
    0,
    1,
    1 << 20,
    1 << 31,
    10**400,
    3e10,
    -1e15,
    1e300,
    float("nan"),
    "",
    "x",
    "\x1b[",
    [],
    [[]],
    {},
    True,
]


def own_records(job):
    return sorted(job.glob("*/*/record.jsonl"))


@pytest.mark.parametrize("part", ["", "ddpdoctor-watch", "ddpdoctor-watch/n1-*"])
def test_format_1_is_read_whole_and_judged(part, rulebook):
    [path] = TIMEOUT.glob(part) if part else [TIMEOUT]
    report = explain(rulebook, path)
    assert answer(report) == ASLEEP
    assert "load_next_shard at train.py:32" in report.findings[0].title
    assert (report.details.gaps, report.details.notes) == ([], [])
    assert explain(rulebook, GOOD).verdict == "healthy"


def test_each_jobs_logs_choose_its_run_in_a_folder_that_both_used(tmp_path, rulebook):
    for job in (TIMEOUT, GOOD):
        shutil.copytree(job / "ddpdoctor-watch", tmp_path, dirs_exist_ok=True)
    assert explain(rulebook, tmp_path).verdict == explain(rulebook, tmp_path, *GOOD.glob("*.log")).verdict == "healthy"
    assert answer(explain(rulebook, tmp_path, TIMEOUT / "n1.log")) == ASLEEP
    assert explain(rulebook, GOOD / "ddpdoctor-watch", *TIMEOUT.glob("*.log")).verdict == "problem"


def test_its_redacted_bundle_gives_the_same_answer(tmp_path, rulebook):
    saved = save(rulebook, [TIMEOUT], tmp_path / "b.zip", Redactor(Key(b"for tests"), rulebook))
    assert saved.same_diagnosis
    assert found_in(everything_in(saved.path), ["n1", "n2", "mwinter", "10.9.0.1", "10.9.0.2"]) == []


def test_step_times_are_read_and_survive_redaction(tmp_path, rulebook):
    saved = save(rulebook, [SLOW], tmp_path / "b.zip", Redactor(Key(b"for tests"), rulebook))
    assert saved.same_diagnosis and found_in(everything_in(saved.path), ["n1", "n2", "10.9.0.1", "10.9.0.2"]) == []
    for path in (SLOW, saved.path):
        report = explain(rulebook, path)
        (found,) = report.findings
        assert (report.verdict, found.cause, found.ranks) == ("healthy", "job.straggler", (3,))
        assert found.title.endswith("in `decode` at slow_job.py:16, waiting for its data loader")
        assert len(report.details.step_times) == 4


def with_a_loss(data, random):
    lines, start = data.splitlines(keepends=True), random.randrange(len(data) - 2)
    end = random.randrange(start + 2, len(data))
    lost = set(random.sample(range(len(lines)), random.choice([1, 3, min(20, len(lines) - 1)])))
    return random.choice(
        [
            data[:start],
            data[:start] + bytes(len(data) - start),
            data[:start] + bytes(end - start) + data[end:],
            data[start + 2 :],
            b"".join(line for number, line in enumerate(lines) if number not in lost),
        ]
    )


def with_absurd_values(data, random):
    lines = [json.loads(line) for line in data.splitlines()]
    kinds = sorted({min(line) for line in lines})
    for _ in range(random.choice([1, 3, 10])):
        kind = random.choice(kinds)
        holder = random.choice([line for line in lines if min(line) == kind])
        key = random.choice(list(holder))
        while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9:
            holder = holder[key]
            key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = json.loads(json.dumps(random.choice(ABSURD)))
    return "\n".join(map(json.dumps, lines)).encode()


def explain_spoiled(job, spoil, random, folder, rulebook):
    """Without the leader's copy, which would make up for it. None if nothing at all was left to read."""
    records = own_records(job)
    spoiled = random.choice([records[:1], records[1:], records])
    for path in records:
        (folder / path.parent.name).mkdir(exist_ok=True)
        data = path.read_bytes()
        (folder / path.parent.name / path.name).write_bytes(spoil(data, random) if path in spoiled else data)
    try:
        return pipeline.diagnose_files([folder], rulebook).report
    except InputError as error:
        reason = str(error)
    assert "damaged" in reason or "newer ddpdoctor" in reason
    return None


@pytest.mark.parametrize("job", [TIMEOUT, GOOD], ids=["timeout", "good"])
@settings(max_examples=100)
@given(random=st.randoms(use_true_random=True))
def test_a_loss_is_told_of_and_makes_no_sure_answer_wrong(job, random, tmp_path_factory, rulebook):
    if report := explain_spoiled(job, with_a_loss, random, tmp_path_factory.mktemp("out"), rulebook):
        assert any("damaged" in gap for gap in report.details.gaps)
        assert report.verdict == "inconclusive" or job == TIMEOUT
        for finding in errors(report):
            is_right = finding.cause == "job.slow-rank" and set(finding.ranks) <= {3} and set(finding.nodes) <= {"n2"}
            assert is_right or finding.confidence == "possible", finding


@settings(max_examples=100)
@given(random=st.randoms(use_true_random=True))
def test_absurd_step_times_give_no_traceback(random, tmp_path_factory, rulebook):
    if report := explain_spoiled(SLOW, with_absurd_values, random, tmp_path_factory.mktemp("out"), rulebook):
        assert json.loads(render_json(report)) and render_html(report)


@settings(max_examples=100)
@given(random=st.randoms(use_true_random=True))
def test_absurd_values_give_no_traceback_and_no_healthy(random, tmp_path_factory, rulebook):
    if report := explain_spoiled(TIMEOUT, with_absurd_values, random, tmp_path_factory.mktemp("out"), rulebook):
        assert json.loads(render_json(report))["verdict"] != "healthy"
        assert render_html(report)
