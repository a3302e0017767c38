"""Without a secret, a node of another job neither joins nor ends a job that waits."""

import pytest

from tests.lab import Lab
from tests.lab.peer_mode import finish, start_probe, start_run, static_flags, statuses

pytestmark = pytest.mark.lab


@pytest.fixture
def lab():
    with Lab(3, sshd=False) as lab:
        yield lab


def place(size, rank):
    return [f"--nnodes={size}", f"--node-rank={rank}", "--master-addr=n1"]


def test_strays_leave_a_waiting_job_alone(lab):
    """The job's own nodes give their script different arguments, and only one has Slurm's variables."""
    leader = start_run(lab, lab["n1"], *place(2, 0), "server.py", env={"SLURM_JOB_ID": "1"})
    leader.wait_for("1 of 2 are here")
    whole_job = {"SLURM_JOB_ID": "7", "SLURM_STEP_NUM_TASKS": "2"}
    strays = {
        "its script differs, and its size is 4, not 2": ([*place(4, 1), "other.py"], {}),
        "its DDPDOCTOR_JOB differs": ([*place(2, 1), "server.py"], {"DDPDOCTOR_JOB": "b"}),
        "its --rdzv-id differs": ([*place(2, 1), "--rdzv-id=other", "server.py"], {}),
        "its Slurm job differs": ([*place(2, 1), "server.py"], whole_job),
    }
    node_0 = start_run(lab, lab["n3"], *place(2, 0), "server.py", "--lr=1", env={"SLURM_JOB_ID": "1"})
    results = finish([start_run(lab, lab["n3"], *flags, env=env, wait=3) for flags, env in strays.values()])
    for why, result in zip(strays, results, strict=True):
        assert result.status == 125
        assert why in result.output
    node_0.wait_for("its script's command line differs, and rank 0 is taken")
    leader.wait_for("turned away 10.9.0.3")
    results = finish([leader, start_run(lab, lab["n2"], *place(2, 1), "server.py", "--rank=1")])
    assert statuses(results) == [0, 0], results[0].output


def test_a_stray_that_fits_neither_ends_the_wait_nor_keeps_the_rank(lab):
    def start(node, rank, job, **settings):
        return start_probe(lab, lab[node], rank=rank, env={"PBS_JOBID": job}, checks="interfaces", **settings)

    leader = start("n1", 0, "ours")
    leader.wait_for("1 of 3 are here")
    assert "so the others waited on" in start("n3", 1, "theirs", wait=3).wait().stdout
    stray = start("n3", 1, "theirs")
    stray.wait_for("2 of 3 are here")
    second = start("n2", 1, "ours")
    stray.wait_for("its PBS job differs, and rank 1 is taken")
    assert statuses(finish([leader, second, start("n3", 2, "ours")])) == [0, 0, 0]


def test_a_stray_that_would_complete_the_job_makes_way_for_its_own_node(lab):
    leader = start_run(lab, lab["n1"], *place(2, 0), "train.py")
    stray = start_run(lab, lab["n3"], *place(2, 1), "other.py")
    leader.wait_for("n3 may be another job's, as its script differs")
    assert statuses(finish([leader, start_run(lab, lab["n2"], *place(2, 1), "train.py")])) == [0, 0]
    stray.wait_for("its script differs, and rank 1 is taken")
    assert "started as" not in stray.output


def test_a_job_that_stays_short_names_the_node_that_it_turned_away(lab):
    stray = start_run(lab, lab["n2"], *static_flags(lab, lab["n2"], 2), "--rdzv-id=4711", "train.py")
    stray.wait_for("waiting for the master")
    result = start_run(lab, lab["n1"], *static_flags(lab, lab["n1"], 2), "--rdzv-id=815", "train.py", wait=3).wait()
    assert (result.status, result.findings()[0][0]) == (125, "launch.rendezvous-config")
    assert "turned away 10.9.0.2: its --rdzv-id differs" in result.stdout
