"""Saved measurements, however they were damaged, give a report or a refusal that names the file."""

import functools
import json
import operator
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddpdoctor import pipeline
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.evidence import Evidence
from ddpdoctor.report import render
from tests.checks.collective.simulated import run_trials, unless
from tests.checks.composed import Cluster
from tests.checks.rdma.simulated import Fabric
from tests.explaining import explain

TESTS = Path(__file__).parents[1]
REMOVE = object()
# Mostly of the right type, since the others are refused before they are judged.
WRONG_VALUES = {
    str: ["", "n1", "n9", "::1"],
    int: [-1, 0, 10**12, 10**400],
    float: [-1.0, 0.0, 1e308, float("inf"), float("nan")],
    bool: [False, True],
    list: [[], REMOVE],
    dict: [{}, REMOVE],
    type(None): [0, "", REMOVE],
}


def network(state):
    return json.loads((TESTS / "checks" / f"{state}.json").read_text())


def hang():
    with zipfile.ZipFile(TESTS / "bundle/saved/format-1/hang.zip") as bundle:
        return json.loads(bundle.read("ddpdoctor-bundle/inputs/measurements.json"))


def failed_nccl():
    cluster = Cluster(2, rdma=True)
    run_trials(cluster, unless({"NCCL_P2P_DISABLE": "1"}))
    return cluster.record


def dead_rdma_port():
    cluster = Fabric(2)
    cluster.kill("n2", "mlx5_0")
    return cluster.measure().record


def damages(data, path=()):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield from (((*path, key), wrong) for wrong in [*WRONG_VALUES[type(value)], None])
        if isinstance(value, dict | list):
            yield from damages(value, (*path, key))


def damaged(measurements, path, value):
    copy = json.loads(json.dumps(measurements))
    container = functools.reduce(operator.getitem, path[:-1], copy)
    if value is REMOVE:
        del container[path[-1]]
    else:
        container[path[-1]] = value
    return copy


@pytest.fixture(scope="module")
def explain_saved(rulebook, tmp_path_factory):
    file = tmp_path_factory.mktemp("measurements") / "saved.json"

    def run(measurements):
        file.write_text(json.dumps(measurements))
        return explain(rulebook, file)

    return run


@pytest.mark.parametrize("measure", [functools.partial(network, "blocked"), hang, failed_nccl, dead_rdma_port])
def test_any_damage_gives_a_report_or_a_refusal(explain_saved, measure):
    whole = json.loads(json.dumps(measure()))
    assert explain_saved(whole).verdict == "problem"

    @settings(max_examples=100)
    @given(st.sampled_from([(path, value) for path, value in damages(whole) if path != ("ddpdoctor",)]))
    def check(damage):
        try:
            report = explain_saved(damaged(whole, *damage))
        except InputError as error:
            assert "saved.json" in str(error)
        else:
            assert json.loads(render(report, "json"), parse_constant=pytest.fail)["verdict"] == report.verdict
            assert report.verdict.upper() in render(report, "terminal")

    check()


def test_a_node_that_is_not_listed(explain_saved):
    with pytest.raises(InputError, match=r"saved\.json are damaged: their list of nodes lacks n2$"):
        explain_saved(damaged(network("healthy"), ["nodes", 1], REMOVE))


@pytest.mark.parametrize("part", [("results", "survey", "n3"), ("results", "mtu")])
def test_a_part_that_is_missing_is_not_healthy(explain_saved, part):
    assert explain_saved(network("healthy")).verdict == "healthy"
    report = explain_saved(damaged(network("healthy"), part, REMOVE))
    assert report.verdict == "inconclusive"
    assert any(gap.endswith(f"saved.json are damaged: nothing on {part[-1]}.") for gap in report.details.gaps)


def test_parts_that_contradict_each_other_are_a_bug_only_if_just_measured(explain_saved, rulebook):
    measurements = damaged(Cluster(2).record, ["agents"], {})
    with pytest.raises(InputError, match=r"saved\.json seem damaged: their parts do not fit together"):
        explain_saved(measurements)
    with pytest.raises(KeyError):
        pipeline.judge(Evidence(measurements=[measurements]), rulebook)
