"""What is concluded from the nodes' own records of a rendezvous, alone and merged."""

import pytest

from ddpdoctor import pipeline
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.evidence import Evidence

CLOSED = {"stopped": "connect", "error": "ECONNREFUSED"}
DROPPED = {"stopped": "connect", "error": "timeout"}
UNROUTED = {"stopped": "connect", "error": "EHOSTUNREACH", "icmp": [3, 1], "icmp_from": "10.0.0.254"}


def member(number, **changes):
    place = {"rank": number - 1, "least": 2, "most": 2, "unit": "node", "master_addr": "n1", "master_port": 29500}
    node = {"name": f"n{number}", "host_names": [f"n{number}"], "addresses": ["127.0.0.1", f"10.0.0.{number}"]}
    return place | node | {"checked": True, "command": None} | changes


def saved(me, role, *, followers=(), dials=(), address="10.0.0.1", started=0.0):
    call = {"peer": me["master_addr"], "address": address, "listening": False}
    record = {
        "me": me,
        "purpose": "probe",
        "role": role,
        "started": started,
        "waited": 60.0,
        "roll": [],
        "members": [me, *followers] if role == "led" else [],
        "ports": [59500, 29500] if role == "led" else [],
        "turned_away": [],
        "lookup": {"addresses": [address] if address else [], "error": None if address else "unknown name"},
        "attempts": [call | {"port": port, "dial": dial} for port, dial in zip((29500, 59500), dials, strict=False)],
        "obstacle": None,
        "leader": "n1" if role == "followed" else None,
    }
    master = {
        "master_addr": me["master_addr"],
        "master_addr_given": True,
        "master_port": 29500,
        "master_port_given": True,
    }
    return {
        "ddpdoctor": "measurements",
        "format": 1,
        "kind": "probe",
        "version": "0",
        "started": started,
        "launcher": "peer",
        "inside_job": True,
        "nodes": [me["name"]],
        "agents": {},
        "unreachable": {},
        "settings": {"checks": [], "ports": [], "env": [], **master},
        "results": {"peer": {"views": [record]}},
        "skipped": {},
        "crashed": {},
        "gaps": [],
    }


def best(rulebook, *records):
    first = pipeline.judge(Evidence(measurements=list(records)), rulebook).findings[0]
    return first.cause, first.confidence, first.nodes


LEADER_ALONE = saved(member(1), "led")


@pytest.mark.parametrize(
    ("record", "alone", "merged"),
    [
        (
            saved(member(2), "alone", dials=[CLOSED, CLOSED], started=600.0),
            ("launch.late-node", "possible"),
            ("launch.late-node", "likely", ("n2",)),
        ),
        (
            saved(member(2), "alone", dials=[CLOSED, CLOSED], started=-600.0),
            ("launch.late-node", "possible"),
            ("launch.late-node", "likely", ("n1",)),
        ),
        (
            saved(member(2), "alone", dials=[DROPPED, DROPPED]),
            ("net.firewall", "possible"),
            ("net.firewall", "likely", ("n1", "n2")),
        ),
        (
            saved(member(2), "alone", dials=[DROPPED, UNROUTED]),
            ("launch.wrong-master-address", "possible"),
            ("net.no-route", "likely", ("n2",)),
        ),
        (
            saved(member(2, master_port=29501), "alone", dials=[CLOSED, CLOSED]),
            ("launch.late-node", "possible"),
            ("launch.wrong-master-address", "confirmed", ("n2",)),
        ),
        (
            saved(member(2), "alone", address=None),
            ("net.name-resolution", "possible"),
            ("net.name-resolution", "confirmed", ("n2",)),
        ),
    ],
)
def test_the_leaders_record_settles_what_a_node_alone_cannot(rulebook, record, alone, merged):
    assert best(rulebook, record)[:2] == alone
    assert best(rulebook, record, LEADER_ALONE) == best(rulebook, LEADER_ALONE, record) == merged


def test_an_address_that_may_be_translated_confirms_nothing(rulebook):
    public = {"master_addr": "203.0.113.5"}
    leader = saved(member(1, **public), "led", address="203.0.113.5")
    follower = saved(member(2, **public), "alone", address="203.0.113.5", dials=[DROPPED, DROPPED])
    assert best(rulebook, leader, follower)[:2] == ("launch.wrong-master-address", "possible")


def test_a_followers_record_is_healthy_only_beside_the_leaders(rulebook):
    leader, follower = saved(member(1), "led", followers=[member(2)]), saved(member(2), "followed")
    assert pipeline.judge(Evidence(measurements=[follower]), rulebook).verdict == "inconclusive"
    assert pipeline.judge(Evidence(measurements=[follower, leader, leader]), rulebook).verdict == "healthy"


@pytest.mark.parametrize(
    ("follower", "cause"),
    [(member(2, least=3, most=3), "launch.missing-node"), (member(2, rank=2), "launch.rank-conflict")],
)
def test_sizes_and_ranks_that_do_not_fit_are_confirmed(rulebook, follower, cause):
    assert best(rulebook, saved(member(1), "led", followers=[follower])) == (cause, "confirmed", ("n2",))


@pytest.mark.parametrize(
    ("sizes", "odd"),
    [
        ((8, 8, 6, 7), ("n3", "n4")),
        ((8, 8, 4, 4), ("n1", "n2")),
        ((8, 8, 6, 6), ()),
        ((8, 8, 6, 7, 9), ()),
    ],
)
def test_the_right_size_is_that_of_half_the_nodes_or_else_the_number_that_came(rulebook, sizes, odd):
    leader, *followers = (member(number, least=size, most=size) for number, size in enumerate(sizes, 1))
    assert best(rulebook, saved(leader, "led", followers=followers)) == ("launch.missing-node", "confirmed", odd)


def test_absent_processes_are_named_by_rank(rulebook):
    leader = saved(member(1, unit="process", least=3, most=3), "led")
    findings = pipeline.judge(Evidence(measurements=[leader]), rulebook).findings
    assert next(finding.ranks for finding in findings if finding.cause == "launch.missing-node") == (1, 2)


@pytest.mark.parametrize("result", [{"views": []}, {"views": [{"me": 1}]}, []])
def test_a_damaged_record_is_refused(rulebook, result):
    with pytest.raises(InputError, match="damaged"):
        best(rulebook, LEADER_ALONE | {"results": {"peer": result}})


def test_an_absurd_size_in_a_saved_record_is_refused(rulebook):
    with pytest.raises(InputError, match="size is not from 1 to"):
        best(rulebook, saved(member(1, least=10**12, most=10**12), "led"))
