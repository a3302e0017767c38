"""Two probes of the same nodes and ports at once."""

import pytest

from tests.lab import Lab, faults, losses
from tests.lab.cluster import NETWORK_CHECKS
from tests.lab.gpu_nodes import dress
from tests.lab.probe_and_fix import WITHOUT_ROOT

pytestmark = pytest.mark.lab

FLAGS = ("--only", NETWORK_CHECKS, "--ports", "29400,6000-6002", "--timeout", 200)
WAITING = "waiting for another probe on n1"


def start(lab, *flags):
    return lab.start_ddpdoctor("probe", "--all-nodes", "--hosts", lab.names, "--format", "json", *flags)


def start_and_hold(lab, moment, *flags):
    holds = losses.Holds(lab, n1=moment)
    first = start(lab, *holds.flags, *flags)
    holds.wait("n1", first)
    return first, holds


def assert_passed(probe):
    result = probe.wait()
    assert (result.status, result.findings()) == (0, [])
    assert all(row["detail"].endswith(": open") for row in result.report["checks"] if row["port"])


def test_probes_of_any_user_wait_for_the_ports_that_another_probe_has():
    with Lab(2) as lab:
        first, holds = start_and_hold(lab, "dial.dial", *FLAGS)
        others = [start(lab, *FLAGS), start(lab, *FLAGS, *WITHOUT_ROOT)]
        impatient = start(lab, *FLAGS, "--timeout", 10).wait()
        for other in others:
            other.wait_for(WAITING)
        holds.release("n1")
        for probe in (first, *others):
            assert_passed(probe)
    assert (impatient.status, impatient.findings()) == (3, [])
    assert "Another probe kept port 6000 on n1" in impatient.stdout


def test_probes_that_start_together_all_pass_and_all_find_a_real_owner():
    with Lab(3) as lab:
        users = [(), WITHOUT_ROOT, ()]
        for probe in [start(lab, *FLAGS, *user) for user in users]:
            assert_passed(probe)
        faults.hold_port(lab["n1"], 29500)
        for probe in [start(lab, *FLAGS, *user) for user in users]:
            assert probe.wait().findings() == [("launch.port-in-use", ["n1"])]


def test_a_probe_waits_for_the_gpus_that_another_probe_has():
    with Lab(1) as lab:
        dress(lab["n1"])
        first, holds = start_and_hold(lab, "variables.collect", "--only", "rdma")
        second = start(lab, "--only", "rdma")
        second.wait_for(WAITING)
        holds.release("n1")
        assert first.wait().report["checks"] == second.wait().report["checks"] != []


def test_the_leader_of_a_probe_in_peer_mode_is_no_owner_of_the_port():
    with Lab(2) as lab:
        flags = ["probe", "--all-nodes", "--nnodes", 2, "--master-addr", "n1", "--master-port", 29500, *FLAGS]
        leader = lab.start_ddpdoctor(*flags, "--node-rank", 0, "--format", "json", on=lab["n1"])
        faults.wait_for_listener(lab["n1"], 29500)
        over_ssh = start(lab, *FLAGS)
        over_ssh.wait_for(WAITING)
        lab.ddpdoctor(*flags, "--node-rank", 1, on=lab["n2"])
        assert_passed(leader)
        assert_passed(over_ssh)
