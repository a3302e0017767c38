"""A real agent, whose answers are damaged on their way."""

import json

import pytest

from ddpdoctor import pipeline
from ddpdoctor.agent import protocol
from ddpdoctor.checks.measure import ProbeOptions, measure
from ddpdoctor.cluster.launchers.local import LocalLauncher
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.read.evidence import Evidence


class DamagingLink:
    def __init__(self, link, operation, damage):
        self._link, self._operation, self._damage = link, operation, damage
        self._answers = protocol.AnswerReader()
        self._id = protocol.HELLO if operation == "hello" else None
        self.close = link.close

    def send(self, line):
        request = protocol.decode_request(line, "")
        if request and request["operation"] == self._operation:
            self._id = request["id"]
        self._link.send(line)

    async def receive(self):
        while line := await self._link.receive():
            if answer := self._answers.feed(line):
                answer = self._damage(answer) if answer["id"] == self._id else answer
                body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
                return protocol.FRAME_MARK + b" " + body + b".\n"
        return b""


class DamagingLauncher(LocalLauncher):
    def __init__(self, operation, damage):
        super().__init__(NodeOptions(master_addr="127.0.0.1"))
        self.nodes, self._damaged = ["good", "bad"], (operation, damage)

    async def connect(self, node, command):
        link = await super().connect(node, command)
        return DamagingLink(link, *self._damaged) if node == "bad" else link


DAMAGE = {
    "cut short": lambda answer: json.dumps(answer).encode()[:-9],
    "nested too deeply": lambda answer: b"[" * 100_000,
    "no value": lambda answer: {"id": answer["id"]},
    "another type": lambda answer: answer | {"value": [1]},
    "a field is missing": lambda answer: answer | {"value": dict(list(answer["value"].items())[1:])},
    "an unknown failure": lambda answer: answer | {"failure": "tired", "message": 3},
}


def assert_only_the_bad_node_is_unchecked(rulebook, operation, damage):
    measured = measure(DamagingLauncher(operation, damage), ProbeOptions(only=["env"]))
    report = pipeline.judge(Evidence(measurements=[measured]), rulebook)
    (finding,) = [finding for finding in report.findings if finding.cause == "probe.unreachable"]
    assert (report.verdict, list(finding.nodes)) == ("inconclusive", ["bad"])
    assert "was damaged" in measured["unreachable"]["bad"]
    assert list(measured["results"]["env"]) == ["good"]


@pytest.mark.parametrize("operation", ["hello", "survey.collect", "variables.collect"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_answer_costs_only_its_node(rulebook, operation, damage):
    assert_only_the_bad_node_is_unchecked(rulebook, operation, DAMAGE[damage])


def test_an_address_that_is_none_costs_only_its_node(rulebook):
    def damage(answer):
        answer["value"]["interfaces"][0]["addresses"] = ["127.0.#.1/8"]
        return answer

    assert_only_the_bad_node_is_unchecked(rulebook, "survey.collect", damage)
