import signal

import pytest

from tests.lab import Lab, faults
from tests.lab.cluster import ALL_REDUCE, TORCHRUN
from tests.lab.peer_mode import fake_program, finish, start_run, static_flags, statuses

pytestmark = pytest.mark.lab

C10D = ["--rdzv-backend=c10d", "--rdzv-endpoint=n1", "--rdzv-id=job"]


@pytest.fixture
def lab():
    with Lab(3, sshd=False) as lab:
        yield lab


def started(results):
    return ["started as" in result.stdout for result in results]


def test_it_saves_a_job_whose_node_comes_after_the_timeout_of_torchrun(lab):
    def flags(node, port):
        return [*static_flags(lab, node, 2), f"--master-port={port}", "--rdzv-conf=timeout=15", ALL_REDUCE, 100]

    guarded = start_run(lab, lab["n1"], *flags(lab["n1"], 29500), real=True, wait=250)
    bare = lab["n1"].run([*TORCHRUN, *flags(lab["n1"], 29600)], check=False)
    assert bare.status == 1
    assert "1/2 clients joined" in bare.output
    guarded.wait_for("1 of 2 are here; waiting for node rank 1")

    results = finish([guarded, start_run(lab, lab["n2"], *flags(lab["n2"], 29500), real=True)])
    assert statuses(results) == [0, 0], results[0].output
    assert all("all-reduce passed" in result.stdout for result in results)


def test_it_waits_for_a_late_master_and_then_becomes_the_command(lab):
    early = [start_run(lab, node, *static_flags(lab, node), "train.py", "--wait", "a b") for node in lab.nodes[1:]]
    early[0].wait_for("waiting for the master at n1")
    waiting_as = next(iter(lab["n2"].processes()))
    results = finish([start_run(lab, lab["n1"], *static_flags(lab, lab["n1"]), "train.py"), *early])
    assert statuses(results) == [0, 0, 0], results[0].output
    flags = " ".join(static_flags(lab, lab["n2"]))
    # Nothing follows: no listener is left on any node.
    assert results[1].stdout == f"started as {waiting_as} with {flags} train.py --wait a b\n"
    assert results[0].stdout.count("\n") == 1


def test_nodes_may_know_the_master_by_different_names(lab):
    lab["n3"].write("/etc/hosts", lab["n3"].path("/etc/hosts").read_text() + "10.9.0.1 head\n")
    names = zip(lab.nodes, ["localhost", "10.9.0.1", "head"], strict=True)
    results = finish(
        [start_run(lab, node, *static_flags(lab, node), f"--master-addr={name}", "t.py") for node, name in names]
    )
    assert started(results) == [True, True, True], results[0].output


def test_no_node_starts_if_one_never_comes(lab):
    follower = start_run(lab, lab["n3"], *static_flags(lab, lab["n3"]), "train.py")
    follower.wait_for("waiting for the master")
    results = finish([start_run(lab, lab["n1"], *static_flags(lab, lab["n1"]), "train.py", wait=4), follower])
    assert (statuses(results), started(results)) == ([125, 125], [False, False])
    assert results[0].findings()[0] == ("launch.missing-node", ["node rank 1"])
    assert "node rank 1" in results[1].stderr


def test_flags_that_disagree_stop_all_nodes_and_the_scripts_arguments_stay_private(lab):
    flags = {node: static_flags(lab, node, 4 if node.name == "n1" else 3) for node in lab.nodes}
    results = finish([start_run(lab, node, *own, "train.py", "--key=hunter2") for node, own in flags.items()])
    assert statuses(results) == [125, 125, 125]
    assert results[0].findings("error") == [("launch.missing-node", ["n1"])]
    assert "hunter2" not in results[0].output


def test_a_network_fault_stops_the_job_unless_told_otherwise(lab):
    faults.hold_port(lab["n1"], 29500)

    def run_all(*own):
        return finish([start_run(lab, node, *static_flags(lab, node), "train.py", own=own) for node in lab.nodes])

    results = run_all()
    assert statuses(results) == [125, 125, 125]
    assert results[0].findings("error") == [("launch.port-in-use", ["n1"])]
    results = run_all("--warn-only")
    assert started(results) == [True, True, True]
    assert all("launch.port-in-use" in result.stderr for result in results)


def test_an_elastic_job_starts_at_its_minimum_and_a_latecomer_joins_the_store(lab):
    flags = ["--nnodes=2:3", "--max-restarts=3", *C10D, "train.py"]
    assert started(finish([start_run(lab, node, *flags) for node in lab.nodes[:2]])) == [True, True]

    store = "import time, torch.distributed as d; s = d.TCPStore('n1', 29400, 1, True); time.sleep(200)"
    lab["n1"].start(["python", "-c", store])
    faults.wait_for_listener(lab["n1"], 29400)
    latecomer = start_run(lab, lab["n3"], *flags).wait()
    assert started([latecomer]) == [True]
    assert "store already answers" in latecomer.stderr


def test_a_c10d_host_that_would_not_know_itself_is_told(lab):
    faults.loopback_name(lab["n1"])
    flags = ["--nnodes=2", "--rdzv-backend=c10d", "--rdzv-endpoint=10.9.0.1", "train.py"]
    results = finish([start_run(lab, node, *flags, env={"GLOO_SOCKET_IFNAME": "eth0"}) for node in lab.nodes[:2]])
    assert statuses(results) == [125, 125]
    assert results[0].finding("launch.rendezvous-config")["nodes"] == ["n1"]


def test_accelerate_configs_are_read_and_compared(lab):
    def run_with(*ranks):
        for node, rank in zip(lab.nodes, ranks, strict=False):
            config = f"num_machines: 2\nnum_processes: 2\nmachine_rank: {rank}\nmain_process_ip: 10.9.0.1\n"
            node.write("/run/home/.cache/huggingface/accelerate/default_config.yaml", config)
        command = ["run", "--format", "json", "--", fake_program(lab, "accelerate"), "launch", "train.py"]
        return finish([lab.start_ddpdoctor(*command, on=node) for node in lab.nodes[:2]])

    assert started(run_with(0, 1)) == [True, True]
    results = run_with(0, 0)
    assert statuses(results) == [125, 125]
    assert [cause for cause, _ in results[0].findings("error")] == ["launch.rank-conflict"]


def test_followers_wait_for_a_master_that_is_restarted(lab):
    leader, follower = (start_run(lab, node, *static_flags(lab, node), "train.py") for node in lab.nodes[:2])
    leader.wait_for("2 of 3 are here")
    leader.signal(signal.SIGKILL)
    others = [start_run(lab, node, *static_flags(lab, node), "train.py") for node in (lab["n1"], lab["n3"])]
    assert started(finish([follower, *others])) == [True, True, True]


def test_why_goes_to_standard_error_when_the_command_starts(lab):
    lab["n1"].run("sed -i 's/^10.9.0.1 n1/127.0.1.1 n1/' /etc/hosts")
    flags = ["--master-addr=10.9.0.1", "train.py"]
    own = ["--why"]
    results = finish([start_run(lab, node, *static_flags(lab, node), *flags, own=own) for node in lab.nodes])
    assert started(results) == [True] * 3, results[0].output
    assert "proved_by probe.name-loopback" in results[0].stderr
    assert "proved_by" not in results[0].stdout
