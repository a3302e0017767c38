"""The step timer on a simulated GPU, and its taps in a real torch."""

import re
import signal
import sys
import time
from types import SimpleNamespace

import pytest

from ddpdoctor.agent.hook import steps as module
from ddpdoctor.agent.hook.care import Bracket
from ddpdoctor.agent.hook.clocks import GpuClock
from ddpdoctor.agent.hook.steps import BACKWARD, INPUT, WAITING, Steps
from tests.watch.processes.hooked import Hooked


class Gpu:
    """One stream, which does its work in order and only after the CPU has queued it."""

    def __init__(self):
        self.cpu = self.queued_until = 0.0
        self.is_capturing = False
        self.events = 0

    def launch(self, seconds):
        self.queued_until = max(self.queued_until, self.cpu) + seconds

    def synchronize(self):
        self.cpu = max(self.queued_until, self.cpu)

    def current_stream(self, _):
        return self

    def is_current_stream_capturing(self):
        return self.is_capturing

    def Event(self, enable_timing):
        self.events += 1
        event = SimpleNamespace()

        def record(stream):
            assert not self.is_capturing
            stream.launch(0)
            event.time = stream.queued_until

        def query():
            assert not self.is_capturing
            return event.time <= self.cpu

        def elapsed_time(end):
            assert event.query() and end.query()
            return 1000 * (end.time - event.time)

        vars(event).update(record=record, query=query, elapsed_time=elapsed_time)
        return event


class Reducer:
    pass


OPTIMIZER = SimpleNamespace(param_groups=[{"params": [SimpleNamespace(device="cuda")]}])


@pytest.fixture
def gpu(monkeypatch):
    found = Gpu()
    monkeypatch.setattr(module, "_choose_clock", lambda _: GpuClock(found, 0))
    monkeypatch.setattr(module, "time", SimpleNamespace(**vars(time) | {"monotonic": lambda: found.cpu}))
    return found


def train(gpu, *, loading=0.0, fetches_loss=False, with_ddp=True, accumulate=1):
    """Its mean step in milliseconds: all of it, the input and the waiting."""
    steps, reducer, sent = Steps(), Reducer(), {}

    def during(phase, cpu=0.0, work=0.0):
        is_timed = steps.enter(phase)
        gpu.cpu += cpu
        gpu.launch(work)
        if is_timed:
            steps.leave()

    for _ in range(60):
        for _ in range(accumulate):
            during(INPUT, cpu=loading)
            gpu.launch(0.030)
            if with_ddp:
                steps.note_reducer(reducer)
            during(BACKWARD, work=0.060)
        gpu.launch(0.004)  # clipping, or without DDP the wait for the gradients
        steps.begin_optimizer()
        gpu.launch(0.005)
        steps.end_optimizer(OPTIMIZER)
        during(WAITING, work=0.001)
        gpu.cpu = gpu.queued_until if fetches_loss else max(gpu.cpu, gpu.queued_until - 0.3)  # the queue is finite
    steps.send(SimpleNamespace(send=lambda _, **fields: sent.update(fields)))
    first, last = sent["points"][10], sent["points"][-1]
    return [round((last[at] - first[at]) / (last[0] - first[0]) / 1000) for at in (1, 2, 3)]


def test_loading_costs_nothing_while_the_gpu_has_work(gpu):
    assert train(gpu, loading=0.04) == [100, 0, 61]
    assert gpu.events < 50


def test_loading_counts_once_the_gpu_waits_for_it(gpu):
    assert train(gpu, loading=0.04, fetches_loss=True) == [140, 40, 61]
    assert train(gpu, loading=0.13) == [130, 30, 61]


def test_only_the_last_backward_pass_waits_and_without_ddp_what_follows_it(gpu):
    assert train(gpu, accumulate=3) == [280, 0, 61]
    assert train(gpu, with_ddp=False) == [100, 0, 65]


def test_nothing_touches_the_gpu_during_a_capture_and_an_error_ends_the_timing(gpu):
    steps = Steps()
    for gpu.is_capturing in (False, False, True):
        assert steps.enter(BACKWARD)
        steps.leave()
        steps.end_optimizer(OPTIMIZER)
    assert steps.is_on
    gpu.is_current_stream_capturing = None
    steps.enter(INPUT)
    assert not steps.is_on and not steps.enter(INPUT)


def test_an_interrupt_at_the_end_of_a_call_is_not_lost():
    def interrupt():
        raise KeyboardInterrupt

    function = Bracket(lambda: "done", lambda: True, interrupt)
    assert function() == "done"
    with pytest.raises(KeyboardInterrupt):
        function()


LOG_STAMP = re.compile(r"W\d{4} [\d:.]+ \d+")
JOB = """
import inspect, os, pickle, signal, time, traceback, warnings
import torch, torch.distributed as dist
from torch.utils.data import DataLoader

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests in the background inherit that it is ignored
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4)))
optimizer = torch.optim.Adam(model.parameters())

def step(batch, forward=model, update=optimizer.step):
    loss = forward(batch).square().mean()
    loss.backward()
    dist.all_reduce(loss.detach())
    update()
    return loss.detach()

def train(step):
    print([float(step(batch)) for batch in DataLoader(torch.arange(96.0).view(24, 4), batch_size=2)])

def collate(_):
    warnings.warn("odd", stacklevel=4)
    raise KeyError("label")

train(step)
for fails in (lambda: list(DataLoader([1], collate_fn=collate)), lambda: dist.all_reduce(1), torch.ones(1).backward):
    try:
        fails()
    except Exception:
        traceback.print_exc()
print(inspect.signature(dist.all_reduce), pickle.loads(pickle.dumps(dist.barrier)) is dist.barrier)
train(lambda batch, compiled=torch.compile(model, backend="eager"): step(batch, compiled))
update = torch.compile(lambda: optimizer.step(), backend="eager")
train(lambda batch: step(batch, update=update))
train(torch.compile(step, backend="eager"))
def whole(value):
    for batch in DataLoader([value]):
        dist.broadcast(batch, 0), dist.barrier(), dist.all_gather([value], value + 1)
    return value * 2
print(torch.compile(whole, backend="eager")(torch.ones(1)))
reduce = torch.compile(lambda value: dist.all_reduce(value) or value + 1, backend="eager", fullgraph=True)
print(reduce(torch.ones(1)), [sum(torch._dynamo.utils.counters[name].values()) for name in ("graph_break", "stats")])
train(step)
def interrupt(_):
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(60)
next(iter(DataLoader([1], collate_fn=interrupt)))
"""


@pytest.mark.slow
def test_a_real_job_prints_the_same_also_when_it_fails_or_is_compiled(tmp_path):
    with Hooked(tmp_path, sys.executable) as job:
        script = job.write(JOB)
        watched, bare = job.run(script, RANK="0", LOCAL_RANK="0"), job.run(script, hooked=False)
        assert watched[:2] == bare[:2] and LOG_STAMP.sub("", watched[2]) == LOG_STAMP.sub("", bare[2])
        assert watched[0] == -signal.SIGINT and watched[2].count("Traceback") == 4
        (timed,) = job.processes.steps()
        assert timed.points[-1].step >= 35 and timed.points[-1].input and timed.points[-1].waiting


BY_HAND = """
import torch, torch.distributed as dist
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
for _ in range(40):
    model(torch.ones(4)).sum().backward()
    model.module.weight.data -= 0.1 * model.module.weight.grad
"""


@pytest.mark.slow
def test_without_an_optimizer_the_passes_of_ddp_are_the_steps_unless_timing_is_off(tmp_path):
    with Hooked(tmp_path, sys.executable) as job:
        job.run(job.write(BY_HAND), RANK="0", LOCAL_RANK="0", DDPDOCTOR_TIME_STEPS="0")
        assert job.one(role="rank").joined and not job.processes.steps()
        job.run(job.write(BY_HAND), RANK="0", LOCAL_RANK="0")
        assert job.processes.steps()[0].points[-1].step == 40 - 16


PIPELINE = """
import torch, torch.distributed as dist
dist.init_process_group("gloo")
weight = torch.ones(1, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=0.1)
for _ in range(10):
    (dist.irecv if dist.get_rank() else dist.isend)(torch.ones(1), 1 - dist.get_rank()).wait()
    weight.sum().backward()
    optimizer.step()
dist.destroy_process_group()
"""


@pytest.mark.slow
def test_ranks_that_send_to_each_other_are_a_pipeline(tmp_path):
    with Hooked(tmp_path, sys.executable) as job:
        torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
        job.run(*torchrun, job.write(PIPELINE))
        assert [each.is_pipeline for each in job.processes.steps()] == [True, True]
