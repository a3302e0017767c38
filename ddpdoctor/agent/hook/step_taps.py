"""Ties the step timer to torch: its data loaders, backward pass, collectives and optimizers."""

from __future__ import annotations

import os
import sys
from _functools import partial  # type: ignore[import-not-found]

from .care import Bracket, MethodTap, MethodType, attempt
from .groups import C10D
from .steps import BACKWARD, INPUT, WAITING, Steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

SWITCH = "DDPDOCTOR_TIME_STEPS"
# The other collectives of torch.distributed call these.
_COLLECTIVES = (
    *("all_reduce", "all_gather", "all_gather_into_tensor", "all_gather_single", "all_to_all", "all_to_all_single"),
    *("barrier", "broadcast", "gather", "recv", "reduce", "scatter", "send"),
    *("reduce_scatter", "reduce_scatter_single", "reduce_scatter_tensor"),
)


def tap_steps() -> Steps | None:
    """None before torch 2.3, or if the user has switched it off."""
    torch = sys.modules["torch"]
    if os.environ.get(SWITCH) == "0" or not hasattr(sys.modules.get("torch.autograd"), "_engine_run_backward"):
        return None
    steps = Steps()

    def timed(function: Any, phase: str) -> Bracket:
        return Bracket(function, partial(steps.enter, phase), steps.leave)

    torch.autograd._engine_run_backward = timed(torch.autograd._engine_run_backward, BACKWARD)
    loader = sys.modules["torch.utils.data.dataloader"]._BaseDataLoaderIter
    loader.__next__ = timed(loader.__next__, INPUT)
    for name in _COLLECTIVES:
        _tap_collective(vars(sys.modules[C10D]).get(name), timed)
    _tap_ddp(torch, steps, timed)
    group = torch.distributed.ProcessGroup
    group.send, group.recv = MethodTap(group.send, steps.note_send), MethodTap(group.recv, steps.note_send)
    # Last, so that no step is counted if any of the others has failed: its waits would pass for work.
    _tap_optimizers(sys.modules["torch.optim.optimizer"], steps, torch.compiler.is_compiling)
    return steps


def _tap_optimizers(optimizers: Any, steps: Steps, is_compiling: Callable[[], bool]) -> None:
    """torch.compile traces these hooks with the optimizer, and must find nothing in them."""

    def before(*_: object) -> None:
        if not is_compiling():
            attempt(steps.begin_optimizer)

    def after(optimizer: Any, *_: object) -> None:
        if not is_compiling():
            attempt(steps.end_optimizer, optimizer)

    optimizers.register_optimizer_step_pre_hook(before)
    optimizers.register_optimizer_step_post_hook(after)


def _tap_collective(wrapper: Any, timed: Callable[[Any, str], Bracket]) -> None:
    """Inside the decorator that logs its errors, since other modules and torch.compile hold the function itself."""
    while hasattr(wrapper, "__wrapped__"):  # a profiler may have put its own around it
        for cell in getattr(wrapper, "__closure__", None) or ():
            if cell.cell_contents is wrapper.__wrapped__ and wrapper.__code__.co_filename.endswith("c10d_logger.py"):
                cell.cell_contents = timed(cell.cell_contents, WAITING)
                return
        wrapper = wrapper.__wrapped__


def _tap_ddp(torch: Any, steps: Steps, timed: Callable[[Any, str], Bracket]) -> None:
    ddp, reducer = torch.nn.parallel.DistributedDataParallel, torch.distributed.Reducer
    # This property runs no Python. torch.compile would compile `Bracket.__get__`, as it is given a module here.
    broadcast_buffers = timed(ddp._distributed_broadcast_coalesced, WAITING)
    ddp._distributed_broadcast_coalesced = property(partial(MethodType, broadcast_buffers))
    reducer.prepare_for_backward = MethodTap(reducer.prepare_for_backward, steps.note_reducer)
