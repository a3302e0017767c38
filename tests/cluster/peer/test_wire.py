"""The control connection, over socket pairs."""

import asyncio
import json
import socket
import struct
import time

import pytest

from ddpdoctor.agent import protocol
from ddpdoctor.checks.registry import PROBE_OPERATIONS
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.budget import Budget
from ddpdoctor.cluster.peer.follower import AgentRelay, Overworked
from ddpdoctor.cluster.peer.reach import Reach


class Pair:
    """A leader and a follower. `raw` writes to the follower as someone on the path could."""

    async def open(self, leaders_secret=b"", followers_secret=b""):
        ends = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        self.leader, self.follower = (wire.Channel(*end) for end in ends)
        self.raw, self.tap = ends[0][1], ends[1][0]
        opening = self.leader.open_as_leader(leaders_secret), self.follower.open_as_follower(followers_secret)
        self.refusal, _ = await asyncio.gather(*opening, return_exceptions=True)


def converse(dialogue, **secrets):
    async def main():
        pair = Pair()
        await pair.open(**secrets)
        try:
            return await dialogue(pair)
        finally:
            pair.leader.close()
            pair.follower.close()

    return asyncio.run(main())


def relay(pair):
    return AgentRelay(pair.follower, NodeOptions(), PROBE_OPERATIONS, [], Reach("secret", [], [], 2), Budget(2))


def test_both_sides_notice_another_secret():
    async def dialogue(pair):
        assert isinstance(pair.refusal, wire.WrongSignature)
        await pair.follower.receive()

    with pytest.raises(wire.WrongSignature):
        converse(dialogue, followers_secret=b"other")


def test_a_message_cannot_be_replayed():
    async def dialogue(pair):
        pair.leader.send(wire.Waiting("once"))
        pair.raw.write(2 * await pair.tap.read(1000))
        assert await pair.follower.receive() == wire.Waiting("once")
        await pair.follower.receive()

    with pytest.raises(wire.WrongSignature):
        converse(dialogue, leaders_secret=b"same", followers_secret=b"same")


def test_a_huge_message_is_refused_before_it_is_read():
    async def dialogue(pair):
        pair.raw.write(struct.pack("!I32s", 1 << 31, b""))
        await pair.follower.receive()

    with pytest.raises(wire.ChannelError, match="too large"):
        converse(dialogue)


def test_an_exit_status_out_of_range_is_refused():
    async def dialogue(pair):
        pair.leader.send(wire.End(256, []))
        await pair.follower.receive()

    with pytest.raises(wire.ChannelError, match="not understood"):
        converse(dialogue)


def test_a_follower_runs_what_is_permitted_and_nothing_else(tmp_path):
    async def dialogue(pair):
        serving = asyncio.create_task(relay(pair).serve(time.monotonic() + 100, 100, print))
        pair.leader.send(wire.Start([]))
        calls = {
            "system.output_of": {"argv": ["touch", str(tmp_path / "ran")], "timeout": 5},
            "echo.release": {"ports": []},
        }
        for number, (operation, arguments) in enumerate(calls.items(), 1):
            request = {
                "id": number,
                "operation": operation,
                "arguments": arguments,
                "timeout": 5,
                "child": None,
                "env": {},
            }
            pair.leader.send(wire.Line(b"n1 " + json.dumps(request).encode() + b"\n"))
        answers, reader = {}, protocol.AnswerReader()
        while not {1, 2} <= answers.keys():
            message = await pair.leader.receive()
            if isinstance(message, wire.Line) and (answer := reader.feed(message.data)):
                answers[answer["id"]] = answer
        pair.leader.send(wire.End(3, []))
        return answers, await serving

    answers, end = converse(dialogue)
    assert "refused" in answers[1]["message"]
    assert not (tmp_path / "ran").exists()
    assert answers[2] == {"id": 2, "value": None}
    assert end.status == 3


@pytest.mark.parametrize(
    ("seconds", "messages", "why"),
    [
        ((0.2, 100), [], "kept waiting"),
        ((100, 0.2), [wire.Start([])], "did not end the checks"),
        ((100, 100), [wire.Start([]), *[wire.Line(b"n1 {}")] * 101], "not permitted"),
    ],
)
def test_a_leader_cannot_keep_a_follower(seconds, messages, why):
    async def dialogue(pair):
        serving = asyncio.create_task(relay(pair).serve(time.monotonic() + seconds[0], seconds[1], print))
        for message in messages:
            pair.leader.send(message)
        while not serving.done():
            pair.leader.send(wire.Heartbeat())
            await asyncio.sleep(0.05)
        await serving

    with pytest.raises(Overworked, match=why):
        converse(dialogue)


def test_a_follower_shows_the_latest_count_and_none_once_the_wait_is_over():
    async def dialogue(pair):
        shown = []
        for message in (wire.Waiting("2 of 3"), wire.Heartbeat(), wire.Waiting(""), wire.Heartbeat(), wire.End(0, [])):
            pair.leader.send(message)
        await relay(pair).serve(time.monotonic() + 100, 100, shown.append)
        return shown

    assert converse(dialogue) == ["2 of 3", "2 of 3"]
