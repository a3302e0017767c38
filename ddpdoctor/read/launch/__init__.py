"""Reads launch commands, configs, manifests and scripts, whether they are files of their own or pasted in text."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ddpdoctor.read.document import Document

if TYPE_CHECKING:
    from ddpdoctor.read.launch.items import LaunchItem

__all__ = ["LaunchItem", "read_launches"]

# A log shows its launch at the top, and no launch file is longer.
MAX_LINES = 20_000
VARIABLE_WORDS = (
    *("ulimit -", "export "),
    *("_IFNAME=", "NCCL_ALGO=", "NCCL_PROTO=", "_DISABLE=", "_DEBUG=", "CUDA_VISIBLE_DEVICES="),
)
COMMAND_WORDS = (
    *("torchrun ", "torchrun\n", "torch.distributed.run ", "torch.distributed.launch ", "deepspeed "),
    *("accelerate launch", "accelerate-launch", "#SBATCH", "srun ", "docker run", "podman run"),
    *("sglang.launch_server ", "sglang serve ", "vllm serve "),
    *("llamafactory-cli ", "lmf train", "swift sft", "swift pt ", "swift rlhf", "NNODES=", "axolotl train"),
    *("trl sft ", "trl dpo ", "trl grpo ", "trl kto ", "trl rloo ", "trl reward "),
    *("$ python", "RANK="),
    *VARIABLE_WORDS,
)
NODE_FILE = re.compile(  # host-abcdef-1 is how a redacted bundle names a node
    r"(?<![a-z])((?:node|host|host-[a-z0-9]{6}|machine|server|worker)[-_]?\d{1,5})\.(?:sh|ya?ml)$"
)
SCRIPT_WORDS = ("environ[", "environ.update", ".spawn(", "start_processes(", "init_process_group(", "devices=")


def read_launches(document: Document) -> list[LaunchItem]:
    """The launch items in a text. To keep start-up fast, a parser is imported only if its keywords are present."""
    named = NODE_FILE.search(document.name)
    document = replace(document, lines=document.lines[:MAX_LINES], node=document.node or (named[1] if named else None))
    whole = "\n".join([line.text for line in document.lines])
    items: list[LaunchItem] = []
    if "apiVersion:" in whole:
        from ddpdoctor.read.launch.manifests import read_manifests

        items, taken = read_manifests(document)
        document.lines = [line for index, line in enumerate(document.lines) if index not in taken]
    if " slots" in whole or "\tslots" in whole:
        from ddpdoctor.read.launch.hostfile import read_hostfile

        items += filter(None, [read_hostfile(document)])
    # A command in a Python file is an example in its help, not what was run.
    if any(word in whole for word in COMMAND_WORDS) and not document.name.endswith(".py"):
        from ddpdoctor.read.launch.text import find_commands

        items += find_commands(document)
    if "with launch configs" in whole:
        from ddpdoctor.read.launch.text import find_logged_launches

        items += find_logged_launches(document)
    if "run sh: `" in whole or "Multi-node training enabled" in whole:
        from ddpdoctor.read.launch.front_ends import find_logged

        items += find_logged(document)
    if "num_machines" in whole or "distributed_type" in whole:
        from ddpdoctor.read.launch.text import find_configs

        items += find_configs(document)
    if any(word in whole for word in SCRIPT_WORDS):
        from ddpdoctor.read.launch.script import read_script

        items += filter(None, [read_script(document)])
    return items
