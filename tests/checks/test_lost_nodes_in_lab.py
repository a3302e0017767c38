"""Nodes that are lost in the middle of a probe. benchmarks/lost_node.py tries many more moments."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ddpdoctor.agent.protocol import SILENCE_SECONDS
from tests.lab import Lab, losses
from tests.lab.cluster import NETWORK_CHECKS
from tests.lab.host import HOME
from tests.lab.probe_and_fix import evidence
from tests.lab.slurm import SlurmLab

pytestmark = pytest.mark.lab

# Like many a ProxyCommand, it takes no notice of the end of its ssh.
STUBBORN_PROXY = """ProxyCommand bash -c 'trap "" HUP PIPE; exec 3<>/dev/tcp/%h/%p; cat <&3 & cat >&3; sleep 600'\n"""


def lose(lab, plan, *flags):
    """`plan` has a moment and a loss for some nodes, in the order of the probe. Returns the probe, still running."""
    holds = losses.Holds(lab, **{node: moment for node, (moment, _) in plan.items()})
    probe = lab.start_ddpdoctor("probe", "--all-nodes", "--hosts", lab.names, "--format", "json", *holds.flags, *flags)
    for node, (_, inflict) in plan.items():
        holds.wait(node, probe)
        inflict(lab, lab[node])
        holds.release(node)
    return probe


def finished(lab, probe):
    result = probe.wait(240)
    assert lab.hub.processes() == {}
    return result


def passed(result, check):
    return {row["node"] for row in result.report["checks"] if (row["check"], row["status"]) == (check, "ok")}


def the_master_goes_while_it_serves_the_store():
    with Lab(3) as lab:
        plan = {"n1": ("store.visit", losses.pull_cable)}
        result = finished(lab, lose(lab, plan, "--only", "ports,store,collective", "--timeout", 200))
    assert (result.status, result.findings()) == (3, [("probe.unreachable", ["n1"])])
    assert "lost during the run: it gave no sign of life" in evidence(result.finding("probe.unreachable"))
    assert result.stderr.startswith("ddpdoctor: n1 was lost")
    assert passed(result, "store") == passed(result, "collective") == {"n2", "n3"}


def four_nodes_go_in_four_ways():
    plan = {
        "n2": ("dial.dial", losses.pull_cable),
        "n3": ("dial.dial", losses.freeze_agent),
        "n4": ("dial.dial", losses.kill_agent),
        "n5": ("dial.dial", losses.kill_sshd),
    }
    with Lab(6) as lab:
        lab.hub.write(f"{HOME}/.ssh/config", STUBBORN_PROXY)
        result = finished(lab, lose(lab, plan, "--only", NETWORK_CHECKS, "--timeout", 200))
    assert (result.status, result.findings()) == (3, [("probe.unreachable", list(plan))])
    assert "answered at first" in result.finding("probe.unreachable")["title"]
    assert passed(result, "ports") == {"n1", "n6"}
    mtu_rows = [row["detail"] for row in result.report["checks"] if (row["check"], row["node"]) == ("mtu", "n2")]
    assert mtu_rows == ["the node was lost"]


def a_login_is_lost_and_another_is_only_slow():
    with Lab(3) as lab:
        lab["n3"].write(f"{HOME}/.bashrc", "sleep 17\n")
        result = finished(lab, lose(lab, {"n2": ("login", losses.pull_cable)}, "--only", "ports", "--timeout", 200))
    assert (result.status, result.findings()) == (3, [("probe.unreachable", ["n2"])])
    assert "lost during the start" in evidence(result.finding("probe.unreachable"))
    assert passed(result, "ports") == {"n1", "n3"}


def a_node_that_is_slow_to_answer_is_not_lost():
    with Lab(2) as lab:
        plan = {"n2": ("variables.collect", lambda *_: time.sleep(SILENCE_SECONDS + 4))}
        result = finished(lab, lose(lab, plan, "--only", "env", "--timeout", 200))
    assert (result.status, passed(result, "env")) == (0, {"n1", "n2"})


def a_node_goes_after_its_last_check():
    with Lab(2) as lab:
        result = finished(lab, lose(lab, {"n2": ("server.ping", losses.pull_cable)}, "--only", "env"))
    assert (result.status, result.findings()) == (3, [("probe.unreachable", ["n2"])])


def slurm_loses_a_node_as_it_starts_and_waits_for_a_slow_one():
    with SlurmLab(3) as lab:
        holds = losses.Holds(lab, n2="login", n3="login")
        flags = ["--job", lab.start_sleeping_job(), "--only", "ports", "--timeout", 200, "--format", "json"]
        probe = lab.start_ddpdoctor("probe", "--all-nodes", *flags, *holds.flags)
        holds.wait("n2", probe)
        holds.wait("n3", probe)
        losses.pull_cable(lab, lab["n2"])
        probe.wait_for("gpu-02 was lost")
        holds.release("n3")
        result = probe.wait()
        assert not [line for line in lab.hub.processes().values() if line.startswith("srun")]
    assert (result.status, result.findings()) == (3, [("probe.unreachable", ["gpu-02"])])
    assert passed(result, "ports") == {"gpu-01", "gpu-03"}


def only_the_jobs_network_is_cut(size=3, loss=losses.cut_second_network):
    with Lab(size) as lab:
        lab.add_network("eth1", "10.8.0")
        flags = ["--only", NETWORK_CHECKS, "--env", "GLOO_SOCKET_IFNAME=eth1"]
        result = finished(lab, lose(lab, {"n2": ("speed.measure", loss)}, *flags))
    assert (result.status, result.findings()) == (1, [("net.link-failure", ["n2"])])
    assert "dev eth1" in result.finding("net.link-failure")["fixes"][0]["command"]


def of_two_nodes_the_one_whose_link_went_down_is_named():
    only_the_jobs_network_is_cut(2, losses.unplug_second_network)


CASES = [
    the_master_goes_while_it_serves_the_store,
    four_nodes_go_in_four_ways,
    a_login_is_lost_and_another_is_only_slow,
    a_node_that_is_slow_to_answer_is_not_lost,
    a_node_goes_after_its_last_check,
    slurm_loses_a_node_as_it_starts_and_waits_for_a_slow_one,
    only_the_jobs_network_is_cut,
    of_two_nodes_the_one_whose_link_went_down_is_named,
]


@pytest.fixture(scope="module")
def running():
    """The cases mostly wait, so they all run at once."""
    with ThreadPoolExecutor(len(CASES)) as pool:
        yield {case: pool.submit(case) for case in CASES}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_a_lost_node_is_named_and_the_others_are_checked(running, case):
    running[case].result()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_no_ssh_stays_when_a_probe_that_waits_for_a_lost_node_is_ended(number, status):
    with Lab(3) as lab:
        lab.hub.write(f"{HOME}/.ssh/config", f"Host n2\n  ProxyJump n1\nHost n3\n  {STUBBORN_PROXY}")
        plan = dict.fromkeys(("n3", "n2", "n1"), ("survey.collect", losses.pull_cable))
        probe = lose(lab, plan, "--only", "env")
        probe.signal(number)
        result = finished(lab, probe)
    assert result.status == status
    assert "Traceback" not in result.stderr
