"""Real jobs on NCCL, where the CPU runs ahead of the GPU. Two ranks share a card if there is only one."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.watching import line_of

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU")]

JOB = Path(__file__).parents[3] / "lab/scripts/slow_gpu_job.py"
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
WATCH = [sys.executable, "-m", "ddpdoctor", "watch", "--"]


def run(folder, kind, *before, ranks=2):
    env = os.environ | {"NCCL_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "DDPDOCTOR_DEBUG": "1"}
    command = [*before, *TORCHRUN, f"--nproc-per-node={ranks}", JOB, kind]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    (folder / "job.log").write_text(done.stdout + done.stderr)
    assert done.returncode == 0 and "ddpdoctor's hook" not in done.stderr, done.stderr
    return done


@pytest.fixture
def watched(tmp_path, cli):
    def findings(kind, **size):
        run(tmp_path, kind, *WATCH, **size)
        report = json.loads(cli("explain", "--format", "json", tmp_path / "ddpdoctor-watch").stdout)
        assert report["verdict"] == "healthy" and report["step_times"], report
        return report["findings"]

    return findings


@pytest.mark.parametrize("kind", ["healthy", "hidden-input", "hidden-all-input"])
def test_time_that_the_gpu_hides_is_no_finding(watched, kind):
    assert watched(kind) == []


@pytest.mark.parametrize(("kind", "marker"), [("input", "decode"), ("sharded-input", "decode"), ("code", "summary")])
def test_a_rank_whose_gpu_waits_for_its_cpu(watched, kind, marker):
    (finding,) = watched(kind)
    assert (finding["cause"], finding["ranks"]) == ("job.straggler", [1])
    assert line_of(marker, JOB) in finding["title"]
    assert 30 <= int(re.search(r"(\d+)% longer", finding["title"])[1]) <= 55


def test_a_slow_gpu_is_not_claimed_as_proved(watched):
    (finding,) = watched("gpu")
    assert (finding["cause"], finding["ranks"], finding["confidence"]) == ("job.straggler", [1], "likely")
    assert "not proved" in finding["title"] and finding["next"]["command"] == "ddpdoctor probe --only gpu"


def test_tensors_that_pile_up(watched):
    (finding,) = watched("leak", ranks=1)
    assert (finding["cause"], finding["severity"]) == ("gpu.oom", "warning")


def test_a_step_can_still_be_captured_in_a_graph(tmp_path):
    assert run(tmp_path, "graph", *WATCH, ranks=1).stdout == run(tmp_path, "graph", ranks=1).stdout != ""
