"""Ranks that have exited, and ranks that are in no variable, from composed measurements."""

import random
import struct

import pytest

from ddpdoctor.agent.hang_memory import Membership, membership
from ddpdoctor.checks.hang.grouping import group_jobs
from ddpdoctor.checks.hang.numbering import number_lightning
from tests.checks.hang.composed import FIRST_PID, collective, frame, judge, process_tree, rank, traffic, watch, worker

WAITING = rank(collective("barrier", frame("train", 95)), busy=False)
JOINING = rank(collective("init_process_group", frame("train", 5)), busy=False)
WORKING = rank([frame("train", 70)], [frame("train", 80)])
SPAWN = {"is_launcher": False, "is_spawned": True, "local_size": None}
PLAIN = {"is_launcher": False, "local_size": None, "master_addr": "n1"}


def store(server=None, outsiders=(), dialled=(), abandoned=0):
    clients = {"is_shared": bool(outsiders), "outsiders": [*outsiders], "abandoned": abandoned}
    return {"server": server, "dialled_ports": [*dialled]} | clients


def node(number, ranks, doing=WAITING, stage="met-all", more=None, **tree):
    """`ranks` are pairs of a global and a local rank."""
    seen = watch([doing] * len(ranks), "gloo", addresses=[f"10.0.0.{number}"], **(more or {}))
    workers = [
        worker(index, "gloo") | {"rank": own, "local_rank": local, "stage": stage}
        for index, (own, local) in enumerate(ranks)
    ]
    seen["families"][0] |= {"workers": workers} | tree
    return seen


def ending(seen, *indices, state="", at=3):
    for index in indices:
        for sample in seen["looks"][str(FIRST_PID + index)][at:]:
            sample |= {"state": state, "stack": None}
    return seen


def outcome(report):
    blamed = [(each.severity, each.nodes, each.ranks) for each in report.findings if each.cause == "job.peer-died"]
    return report.verdict, *blamed


@pytest.mark.parametrize("more", [{}, {"traffic": [traffic("10.0.0.1", moved=10**6)]}], ids=["alone", "exchanging"])
def test_a_job_that_works_on_without_a_rank_is_not_healthy(rulebook, more):
    report = judge(rulebook, {"n1": node(1, [(0, 0), (2, 2)], WORKING, more=more, world_size=3, local_size=3)})
    assert outcome(report) == ("inconclusive", ("warning", ("n1",), (1,)))
    assert report.findings[0].title == "The job runs on, but rank 1 on n1 has exited"
    assert "progress" not in str(report.details)


@pytest.mark.parametrize("state", ["", "Z"])
def test_a_rank_exits_during_the_samples(rulebook, state):
    def judged(doing):
        seen = node(1, [(0, None), (1, None)], doing, world_size=2, **PLAIN)
        return judge(rulebook, {"n1": ending(seen, 1, state=state)})

    assert outcome(judged(WAITING)) == ("problem", ("error", ("n1",), (1,)))
    assert outcome(judged(WORKING)) == ("inconclusive", ("warning", ("n1",), (1,)))


@pytest.mark.parametrize(
    ("size", "more", "words"),
    [
        ((2, 2), {}, "The job ended while it was watched: ranks 0-1 on n1 have exited. "),
        ((3, 3), {}, "The job ended while it was watched: ranks 0-2 on n1 have exited, rank 2 on n1 first. "),
        ((4, 2), {}, "All ranks on n1 ended while they were watched: ranks 0-1 on n1 have exited. "),
        ((2, 2), {"has_new_workers": True}, "The job was restarted while it was watched: ranks 0-1 on n1 have exited"),
    ],
)
def test_all_ranks_exit_during_the_samples(rulebook, size, more, words):
    seen = node(1, [(0, 0), (1, 1)], WORKING, more=more, world_size=size[0], local_size=size[1])
    report = judge(rulebook, {"n1": ending(seen, 0, 1)})
    assert outcome(report) == ("inconclusive",)
    assert report.details.gaps[0].startswith(words)


def test_the_rank_that_exited_first_is_named_and_not_those_that_followed_it(rulebook):
    def judged(*later):
        seen = node(1, [(0, 0), (1, 1), (2, 2)], world_size=3, local_size=3)
        return judge(rulebook, {"n1": ending(ending(seen, 1, at=2), *later, at=4)})

    assert outcome(judged(2)) == ("problem", ("error", ("n1",), (1,)))
    assert "ranks 0-2 on n1 have exited, rank 1 on n1 first." in judged(0, 2).details.gaps[0]


def test_a_connection_that_only_an_orphan_holds_was_a_ranks(rulebook):
    alone = node(1, [(0, None)], world_size=None, store=store(FIRST_PID, abandoned=1), **PLAIN)
    assert judge(rulebook, {"n1": alone}).findings[0].title.endswith("a rank on n1 has exited")


def test_a_launcher_whose_ranks_are_done_is_not_in_the_rendezvous(rulebook):
    seen = watch(families=[process_tree(node_rank=1, has_started=True)], traffic=[traffic("10.0.0.9", is_store=True)])
    report = judge(rulebook, {"n2": seen})
    assert (report.verdict, report.findings) == ("inconclusive", [])
    assert report.details.gaps[0].startswith("All ranks on n2 have exited")


@pytest.mark.parametrize(
    ("has_started", "has_new_workers", "expected"),
    [
        (True, False, ("problem", ("error", ("n2",), (1,)))),
        (False, False, ("inconclusive",)),
        (True, True, ("inconclusive",)),
    ],
)
def test_a_launcher_without_workers_may_be_about_to_start_them(rulebook, has_started, has_new_workers, expected):
    first = node(1, [(0, 0)], JOINING, "starting", world_size=2, local_size=1, has_started=True)
    launcher = process_tree(node_rank=1, local_size=1, has_started=has_started)
    second = watch(families=[launcher], has_new_workers=has_new_workers)
    assert outcome(judge(rulebook, {"n1": first, "n2": second})) == expected


def test_a_wrapper_script_is_a_rank_only_until_the_job_has_started(rulebook):
    def judged(doing, stage):
        seen = node(1, [(0, 0), (1, 1)], doing, stage, world_size=2, local_size=2, has_started=True)
        seen["families"][0]["workers"][1] |= {"is_wrapper": True, "stage": "starting"}
        for sample in seen["looks"][str(FIRST_PID + 1)]:
            sample |= {"stack": None, "blocked_in": "do_wait"}
        return judge(rulebook, {"n1": seen}).findings[0].title

    assert judged(JOINING, "has-group").endswith("rank 1 on n1 is asleep")
    assert judged(WAITING, "met-all").endswith("rank 1 on n1 has exited")


def test_a_node_without_processes_has_lost_its_ranks_unless_they_are_connected_from_elsewhere(rulebook):
    def judged(client):
        first = node(1, [(0, 0)], world_size=2, local_size=1, store=store(1, [client]))
        return outcome(judge(rulebook, {"n1": first, "n2": watch(families=[])}, addresses={"n2": ["10.0.0.2"]}))

    assert judged("10.0.0.2") == ("problem", ("error", ("n2",), (1,)))
    assert judged("10.0.0.7") == ("inconclusive",)


def test_the_stores_clients_show_which_plain_processes_have_exited(rulebook):
    def judged(*outsiders):
        first = node(1, [(0, None), (1, None)], world_size=4, store=store(FIRST_PID, outsiders), **PLAIN)
        second = node(2, [(2, None)], world_size=4, store=store(None, ["10.0.0.1"]), **PLAIN)
        return outcome(judge(rulebook, {"n1": first, "n2": second}))

    assert judged("10.0.0.2") == ("problem", ("error", ("n2",), (3,)))
    assert judged("10.0.0.2", "10.0.0.3") == ("inconclusive",)
    assert judged("10.0.0.2", "10.0.0.1") == ("inconclusive",)  # such as from another container


def test_a_rank_that_has_left_the_store_is_not_put_on_the_wrong_node(rulebook):
    report = judge(rulebook, {"n1": node(1, [(0, None)], world_size=2, store=store(FIRST_PID), **PLAIN)})
    assert outcome(report) == ("problem", ("error", (), (1,)))


@pytest.mark.parametrize(
    ("others", "size", "verdict"),
    [(2, None, "healthy"), (3, None, "inconclusive"), (0, 4, "healthy"), (0, 9, "inconclusive")],
)
def test_a_child_that_ended_before_the_living_ones_may_have_been_a_helper(rulebook, others, size, verdict):
    def spawned(number, ranks, earlier):
        peers = {"traffic": [traffic("10.0.0.1", moved=10**6)]}
        state = {"exited": [], "exited_earlier": earlier, "world_size": size, "ports": [], "store": store()}
        return node(number, [(None, None)] * ranks, WORKING, more=peers, **state, **SPAWN)

    watches = {"n2": spawned(2, 2, 1)} | ({"n1": spawned(1, others, 0)} if others else {})
    report = judge(rulebook, watches)
    assert report.verdict == verdict
    assert ("a rank on n2 has exited" in str(report.findings)) == (verdict != "healthy")


@pytest.mark.parametrize("name", ["local_size", "world_size"])
@pytest.mark.parametrize("size", [9_999_999, 10**15, -(10**15)])
def test_an_absurd_size_counts_as_unknown(rulebook, name, size):
    report = judge(rulebook, {"n1": node(1, [(0, 0)], **{"world_size": 2, "local_size": 1, name: size})})
    assert outcome(report) == ("inconclusive",)
    assert sum(len(state.ranks) for state in report.details.rank_states) <= 2


def lightning_tree(node_rank, size, local_ranks):
    workers = [worker(local) | {"rank": None} for local in local_ranks]
    settings = {"node_rank": node_rank, "world_size": size, "is_launcher": False, "is_lightning": True}
    return process_tree(workers=workers, **settings)


def test_lightnings_ranks_are_right_or_unknown_whichever_processes_are_seen():
    chance = random.Random(0)
    for _ in range(500):
        nodes, devices, share = chance.randint(1, 6), chance.randint(1, 8), chance.choice([0.3, 0.8, 1])
        seen = {n: [local for local in range(devices) if chance.random() < share] for n in range(nodes)}
        trees = [lightning_tree(n, nodes * devices, local) for n, local in seen.items() if local]
        number_lightning(trees)
        for tree in trees:
            for each in tree["workers"]:
                truth = tree["node_rank"] * devices + each["local_rank"]
                assert each["rank"] == truth or (each["rank"] is None and share < 1)


def test_ranks_that_know_no_port_join_the_job_whose_store_they_are_connected_to():
    def tree(**settings):
        return process_tree(workers=[worker(0) | {"rank": None}], max_nodes=None, is_launcher=False, **settings)

    trees = {"a": tree(ports=[1000]), "b": tree(ports=[2000]), "c": tree(ports=[], store=store(dialled=[443, 2000]))}
    jobs = group_jobs({name: {"families": [each]} for name, each in trees.items()})
    assert [[name for name, _ in job] for job in jobs] == [["a"], ["b", "c"]]


def test_a_task_that_has_not_reached_the_store_belongs_to_its_slurm_job():
    def task(number, slurm_job, **settings):
        return process_tree(number, [worker(number)], is_launcher=False, world_size=3, slurm_job=slurm_job, **settings)

    trees = [task(0, "7", ports=[15007]), task(1, "7", ports=[], store=store()), task(2, "8", ports=[], store=store())]
    assert [len(job) for job in group_jobs({"a": {"families": trees}})] == [2, 1]


@pytest.mark.parametrize(("stage", "number", "trees"), [("starting", 1, 2), ("starting", 0, 1), ("met-all", 1, 1)])
def test_a_python_without_torch_is_a_rank_only_if_a_starting_job_lacks_it(stage, number, trees):
    job = process_tree(workers=[worker(0) | {"stage": stage}], world_size=2, is_launcher=False)
    early = job | {"workers": [worker(number) | {"stage": "starting"}], "is_early": True}
    assert [len(each) for each in group_jobs({"a": {"families": [job, early]}})] == [trees]
    assert group_jobs({"a": {"families": [early]}}) == []


def test_a_process_group_is_read_in_both_layouts_and_other_bytes_are_not():
    table, pointer = 0x7F00_0000_1010, 0x5600_0000_2000
    assert membership(struct.pack("<4Q2i", table, 3, 1, pointer, 5, 8)) == Membership(size=8, rank=5)
    assert membership(struct.pack("<QIIQ2i8x", table, 3, 1, pointer, 5, 8)) == Membership(size=8, rank=5)
    assert membership(struct.pack("<QIIQ2i8x", table, 0, 1, pointer, 5, 8)) is None
    assert membership(struct.pack("<QIIQ2i8x", table, 3, 1, pointer, 8, 8)) is None
    chance = random.Random(0)
    assert not any(membership(chance.randbytes(40)) for _ in range(2000))
