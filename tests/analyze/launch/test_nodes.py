"""The comparison of the nodes' commands, as far as the findings."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analyze.launch.texts import STUCK, TRAINED, analyze, c10d, faults, findings, on_nodes, static

CONFIG = (
    "compute_environment: LOCAL_MACHINE\nmachine_rank: {}\nmain_process_ip: {}\nnum_machines: 2\nnum_processes: 4\n"
)


def workers(*ranks, size=3):
    return "\n".join(
        f"node{index}$ MASTER_ADDR=node0 MASTER_PORT=1234 WORLD_SIZE={size} RANK={rank} python train.py"
        for index, rank in enumerate(ranks)
    )


CERTAIN = [
    (static("", "--node-rank=0"), "rank-conflict", ["node1"]),
    (static("", "", "--node-rank=1"), "rank-conflict", ["node2"]),
    (static("", "--node-rank=2", ""), "rank-conflict", ["node1"]),
    (static("--node-rank=1", ""), "rank-conflict", ["node0"]),
    (on_nodes("", "", shared="--nnodes=2 --rdzv-endpoint=node0:29400"), "rank-conflict", ["node1"]),
    (static("--node-rank=1", "--node-rank=2"), "rank-conflict", []),
    (static("", "--node-rank=2"), "rank-conflict", ["node1"]),
    (workers(0, 1, 1), "rank-conflict", ["node2"]),
    (workers(0, 1, 3), "rank-conflict", ["node2"]),
    (static("--nnodes=3", ""), "missing-node", []),
    (static("", "", "--nnodes=2"), "missing-node", ["node2"]),
    (static("", "--master-addr=127.0.0.1"), "wrong-master-address", ["node1"]),
    (static("--master-addr=localhost", "--master-addr=localhost"), "wrong-master-address", []),
    (on_nodes("", "--node-rank=1", shared="--nnodes=2"), "wrong-master-address", []),
    (static("", "--master-addr=node1"), "wrong-master-address", ["node1"]),
    (static("", "", "--master-addr=node1"), "wrong-master-address", ["node2"]),
    (static("--master-addr=node1", "--master-addr=node1"), "wrong-master-address", []),
    (static("", "--master-port=29501"), "wrong-master-address", ["node1"]),
    (static("--master-port=29501", "", ""), "wrong-master-address", ["node0"]),
    (c10d("", "--rdzv-endpoint=localhost"), "wrong-master-address", ["node1"]),
    (c10d("", "--rdzv-id=8"), "rendezvous-config", []),
    (c10d("", "--rdzv-id=8", ""), "rendezvous-config", ["node1"]),
    (static("--rdzv-id=a", "--rdzv-id=b"), "rendezvous-config", []),
    (c10d("", "--rdzv-endpoint=node1"), "rendezvous-config", []),
    (c10d("", "--rdzv-endpoint=node0:29401"), "rendezvous-config", ["node1"]),
    (static("", "", "--rdzv-backend=c10d --rdzv-endpoint=node0"), "rendezvous-config", ["node2"]),
    (static("--rdzv-backend=c10d", "--rdzv-backend=c10d"), "rendezvous-config", []),
    (c10d("--standalone", "--standalone"), "rendezvous-config", []),
    (c10d("--rdzv-conf=is_host=0", ""), "rendezvous-config", ["node0"]),
    (static("--rdzv-endpoint=node0", "--rdzv-endpoint=node0"), "bad-arguments", []),
]


@pytest.mark.parametrize("log", [(), STUCK])
@pytest.mark.parametrize(("text", "cause", "culprits"), CERTAIN)
def test_what_must_break_is_confirmed(rulebook, text, cause, culprits, log):
    found = findings(rulebook, text, log=log)
    assert (found[0].cause, found[0].confidence, list(found[0].nodes)) == (f"launch.{cause}", "confirmed", culprits)
    assert found[0].evidence[0].source == "commands.txt"
    assert found[0].fixes
    assert [finding.cause for finding in found[1:] if finding.confidence != "possible"] == []


@pytest.mark.parametrize(("text", "cause", "culprits"), CERTAIN)
def test_commands_are_not_blamed_for_a_job_that_trained(rulebook, text, cause, culprits):
    assert findings(rulebook, text, log=TRAINED) == []


@pytest.mark.parametrize("text", [text for text, _, _ in CERTAIN if "python" not in text])
def test_the_corrected_commands_have_no_fault(text):
    [signal] = faults(text).values()
    if "corrected" not in signal.values:
        assert signal.name in ("launch.backends-disagree", "launch.host-refuses")
        return
    commands = dict(line.split("$ ") for line in text.splitlines())
    for line in signal.values["corrected"].splitlines():
        command, _, node = line.partition("  # on ")
        commands |= dict.fromkeys([node] if node else signal.values["corrected_nodes"], command)
    assert faults("\n".join(f"{node}$ {command}" for node, command in commands.items())) == {}


DOUBTFUL = [
    (static("--master-addr=203.0.113.9", "--master-addr=203.0.113.9"), "wrong-master-address"),
    (static("--master-addr=10.0.0.1", "--master-addr=10.0.1.1"), "wrong-master-address"),
    (static("--nnodes=3", "--nnodes=3"), "missing-node"),
    (workers(0, 1), "missing-node"),
    (CONFIG.format(0, "10.0.0.1") + "and on the other:\n" + CONFIG.format(0, "10.0.0.1"), "rank-conflict"),
    (CONFIG.format(0, "203.0.113.9") + CONFIG.format(1, "203.0.113.9"), "wrong-master-address"),
    ("torchrun --nnodes=2 --master-addr=a t.py\n" * 2, "rank-conflict"),
    ("torchrun --nnodes=2 --node-rank=1 --master-addr=localhost t.py", "wrong-master-address"),
    ("torchrun --nnodes=2 --rdzv-backend=c10d t.py", "rendezvous-config"),
    ("torchrun --nproc-per-node=2 t.py --local_rank 0", "rank-conflict"),
    ("torchrun t.py --nnodes=2", "bad-arguments"),
]


@pytest.mark.parametrize(("text", "cause"), DOUBTFUL)
def test_what_merely_could_break_needs_a_failure(rulebook, text, cause):
    assert [(each.cause, each.severity) for each in findings(rulebook, text)] == [(f"launch.{cause}", "warning")]
    first, *others = findings(rulebook, text, log=STUCK)
    assert (first.cause, first.severity) == (f"launch.{cause}", "error")
    assert first.confidence != "confirmed"
    assert all(other.severity == "error" for other in others)


@pytest.mark.parametrize(
    "text",
    [
        static("", "--nproc-per-node=4", "--master-addr=NODE0.cluster.example"),
        c10d("--rdzv-endpoint=localhost", "", "--node-rank=0"),
        c10d("--rdzv-endpoint=head --rdzv-conf=is_host=1", "--rdzv-endpoint=head"),
        workers(0, 1, 2).replace("MASTER_ADDR=node0", "MASTER_ADDR=localhost", 1),
        on_nodes("--standalone", "--standalone"),
        static("", "") + "\n" + static("", ""),
        static("", "--node-rank=0") + "\nnode1$ torchrun --nnodes=2 --node-rank=1 --master-addr=node0 train.py",
        "a$ torchrun --nnodes=2 --node-rank=0 t.py\na$ torchrun --nnodes=2 --node-rank=1 t.py",
        "torchrun --nnodes=2 --node-rank=1 --master-addr=head train.py",
        "torchrun --nnodes=$N --node-rank=$R --master-addr=$A --master-port=$P train.py",
        "torchrun --nnodes=2 --master-addr=a t.py\nI tried\ntorchrun --nnodes=2 --master-addr=b --master-port=1 t.py",
        "for R in 0 1; do\n ssh n$R torchrun --nnodes=2 --node-rank=$R --master-addr=n0 t.py &\ndone",
        CONFIG.format(0, "head") + "a$ accelerate launch --machine_rank 0 t.py\n".replace("a$", "head$"),
        CONFIG.format(0, "a") + "a$ accelerate launch t.py\nb$ accelerate launch t.py",
        "deepspeed --num_nodes 4 --master_addr head --hostfile hosts train.py",
    ],
)
def test_sound_launches_have_no_fault(text):
    assert set(faults(text)) <= {"too-few"}
    assert all(signal.values["shown"] == 1 for signal in faults(text).values())


@given(st.integers(2, 12), st.integers(1, 8), st.randoms())
def test_any_order_of_a_sound_job_gives_its_ranks(nodes, procs, random):
    lines = static(*[f"--nproc-per-node={procs}"] * nodes).splitlines()
    random.shuffle(lines)
    analysis = analyze("\n".join(lines))
    assert analysis.signals == []
    assert analysis.job.node_of_rank == {rank: f"node{rank // procs}" for rank in range(nodes * procs)}
    assert (analysis.job.world_size, analysis.job.master_node) == (nodes * procs, "node0")


def test_uneven_nodes_give_their_ranks_and_a_difference():
    analysis = analyze(static("--nproc-per-node=1", ""))
    assert analysis.job.node_of_rank == {0: "node0", 1: "node1", 2: "node1"}
    [difference] = analysis.details.differences
    assert (difference.name, difference.nodes_by_value) == ("--nproc-per-node", {"1": ("node0",), "2": ("node1",)})


def test_c10d_does_not_say_which_node_has_which_rank():
    assert analyze(c10d("--node-rank=0", "--node-rank=1")).job.node_of_rank == {}


def test_a_node_with_a_log_is_not_missing():
    assert faults(static("--nnodes=3", "--nnodes=3"), nodes_with_logs=["node0", "node2"]) == {}


def test_a_trace_of_the_same_command_is_not_another_node():
    command = "torchrun --nnodes=2 --master-addr=head train.py"
    assert faults(command, {"job.log": f"+ {command}"}) == {}


@pytest.mark.parametrize(
    ("flags", "name", "corrected"),
    [
        ("--nnodes=1:2", "elastic-no-restarts", "--max-restarts=3"),
        ("--rdzv-conf join_timeout=9 --rdzv-conf=read_timeout=8", "conf-repeated", "=join_timeout=9,read_timeout=8"),
        ("--rdzv-conf=timeout=99", "timeout-ignored", "--rdzv-conf=join_timeout=99,read_timeout=99"),
    ],
)
def test_flags_that_miss_their_purpose_are_warnings(rulebook, flags, name, corrected):
    assert list(faults(c10d(flags, flags))) == [name]
    [finding] = findings(rulebook, c10d(flags, flags))
    assert finding.severity == "warning"
    assert corrected in finding.fixes[0].command


def test_a_corrected_command_keeps_the_users_text_inert(rulebook):
    text = static("", "--node-rank=0").replace("train.py", "train.py '; touch x' '$(id)'")
    command = findings(rulebook, text)[0].fixes[0].command
    assert command.endswith(" train.py '; touch x' '$(id)'")
    assert "--node-rank=1" in shlex.split(command)


def test_loopback_interface(rulebook):
    text = static("", "").replace("node1$ ", "node1$ NCCL_SOCKET_IFNAME=lo ")
    [finding] = findings(rulebook, text)
    assert (finding.cause, finding.confidence, finding.nodes) == ("net.wrong-interface", "confirmed", ("node1",))
    assert faults("NCCL_SOCKET_IFNAME=lo torchrun --nproc-per-node=2 train.py") == {}
    assert faults(text.replace("=lo", "=^lo,docker0")) == {}
    assert [each.severity for each in findings(rulebook, text.replace("NCCL", "GLOO"))] == ["warning"]


def test_more_workers_than_visible_gpus():
    assert list(faults("CUDA_VISIBLE_DEVICES=0,1 torchrun --nproc-per-node=4 t.py")) == ["too-few-gpus"]
    assert faults("CUDA_VISIBLE_DEVICES=0,1 torchrun --nproc-per-node=2 t.py") == {}


def test_accelerate_total_of_processes():
    [signal] = faults(CONFIG.format(0, "head").replace("processes: 4", "processes: 1")).values()
    assert (signal.values["corrected"], signal.quotes[0].line) == ("num_processes: 2", 5)


def test_commands_vouch_for_the_launch_only_when_all_nodes_ran_them():
    assert list(faults(static("", ""), nodes_with_logs=["node0", "node1"])) == ["consistent"]
    assert faults(static("", ""), nodes_with_logs=["node0"]) == {}
    assert faults(static("", "--master-port=$PORT"), nodes_with_logs=["node0", "node1"]) == {}


def test_a_setting_that_all_nodes_need(rulebook):
    debug = "TORCH_DISTRIBUTED_DEBUG=DETAIL torchrun"
    assert findings(rulebook, static("", "").replace("torchrun", debug)) == []
    [finding] = findings(rulebook, static("", "").replace("torchrun", debug, 1))
    assert (finding.cause, finding.severity, finding.nodes) == ("host.nccl-config", "warning", ("node0",))


def test_a_master_whose_name_is_no_nodes(rulebook):
    def first(name, failure):
        return findings(rulebook, c10d(*[f"--rdzv-endpoint={name}"] * 2), log=(*STUCK, failure))[0].cause

    assert first("head", "store.connect-failed") == "launch.rendezvous-config"
    assert first("nod0", "store.name-unknown") == "launch.wrong-master-address"
    assert first("head", "store.name-unknown") == "net.name-resolution"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MASTER_ADDR=10.0.0.1 torchrun --nnodes=2 --node-rank=1 t.py", "launch.wrong-master-address"),
        ("torchrun --nnodes=2 --master-addr=10.0.0.1 --rdzv-backend=c10d t.py", "launch.rendezvous-config"),
    ],
)
def test_an_address_that_torchrun_ignores(rulebook, text, cause):
    [finding] = findings(rulebook, text)
    assert (finding.cause, finding.severity, finding.confidence) == (cause, "error", "likely")
    assert "=10.0.0.1" in finding.fixes[0].command


def test_prose_tells_two_nodes_from_one_command_shown_twice():
    block = "On machine {} I run:\n```bash\nexport A=1\ntorchrun --nnodes=2 --master-addr=head t.py\n```\n"
    assert faults(block.format(1) + block.format(2))["duplicate-rank"].values["told_apart"]
    assert not faults(block.format(1) * 2)["duplicate-rank"].values["told_apart"]


def test_commands_are_not_blamed_for_a_failure_long_after_the_start(rulebook):
    found = findings(rulebook, static("", "--node-rank=0"), log=("job.has-log", "job.failed", "watchdog.timeout"))
    assert "launch.rank-conflict" not in [finding.cause for finding in found]


def test_half_of_the_launches_outvote_two_that_differ_from_each_other():
    signal = faults(c10d("", "--rdzv-id=8", "", "--rdzv-id=9"))["ids-disagree"]
    assert signal.culprit_nodes == ("node1", "node3")


def test_half_of_the_launches_do_not_outvote_the_true_number_of_nodes():
    signal = faults(static("--nnodes=2", "--nnodes=2", "--nnodes=4", "--nnodes=3"))["sizes-disagree"]
    assert (signal.values["size"], signal.culprit_nodes) == ("4", ("node0", "node1", "node3"))


@pytest.mark.parametrize("workers", ["0", "-1", "5000", "99999999", "9" * 5000])
def test_a_number_of_workers_that_no_node_can_run(rulebook, workers):
    text = static(*[f"--nproc-per-node={workers}"] * 2)
    [found] = findings(rulebook, text)
    assert (found.cause, found.severity) == ("launch.bad-arguments", "error")
    assert "--nproc-per-node=gpu" in found.fixes[0].command
    assert analyze(text).job.world_size is None
    assert [each.severity for each in findings(rulebook, text, log=TRAINED)] == ["warning"]
