"""`ddpdoctor hang` on real jobs whose ranks are in no variable, have exited, or have not started."""

import sys
from pathlib import Path

import pytest

from tests.checks.hang.test_in_lab import answer, title, without_py_spy
from tests.lab import Lab
from tests.lab.host import wait_until

pytestmark = pytest.mark.lab

SPAWNED = Path(__file__).with_name("spawned.py")
NO_TRACING = ("--exec-prefix", f"{sys.executable} {SPAWNED.with_name('no_tracing.py')}")
MASTER = {"MASTER_ADDR": "n1", "MASTER_PORT": "29600"}


def start(lab, *arguments, variables=lambda node_rank: {}):
    size = len(lab.nodes)
    nodes = ["--nodes", size, "--master", "n1"] if size > 1 else []
    job = [
        node.start([sys.executable, SPAWNED, *arguments, *nodes, "--node-rank", number], variables(str(number)))
        for number, node in enumerate(lab.nodes)
    ]
    wait_until(lambda: any("settled" in part.output or not part.running for part in job), 250)
    assert any("settled" in part.output for part in job), [part.output for part in job]


def start_hang(lab, *arguments, seconds=1):
    return lab.start_ddpdoctor(
        "hang", "--all-nodes", "--hosts", lab.names, "--watch", seconds, "--format", "json", *arguments
    )


def with_and_without_tracing(lab):
    return [run.wait() for run in [start_hang(lab, *more) for more in ((), NO_TRACING)]]


def test_spawned_ranks_among_a_manager_a_resource_tracker_and_loader_workers():
    with Lab(1) as lab:
        start(lab, "spawn", "sleep", 1, "--helpers")
        lab.wait_until_blocked(1)
        traced, untraced = with_and_without_tracing(lab)
        assert answer(traced) == ("job.slow-rank", "likely", ["n1"], [1])
        assert title(traced).startswith("1 rank waits in all_reduce")
        assert answer(untraced) == ("job.slow-rank", "possible", ["n1"], [1])


def test_ranks_that_a_script_deals_out_to_the_nodes_in_turn_are_read_from_torch_or_left_unknown():
    with Lab(2) as lab:
        start(lab, "fork", "sleep", 1, "--interleave", variables=lambda node: {"RANK": node, "WORLD_SIZE": "2"})
        lab.wait_until_blocked(3)
        without_py_spy(lab)
        traced, untraced = with_and_without_tracing(lab)
        assert answer(traced) == ("job.slow-rank", "possible", ["n2"], [1])
        assert answer(untraced) == ("job.slow-rank", "possible", ["n2"], [])
        assert title(untraced) == "3 ranks wait; local rank 0 on n2 is asleep"


def test_a_spawned_rank_has_exited_and_left_a_helper():
    with Lab(1) as lab:
        start(lab, "fork", "exit", 1, "--procs", 3)
        lab.wait_until_blocked(2)
        for result in with_and_without_tracing(lab):
            assert answer(result) == ("job.peer-died", "likely", ["n1"], [1])
            assert title(result).endswith("rank 1 on n1 has exited")


def test_lightnings_first_process_on_a_second_node_with_a_rank_variable_that_counts_nodes():
    with Lab(2) as lab:
        start(lab, "fabric-ddp", "sleep", 2, variables=lambda node: MASTER | {"NODE_RANK": node, "RANK": node})
        lab.wait_until_blocked(3)
        traced, untraced = with_and_without_tracing(lab)
        assert answer(traced) == ("job.slow-rank", "likely", ["n2"], [2])
        assert answer(untraced) == ("job.slow-rank", "possible", ["n2"], [2])


def test_a_rank_that_has_not_loaded_torch_has_not_exited():
    script = "import os, time\nif os.environ['RANK'] == '1': time.sleep(3600)\n"
    script += "import torch.distributed\ntorch.distributed.init_process_group('gloo')\n"
    with Lab(2) as lab:
        (lab.folder / "late.py").write_text(script)
        for rank, node in enumerate(lab.nodes):
            node.start([sys.executable, "late.py"], MASTER | {"RANK": str(rank), "WORLD_SIZE": "2"})
        wait_until(lambda: lab["n1"].run("ss -Htn dport = :29600").stdout, 250)
        result = start_hang(lab).wait()
        assert answer(result)[2:] == (["n2"], [1])
        assert title(result).endswith("rank 1 on n2 is at late.py:2")


def test_a_job_that_ends_while_it_is_watched_is_not_watched_any_longer():
    with Lab(1) as lab:
        start(lab, "fork", "none", 0)
        finishes = lab.folder / "py-spy"
        finishes.write_text(f"#!/bin/sh\ntouch {lab.folder}/finish\nexit 1\n")
        finishes.chmod(0o755)
        result = start_hang(lab, "--env", f"DDPDOCTOR_PY_SPY={finishes}", seconds=60).wait(250)
        assert (result.status, result.report["findings"]) == (3, [])
        assert result.report["gaps"][0].startswith("The job ended while it was watched: ranks 0-1 on n1 have exited")
        assert "for 60 s" not in result.stdout
