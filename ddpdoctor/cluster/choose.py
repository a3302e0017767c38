"""Decides which nodes are meant, and which launcher reaches them: by the flags, then by the environment."""

from __future__ import annotations

import shutil
from collections.abc import Collection, Sequence

from ddpdoctor.cluster.hostfile import read_hostfile
from ddpdoctor.cluster.launchers.base import Launcher
from ddpdoctor.cluster.launchers.local import LocalLauncher
from ddpdoctor.cluster.launchers.slurm.jobs import JOB_ID
from ddpdoctor.cluster.launchers.slurm.launcher import own_job, slurm_launcher
from ddpdoctor.cluster.launchers.ssh import SshLauncher
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import expand_hosts

NO_NODES = (
    "No nodes were named, so only this machine was checked. Name them with --hosts 'node[0-3]', --hostfile FILE or "
    "--job ID, or run this inside a Slurm allocation."
)
NO_SRUN = (
    "This is a Slurm job, but srun is not installed here, so only this machine was checked. Run the command outside "
    "the container, or start it on every node with srun."
)

# The options that each launcher takes, beyond those that all do.
OWN_OPTIONS = {
    "ssh": ("hosts", "hostfile"),
    "slurm": ("hosts", "hostfile", "job", "srun"),
    "kubernetes": ("job", "selector", "namespace", "context", "kubeconfig", "container", "max_pods"),
    "peer": ("hosts", "hostfile", "nnodes", "node_rank"),
}


def choose_launcher(
    options: NodeOptions, purpose: str = "probe", allowed: Collection[str] = (), ports: Sequence[int] = ()
) -> Launcher:
    """In peer mode, only nodes with one `purpose` join, and the leader may ask only for `allowed` and `ports`."""
    name = launcher_by_flags(options)
    hosts = _named_hosts(options)
    if name == "ssh":
        if hosts is None:
            raise InputError("--launcher ssh needs the nodes: name them with --hosts or --hostfile")
        return SshLauncher(hosts, options)
    if name == "kubernetes":
        from ddpdoctor.cluster.launchers.kubernetes import KubernetesLauncher

        return KubernetesLauncher(options)
    if name == "slurm" or (name is None and options.all_nodes and own_job() and shutil.which("srun")):
        return slurm_launcher(options, hosts, purpose)
    if name == "peer" or options.all_nodes:
        from ddpdoctor.cluster.peer.launcher import peer_launcher

        if (peers := peer_launcher(options, hosts, purpose, allowed, ports)) is not None:
            return peers
    launcher = LocalLauncher(options)
    if options.all_nodes:
        launcher.gaps.append(NO_SRUN if own_job() else NO_NODES)
    return launcher


def launcher_by_flags(options: NodeOptions) -> str | None:
    """The launcher that the flags name or imply, if they do."""
    known = dict.fromkeys(option for own in OWN_OPTIONS.values() for option in own)
    given = [option for option in known if getattr(options, option) is not None]
    if len({"hosts", "hostfile", "job", "selector"}.intersection(given)) > 1:
        raise InputError("give only one of --hosts, --hostfile, --job and --selector")
    if options.launcher is not None and options.launcher not in OWN_OPTIONS:
        raise InputError(f"--launcher takes {', '.join(OWN_OPTIONS)}, not {options.launcher!r}")
    if options.launcher is None and not given:
        return None
    if options.launcher is None and given == ["job"]:
        return "slurm" if JOB_ID.fullmatch(options.job or "") else "kubernetes"
    for name in [options.launcher] if options.launcher else OWN_OPTIONS:
        if set(given) <= set(OWN_OPTIONS[name]):
            return name
    if options.launcher is None:
        raise InputError(f"no launcher takes {' together with '.join(map(_flag, given))}")
    stray = next(option for option in given if option not in OWN_OPTIONS[options.launcher])
    raise InputError(f"--launcher {options.launcher} does not take {_flag(stray)}")


def _named_hosts(options: NodeOptions) -> list[str] | None:
    if options.hostfile is not None:
        return read_hostfile(options.hostfile)
    return None if options.hosts is None else expand_hosts(options.hosts)


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")
