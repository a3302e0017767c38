"""A probe that a report advises must measure what the user's own probe did."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from ddpdoctor import pipeline
from ddpdoctor.cli.nodes import takes_nodes
from ddpdoctor.cluster.choose import launcher_by_flags
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.repeat import job_from_flags
from ddpdoctor.model import Job, Signal
from ddpdoctor.model.placeholders import fill_command, own_commands
from ddpdoctor.read.evidence import Evidence
from ddpdoctor.rulebook.engine import diagnose
from tests.checks.collective.simulated import STARTING, run_trials, unless
from tests.checks.composed import Cluster

IN_CONTAINER = NodeOptions(all_nodes=True, job="71", srun=("--container-image=a b.sqsh", "-p gpu"), python="/v/python")
IN_PODS = NodeOptions(all_nodes=True, job="train", namespace="ml")


def parsed(command):
    found = []
    app = typer.Typer()
    app.command()(takes_nodes(lambda nodes: found.append(nodes)))
    result = CliRunner().invoke(app, shlex.split(command)[2:])
    assert result.exit_code == 0, result.output
    return found[0]


@pytest.mark.parametrize(
    "options",
    [
        NodeOptions(),
        IN_CONTAINER,
        NodeOptions(all_nodes=True, hosts="n[1-4]", master_addr="n2", master_port=5, exec_prefix=". 'a b'/activate &&"),
        NodeOptions(all_nodes=True, hostfile=Path("my hosts"), env={"NCCL_IB_HCA": "^mlx5_1;$(x)", "NCCL_ALGO": ""}),
        NodeOptions(selector="a in (b)", namespace="ml", context="c", kubeconfig=Path("k"), container="t", max_pods=3),
        NodeOptions(all_nodes=True, launcher="peer", nnodes="2:4", timeout=2.5),
    ],
)
def test_the_printed_probe_has_the_users_flags(options):
    assert parsed(job_from_flags(options, "probe").probe_again) == options


def test_a_flag_that_a_rule_adds_replaces_the_users_own():
    options = NodeOptions(hosts="a,b", timeout=9, env={"NCCL_DEBUG": "a b"})
    values = own_commands(job_from_flags(options, "probe", ["--ports", "80", "--skip", "packets"]))
    assert fill_command("{{probe_again}} --only ports,packets --timeout 300 --env NCCL_ALGO=Ring", values) == (
        "ddpdoctor probe --hosts a,b --env 'NCCL_DEBUG=a b' --ports 80"
        " --only ports,packets --timeout 300 --env NCCL_ALGO=Ring"
    )


def test_each_peer_fills_in_its_own_rank():
    assert job_from_flags(NodeOptions(nnodes="2", node_rank=0), "probe").probe_again.endswith("--node-rank NODE_RANK")


def test_what_may_be_secret_is_left_for_the_user_to_fill_in(monkeypatch):
    monkeypatch.setenv("WANDB", "hunter2")
    variables = dict.fromkeys(["WANDB", "HF", "NCCL_AUTH_TOKEN"], "hunter2")
    options = NodeOptions(env=variables, exec_prefix="env HF_TOKEN=hunter2", srun=("--export=PASSWORD=hunter2",))
    assert job_from_flags(options, "probe").probe_flags == (
        "--exec-prefix COMMAND --srun=FLAG --env WANDB --env HF=VALUE --env NCCL_AUTH_TOKEN=VALUE"
    )


def test_a_probe_after_hang_enters_the_container_but_not_the_job_that_will_have_ended():
    job = Job(scheduler="slurm", nodes=["n1", "n2"])
    job.learn(job_from_flags(IN_CONTAINER, "hang"))
    commands = own_commands(job)
    expected = replace(IN_CONTAINER, job=None, hosts="n1,n2", launcher="slurm")
    assert parsed(commands["probe"]) == parsed(commands["probe_again"]) == expected
    wider = parsed(f"ddpdoctor probe --all-nodes --hosts n1,n2,n3 {commands['probe_flags']}")
    assert (launcher_by_flags(wider), wider.srun) == ("slurm", IN_CONTAINER.srun)


@pytest.mark.parametrize("options", [NodeOptions(), IN_CONTAINER], ids=["this machine", "a job's container"])
def test_the_longer_probe_of_a_slow_start_is_the_same_probe(rulebook, options):
    cluster = Cluster(1)
    run_trials(cluster, unless({"NCCL_P2P_DISABLE": "1"}, STARTING, node="n1"))
    report = pipeline.judge(Evidence(measurements=[cluster.record]), rulebook, asked=job_from_flags(options, "probe"))
    assert parsed(report.findings[0].next.command) == replace(options, timeout=300)


def test_a_job_of_one_pod_is_probed_through_kubernetes():
    job = Job(scheduler="kubernetes", nodes=["train-0"], min_nodes=1, max_nodes=1)
    job.learn(job_from_flags(IN_PODS, "hang"))
    assert parsed(own_commands(job)["probe"]) == replace(IN_PODS, job="JOB", launcher="kubernetes")


def test_another_master_address_is_tried_in_the_same_pods(rulebook):
    job = Job(scheduler="kubernetes", nodes=["train-0", "train-1"])
    job.learn(job_from_flags(replace(IN_PODS, master_addr="10.0.0.9"), "probe"))
    signal = Signal("probe.master-nobodys", (), values={"address": "10.0.0.1", "port": 29500, "sure": False})
    findings, _ = diagnose([signal], job, rulebook)
    assert parsed(findings[0].next.command) == replace(IN_PODS, master_addr="10.0.0.1", master_port=29500)
