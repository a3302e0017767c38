"""Tells the nodes of one job from those of another that were given the same master.

Little is the same on all nodes of every job: they may run different scripts, as different users, in separate Slurm
jobs. So most marks only raise a doubt, and a node in doubt is turned away only if it does not fit the job either.
Marks keep accidents apart. They can be guessed, so they are no replacement for a secret.
"""

from __future__ import annotations

import hmac
import os
from collections.abc import Mapping
from enum import IntEnum
from pathlib import PurePath
from typing import Literal, NamedTuple

from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import RendezvousConfig
from ddpdoctor.network.peer_record import RENDEZVOUS_ID, parse_launch

JOB_VARIABLE = "DDPDOCTOR_JOB"
DIGEST_BYTES = 16

Digests = Mapping[str, wire.Digest]


class Weight(IntEnum):
    """What it means if two nodes differ in a mark."""

    WEAK = 0  # the nodes of one job often do
    STRONG = 1  # they seldom do
    DECISIVE = 2  # they cannot be one job


class Mark(NamedTuple):
    value: str
    weight: Weight = Weight.STRONG


class Difference(NamedTuple):
    name: str
    weight: Weight


class JobIdentity:
    """The marks are named as messages name them."""

    def __init__(self, config: RendezvousConfig, env: Mapping[str, str]) -> None:
        launch = parse_launch(config.command) if config.command else None
        launchers_id = launch.rdzv_id if launch else env.get("TORCHELASTIC_RUN_ID") if config.under_torchrun else None
        script = launch.script if launch else config.script
        marks = {
            JOB_VARIABLE: Mark(env.get(JOB_VARIABLE, ""), Weight.DECISIVE),
            # It prefixes the launchers' keys in the store, under a static rendezvous too.
            RENDEZVOUS_ID: Mark(launchers_id, Weight.DECISIVE) if launchers_id else Mark(env.get("PET_RDZV_ID", "")),
            "Slurm job": Mark(env.get("SLURM_JOB_ID", ""), _weight_of("srun", config, env)),
            "mpirun": Mark(env.get("PMIX_NAMESPACE", ""), _weight_of("mpirun", config, env)),
            "PBS job": Mark(env.get("PBS_JOBID", "")),
            "LSF job": Mark(env.get("LSB_JOBID", "")),
            "SageMaker job": Mark(env.get("TRAINING_JOB_NAME", "")),
            "script": Mark(PurePath(script or "").name),
            "script's command line": Mark(config.arguments_checksum, Weight.WEAK),
            "user": Mark(str(os.getuid()), Weight.WEAK),
        }
        self._names = list(marks)
        self._marks = {name: mark for name, mark in marks.items() if mark.value}
        # Every torchrun without an id has this one, so it shows nothing of the job.
        self._common = {RENDEZVOUS_ID} if launchers_id == "none" else set()

    def digests(self, salt: bytes) -> dict[str, wire.Digest]:
        return {
            name: wire.Digest(
                hmac.digest(salt, os.fsencode(mark.value), "sha256")[:DIGEST_BYTES], mark.weight is Weight.DECISIVE
            )
            for name, mark in self._marks.items()
        }

    def compare(self, theirs: Digests | None, salt: bytes) -> Difference | None:
        """The weightiest mark in which another node differs. A node of the first release sends none."""
        if (JOB_VARIABLE in self._marks) != (JOB_VARIABLE in (theirs or {})):
            return Difference(JOB_VARIABLE, Weight.DECISIVE)
        if theirs is None:
            return Difference("release of ddpdoctor", Weight.WEAK)
        own = self.digests(salt)
        # The user's word replaces our guesses, but not torchrun's rule.
        names = [JOB_VARIABLE, RENDEZVOUS_ID] if JOB_VARIABLE in own else self._names
        differences = [
            Difference(name, self._weigh(name, own.get(name), theirs.get(name)))
            for name in names
            if _value(own.get(name)) != _value(theirs.get(name))
        ]
        return max(differences, key=lambda each: each.weight, default=None)

    def is_shown_by(self, theirs: Digests | None, salt: bytes) -> bool:
        """Whether another node knows all of this one's decisive marks, or else any of the others."""
        own = {name: digest for name, digest in self.digests(salt).items() if name not in self._common}
        known = {name for name in own if theirs and _value(theirs.get(name)) == own[name].value}
        decisive = {name for name in own if own[name].decisive}
        return JOB_VARIABLE in known or (bool(known) and decisive <= known)

    def _weigh(self, name: str, own: wire.Digest | None, theirs: wire.Digest | None) -> Weight:
        is_decisive = any(each and each.decisive for each in (own, theirs))
        if own and theirs:
            return Weight.DECISIVE if is_decisive else self._marks[name].weight
        # A wrapper hides the launcher's flags, and a container the scheduler's variables.
        return Weight.STRONG if is_decisive and name != RENDEZVOUS_ID else Weight.WEAK


def _value(digest: wire.Digest | None) -> bytes | None:
    return digest.value if digest else None


def _weight_of(starter: Literal["srun", "mpirun"], config: RendezvousConfig, env: Mapping[str, str]) -> Weight:
    """Decisive if it started as many tasks as the job has places, which leaves none for a node from elsewhere."""
    tasks = env.get("SLURM_STEP_NUM_TASKS" if starter == "srun" else "OMPI_COMM_WORLD_SIZE")
    is_heterogeneous = "SLURM_HET_SIZE" in env  # each of its components has a job id
    # A c10d job takes a replacement from any allocation.
    is_whole = tasks == str(config.max_size) and not is_heterogeneous and config.rank is not None
    return Weight.DECISIVE if is_whole else Weight.STRONG
