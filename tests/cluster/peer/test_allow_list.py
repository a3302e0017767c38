import json
import re
import sys
import types
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ddpdoctor.checks
from ddpdoctor.agent import operations
from ddpdoctor.checks.registry import HANG_OPERATIONS, PROBE_OPERATIONS, RUN_OPERATIONS
from ddpdoctor.cluster.agents import agent_function
from ddpdoctor.cluster.command import agent_sources
from ddpdoctor.cluster.peer.allow_list import BOUNDED_TYPES, AllowList, Refused, parameter_types

TOKEN = "0" * 32
ALLOWED = {"probe": PROBE_OPERATIONS, "run": RUN_OPERATIONS, "hang": HANG_OPERATIONS, "toy": ["toy.operation"]}
TARGET = {"address": "10.9.0.1", "port": 1, "expect": "agent"}
GROUP = {"name": "gloo-1", "backend": "gloo", "address": "10.9.0.1", "port": 1, "size": 2, "seconds": 5}
GROUP |= {"most_bytes": 1 << 20, "purpose": "all"}
SIDE = {
    "tool": "ib_write_bw",
    "device": "mlx5_0",
    "device_port": 1,
    "duration": 1,
    "ipv6": False,
    "options": {"gid": 3},
}


def check(operation, arguments, purpose="probe", hosts=("n1", "10.9.0.1", "fe80::1"), **others):
    request = {"id": 1, "operation": operation, "arguments": arguments, "timeout": 5, "child": None, "env": {}} | others
    return AllowList(ALLOWED[purpose], hosts).check(json.dumps(request).encode())


def dial(address):
    return {"token": TOKEN, "targets": [{"address": address, "port": 1, "expect": "agent"}]}


@pytest.mark.parametrize("address", ["10.9.0.1", "fe80::1%eth0"])
def test_a_peer_may_be_dialled(address):
    assert check("dial.dial", dial(address))["arguments"] == dial(address)


@pytest.mark.parametrize(
    ("operation", "arguments", "others"),
    [
        ("system.output_of", {"argv": ["id"], "timeout": 1}, {}),
        ("system.read_text", {"path": "notes.txt"}, {}),
        ("dial.dial", dial("10.9.0.77"), {}),
        ("dial.dial", dial("n1"), {}),
        ("dial.dial", dial("10.9.0.1") | {"token": "GET /"}, {}),
        ("dial.dial", dial("10.9.0.1") | {"more": 1}, {}),
        ("dial.dial", dial("10.9.0.1"), {"child": "torch"}),
        ("dial.dial", dial("10.9.0.1"), {"timeout": 1e300}),
        ("hostnames.resolve", {"names": ["n1", "elsewhere.invalid"]}, {}),
        ("speed.measure", {"token": TOKEN, "targets": [["10.9.0.77", 1]], "size": 1, "seconds": 1}, {}),
        ("speed.measure", {"token": TOKEN, "targets": [["10.9.0.1", 1]], "size": 1 << 40, "seconds": 1}, {}),
        ("torch_import.load", {}, {"child": "torch", "env": {"LD_PRELOAD": "x.so"}}),
        ("torch_import.load", {}, {"child": "torch", "purpose": "run"}),
        ("ranks.start", {"count": 10000}, {"child": "torch"}),
        ("ranks.start", {"group": GROUP | {"backend": "mpi"}}, {"child": "torch"}),
        ("ranks.start", {"group": GROUP | {"name": "../x"}}, {"child": "torch"}),
        ("ranks.start", {"group": {"name": "x"}}, {"child": "torch"}),
        ("ranks.stop", {}, {}),
        ("dial.dial", {"targets": [TARGET | {"more": 1}]}, {}),
        ("dial.dial", {"targets": [TARGET | {"payload": 1 << 30}]}, {}),
        ("dial.dial", {"targets": [TARGET | {"payload": None}]}, {}),
        ("dial.dial", {"targets": [{"port": 1, "expect": "agent"}]}, {}),
        ("dial.dial", {"targets": [TARGET] * 4097}, {}),
        ("echo.release", {"ports": [1] * 1025}, {}),
        ("speed.measure", {"targets": [["10.9.0.1", 1]] * 65}, {}),
        ("speed.measure", {"seconds": 11}, {}),
        ("packets.stop", {"ports": []}, {"child": "packets", "env": {"XDG_DATA_HOME": "/dev/null/none"}}),
        ("transfers.listen", {"sides": [SIDE]}, {"purpose": "run"}),
        ("transfers.listen", {"sides": [SIDE | {"tool": "sh"}]}, {}),
        ("transfers.listen", {"sides": [SIDE | {"device": "a b"}]}, {}),
        ("transfers.listen", {"sides": [SIDE | {"duration": 3600}]}, {}),
        ("transfers.listen", {"sides": [SIDE | {"options": {"out_json_file": 1}}]}, {}),
        ("transfers.send", {"targets": [{"side": SIDE, "address": "10.9.0.77", "port": 1}]}, {}),
        ("hang_jobs.find", {}, {}),
        ("survey.collect", {}, {"purpose": "hang"}),
        ("server.echo", {}, {}),
    ],
)
def test_all_else_is_refused(operation, arguments, others):
    with pytest.raises(Refused) as refusal:
        check(operation, arguments, **others)
    assert refusal.value.request == 1


def test_a_group_of_ranks_may_be_started():
    arguments = {"group": GROUP, "first_rank": 0, "count": 8}
    assert check("ranks.start", arguments, child="torch")["arguments"] == arguments


def test_a_transfer_to_a_peer_may_be_started():
    arguments = {"targets": [{"side": SIDE, "address": "10.9.0.1", "port": 1}], "seconds": 15}
    assert check("transfers.send", arguments)["arguments"] == arguments


def test_before_a_job_the_rdma_ports_may_be_read_as_the_interfaces_check_does():
    assert check("rdma.collect", {}, purpose="run")["operation"] == "rdma.collect"


def test_a_leader_cannot_pass_a_metadata_service_off_as_a_peer():
    from ddpdoctor.cluster.peer.allow_list import METADATA_SERVICES

    for address in (str(network[-1]) for network in METADATA_SERVICES):
        with pytest.raises(Refused, match="not an address to connect to"):
            check("dial.dial", dial(address), hosts=[address])


@given(st.binary(max_size=60))
def test_noise_is_refused(body):
    with pytest.raises(Refused):
        AllowList(PROBE_OPERATIONS, []).check(body)


def test_the_registry_lists_exactly_the_operations_that_the_checks_call():
    sources = [path for path in Path(ddpdoctor.checks.__file__).parent.rglob("*.py") if path.name != "registry.py"]
    named = {name for path in sources for name in re.findall(r'"(\w+\.\w+)"', path.read_text())}
    modules = agent_sources(None)
    called = {name for name in named if name.partition(".")[0] in modules and agent_function(name)}
    assert called | {"server.ping"} == PROBE_OPERATIONS | HANG_OPERATIONS


@pytest.mark.parametrize("operation", sorted(PROBE_OPERATIONS | HANG_OPERATIONS))
def test_every_parameter_of_an_operation_is_bounded(operation):
    function = agent_function(operation)
    assert tuple(parameter_types(function)) == function.__code__.co_varnames[: function.__code__.co_argcount]


def test_each_of_the_agents_argument_types_has_bounds():
    aliases = re.findall(r"^(\w\w+) = ", Path(operations.__file__).read_text(), re.MULTILINE)
    assert {*aliases, "bool"} == BOUNDED_TYPES.keys()


@pytest.mark.parametrize(
    "parameter",
    ["x", "x: str", "x: int", "x: list", "x: list[str]", "x: Word | str", "x: Loose", "x: dict[Word, Word]", "**x"],
)
def test_an_operation_with_an_unbounded_parameter_is_refused(monkeypatch, parameter):
    toy = types.ModuleType("ddpdoctor.agent.toy")
    monkeypatch.setitem(sys.modules, toy.__name__, toy)
    head = "from __future__ import annotations\nfrom typing import TypedDict\nclass Loose(TypedDict): path: str\n"
    exec(f"{head}def operation(port: Port): ...", vars(toy))
    assert check("toy.operation", {"port": 1}, "toy")
    exec(f"{head}def operation(port: Port, {parameter}): ...", vars(toy))
    with pytest.raises(Refused, match="no bounded type"):
        check("toy.operation", {"port": 1}, "toy")
