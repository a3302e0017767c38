"""Why a job that runs is slow. None of these is a failure."""

from typing import Annotated, Literal, TypedDict

from ddpdoctor.model.computed import Declarer

Reason = Literal["input", "disk", "code", "cores", "throttled", "gpu", "collector", "batches", "waiting", "unknown"]


class Values(TypedDict, total=False):
    who: Annotated[str, "the ranks or nodes that the signal is about, in words"]
    makes: Annotated[str, "`makes`, `make` or `made`, to go with them"]
    steps: Annotated[str, "`every step`, or `the average step` if they are late only in some"]
    spends: Annotated[str, "`It spends`, `They spend`, `It spent` or `They spent`"]
    percent: Annotated[int, "by how much steps are longer; for data and links, the share of a step"]
    step: Annotated[str, "how long a step takes"]
    when: Annotated[str | None, "`since` a time and step, or `from` one `to` another; unknown if it was so all along"]
    reason: Annotated[Reason, "where the time goes"]
    where: Annotated[str | None, "the function and line that take the time, beginning with `in` or `at`"]
    place: Annotated[str | None, "the same as a file and line"]
    pid: Annotated[int, "the slowest rank's process id"]
    pid_node: Annotated[str, "its node"]
    on_gpu: Annotated[bool, "the ranks compute on GPUs"]
    in_loader: Annotated[bool, "the time is spent waiting for a data loader"]
    workers: Annotated[int | None, "how many workers would keep up"]
    few_cores: Annotated[str | None, "the cores on which it may run, in words, if the other ranks have more"]
    bus: Annotated[str | None, "the PCI address of the GPU"]
    slowed_by: Annotated[str | None, "what holds its clocks down"]
    rate: Annotated[str, "at which speed data is sent"]
    adapters: Annotated[str, "the node's active RDMA ports"]
    setting: Annotated[str | None, "the variable that keeps NCCL off them"]
    before: Annotated[str, "how long a step used to take"]
    growth: Annotated[str, "how fast the use of memory rises"]
    limit: Annotated[str, "what it will reach, in words"]
    time_left: Annotated[str, "until then"]
    is_limit: Annotated[bool, "that is a cgroup's limit, and not the node's memory"]
    live: Annotated[bool, "the job still runs"]


declare = Declarer(Values, "live on_gpu")
_PLACE = "reason where place in_loader workers"
_MEMORY = "who growth limit time_left"

STRAGGLER = declare(
    "watch.straggler",
    "the same ranks are late in every step",
    f"who makes steps spends percent step when pid pid_node few_cores bus slowed_by {_PLACE}",
)
IMBALANCE = declare("watch.imbalance", "another rank is late in each step", "percent step reason workers")
INPUT_BOUND = declare("watch.input-bound", "all ranks wait for their data loaders", f"who percent step when {_PLACE}")
SLOW_LINK = declare("watch.slow-link", "the ranks wait for data on a slow TCP path", "who percent rate")
OVER_SOCKETS = declare(
    "watch.over-sockets", "NCCL sends by TCP between nodes that have RDMA", "who rate adapters setting"
)
SLOWER = declare("watch.slower", "steps take longer than they did", "percent step before when reason workers")
MEMORY_GROWS = declare(
    "watch.memory-grows", "the job's use of a node's memory rises steadily", f"{_MEMORY} is_limit in_loader"
)
GPU_MEMORY_GROWS = declare("watch.gpu-memory-grows", "tensors hold more of a GPU's memory after each step", _MEMORY)

NOT_TIMED = declare("watch.not-timed", "the ranks' steps were not timed")
GPU_TIMES = declare("watch.gpu-times", "some ways of being slow cannot be seen on GPUs")
