import pytest
from msgspec.structs import replace

from ddpdoctor.read.record.layout import Pause
from tests.checks.watch.composed import at, ended, judge, raised, record
from tests.checks.watch.failures import FAILS_AT, command, errors, finished, node, output, terminated, training

HANDLED = 'Traceback (most recent call last):\n  File "/job/train.py", line 9, in <module>\nKeyError: 3\n'


def both(make, **fields):
    return [node("n1", [make(0), make(1)], **fields), node("n2", [make(2), make(3)], **fields)]


def test_a_job_that_ended_with_0_is_healthy_whatever_it_printed_or_paused(rulebook):
    pauses = [Pause(start=at(20), end=at(65), waited_for="Rank 0 is saving a checkpoint")]
    report = judge(rulebook, *both(finished, status=0, pauses=pauses, output=output(HANDLED)))
    assert (report.verdict, report.findings) == ("healthy", [])
    (note,) = report.details.notes
    assert "stood still for 45 s, and then went on" in note and "saving a checkpoint" in note
    assert "ranks 0-3 on n1, n2" in report.details.covered[-2]


def test_a_live_job_is_healthy_only_while_it_moves(rulebook):
    assert judge(rulebook, *both(training, status=None, output=output(HANDLED))).verdict == "healthy"
    still = judge(rulebook, *both(lambda number: training(number, moved=20), status=None))
    assert still.verdict != "healthy"


def test_a_record_that_breaks_off_is_not_healthy(rulebook):
    alone = replace(record("n1", [training(0, world_size=1)]), abandoned=True)
    report = judge(rulebook, alone)
    assert report.verdict == "inconclusive" and "without the command's end" in report.details.gaps[0]
    (best, *_) = errors(judge(rulebook, *(replace(each, abandoned=True) for each in both(training, status=None))))
    assert (best.cause, best.confidence, best.nodes) == ("host.external-kill", "possible", ())


def test_ranks_that_were_not_seen_are_not_assumed_well(rulebook):
    report = judge(rulebook, node("n1", [finished(0), finished(1)], status=0, peers=[]))
    assert report.verdict == "inconclusive"
    assert report.details.gaps[0].startswith("Nothing is known of ranks 2-3. Run `ddpdoctor watch` on every node")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("srun -N2 python train.py", "after srun and its options"),
        ("/usr/bin/apptainer exec a.sif torchrun train.py", "which apptainer may not pass on"),
        ("python3 -I train.py", "`python3 -I` does not load the hook"),
        ("bash run.sh", "It misses ranks in a container"),
    ],
)
def test_the_likely_reason_for_seeing_no_rank_is_given(command, advice, rulebook):
    report = judge(rulebook, record("n1", status=0, header={"command": tuple(command.split())}))
    assert report.verdict == "inconclusive" and advice in report.details.gaps[0]


def test_a_restart_that_recovered_is_only_information(rulebook):
    def twice(number, first):
        return [first, replace(finished(number), pid=7000 + number, started=at(50), joined=at(52), attempt=1)]

    failed = raised(training(3, moved=30, until=30), "KeyError: 'ferret'", 30)
    stopped = [ended(training(number, moved=30, until=30), 31, status=-15) for number in range(3)]
    first = node("n1", twice(0, stopped[0]) + twice(1, stopped[1]), status=0)
    report = judge(rulebook, first, node("n2", twice(2, stopped[2]) + twice(3, failed), status=0))
    assert report.verdict == "healthy"
    assert [each.title for each in report.findings] == [
        "The job went on after a restart: rank 3 on n2 raised KeyError: 'ferret'"
    ]


def test_a_failure_that_a_script_hides_behind_status_0_is_a_warning(rulebook):
    ranks = [raised(training(0, world_size=2), "KeyError: 3", FAILS_AT), replace(terminated(1), world_size=2)]
    (finding,) = judge(rulebook, record("n1", ranks, status=0)).findings
    assert (finding.severity, finding.ranks, finding.fixes[0].command) == ("warning", (0,), "set -eo pipefail")


def test_neither_a_doubtful_launch_nor_words_in_the_output_fail_a_job_that_succeeded(rulebook):
    said = output("Then it hangs here forever\nn1:7:7 [0] NCCL INFO Connected all rings\n")
    header = {"command": command("n1", "--master-addr=localhost"), "variables": {"CUDA_VISIBLE_DEVICES": "0"}}
    records = both(lambda number: replace(finished(number), groups=()), status=0, output=said, header=header)
    assert judge(rulebook, *records).verdict == "healthy"
