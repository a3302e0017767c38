"""The exchange among a job's watchers: statuses, records and notices, and who leads. None of it is an operation."""

from ddpdoctor.watch.peers.exchange import Exchange
from ddpdoctor.watch.peers.messages import Notice, Speed, Status
from ddpdoctor.watch.peers.timing import Timing

__all__ = ["Exchange", "Notice", "Speed", "Status", "Timing"]
