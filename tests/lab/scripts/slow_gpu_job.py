"""A job on NCCL whose GPU mostly spins, and whose last rank is slow in one way: `slow_gpu_job.py KIND`."""

import os
import sys
import time

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset

KIND, RANK, SIZE = sys.argv[1], int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
IS_SLOW = RANK == SIZE - 1
STEPS = 330 if KIND == "leak" else 100
STEP_SECONDS, EXTRA_SECONDS, WIDTH = 0.05, 0.025, 64


def decode():
    time.sleep(EXTRA_SECONDS)  # decode


def write_summary():
    time.sleep(EXTRA_SECONDS)  # summary


def cycles_a_second():
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    for _ in range(3):  # the first raise the card's clock
        start.record()
        torch.cuda._sleep(200_000_000)
        end.record()
        end.synchronize()
    return 200_000_000 / start.elapsed_time(end) * 1000


class Samples(Dataset):
    def __len__(self):
        return STEPS

    def __getitem__(self, index):
        if (IS_SLOW and KIND in ("input", "hidden-input", "sharded-input")) or KIND == "hidden-all-input":
            decode()
        return torch.ones(2, WIDTH)


def train(device):
    speed = torch.tensor([cycles_a_second()], device=device)
    dist.broadcast(speed, 0)
    cycles, kept = int(STEP_SECONDS * speed.item() * (1.5 if IS_SLOW and KIND == "gpu" else 1)), []
    model = torch.nn.Linear(WIDTH, WIDTH, device=device)
    if KIND == "sharded-input":
        from torch.distributed.fsdp import fully_shard

        fully_shard(model)
    else:
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    for batch in DataLoader(Samples(), batch_size=None, pin_memory=True):
        if IS_SLOW and KIND == "code":
            write_summary()
        loss = model(batch.to(device, non_blocking=True)).square().mean()
        torch.cuda._sleep(cycles)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if KIND == "leak":
            size = torch.cuda.get_device_properties(device).total_memory // (8 * STEPS * SIZE)
            kept.append(torch.empty(size, dtype=torch.uint8, device=device))
        if not KIND.startswith("hidden"):  # which lets the CPU run ahead, so that loading costs nothing
            loss.item()


def train_in_a_graph(device):
    """A capture fails if anything polls or waits for the GPU meanwhile."""
    model, batch = torch.nn.Linear(WIDTH, WIDTH, device=device), torch.ones(2, WIDTH, device=device)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-2)

    def step():
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(10):
            optimizer.zero_grad()
            step()
    torch.cuda.synchronize()
    optimizer.zero_grad()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        loss = step()
    for _ in range(10):
        graph.replay()
    print(f"loss {loss.item():.6f}")


if torch.cuda.device_count() < SIZE:  # NCCL lets two ranks share a card if it takes them for two hosts
    os.environ.update(NCCL_HOSTID=f"node-{RANK}", NCCL_NET="Socket", NCCL_MNNVL_ENABLE="0")
torch.manual_seed(0)
torch.cuda.set_device(card := torch.device("cuda", RANK % torch.cuda.device_count()))
dist.init_process_group("nccl")
(train_in_a_graph if KIND == "graph" else train)(card)
torch.cuda.synchronize()
dist.barrier()
dist.destroy_process_group()
