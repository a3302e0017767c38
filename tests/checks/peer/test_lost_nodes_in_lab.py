"""A node that is lost is named, at whatever stage. Losses that take a silence to notice share one wait."""

import signal

import pytest

from tests.lab import Lab
from tests.lab.host import wait_until
from tests.lab.peer_mode import finish, start_probe, start_run, statuses

pytestmark = pytest.mark.lab

SILENCE = "nothing came through the connection for 12 s"
HELD = ["--exec-prefix", "touch $(hostname).starting; while [ ! -e go ]; do sleep 0.1; done; exec"]


def test_a_pulled_cable_and_a_frozen_process_are_named_and_a_slow_node_is_not_lost():
    with Lab(4, sshd=False) as lab:
        n1, n2, _, n4 = lab.nodes
        probes = [start_probe(lab, node, *HELD, checks="interfaces") for node in lab.nodes]
        flags = ["--nnodes=3", "--master-addr=n4", "--master-port=29600", "train.py"]
        runs = [start_run(lab, node, f"--node-rank={rank}", *flags) for rank, node in enumerate((n4, n1))]
        runs[1].wait_for("2 of 3 are here")
        wait_until(lambda: len(list(lab.folder.glob("*.starting"))) == 4, 120)
        lab.hub.ip("link set v-n3 down")
        probes[3].signal(signal.SIGSTOP)
        runs[0].signal(signal.SIGSTOP)
        for name in ("n3", "n4"):
            probes[0].wait_for(f"lost {name}: {SILENCE}")
        (lab.folder / "go").touch()  # the agents of n1 and n2 have taken all this time to start
        results = finish(probes[:3])
        assert statuses(results) == [3, 3, 3]
        assert sorted(node for _, nodes in results[0].findings() for node in nodes) == ["n3", "n4"]
        assert results[2].findings() == [("probe.unreachable", ["n1"])]

        runs[1].wait_for(f"lost n4, which led the run: {SILENCE}")
        for frozen in (runs[0], probes[3]):
            frozen.signal(signal.SIGCONT)
            frozen.popen.send_signal(signal.SIGCONT)  # nsenter stops with its child
        assert probes[3].wait().status == 3
        assert statuses(finish([*runs, start_run(lab, n2, "--node-rank=2", *flags)])) == [0, 0, 0]


def test_an_elastic_job_that_lost_a_node_during_the_wait_is_not_healthy():
    with Lab(3, sshd=False) as lab:

        def start(node, rank):
            return start_probe(lab, lab[node], size="3:4", rank=rank, checks="interfaces")

        leader, victim = start("n1", 0), start("n3", 3)
        leader.wait_for("2 of 3 are here")
        victim.signal(signal.SIGKILL)
        leader.wait_for("lost n3: the connection was closed")
        results = finish([leader, start("n2", 1), start("n2", 2)])
        assert statuses(results) == [3, 3, 3]
        assert results[0].findings() == [("probe.unreachable", ["n3"])]
