"""What a leader has to prove, and what it gets for that. Nothing here opens a connection."""

import pytest

from ddpdoctor.checks.registry import PROBE_OPERATIONS
from ddpdoctor.checks.turns import LONGEST_PAUSE_SECONDS
from ddpdoctor.cluster.peer.budget import MAX_CALLS, MAX_UNANSWERED, Budget
from ddpdoctor.cluster.peer.identity import JobIdentity, Weight
from ddpdoctor.cluster.peer.job_command import config_of
from ddpdoctor.cluster.peer.reach import ADDRESSES_PER_PEER, Reach

TORCHRUN = "torchrun --nnodes=2 --node-rank=1 --master-addr=n1"
SRUN = {"SLURM_JOB_ID": "7", "SLURM_STEP_NUM_TASKS": "2"}
GROUP = {"backend": "nccl", "address": "10.0.0.1", "port": 40000, "size": 16, "most_bytes": 1}


def request(operation, number=1, **arguments):
    return {"id": number, "operation": operation, "arguments": arguments}


def identity(rest="train.py", **env):
    return JobIdentity(config_of(f"{TORCHRUN} {rest}".split(), env), env)


@pytest.mark.parametrize(
    ("own", "other", "difference", "is_shown"),
    [
        (identity(), identity(), None, True),
        (identity("train.py --rank 1"), identity("train.py --rank 0"), ("script's command line", Weight.WEAK), True),
        (identity(), identity("other.py"), ("script", Weight.STRONG), True),
        (identity("--rdzv-id=a train.py"), identity(), ("--rdzv-id", Weight.DECISIVE), False),
        (identity(**SRUN), identity(SLURM_JOB_ID="8"), ("Slurm job", Weight.DECISIVE), False),
        (identity(**SRUN), identity(), ("Slurm job", Weight.STRONG), False),
        (identity(), identity(SLURM_JOB_ID="8"), ("Slurm job", Weight.WEAK), True),
        (identity(DDPDOCTOR_JOB="a"), identity(), ("DDPDOCTOR_JOB", Weight.DECISIVE), False),
        (identity(DDPDOCTOR_JOB="a", **SRUN), identity("other.py", DDPDOCTOR_JOB="a"), None, True),
    ],
)
def test_identities(own, other, difference, is_shown):
    marks = other.digests(b"salt")
    assert (own.compare(marks, b"salt"), own.is_shown_by(marks, b"salt")) == (difference, is_shown)


def test_marks_from_another_connection_or_none_at_all_show_nothing():
    own = identity()
    assert not any(own.is_shown_by(marks, b"salt") for marks in (None, {}, own.digests(b"other")))
    assert own.compare(None, b"salt") == ("release of ddpdoctor", Weight.WEAK)


def permits(reach, operation, **arguments):
    try:
        reach.check(request(operation, **arguments))
    except ValueError:
        return False
    return True


@pytest.mark.parametrize(
    ("address", "port", "proofs"),
    [
        ("10.0.0.1", 29500, "none identity secret"),
        ("10.0.0.1", 80, "none identity secret"),
        ("10.0.0.1", 22, "secret"),
        ("192.168.1.3", 40000, "identity secret"),
        ("fe80::3%eth0", 40000, "identity secret"),
        ("198.51.100.77", 40000, "identity secret"),
        ("203.0.113.9", 40000, "secret"),
        ("::ffff:203.0.113.9", 29500, "secret"),
        ("224.0.0.1", 40000, "secret"),
    ],
)
def test_every_way_to_name_an_address_is_held_to_what_the_leader_proved(address, port, proofs):
    place = {"address": address, "port": port}
    ways = {
        "dial.dial": {"targets": [place]},
        "speed.measure": {"targets": [[address, port]]},
        "mtu.largest_packet": place,
        "store.visit": place,
        "ranks.start": {"group": place},
        "transfers.send": {"targets": [place | {"side": {}}]},
    }
    for proof in ("none", "identity", "secret"):
        for operation, arguments in ways.items():
            reach = Reach(proof, ["10.0.0.1", "198.51.100.2"], {29500, 80}, 3)
            assert permits(reach, operation, **arguments) == (proof in proofs), (proof, operation)


def test_a_network_cannot_be_scanned():
    reach = Reach("identity", ["10.0.0.1"], {29500}, 3)
    calls = [permits(reach, "store.visit", address=f"10.0.1.{host}", port=29500) for host in range(250)]
    assert sum(calls) == 2 * ADDRESSES_PER_PEER


@pytest.mark.parametrize(
    ("proof", "most", "taken"), [("identity", 3, [8000, 8001]), ("identity", 1, []), ("none", 3, [])]
)
def test_the_leader_names_the_probes_ports_once(proof, most, taken):
    reach = Reach(proof, ["10.0.0.1"], {29500}, 3, leaders_ports=most)
    for ports in ([29500, 22, 8000, 8001, 8002], [9000]):
        assert permits(reach, "survey.collect", ports=ports)
    assert [port for port in (22, 8000, 8001, 8002, 9000) if permits(reach, "echo.listen", ports=[port])] == taken


def test_ranks_get_only_the_listed_addresses_that_are_near():
    listed = ["n3", "10.0.0.3", "203.0.113.9"]
    assert [
        Reach(proof, ["10.0.0.1"], [], 3).addresses_for_ranks(listed) for proof in ("none", "identity", "secret")
    ] == [
        ["10.0.0.1", "127.0.0.1"],
        ["10.0.0.1", "10.0.0.3", "127.0.0.1"],
        [],
    ]


def count_permitted(budget, operation, answer=None, **arguments):
    for number in range(1, 100000):
        try:
            budget.charge(request(operation, number, **arguments))
        except ValueError:
            return number - 1
        if answer is not None:
            budget.note({"id": number, "value": answer})
    raise AssertionError("there is no limit")


def test_calls_are_counted_and_do_not_pile_up():
    assert count_permitted(Budget(2), "survey.collect", {}) == MAX_CALLS
    assert count_permitted(Budget(2), "ranks.poll") == MAX_UNANSWERED
    assert count_permitted(Budget(2), "dial.dial", [], targets=[{}] * 2000) == 2
    assert count_permitted(Budget(2), "speed.measure", [], targets=[()] * 64, size=256 << 20) == 0
    assert count_permitted(Budget(2), "ranks.start", []) == 0


@pytest.mark.parametrize(
    "operation", ["echo.listen", "echo.release", "other_probes.take_turn", "other_probes.yield_turn"]
)
def test_a_probe_may_wait_five_minutes_for_its_turn(operation):
    assert operation in PROBE_OPERATIONS
    assert count_permitted(Budget(2), operation, []) >= 300 / (LONGEST_PAUSE_SECONDS / 2)


def test_there_are_no_more_processes_than_this_node_has_gpus():
    budget = Budget(2)
    assert count_permitted(budget, "ranks.start", [], group=GROUP, count=1) == 0
    count_permitted(budget, "torch_import.count_gpus", {"gpus": 8})
    assert count_permitted(budget, "ranks.start", [], group=GROUP, count=9) == 0
    assert 100 < count_permitted(budget, "ranks.start", [], group=GROUP, count=8) < 300
    assert count_permitted(budget, "matmul.run", [], task={"count": 8}) == 32
