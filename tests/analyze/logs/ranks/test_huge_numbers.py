"""A garbled number costs no more than any other."""

import tracemalloc

import pytest

from tests.analyze.logs.ranks.lines import KEY_ERROR, table, timeouts, traceback


@pytest.mark.parametrize(
    ("launch", "rank", "local_rank"),
    [("torchrun --nnodes 2 --nproc_per_node 999999 fit.py\n", 0, 0), ("", 5000, 5000), ("", 0, 5)],
)
def test_a_table_places_only_its_own_rank_on_a_node_that_cannot_be(launch, rank, local_rank, explain_text):
    report = explain_text(launch + traceback(KEY_ERROR) + table("gpu1", rank, local_rank, 1))
    assert report.job.node_of_rank == {rank: "gpu1"}


def test_srun_places_no_more_tasks_than_a_node_can_have(explain_text):
    tasks = ",".join(f"{first}-{first + 999}" for first in range(0, 20_000, 2000))
    report = explain_text(f"{traceback(KEY_ERROR)}srun: error: gpu1: tasks {tasks}: Exited with exit code 1\n")
    assert 0 < len(report.job.node_of_rank) <= 1024


def test_the_ranks_of_a_huge_world_are_not_listed(explain_text):
    def explained(nodes):
        return explain_text(f"torchrun --nnodes {nodes} --nproc_per_node 8 fit.py\n{timeouts([1, 2])}")

    usual = explained(16)  # loads the modules, too
    tracemalloc.start()
    try:
        huge = explained(250_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert huge.job.world_size == 2_000_000
    assert [each.ranks for each in huge.findings] == [each.ranks for each in usual.findings]
    assert peak < 10 << 20
