"""Real jobs on several nodes that are slow in one way each, under plain DDP and under Lightning."""

import re

import pytest

from tests.lab import faults
from tests.lab.cgroups import memory_limit
from tests.lab.cluster import Lab
from tests.lab.fuse import Fuse
from tests.lab.gpu_nodes import add_adapters
from tests.lab.slow_jobs import JOB, SlowJob
from tests.lab.watching import line_of

pytestmark = pytest.mark.lab

SKEWED_CLOCK = "import time\nreal = time.time\ntime.time = lambda: real() + 600\n"


@pytest.fixture(params=["ddp", "lightning"])
def trainer(request):
    return request.param


@pytest.fixture
def job(trainer):
    with Lab(2, sshd=False) as lab:
        yield SlowJob(lab, trainer)


def percent(finding):
    return int(re.search(r"(\d+)%", finding["title"])[1])


def causes(findings):
    return [each["cause"] for each in findings]


def test_a_rank_that_is_a_fifth_slower_is_named_within_100_steps_whatever_its_clock_says(job):
    job.lab["n2"].write("/run/skew/sitecustomize.py", SKEWED_CLOCK)
    job.begin("code", "--steps=110", "--step=0.15", "--extra=0.03", "--log-loss", paths={"n2": "/run/skew"})
    job.wait_for("Evidence")
    assert "step 100:" not in job.output and "write_summary" in job.output.partition("Evidence")[0], job.output
    found = job.finding("job.straggler", ["n2"], [1])
    assert found["title"].startswith("Rank 1 on n2 makes every step")
    assert found["title"].endswith(f"It spends that time in `write_summary` at {line_of('summary', JOB)}")
    assert percent(found) == pytest.approx(100 * 0.03 / (job.step_seconds() - 0.03), abs=5)
    assert [part.output.count("SLOW: Rank 1 on n2") for part in job.parts] == [2, 1]  # the leader's again at the end


def test_a_slow_data_loader_and_the_workers_that_mend_it(job):
    found = job.begin("input", "--workers=1", "--extra=0.12").finding("job.straggler", ["n2"], [1])
    assert f"in `decode` at {line_of('decode', JOB)}, waiting for its data loader" in found["title"]
    assert ("train_dataloader" in found["fixes"][0]["text"]) == (job.trainer == "lightning")
    slow, workers = job.step_seconds(), re.search(r"num_workers=(\d+)", found["fixes"][0]["command"])[1]
    assert "job.straggler" not in causes(job.begin("input", f"--workers={workers}", "--extra=0.12").finish())
    assert job.step_seconds() < 0.75 * slow


def test_a_slow_disk(job):
    with Fuse(job.lab["n2"], "/run/data") as disk:
        disk.delay = 0.04
        found = job.begin("disk").finding("job.straggler", ["n2"], [1])
    assert f"in `read_shard` at {line_of('read', JOB)}, waiting for a disk or file system" in found["title"]


def test_a_neighbour_on_its_only_core(job):
    found = job.begin("neighbour", "--compute=0.01", "--steps=50").finding("job.straggler", ["n2"], [1])
    assert found["title"].endswith("waiting for a free core, and may use only 1 core")
    assert found["fixes"][0]["command"].startswith("taskset") and found["fixes"][0]["run_on"] == ["n2"]


def test_uneven_batches_blame_nobody(job):
    found = job.begin("uneven", "--extra=0.05").finding("job.imbalance")
    assert found["title"].startswith("Uneven work")


def test_garbage_collection_and_the_line_that_mends_it(job):
    found = job.begin("garbage", "--steps=60").finding("job.imbalance")
    assert found["title"].startswith("Garbage collection")
    slow = job.step_seconds()
    mended = job.begin("garbage", "--steps=60", f"--before={found['fixes'][0]['command']}").finish()
    assert "job.imbalance" not in causes(mended) and job.step_seconds() < slow


def test_all_ranks_wait_for_data_though_only_one_may_show_it(job):
    found = job.begin("all-input", "--workers=1", "--extra=0.12").finding("job.input-bound")
    assert found["title"].endswith(f"Loading spends its time in `decode` at {line_of('decode', JOB)}")
    slow, workers = job.step_seconds(), re.search(r"num_workers=(\d+)", found["fixes"][0]["command"])[1]
    assert "job.input-bound" not in causes(job.begin("all-input", f"--workers={workers}", "--extra=0.12").finish())
    assert job.step_seconds() < 0.75 * slow


def test_a_slow_link_is_blamed_on_its_node(trainer):
    with Lab(3, sshd=False) as lab:
        faults.slow_node(lab, lab["n2"], "40mbit")
        job = SlowJob(lab, trainer).begin("healthy", "--width=320", "--steps=60")
        assert job.finding("net.link-failure", ["n2"])["title"].startswith("The link of n2 is slow")


def test_sockets_between_nodes_that_have_rdma(job):
    for node in job.lab.nodes:
        node.path("/run/gpu").mkdir()
        add_adapters(node, 1, roce=False)
    job.begin("healthy", "--width=640", "--steps=100", "--as-nccl", env={"NCCL_IB_DISABLE": "1"})
    assert job.finding("net.rdma-config")["fixes"][0]["command"] == "unset NCCL_IB_DISABLE"


def test_a_job_that_became_slower_and_since_when(job):
    found = job.begin("slower", "--start=90", "--steps=150", "--extra=0.06").finding("job.slowdown")
    assert int(re.search(r"since [\d: -]+ \(step (\d+)\)", found["title"])[1]) == pytest.approx(90, abs=8)


def test_memory_that_grows_towards_its_limit(job):
    with memory_limit(job.lab["n2"], "3G"):
        job.begin("leak", "--steps=2000", "--until=stop").until_told("MEMORY: ")
        assert "reaches the limit of 3 GiB in about" in " ".join(job.output.split())
        found = job.finding("host.oom", ["n2"])
    assert "rank 1 on n2 grew the most" in found["evidence"][0]["text"]


def test_the_trainer_of_transformers_gets_its_own_fix():
    with Lab(2, sshd=False) as lab:
        job = SlowJob(lab, "transformers").begin("input", "--extra=0.04", "--steps=60")
        fix = job.finding("job.straggler", ["n2"], [1])["fixes"][0]
    assert fix["command"].startswith("TrainingArguments(..., dataloader_num_workers=")


@pytest.mark.parametrize("flag", ["--batch-norm", "--accumulate=2"])
def test_a_slow_rank_0_is_named_wherever_the_others_wait(flag):
    with Lab(2, sshd=False) as lab:
        job = SlowJob(lab, "ddp").begin("input", "--rank=0", "--step=0.04", "--extra=0.03", "--steps=50", flag)
        job.finding("job.straggler", ["n1"], [0])
