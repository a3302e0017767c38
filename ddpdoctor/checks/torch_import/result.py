"""How `import torch` went on each node, as it is saved."""

from __future__ import annotations

from typing import TypedDict

from ddpdoctor.agent.torch_import import Cuda, Torch
from ddpdoctor.network.network import Network
from ddpdoctor.read.measurements import validate


class Import(TypedDict):
    torch: Torch | None
    cuda: Cuda | None  # None unless torch is built for GPUs; in earlier releases, also without their device files
    failure: str | None  # raised, died, stalled; or no fault of torch's: timeout (still at work), error
    message: str
    output: str


def imports_of(network: Network) -> dict[str, Import]:
    """Without lost nodes, whose import may have failed because their file system went with their network."""
    imports = validate(network.measurements["results"].get("torch", {}), dict[str, Import], "the import of torch")
    return {node: record for node, record in imports.items() if node not in network.lost}


def can_run(record: Import | None) -> bool:
    return record is not None and record["torch"] is not None and record["torch"]["distributed"]
