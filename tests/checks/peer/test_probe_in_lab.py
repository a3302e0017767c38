import signal

import pytest

from tests.lab import Lab, faults
from tests.lab.host import wait_until
from tests.lab.peer_mode import SIDE_PORT, finish, probe_all, start_probe, statuses

pytestmark = pytest.mark.lab


@pytest.fixture
def lab():
    with Lab(3, sshd=False) as lab:
        yield lab


def test_every_check_passes_and_only_node_0_reports(lab):
    results = probe_all(lab, checks=None)
    assert statuses(results) == [0, 0, 0], results[0].output
    rows = results[0].report["checks"]
    for check in ("ports", "env", "host", "store", "collective"):
        assert {row["node"] for row in rows if row["check"] == check and row["status"] == "ok"} == {"n1", "n2", "n3"}
    assert not [row for row in rows if row["status"] == "crashed"]
    assert [result.stdout for result in results[1:]] == ["", ""]
    assert "the report is on n1" in results[1].stderr
    lab.wait_until_nothing_runs()


def test_the_control_connection_survives_an_mtu_black_hole(lab):
    faults.mtu_black_hole(lab, lab["n2"], 600)
    results = probe_all(lab, checks="ports,mtu")
    assert statuses(results) == [1, 1, 1]
    assert results[0].findings("error") == [("net.mtu", ["n2"])]
    assert "net.mtu" in results[2].stderr


@pytest.mark.parametrize("rule", ["tcp dport 29500 drop", "tcp dport != 29500 tcp flags & (syn | ack) == syn drop"])
def test_the_nodes_meet_if_either_port_is_open(lab, rule):
    faults.firewall(lab["n1"], f"iifname != lo {rule}")
    results = probe_all(lab, checks="ports")
    assert statuses(results) == [1, 1, 1]
    assert results[0].findings("error") == [("net.firewall", ["n1"])]


def test_a_node_that_never_comes_is_named(lab):
    follower = start_probe(lab, lab["n3"], "--launcher", "peer", "--hosts", "n[1-3]")
    follower.wait_for("waiting for the master at n1: nothing listens there yet")
    leader = start_probe(lab, lab["n1"], "--launcher", "peer", "--hosts", "n[1-3]", wait=4)
    results = finish([leader, follower])
    assert statuses(results) == [1, 1]
    assert results[0].findings()[:2] == [("launch.missing-node", ["n2"]), ("launch.late-node", ["n2"])]
    assert {finding["confidence"] for finding in results[0].report["findings"]} == {"possible"}
    assert "2 of 3 are here; waiting for n2" in results[0].stderr


def test_each_node_that_cannot_reach_the_master_says_why():
    with Lab(6, sshd=False) as lab:
        faults.firewall(lab["n1"], "ip saddr 10.9.0.2 meta l4proto tcp reject with icmpx admin-prohibited")
        faults.firewall(lab["n1"], "ip saddr 10.9.0.3 drop")
        faults.resolve(lab["n4"], "n1", None)
        masters = {"n2": "n1", "n3": "n1", "n4": "n1", "n5": "localhost", "n6": "10.77.0.1"}
        results = finish([start_probe(lab, lab[name], master=master, wait=1) for name, master in masters.items()])
    assert statuses(results) == [1] * 5
    assert [
        (result.report["findings"][0]["cause"], result.report["findings"][0]["confidence"]) for result in results
    ] == [
        ("net.firewall", "confirmed"),
        ("net.firewall", "possible"),
        ("net.name-resolution", "possible"),
        ("launch.wrong-master-address", "likely"),
        ("net.no-route", "possible"),
    ]


def test_explain_merges_what_the_nodes_saved(lab):
    faults.firewall(lab["n1"], "ip saddr 10.9.0.2 drop")
    lost = [
        start_probe(lab, lab["n2"], "--save", "n2.zip", wait=8),
        start_probe(lab, lab["n3"], "--save", "n3.zip", master="n2", wait=8),
    ]
    results = finish([start_probe(lab, lab["n1"], "--save", "n1.zip", wait=8, checks="hostnames"), *lost])
    assert statuses(results) == [1, 1, 1]
    assert all(finding["confidence"] == "possible" for result in results for finding in result.report["findings"])
    merged = lab.ddpdoctor("explain", "n3.zip", "n2.zip", "n1.zip", "--format", "json")
    # The bundles are redacted, each on its own node, and a name keeps only its number.
    culprits = [(cause, [node[-1] for node in nodes]) for cause, nodes in merged.findings("error")]
    assert culprits[:2] == [("launch.wrong-master-address", ["3"]), ("net.firewall", ["1", "2"])]
    assert [finding["confidence"] for finding in merged.report["findings"][:2]] == ["confirmed", "likely"]


def test_two_nodes_0_find_each_other(lab):
    results = finish([start_probe(lab, lab[name], rank=rank) for name, rank in (("n1", 0), ("n2", 0), ("n3", 2))])
    assert statuses(results) == [1, 1, 1]
    assert results[0].findings("error") == [("launch.rank-conflict", ["n2"])]


def test_the_node_at_the_master_address_stands_in_for_a_node_0_elsewhere(lab):
    results = probe_all(lab, master="n2", checks="hostnames")
    assert statuses(results) == [1, 1, 1]
    assert [cause for cause, _ in results[1].findings("error")] == ["launch.wrong-master-address"]


def test_strangers_and_other_secrets_do_not_disturb_the_rendezvous(lab):
    secret = {"DDPDOCTOR_SECRET": "correct horse"}
    leader = start_probe(lab, lab["n1"], size=2, env=secret)
    faults.wait_for_listener(lab["n1"], SIDE_PORT)
    connect = f"exec 3<>/dev/tcp/n1/{SIDE_PORT}"
    lab["n3"].start(f"{connect}; sleep 100")
    lab["n3"].run(f"{connect}; head -c 100000 /dev/zero >&3", check=False)
    lab["n3"].run(f"{connect}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3")
    outsider = start_probe(lab, lab["n3"], rank=1, size=2, wait=2).wait()
    assert (outsider.status, outsider.findings()) == (3, [("probe.unreachable", ["n3"])])
    assert "DDPDOCTOR_SECRET" in outsider.stdout
    results = finish([leader, start_probe(lab, lab["n2"], size=2, env=secret)])
    assert statuses(results) == [0, 0]
    assert "Traceback" not in results[0].stderr
    assert "correct horse" not in results[0].output


def test_a_node_that_is_restarted_during_the_wait_takes_its_place_again(lab):
    leader, first = start_probe(lab, lab["n1"]), start_probe(lab, lab["n2"])
    leader.wait_for("2 of 3 are here; waiting for node rank 2")
    first.signal(signal.SIGINT)
    assert first.wait().status == 130
    assert statuses(finish([leader, start_probe(lab, lab["n2"]), start_probe(lab, lab["n3"])])) == [0, 0, 0]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_node_that_dies_during_the_checks_leaves_the_other_inconclusive(lab, victim):
    held = ["--exec-prefix", "touch $(hostname).starting; while [ ! -e go ]; do sleep 0.1; done; exec"]
    pair = [start_probe(lab, node, *held, size=2, checks="interfaces") for node in lab.nodes[:2]]
    wait_until(lambda: len(list(lab.folder.glob("*.starting"))) == 2, 120)
    pair[victim].signal(signal.SIGKILL)
    (lab.folder / "go").touch()
    survivor = pair[1 - victim].wait()
    assert (survivor.status, survivor.findings()) == (3, [("probe.unreachable", [f"n{victim + 1}"])])
    lab.wait_until_nothing_runs()


def test_two_terminals_on_one_machine(lab):
    flags = ["--nnodes", "2", "--master-addr", "127.0.0.1", "--only", "ports", "--format", "json"]
    terminals = [lab.start_ddpdoctor("probe", "--all-nodes", "--node-rank", n, *flags, on=lab["n1"]) for n in (0, 1)]
    results = finish(terminals)
    assert statuses(results) == [0, 0], results[0].output
    assert {row["node"] for row in results[0].report["checks"]} == {"0@n1", "1@n1"}


def test_ports_need_be_named_only_on_the_leader(lab):
    faults.firewall(lab["n3"], "iifname != lo tcp dport 8001 reject with icmpx admin-prohibited")
    flags = [["--ports", "8000-8040"], [], []]
    results = finish([start_probe(lab, node, *own, checks="ports") for node, own in zip(lab.nodes, flags, strict=True)])
    assert results[0].findings() == [("net.firewall", ["n3"])]
    assert not [row for row in results[0].report["checks"] if row["status"] == "crashed"]
