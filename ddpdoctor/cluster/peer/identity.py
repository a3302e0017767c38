"""Tells the nodes of one job from those of another that were given the same master.

Little is the same on all nodes of every job: they may run different scripts, as different users, in separate Slurm
jobs. So most marks only raise a doubt, and a node in doubt is turned away only if it does not fit the job either.
"""

from __future__ import annotations

import hmac
import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Literal, NamedTuple

from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import RendezvousConfig
from ddpdoctor.network.peer_record import RENDEZVOUS_ID, parse_launch

JOB_VARIABLE = "DDPDOCTOR_JOB"
DIGEST_BYTES = 16


class Mark(NamedTuple):
    value: str
    decisive: bool = False  # a node with another value cannot be part of this job


class Difference(NamedTuple):
    name: str
    decisive: bool


class JobIdentity:
    """The marks are named as messages name them. One that either node lacks says nothing."""

    def __init__(self, config: RendezvousConfig, env: Mapping[str, str]) -> None:
        launch = parse_launch(config.command) if config.command else None
        launchers_id = launch.rdzv_id if launch else env.get("TORCHELASTIC_RUN_ID") if config.under_torchrun else None
        script = launch.script if launch else config.script
        marks = {
            JOB_VARIABLE: Mark(env.get(JOB_VARIABLE, ""), decisive=True),
            # It prefixes the launchers' keys in the store, under a static rendezvous too.
            RENDEZVOUS_ID: Mark(launchers_id, decisive=True) if launchers_id else Mark(env.get("PET_RDZV_ID", "")),
            "Slurm job": Mark(env.get("SLURM_JOB_ID", ""), _starts_whole_job("srun", config, env)),
            "mpirun": Mark(env.get("PMIX_NAMESPACE", ""), _starts_whole_job("mpirun", config, env)),
            "PBS job": Mark(env.get("PBS_JOBID", "")),
            "LSF job": Mark(env.get("LSB_JOBID", "")),
            "SageMaker job": Mark(env.get("TRAINING_JOB_NAME", "")),
            "script": Mark(PurePath(script or "").name),
            "user": Mark(str(os.getuid())),
        }
        self._marks = {name: mark for name, mark in marks.items() if mark.value}

    def digests(self, salt: bytes) -> dict[str, wire.Digest]:
        return {
            name: wire.Digest(hmac.digest(salt, os.fsencode(mark.value), "sha256")[:DIGEST_BYTES], mark.decisive)
            for name, mark in self._marks.items()
        }

    def compare(self, theirs: Mapping[str, wire.Digest], salt: bytes) -> Difference | None:
        """The weightiest mark in which another node differs."""
        own = self.digests(salt)
        shared = [name for name in own if name in theirs]
        if JOB_VARIABLE in shared:  # the user's word replaces our guesses, but not torchrun's rule
            shared = [name for name in shared if name in (JOB_VARIABLE, RENDEZVOUS_ID)]
        differences = [
            Difference(name, own[name].decisive or theirs[name].decisive)
            for name in shared
            if own[name].value != theirs[name].value
        ]
        return max(differences, key=lambda each: each.decisive, default=None)


def _starts_whole_job(starter: Literal["srun", "mpirun"], config: RendezvousConfig, env: Mapping[str, str]) -> bool:
    """Whether it started as many tasks as the job has places, which leaves none for a node from elsewhere."""
    tasks = env.get("SLURM_STEP_NUM_TASKS" if starter == "srun" else "OMPI_COMM_WORLD_SIZE")
    is_heterogeneous = "SLURM_HET_SIZE" in env  # each of its components has a job id
    return tasks == str(config.max_size) and not is_heterogeneous
