import ast
from itertools import combinations, product

import pytest

from ddpdoctor.agent.hang_stacks import describe_line
from ddpdoctor.checks.hang.divergence import divergence
from ddpdoctor.checks.hang.grouping import group_jobs
from ddpdoctor.checks.hang.judge import analyze_hang
from ddpdoctor.checks.hang.measure import HangOptions, choose_job
from ddpdoctor.checks.hang.ranks import Stack
from ddpdoctor.model import RankState
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.stacks import Frame
from ddpdoctor.rulebook.load import load_rules
from tests.checks.composed import Cluster
from tests.checks.hang.composed import (
    collective,
    frame,
    judge,
    measured,
    process_tree,
    rank,
    ras_groups,
    ras_json,
    ras_text,
    traffic,
    watch,
    worker,
)

AT_LOSS = [frame("train", 88, calls=["item"])]
IN_FORWARD = [frame("forward", 12, "/job/model.py"), frame("train", 80)]
READING = [frame("load_next_shard", 41, "/job/data.py"), frame("train", 70)]
IN_BARRIER = collective("barrier", frame("train", 95))
BACKWARD = [frame("_engine_run_backward", 1, "/env/site-packages/torch/autograd/graph.py"), frame("train", 82)]
RECEIVING = collective("recv", frame("train", 78))
REPLAYING = [frame("replay", 1, "/env/site-packages/torch/cuda/graphs.py"), frame("train", 86)]


@pytest.fixture
def on_one_node(rulebook):
    return lambda ranks, **more: judge(rulebook, {"node1": watch(ranks, **more)})


def best(report):
    finding = report.findings[0]
    return finding.cause, finding.confidence, finding.ranks


def test_gpu_ranks_wait_where_they_need_a_result(on_one_node):
    report = on_one_node([*[rank(AT_LOSS)] * 3, rank(READING, busy=False)])
    assert best(report) == ("job.slow-rank", "likely", (3,))
    assert report.findings[0].title == (
        "3 ranks wait in item() at train.py:88; rank 3 on node1 is in load_next_shard at data.py:41"
    )
    assert [(state.ranks, state.culprit) for state in report.details.rank_states] == [((0, 1, 2), False), ((3,), True)]


def test_gpu_ranks_wait_on_a_full_launch_queue(on_one_node):
    report = on_one_node([*[rank(IN_FORWARD)] * 3, rank(READING, busy=False, state="D")])
    assert best(report) == ("job.slow-rank", "likely", (3,))
    assert report.findings[1].cause == "host.disk"


def test_a_spinning_gpu_rank_may_be_waiting_too_unless_nccl_says_otherwise(on_one_node):
    ranks = [*[rank(AT_LOSS)] * 3, rank(IN_FORWARD)]
    assert best(on_one_node(ranks)) == ("job.slow-rank", "possible", (3,))
    assert best(on_one_node(ranks, ras=[ras_text(50, 3)] * 2)) == ("job.slow-rank", "likely", (3,))


def test_a_gpu_job_is_healthy_if_a_rank_gets_past_the_wait_or_the_counts_rise(on_one_node):
    assert on_one_node([rank(AT_LOSS), rank(AT_LOSS, IN_FORWARD)]).verdict == "healthy"
    assert on_one_node([rank(AT_LOSS)] * 2, ras=[ras_json({0: 5, 1: 5}), ras_json({0: 9, 1: 8})]).verdict == "healthy"


def test_gpu_ranks_that_all_stand_in_one_wait_decide_nothing_without_nccl(on_one_node):
    assert on_one_node([rank(AT_LOSS)] * 2).verdict == "inconclusive"
    stalled = on_one_node([rank(AT_LOSS)] * 2, ras=[ras_json({0: 5, 1: 5})] * 2)
    assert best(stalled) == ("net.link-failure", "possible", ())
    assert "CUDA graphs" in stalled.findings[0].explanation
    assert stalled.findings[0].next.command.endswith("--watch 60")


def test_a_running_gpu_job_in_which_only_one_rank_reads_the_loss(on_one_node):
    assert on_one_node([rank(AT_LOSS), rank(BACKWARD, IN_FORWARD)]).verdict == "healthy"
    assert on_one_node([rank(AT_LOSS), rank(BACKWARD)]).verdict == "inconclusive"


def test_keep_alive_messages_are_no_progress(on_one_node):
    ranks = [rank(IN_BARRIER), rank(READING, busy=False)]
    assert on_one_node(ranks, traffic=[traffic("10.0.0.1", moved=900)]).verdict == "problem"


def test_a_download_is_no_progress(on_one_node):
    ranks = [rank(READING, busy=False), rank(IN_BARRIER, busy=False)]
    report = on_one_node(ranks, backend="gloo", traffic=[traffic("192.0.2.9", moved=10**9)])
    assert best(report) == ("job.slow-rank", "likely", (0,))


def test_nccl_names_the_rank_that_leads_nowhere_even_without_stacks(on_one_node):
    counts = ras_json({0: 6, 1: 5}, {1: 9, 2: 8})
    assert best(on_one_node([rank()] * 3, ras=[counts] * 2)) == ("job.slow-rank", "likely", (2,))


@pytest.mark.parametrize("release", ["2.28.9", "2.29.7"])
@pytest.mark.parametrize("answered_at_first", [None, False, True])
def test_a_process_that_nccl_has_lost(on_one_node, release, answered_at_first):
    lost = ras_json({0: 5, 1: 5}, silent=[2], release=release)
    first = {None: [], False: [lost], True: [ras_json({0: 5, 1: 5, 2: 5}, release=release)]}[answered_at_first]
    assert best(on_one_node([rank(AT_LOSS)] * 3, ras=[*first, lost])) == ("job.peer-died", "possible", (2,))


def test_a_ras_report_that_was_not_understood_is_not_said_to_be_read(on_one_node):
    unread = on_one_node([rank(AT_LOSS)] * 2, ras=['{"jobs": []}'] * 2)
    assert unread.verdict == "inconclusive"
    assert "RAS" not in " ".join(unread.details.covered)
    assert unread.details.notes == ["NCCL's RAS answered, but its report could not be read."]
    assert "RAS" in on_one_node([rank(AT_LOSS)] * 2, ras=[ras_groups()] * 2).details.covered[0]


@pytest.mark.parametrize(
    "ranks",
    [
        [rank(RECEIVING), rank(IN_FORWARD, BACKWARD)],
        [rank(RECEIVING, IN_FORWARD), rank(IN_FORWARD, BACKWARD)],
        [rank(AT_LOSS), rank(REPLAYING, AT_LOSS)],
        [rank(REPLAYING, AT_LOSS)] * 2,
    ],
    ids=["a stage waits", "all stages move", "graphs, one at rest", "graphs"],
)
@pytest.mark.parametrize("report", [ras_json({0: 5, 1: 5}), ras_json({0: 6, 1: 5}), ras_text(50, 1)], ids=range(3))
def test_counts_that_stand_still_do_not_outweigh_stacks_that_move(on_one_node, ranks, report):
    judged = on_one_node(ranks, ras=[report] * 2)
    assert judged.verdict == "healthy"
    assert "CUDA graphs" in judged.details.notes[0]


def test_equal_counts_add_nothing_while_any_rank_moves(on_one_node):
    resting = [rank(AT_LOSS), rank(RECEIVING), rank(IN_FORWARD), rank(READING, busy=False)]
    for one, stacks in product(resting, combinations([AT_LOSS, IN_FORWARD, BACKWARD, READING], 2)):
        ranks = [one, rank(*stacks)]
        told, untold = on_one_node(ranks, ras=[ras_json({0: 5, 1: 5})] * 2), on_one_node(ranks)
        assert (told.verdict, told.findings) == (untold.verdict, untold.findings)


def test_an_even_split_of_the_counts_names_nobody_and_is_not_put_on_the_network(on_one_node):
    report = on_one_node([rank(AT_LOSS)] * 4, ras=[ras_groups((2, 50), (2, 49))] * 2)
    assert best(report) == ("job.slow-rank", "possible", ())
    assert "fewer collectives" in report.findings[0].title
    assert "does not tell which" in report.details.notes[0]


def test_a_thread_that_keeps_the_gil(on_one_node):
    locked = rank(IN_BARRIER, busy=False, holding_gil=[frame("match_all", 7, "/job/filter.py")])
    report = on_one_node([rank(IN_BARRIER), rank(IN_BARRIER), locked])
    assert best(report) == ("job.slow-rank", "likely", (2,))
    assert "match_all at filter.py:7, a thread that holds the GIL" in report.findings[0].title


def test_ranks_that_all_sleep_are_neither_healthy_nor_to_blame(on_one_node):
    report = on_one_node([rank(READING, busy=False)] * 2, backend="gloo")
    assert report.verdict == "inconclusive"
    assert "load_next_shard at data.py:41" in report.details.gaps[0]


def waiting_node(number, size=3, **more):
    waiting = watch([rank(IN_BARRIER, busy=False)], "gloo", addresses=[f"10.0.0.{number}"], **more)
    waiting["families"][0] |= {"world_size": size, "workers": [worker(0, "gloo") | {"rank": number - 1}]}
    return waiting


def test_a_stalled_connection_blames_both_ends_unless_a_third_node_decides(rulebook):
    watches = {
        "n1": waiting_node(1, traffic=[traffic("10.0.0.2", unanswered=1)]),
        "n2": waiting_node(2),
        "n3": waiting_node(3),
    }
    assert judge(rulebook, watches).findings[0].nodes == ("n1", "n2")
    assert judge(rulebook, watches, reached={"n3": {"n1": True, "n2": False}}).findings[0].nodes == ("n2",)
    assert judge(rulebook, watches, reached={"n1": {"n2": True}}).findings[0].cause == "net.mtu"
    del watches["n2"]
    lost = judge(rulebook, watches, unreachable=["n2"]).findings
    assert [(each.cause, each.confidence, each.nodes) for each in lost[:2]] == [
        ("net.link-failure", "possible", ("n2",)),
        ("job.peer-died", "possible", ("n2",)),
    ]


@pytest.mark.parametrize("cut_off", [("n3", "n4"), ("n2", "n4"), ("n4",), ("n1",)])
def test_a_partition_is_blamed_on_the_same_nodes_as_by_the_probe(rulebook, cut_off):
    probe = Cluster(4, gpus=0)
    address = {node: f"10.0.0.{node[1]}" for node in probe.nodes}
    reached = {a: {b: (a in cut_off) == (b in cut_off) for b in address if b != a} for a in address}

    def attempt(peer, works):
        dial = {"node": peer} if works else {"stopped": "connect", "error": "timeout"}
        return {"peer": peer, "address": address[peer], "port": 40000, "listening": True, "dial": dial}

    probe.results["pairs"] = {node: [attempt(*each) for each in peers.items()] for node, peers in reached.items()}
    probe.results["ports"] = {"firewalls": {}, "speeds": []}
    watches = {}
    for number, node in enumerate(address, 1):
        next_in_ring = f"n{number % 4 + 1}"
        sent = traffic(address[next_in_ring], unanswered=int(not reached[node][next_in_ring]))
        watches[node] = waiting_node(number, 4, traffic=[sent])
    assert judge(rulebook, watches, reached=reached).findings[0].nodes == cut_off
    assert probe.report(rulebook).findings[0].nodes == cut_off


def launcher(node_rank, *rows):
    return watch(families=[process_tree(node_rank=node_rank)], traffic=[traffic("10.0.0.1", is_store=True), *rows])


def test_waiting_launchers(rulebook):
    def cause(**watches):
        return judge(rulebook, watches).findings[0].cause

    assert cause(n1=launcher(0)) == "launch.missing-node"
    assert cause(n1=launcher(0), n2=launcher(0)) == "launch.rank-conflict"
    assert cause(n1=launcher(0), n2=launcher(1, traffic("10.0.0.1", is_store=True, dialling=29500))) == "net.firewall"
    assert cause(n1=launcher(0, traffic("10.0.0.7", is_store=True))) != "launch.missing-node"


def test_a_launcher_without_a_node_rank_is_no_duplicate(rulebook):
    report = judge(rulebook, {"n1": launcher(0), "n2": launcher(0), "n3": launcher(None)})
    assert (report.findings[0].cause, report.findings[0].nodes) == ("launch.rank-conflict", ("n1", "n2"))


ASLEEP, STOPPED = rank(READING, busy=False), rank(IN_BARRIER, state="T", busy=False)
WAITING, REDUCING = rank(IN_BARRIER), rank(collective("all_reduce", frame("train", 60)))
STARVED = rank([frame("_try_get_data", 1, "/env/site-packages/torch/utils/data/dataloader.py"), *READING], busy=False)
JOINING = rank(collective("init_process_group", frame("train", 5)))
LAST_IS_BEHIND = {"ras": [ras_json({0: 6, 1: 6, 2: 5})] * 2}
FOURTH_IS_GONE = {"families": [process_tree(workers=map(worker, range(3)), world_size=4, local_size=4)]}
CUT = {"traffic": [traffic("10.0.0.2", unanswered=1)]}
CONNECTING = {"traffic": [traffic("10.0.0.2", dialling=40000)]}


@pytest.mark.parametrize(
    ("ranks", "more", "seen", "causes", "culprits"),
    [
        ([WAITING, STOPPED, ASLEEP], CUT, "stopped link-cut rank-elsewhere", "job.slow-rank", (1,)),
        ([WAITING, WAITING, STOPPED], LAST_IS_BEHIND, "stopped ras-behind", "job.slow-rank", (2,)),
        ([WAITING, WAITING, ASLEEP], CUT, "link-cut rank-elsewhere", "net.link-failure", ()),
        ([WAITING, WAITING, REDUCING], CUT, "link-cut different-waits", "net.link-failure", ()),
        ([WAITING] * 3, CUT, "link-cut same-wait", "net.link-failure", ()),
        (
            [WAITING, WAITING, ASLEEP],
            FOURTH_IS_GONE,
            "rank-gone rank-elsewhere",
            "job.peer-died job.uneven-inputs",
            (3,),
        ),
        ([WAITING, WAITING, REDUCING], FOURTH_IS_GONE, "rank-gone", "job.peer-died job.uneven-inputs", (3,)),
        ([WAITING, WAITING, STARVED], LAST_IS_BEHIND, "loader-stuck rank-elsewhere ras-behind", "job.dataloader", (2,)),
        ([REDUCING, WAITING, WAITING], LAST_IS_BEHIND, "ras-behind different-waits", "job.slow-rank", (2,)),
        ([JOINING] * 3, CONNECTING, "no-answer no-meeting same-wait", "net.firewall launch.wrong-master-address", ()),
    ],
)
def test_all_that_is_seen_is_a_signal_and_the_rules_drop_the_consequences(
    rulebook, ranks, more, seen, causes, culprits
):
    watches = {"n1": watch(ranks, **more), "n2": watch(families=[], addresses=["10.0.0.2"])}
    assert {signal.name for signal in analyze_hang(measured(watches)).signals} == {f"hang.{n}" for n in seen.split()}
    report = judge(rulebook, watches)
    assert [finding.cause for finding in report.findings] == causes.split()
    assert report.findings[0].ranks == culprits
    assert [state.ranks for state in report.details.rank_states if state.culprit] == [culprits] * bool(culprits)


def test_the_rank_table_follows_a_sites_rule_that_prefers_another_signal(tmp_path):
    (tmp_path / "site.yaml").write_text("extends: gpu.hardware\nproved_by: [{signal: hang.ras-behind}]")
    ranks = [WAITING, REDUCING, WAITING, ASLEEP]
    ras = [ras_json({0: 6, 1: 6, 2: 5, 3: 6})] * 2
    report = judge(load_rules([tmp_path]), {"n1": watch(ranks, ras=ras)})
    assert best(report) == ("gpu.hardware", "confirmed", (2,))
    assert [state.ranks for state in report.details.rank_states if state.culprit] == [(2,)]


def test_a_rank_without_a_process_is_gone_even_if_it_is_not_the_culprit(on_one_node):
    details = on_one_node([WAITING, WAITING, STOPPED], **FOURTH_IS_GONE).details
    assert details.rank_states[-1] == RankState((3,), "gone")
    assert details.notes == []


@pytest.mark.parametrize(
    ("lines", "odd"), [((1, 1, 2), (2,)), ((1, 1, 2, 3), (2, 3)), ((1, 1, 2, 2), ()), ((1, 1, 2, 3, 4), ())]
)
def test_ranks_in_other_collectives_are_blamed_only_if_half_agree(on_one_node, lines, odd):
    report = on_one_node([rank(collective("barrier", frame("train", line))) for line in lines])
    assert best(report) == ("job.collective-mismatch", "possible", odd)


def test_advice_is_added_to_gaps_and_notes(rulebook, on_one_node):
    details = on_one_node([rank(busy=False)] * 2, obstacle="no-ptrace", obstacle_message="not permitted").details
    assert details.notes[0].startswith("No Python stacks from node1: not permitted. Run this as root")
    assert (
        on_one_node([ASLEEP] * 2)
        .details.gaps[0]
        .endswith("data.py:41. Use --watch SECONDS to look for longer than a step takes.")
    )
    fourth_is_elsewhere = [process_tree(workers=map(worker, range(3)), world_size=4, local_size=3)]
    undecided, unseen = on_one_node([ASLEEP] * 3, families=fourth_is_elsewhere).details.gaps
    assert undecided.endswith("data.py:41.")
    assert unseen.startswith("Not seen: rank 3. Name all of the job's nodes")
    other_user, no_job = judge(
        rulebook, {"n1": watch(families=[]), "n2": watch(families=[])}, hidden={"n1": 1}
    ).details.gaps
    assert other_user == "A job runs on n1 as another user. Run this as that user, or as root."
    assert no_job.startswith("No training job was found on n2. If it has ended, give its log")


SCRIPT = ast.parse("""
for epoch in epochs:
    for batch in batches:
        reduce()  # 4
        if rank == 0:
            reduce()  # 6
    barrier()  # 7
    if rank == 0:
        for batch in checks:
            reduce()  # 10
    barrier()  # 11
while more:
    reduce()  # 13
save()  # 14
""")


@pytest.mark.parametrize(
    ("inside", "beyond", "expected"),
    [(4, 7, "loop"), (13, 14, "last-loop"), (6, 7, "unclear"), (10, 11, None), (4, 6, None), (7, 4, None)],
)
def test_leaving_a_loop_is_told_from_taking_a_branch(inside, beyond, expected):
    def stack(line):
        return Stack((Frame("<module>", "train.py", line),), (describe_line(SCRIPT, line),))

    assert divergence(stack(inside), stack(beyond)) == expected


def found(**families):
    return {node: {"families": listed, "hidden": 0} for node, listed in families.items()}


def test_one_job_may_spell_its_master_differently_and_two_may_share_a_port():
    def part(number, master):
        return [process_tree(workers=[worker(number)], master_addr=master, world_size=2)]

    assert len(group_jobs(found(a=part(0, "localhost"), b=part(1, "a")))) == 1
    jobs = group_jobs(found(a=part(0, "a"), b=part(1, "a"), c=part(0, "c"), d=part(1, "c")))
    assert [[node for node, _ in job] for job in jobs] == [["a", "b"], ["c", "d"]]
    with pytest.raises(InputError, match=r"2 jobs are running.*--pid a:1 .*--pid c:1 "):
        choose_job(jobs, "100")
    assert choose_job(jobs, "d:101") == jobs[1]


@pytest.mark.parametrize("options", [{"pid": "train"}, {"pid": "n1:"}, {"seconds": 0}, {"seconds": float("nan")}])
def test_wrong_options(options):
    with pytest.raises(InputError):
        HangOptions(**options)


def test_damaged_measurements(rulebook):
    with pytest.raises(InputError, match="damaged"):
        judge(rulebook, {"n1": watch(looks=3)})
