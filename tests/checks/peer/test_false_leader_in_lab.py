"""Whoever holds the master address gets little work from a node, and no connection to a bystander."""

import json
from pathlib import Path

import pytest

import tests.lab
from tests.lab import Lab, faults
from tests.lab.peer_mode import start_probe

pytestmark = pytest.mark.lab

FALSE_LEADER = Path(tests.lab.__file__).with_name("false_leader.py")


@pytest.mark.parametrize(("proof", "why"), [("none", "did not show that it is"), ("identity", "is no node of this")])
def test_a_false_leader(proof, why):
    with Lab(3, sshd=False) as lab:
        faults.firewall(lab["n2"], "ip saddr 10.9.0.3 counter")
        follower = start_probe(lab, lab["n3"], size=2)
        answers = json.loads(lab["n1"].run(["python", FALSE_LEADER, proof, "10.9.0.1", "10.9.0.2", 6379]).stdout)
        assert why in answers["dial"] and why in answers["store"]
        assert "port 22 was not named" in answers["low port"] and "port 8080 was not named" in answers["listen"]
        assert "too many ports" in answers["scan"]
        assert "64 ranks here are more" in answers["many ranks"]
        if proof == "identity":
            assert "kept its ranks from connecting to 10.9.0.2, port 6379" in answers["gloo"]
            assert answers["starts"].count(None) == 8
            assert "trials of Gloo are more than the 10" in answers["starts"][-1]
        assert "counter packets 0 " in lab["n2"].run("nft list ruleset").stdout
        assert follower.wait().status == 3
        assert not lab["n3"].processes()
