"""What `hang` tells of a slow job that was started without `watch`."""

from pathlib import Path

import pytest

from tests.lab import Lab
from tests.lab.watching import line_of

pytestmark = pytest.mark.lab

JOB = Path(__file__).parents[2] / "lab/scripts/slow_job.py"
JOBS = {
    "a slow loader": (["input", "--extra=0.05"], "job.straggler", [1], "decode"),
    "slow code": (["code", "--extra=0.05"], "job.straggler", [1], "summary"),
    "too few workers": (["all-input", "--extra=0.15", "--workers=1"], "job.input-bound", [], "decode"),
    "nothing": (["healthy", "--step=0.1"], None, None, None),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_that_makes_progress(name):
    arguments, cause, ranks, marker = JOBS[name]
    with Lab(2) as lab:
        lab.start_job(JOB, *arguments, "--steps=5000")[0].wait_for("step 10:")
        result = lab.ddpdoctor("hang", "--all-nodes", "--hosts", lab.names, "--format", "json")
    report = result.report
    assert (result.status, report["verdict"]) == (0, "healthy"), result.output
    assert [(each["cause"], each["ranks"]) for each in report["findings"]] == [(cause, ranks)] * bool(cause), report
    if cause:
        assert line_of(marker, JOB) in report["findings"][0]["title"]
        assert "ddpdoctor watch" in str(report["findings"][0]["next"])
    else:
        assert "start it under `ddpdoctor watch`" in report["covered"][-1]
