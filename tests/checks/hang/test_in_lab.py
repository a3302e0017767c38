"""`ddpdoctor hang` on real torchrun jobs, each on hosts with their own network and processes."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.lab import Lab, faults
from tests.lab.cluster import ALL_REDUCE, TORCHRUN
from tests.lab.failures import RENDEZVOUS
from tests.lab.fixes import apply_first_fix
from tests.lab.host import wait_until
from tests.lab.slurm import SlurmLab

pytestmark = pytest.mark.lab

TRAIN = Path(__file__).with_name("train.py")


def line_of(marker):
    lines = TRAIN.read_text().splitlines()
    return f"train.py:{next(number for number, line in enumerate(lines, 1) if line.endswith(f'# {marker}'))}"


def start(lab, fault, rank, procs=1):
    job = lab.start_job(TRAIN, fault, rank, procs=procs, timeout=250)
    job[rank // procs].wait_for("settled", 250)
    if fault != "none":
        ranks = procs * len(lab.nodes)
        lab.wait_until_blocked(ranks if fault in ("mismatch", "uneven") else ranks - 1)
    return job


def hang(lab, *arguments, env=None):
    nodes = ["--all-nodes", "--hosts", lab.names]
    return lab.ddpdoctor("hang", *nodes, "--watch", 2, "--format", "json", *arguments, env=env)


def answer(result):
    assert result.status == 1, result.output
    best = result.report["findings"][0]
    return best["cause"], best["confidence"], best["nodes"], best["ranks"]


def title(result):
    return result.report["findings"][0]["title"]


def without_py_spy(lab):
    """Hides every copy that the nodes would find."""
    copies = {shutil.which("py-spy", path=folder) for folder in lab.hub.env["PATH"].split(":")} - {None}
    for node in lab.nodes:
        for copy in copies:
            node.run(["mount", "--bind", "/dev/null", copy])


def test_a_sleeping_rank_with_and_without_stacks():
    with Lab(2) as lab:
        start(lab, "sleep", 3, procs=2)
        result = hang(lab)
        assert answer(result) == ("job.slow-rank", "likely", ["n2"], [3])
        assert title(result) == (
            f"3 ranks wait in backward at {line_of('reduces')}; "
            f"rank 3 on n2 is in load_next_shard at {line_of('asleep')}"
        )

        one_node = lab.ddpdoctor("hang", "--watch", 1, "--format", "json", on=lab["n1"])
        assert one_node.status == 3
        assert "Not seen: ranks 2-3" in one_node.stdout

        forbidden = hang(lab, "--exec-prefix", f"{sys.executable} {TRAIN.with_name('no_tracing.py')}")
        assert answer(forbidden) == ("job.slow-rank", "possible", ["n2"], [3])
        assert "SYS_PTRACE" in forbidden.stdout

        without_py_spy(lab)
        blind = hang(lab)
        assert answer(blind) == ("job.slow-rank", "possible", ["n2"], [3])
        assert "pip install py-spy" in blind.stdout


@pytest.mark.parametrize(
    ("fault", "cause", "words"),
    [
        ("spin", "job.slow-rank", "rank 1 on n2 is busy in search at train.py"),
        ("exit", "job.peer-died", "rank 1 on n2 has exited"),
        ("loader", "job.dataloader", f"a worker in load_next_shard at {line_of('asleep')}"),
        ("uneven", "job.uneven-inputs", "rank 1 on n2 is waiting in barrier"),
    ],
)
def test_one_of_two_ranks_goes_wrong(fault, cause, words):
    with Lab(2) as lab:
        start(lab, fault, 1)
        result = hang(lab)
        assert answer(result) == (cause, "likely", ["n2"], [1])
        assert words in title(result)


def test_different_collectives():
    with Lab(1) as lab:
        start(lab, "mismatch", 1, procs=3)
        result = hang(lab)
        assert answer(result) == ("job.collective-mismatch", "likely", ["n1"], [1])
        assert f"rank 1 on n1 is waiting in barrier at {line_of('alone')}" in title(result)


def test_the_fix_for_a_stopped_rank_lets_the_job_finish():
    with Lab(1) as lab:
        (job,) = start(lab, "stop", 1, procs=2)
        result = hang(lab)
        assert answer(result) == ("job.slow-rank", "confirmed", ["n1"], [1])
        apply_first_fix(lab, result.report["findings"][0])
        (lab.folder / "finish").touch()
        assert job.wait().status == 0


def test_a_job_is_healthy_until_its_network_is_cut_and_survives_both():
    with Lab(3) as lab:
        job = start(lab, "none", 0)
        healthy = hang(lab)
        assert (healthy.status, healthy.report["findings"]) == (0, []), healthy.output

        faults.switch_filter(lab, "iifname v-n3 drop")
        faults.switch_filter(lab, "oifname v-n3 drop")
        lab.wait_until_blocked(3)
        assert answer(hang(lab)) == ("net.link-failure", "likely", ["n3"], [])

        lab.hub.run("nft flush ruleset")
        (lab.folder / "finish").touch()
        assert [part.wait().status for part in job] == [0, 0, 0]


@pytest.mark.parametrize("flags", [[], ["--rdzv-backend=c10d", "--rdzv-endpoint=n1"]], ids=["static", "c10d"])
def test_a_rendezvous_waits_for_a_node_and_goes_on_when_it_comes(flags):
    with Lab(2) as lab:
        (first,) = lab.start_job(nodes=[lab["n1"]], flags=flags, timeout=250)
        faults.wait_for_listener(lab["n1"], 29400 if flags else 29500)
        wait_until(lambda: lab["n1"].is_in_function(RENDEZVOUS))
        assert answer(hang(lab)) == ("launch.missing-node", "likely", ["n2"], [])
        lab.start_job(nodes=[lab["n2"]], flags=flags, timeout=250)
        assert first.wait().status == 0


def test_several_jobs_and_none():
    with Lab(1) as lab:
        nothing = hang(lab)
        assert nothing.status == 3
        assert "No training job was found on n1" in nothing.stdout

        node = lab["n1"]
        stuck = node.start([*TORCHRUN, "--standalone", "--nproc-per-node=2", TRAIN, "stop", 0])
        variables = {"MASTER_ADDR": "n1", "MASTER_PORT": "29600", "WORLD_SIZE": "2"}
        plain = [node.start([sys.executable, ALL_REDUCE, 250, "finish"], variables | {"RANK": rank}) for rank in "01"]
        stuck.wait_for("settled", 250)
        wait_until(lambda: all("joined" in rank.output for rank in plain), 250)

        listed = hang(lab)
        assert (listed.status, listed.stdout) == (2, "")
        assert "2 jobs are running" in listed.stderr
        pids = {
            script: pid
            for pid, line in node.processes().items()
            for script in ("train", "all_reduce")
            if f"{script}.py" in line
        }
        assert answer(hang(lab, "--pid", pids["train"])) == ("job.slow-rank", "confirmed", ["n1"], [0])
        assert hang(lab, "--pid", f"n1:{pids['all_reduce']}").status == 0
        assert "no process of a training job" in hang(lab, "--pid", 1).stderr


def test_through_slurm_and_through_peers():
    with SlurmLab(2) as lab:
        variables = "RANK=$SLURM_PROCID WORLD_SIZE=2 MASTER_ADDR=n1 MASTER_PORT=29500"
        job = lab.submit(f"srun bash -c '{variables} exec python {TRAIN} mismatch 1'")
        log = lab.folder / f"slurm-{job}.out"
        wait_until(lambda: log.exists() and "settled" in log.read_text(), 250)
        lab.wait_until_blocked(2)
        command = ["hang", "--all-nodes", "--watch", 2, "--format", "json"]
        result = lab.ddpdoctor(*command, "--job", job)
        assert answer(result)[0] == "job.collective-mismatch"
        assert "rank 1 on gpu-02 is waiting in barrier" in title(result)

        peer = ["--launcher", "peer", "--hosts", lab.names, "--master-addr", "n1"]
        leader, follower = (each.wait() for each in [lab.start_ddpdoctor(*command, *peer, on=n) for n in lab.nodes])
        assert "rank 1 on n2 is waiting in barrier" in title(leader)
        assert (follower.status, lab.state(job)) == (1, "RUNNING")
