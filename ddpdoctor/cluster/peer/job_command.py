"""Reads the rendezvous config from the command given to `ddpdoctor run`, and executes that command."""

from __future__ import annotations

import hashlib
import os
import re
import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer.config import DEFAULT_PORT, RendezvousConfig, find_config, side_port
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import check_host_name
from ddpdoctor.network.peer_record import MAX_SIZE, Command, parse_launch
from ddpdoctor.read.launch import accelerate, torchrun
from ddpdoctor.read.launch.commands import GRAMMARS, parse_command, recognise
from ddpdoctor.read.launch.items import Launch, Setting
from ddpdoctor.read.launch.options import read_options
from ddpdoctor.read.launch.values import split_endpoint

MAX_CONFIG_BYTES = 1 << 20
UNCHECKED = "so the nodes are neither waited for nor checked"


class NothingToWaitFor(Exception):
    """The command needs no other `ddpdoctor run`. The message says why, if that is worth saying."""


def config_of(argv: Sequence[str], env: Mapping[str, str]) -> RendezvousConfig:
    """From the launcher's flags, or for any other command from the variables that peer mode knows."""
    command = _command_without_secrets(argv, env)
    launch = parse_launch(command) if command else None
    config = _config_of_launch(launch, command, env) if launch else _guess_config(argv, env)
    if config.max_size == 1 and not config.rank:
        raise NothingToWaitFor
    arguments = argv[len(command["argv"]) - (command["argv"][-1] == "...") if command else 1 :]
    # Two bytes tell jobs apart, and give away nothing of a password among the arguments.
    return replace(config, arguments_checksum=hashlib.sha256(os.fsencode("\0".join(arguments))).hexdigest()[:4])


def exec_command(argv: Sequence[str]) -> NoReturn:
    """Replaces this process, after restoring the signals that Python ignores, which the command would inherit."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(argv[0], list(argv))


def _guess_config(argv: Sequence[str], env: Mapping[str, str]) -> RendezvousConfig:
    """The command may not use these variables at all, so no fault in them is a reason to refuse it."""
    try:
        config = find_config(NodeOptions(), env)
    except InputError as error:
        raise NothingToWaitFor(f"the job is started unchecked: {error}") from None
    if config is None:
        raise NothingToWaitFor(
            f"cannot tell the job's size and master from {argv[0]!r}, {UNCHECKED}: "
            "run torchrun or `accelerate launch` directly, or set NNODES, NODE_RANK and MASTER_ADDR"
        )
    return replace(config, script=next((word for word in argv if word.endswith((".py", ".sh"))), argv[0]))


def _command_without_secrets(argv: Sequence[str], env: Mapping[str, str]) -> Command | None:
    presets = {f"PET_{name.upper()}": value for name, value in torchrun.presets(env).items()}
    launch = parse_command(argv, presets)
    if launch is None or launch.launcher == "python":
        return None
    start = (recognise(argv) or ("", 0))[1]
    kept = len(argv) - len(read_options(argv, start, GRAMMARS[launch.launcher]).rest[1:])
    path = Path(accelerate.config_path(launch, env)).expanduser() if launch.launcher == "accelerate" else None
    lines = _config_lines(path) if path else []
    return Command(
        argv=[word.encode(errors="replace").decode() for word in argv[:kept]] + ["..."] * (kept < len(argv)),
        env=presets,
        config_file=str(path) if lines else None,
        config=lines,
    )


def _config_lines(path: Path) -> list[str]:
    """A file that cannot be read is for accelerate to complain of."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            entries = map(accelerate.config_entry, file.read(MAX_CONFIG_BYTES).replace(",", "\n").splitlines())
    except OSError:
        return []
    return [f"{key}: {value}" for key, value in filter(None, entries)]


def _config_of_launch(launch: Launch, command: Command | None, env: Mapping[str, str]) -> RendezvousConfig:
    size_flag = launch.name_of("size")
    if size_flag not in launch.flags and not launch.node_rank:
        raise NothingToWaitFor
    if launch.rendezvous not in ("static", "c10d"):
        how = f"meet through {launch.rendezvous}" if launch.rendezvous else "are started by this one command"
        raise NothingToWaitFor(f"the nodes {how}, so they are neither waited for nor checked")
    if launch.rendezvous == "c10d" and launch.rdzv_conf.get("store_type", "").lower() == "file":
        raise NothingToWaitFor(f"the rendezvous is in a file, {UNCHECKED}")
    least, most = (launch.min_nodes, launch.max_nodes) if size_flag in launch.flags else (1, 1)
    if least is None or most is None or not least <= most <= MAX_SIZE:
        given = f"{launch.spelled(size_flag)} is {launch.flags[size_flag][:40]!r}"
        if re.fullmatch(r"[\d\s:_+-]*\d[\d\s:_+-]*", launch.flags[size_flag][:100]):  # for the launcher to judge
            raise NothingToWaitFor(f"{given}, which is no size from 1 to {MAX_SIZE}, {UNCHECKED}")
        raise InputError(f"{given}, which is no number of nodes")
    if (launch.standalone and least == 1) or (most == 1 and not launch.place):
        raise NothingToWaitFor
    rank = None if launch.rendezvous == "c10d" else _checked(launch, "rank", launch.node_rank, 0, MAX_SIZE)
    port = _checked(launch, "port", launch.master_port, DEFAULT_PORT, 65535)
    claim = launch.rdzv_conf.get("is_host", "").lower()
    is_host = claim in ("1", "true", "t", "yes", "y") if claim else None
    return RendezvousConfig(
        least, most, rank, _address(launch), port, side_port(port, env), is_host=is_host, command=command
    )


def _checked(launch: Launch, setting: Setting, value: int | None, default: int, most: int) -> int:
    name = launch.name_of(setting)
    if value is None and name not in launch.flags:
        return default
    if value is None or not 0 <= value <= most:
        what = {"rank": "node rank", "port": "port"}[setting]
        raise InputError(f"{launch.spelled(name)} is {launch.flags.get(name)!r}, which gives no {what}")
    return value


def _address(launch: Launch) -> str:
    """The parser of launch files leaves out names that look like placeholders. In a real command they are meant."""
    name = launch.name_of("addr")
    given = launch.flags.get(name, "127.0.0.1")
    written = split_endpoint(given)[0] if name == "rdzv_endpoint" else given
    if not (launch.master_addr or written):
        raise InputError(f"{launch.spelled(name)} is {given!r}, which names no host")
    return check_host_name(launch.master_addr or written.strip("[]"))
