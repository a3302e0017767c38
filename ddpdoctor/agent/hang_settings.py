"""What a process was told at its start, in its variables or a launcher's flags."""

from __future__ import annotations

import re

from .system import environment, read_text

RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
SIZE_VARIABLES = ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS")
STATIC_PORT, _C10D_PORT = 29500, 29400


def launcher_flags(pid: int) -> dict[str, str]:
    """Only the few that a process tree has leave the node: the rest may hold secrets."""
    words = read_text(f"/proc/{pid}/cmdline").split("\0")
    flags = {name[4:].lower(): value for name, value in environment(pid).items() if name.startswith("PET_")}
    for word, following in zip(words, [*words[1:], ""]):
        if word.endswith(".py") and not word.startswith("-"):
            break
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            flags[name.replace("-", "_")] = value if equals else following
    return flags


def is_static(flags: dict[str, str]) -> bool:
    return flags.get("rdzv_backend", "static") == "static"


def endpoint(flags: dict[str, str]) -> tuple[str | None, int | None]:
    given = re.fullmatch(r"\[?(.*?)\]?(?::(\d+))?", flags.get("rdzv_endpoint", ""))
    if given and (given[1] or not is_static(flags)):
        return given[1] or None, number(given[2]) or _C10D_PORT
    return flags.get("master_addr", flags.get("main_process_ip")), first_number(
        flags, ("master_port", "main_process_port")
    )


def is_like_lightning_child(variables: dict[str, str]) -> bool:
    """Lightning's first process on a node starts the others with these, and passes on any rank that it was given."""
    return (
        bool(number(variables.get("LOCAL_RANK")))
        and {"NODE_RANK", "WORLD_SIZE", "MASTER_PORT"} <= variables.keys()
        and "TORCHELASTIC_RUN_ID" not in variables
        and variables["LOCAL_RANK"] not in map(variables.get, ("SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK"))
    )


def first_number(variables: dict[str, str], names: tuple[str, ...]) -> int | None:
    return next((number(variables[name]) for name in names if name in variables), None)


def number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 8 else None
