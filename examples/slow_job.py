"""A small DDP job whose last rank begins to decode its data slowly at step 60. It needs no GPU.

ddpdoctor watch -- torchrun --standalone --nproc-per-node 2 examples/slow_job.py
"""

import time

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset


def decode(step):
    is_slow = step >= 60 and dist.get_rank() == dist.get_world_size() - 1
    time.sleep(0.03 if is_slow else 0.005)
    return torch.randn(16, 8)


class Batches(Dataset):
    def __len__(self):
        return 180

    def __getitem__(self, step):
        return decode(step)


dist.init_process_group("gloo")
model = DistributedDataParallel(torch.nn.Linear(8, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step, batch in enumerate(DataLoader(Batches(), batch_size=None)):
    time.sleep(0.07)  # in place of a real model's work
    loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if step % 20 == 0 and dist.get_rank() == 0:
        print(f"step {step}: loss {loss.item():.3f}", flush=True)
dist.destroy_process_group()
