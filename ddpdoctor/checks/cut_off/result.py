"""What is saved of the nodes that were cut off."""

from __future__ import annotations

from typing import TypedDict

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.read.measurements import validate


class CutOff(TypedDict):
    interface: str | None
    seen: str  # in words


def cut_off_nodes(measurements: Measurements) -> dict[str, CutOff]:
    return validate(measurements["results"].get("cut_off", {}), dict[str, CutOff], "the nodes cut off")
