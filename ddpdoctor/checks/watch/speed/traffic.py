"""What one node's TCP counters say by themselves."""

from __future__ import annotations

from typing import NamedTuple

from ddpdoctor.read.record.speed import NodeSpeed

BULK_BYTES = 1 << 20  # in a step: gradients, and not messages about them
# A small message is acknowledged up to 40 ms late, so that its connection seems busy. A long round trip is real.
LEAST_BYTES, LONG_ROUND_TRIP = 1 << 16, 0.002
BUSY_SHARE = 0.2
MINOR_SHARE = 0.1  # of the node's largest flow


class Sent(NamedTuple):
    bytes_a_step: float
    busy_share: float  # of the time
    rate: float  # bytes a second, while there is something to send
    round_trip: float

    @property
    def is_busy(self) -> bool:
        return self.busy_share >= BUSY_SHARE and (
            self.bytes_a_step >= LEAST_BYTES or self.round_trip >= LONG_ROUND_TRIP
        )


def sent_by(node: NodeSpeed | None) -> dict[str, Sent]:
    """By the receiver's address."""
    if not node or not node.steps or not node.microseconds:
        return {}
    largest = max((flow.sent for flow in node.flows), default=0)
    return {
        flow.peer: Sent(
            flow.sent / node.steps,
            min(flow.busy / node.microseconds, 1),
            flow.sent / max(flow.busy, 1000) * 1e6,  # the kernel counts in ticks of 1 ms or more
            flow.round_trip / 1e6,
        )
        for flow in node.flows
        if flow.sent > MINOR_SHARE * largest
    }
