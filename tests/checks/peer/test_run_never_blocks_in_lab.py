"""Real jobs that work without `ddpdoctor run` work under it, and those whose launcher fails are stopped."""

import pytest

from tests.lab import Lab, faults
from tests.lab.cluster import ALL_REDUCE, DDPDOCTOR, TORCHRUN
from tests.lab.peer_mode import finish, start_run, static_flags, statuses

pytestmark = pytest.mark.lab

ANYWAY = "the job is started anyway"


@pytest.fixture
def lab():
    with Lab(2, sshd=False) as lab:
        yield lab


def c10d(name):
    return ["--nnodes=2", "--rdzv-backend=c10d", "--rdzv-endpoint=n1", f"--rdzv-id={name}"]


def assert_trained(processes):
    results = finish(processes)
    assert statuses(results) == [0] * len(results), "\n".join(result.output for result in results)
    assert all("all-reduce passed" in result.stdout for result in results)
    return results


def test_a_script_may_avoid_every_fault_that_its_launcher_does_not_meet(lab):
    """The first network has names at 127.0.1.1, a black hole and a firewall, and the script moves to the second."""
    lab.add_network("eth1", "10.8.0")
    faults.mtu_black_hole(lab, lab["n2"], 1400)
    faults.firewall(lab["n2"], "iifname eth0 tcp flags & (syn | ack) == syn drop")
    for node in lab.nodes:
        faults.loopback_name(node)
    script = lab.folder / "train.py"
    script.write_text("import os\nos.environ['GLOO_SOCKET_IFNAME'] = 'eth1'\n" + ALL_REDUCE.read_text())

    def start(**settings):
        flags = ["--master-addr=10.9.0.1", script, 100]
        return [
            start_run(lab, node, *static_flags(lab, node), f"--nproc-per-node={ranks}", *flags, real=True, **settings)
            for ranks, node in enumerate(lab.nodes, 1)
        ]

    results = assert_trained(start())
    assert all(ANYWAY in result.stderr and "error net." in result.stderr for result in results)
    assert "GLOO_SOCKET_IFNAME" in results[0].stderr
    assert statuses(finish(start(own=["--strict"]))) == [125, 125]


def test_a_wrapper_is_started_although_the_guessed_port_is_taken(lab):
    faults.hold_port(lab["n1"], 29500)
    (lab.folder / "job.sh").write_text("echo started\n")
    variables = [{"NNODES": "2", "NODE_RANK": str(rank), "MASTER_ADDR": "n1"} for rank in (0, 1)]
    pairs = zip(lab.nodes, variables, strict=True)
    results = finish([node.start([*DDPDOCTOR, "run", "--", "sh", "job.sh"], env) for node, env in pairs])
    assert [result.stdout for result in results] == ["started\n"] * 2
    assert all("launch.port-in-use" in result.stderr and "only guessed" in result.stderr for result in results)


def test_a_wrapper_is_started_although_the_guessed_master_is_never_found(lab):
    (lab.folder / "job.sh").write_text("echo started\n")
    commands = [[*DDPDOCTOR, "run", "--wait=1", *own, "--", "sh", "job.sh"] for own in ([], ["--strict"])]
    env = {"NNODES": "2", "NODE_RANK": "1", "MASTER_ADDR": "nowhere"}
    lenient, strict = finish([lab["n2"].start(command, env) for command in commands])
    assert (lenient.stdout, strict.status) == ("started\n", 125)
    assert ANYWAY in lenient.stderr


def test_c10d_jobs_share_an_endpoint(lab):
    """One waits for a node while a second comes and goes ahead, on whose store the first then runs."""
    stop = lab.folder / "stop"
    waiting = start_run(lab, lab["n1"], *c10d("a"), ALL_REDUCE, 100, real=True)
    waiting.wait_for("1 of 2 are here")
    second = [start_run(lab, node, *c10d("b"), ALL_REDUCE, 100, stop, real=True) for node in lab.nodes]
    second[1].wait_for("joined")
    assert_trained([waiting, start_run(lab, lab["n2"], *c10d("a"), ALL_REDUCE, 100, real=True)])
    stop.touch()
    assert_trained(second)


def test_a_forwarded_port_and_a_size_that_torchrun_ignores(lab):
    """As on a rented machine, whose master port has another number from outside. Only node 0's size counts."""
    nat = "table ip nat { chain in { type nat hook prerouting priority -100; tcp dport 40000 redirect to 29500; }; }"
    lab["n1"].run(["nft", nat])
    faults.firewall(lab["n1"], "iifname != lo tcp dport 29500 ct status & dnat == 0 drop")
    odd = [*static_flags(lab, lab["n2"], 3), "--master-port=40000"]
    pairs = zip(lab.nodes, [static_flags(lab, lab["n1"]), odd], strict=True)
    runs = [start_run(lab, node, *flags, ALL_REDUCE, 100, real=True) for node, flags in pairs]
    for each in runs:  # the launchers' barrier at exit may outlast the job
        each.wait_for("all-reduce passed")
    assert ANYWAY in runs[0].output


def test_an_elastic_job_takes_a_late_node_for_one_that_cannot_reach_its_store():
    with Lab(3, sshd=False) as lab:
        faults.firewall(lab["n1"], "ip saddr 10.9.0.2 tcp dport 29400 reject with icmpx admin-prohibited")

        def start(node, size, **settings):
            flags = [*c10d("a"), f"--nnodes={size}", "--rdzv-conf=last_call_timeout=1", ALL_REDUCE, 100]
            return start_run(lab, lab[node], *flags, **settings)

        assert statuses(finish([start("n1", "2"), start("n2", "2")])) == [125, 125]
        leader, _ = start("n1", "2:3", real=True), start("n2", "2:3")
        leader.wait_for(ANYWAY)
        assert "a store already answers" in assert_trained([leader, start("n3", "2:3", real=True)])[1].stderr


def test_nodes_with_different_scripts_start_if_no_other_node_comes(lab):
    follower = start_run(lab, lab["n2"], *static_flags(lab, lab["n2"]), "client.py")
    follower.wait_for("waiting for the master")
    leader = start_run(lab, lab["n1"], *static_flags(lab, lab["n1"]), "server.py", wait=3)
    assert statuses(finish([leader, follower])) == [0, 0]


def test_node_0_need_not_use_run_even_on_the_same_machine(lab):
    second = start_run(lab, lab["n1"], *static_flags(lab, lab["n2"]), ALL_REDUCE, 100, real=True)
    second.wait_for("1 of 2 are here")
    bare = lab["n1"].start([*TORCHRUN, *static_flags(lab, lab["n1"]), ALL_REDUCE, 100])
    assert "a store already answers" in assert_trained([second, bare])[0].stderr


def test_a_node_need_not_use_run(lab):
    master = start_run(lab, lab["n1"], *static_flags(lab, lab["n1"]), ALL_REDUCE, 100, real=True)
    master.wait_for("1 of 2 are here")
    bare = lab["n2"].start([*TORCHRUN, *static_flags(lab, lab["n2"]), ALL_REDUCE, 100])
    assert "does not use `ddpdoctor run`" in assert_trained([master, bare])[0].stderr


def test_the_nodes_meet_although_the_side_port_is_taken_and_the_master_port_filtered(lab):
    faults.hold_port(lab["n1"], 59500)
    faults.firewall(lab["n1"], "iifname != lo tcp dport 29500 drop")
    results = finish([start_run(lab, node, *static_flags(lab, node), "train.py") for node in lab.nodes])
    assert statuses(results) == [125, 125]
    assert results[0].findings("error") == [("net.firewall", ["n1"])]
