"""A job whose steps mostly sleep, and which is slow in one way: `slow_job.py KIND [FLAGS]`. See `--help`."""

import argparse
import gc
import json
import os
import random
import subprocess
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset

parser = argparse.ArgumentParser()
parser.add_argument("kind")
parser.add_argument("--trainer", choices=["ddp", "lightning", "transformers"], default="ddp")
parser.add_argument("--rank", type=int, default=1, help="the slow one")
parser.add_argument("--steps", type=int, default=80)
parser.add_argument("--step", type=float, default=0.05, help="seconds of sleep in each")
parser.add_argument("--extra", type=float, default=0.025, help="seconds that the fault adds")
parser.add_argument("--start", type=int, default=0, help="the step at which the fault begins")
parser.add_argument("--end", type=int, default=1 << 30)
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--width", type=int, default=8, help="of the model, whose gradients have 4 * WIDTH ** 2 bytes")
parser.add_argument("--compute", type=float, default=0, help="seconds of processor time in each step")
parser.add_argument("--log-loss", action="store_true", help="all-reduce it before the backward pass")
parser.add_argument("--batch-norm", action="store_true", help="so that DDP broadcasts buffers in each forward pass")
parser.add_argument("--accumulate", type=int, default=1)
parser.add_argument("--print-every", type=int, default=10)
parser.add_argument("--before", default="", help="code to run before training, such as a printed fix")
parser.add_argument("--as-nccl", action="store_true", help="have torch's tables call the backend so")
parser.add_argument("--until", type=Path, help="a file that ends the job before its last step")
FLAGS = parser.parse_args()
KIND, RANK, SIZE = FLAGS.kind, int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
BATCH = 2
kept, ends = [], []


def is_due(step):
    return FLAGS.start <= step < FLAGS.end


def decode(seconds):
    time.sleep(seconds)  # decode


def read_shard():
    os.path.exists("/run/data/shard")  # read


def write_summary():
    time.sleep(FLAGS.extra)  # summary


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def share_a_core():
    """With a process of its own session, since Linux may first share a core fairly between sessions."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    subprocess.Popen(["sh", "-c", "while kill -0 $PPID 2>&-; do :; done"])
    os.nice(8)


class Samples(Dataset):
    """Each item is a batch. All ranks read all of them, so an index is a step."""

    def __len__(self):
        return FLAGS.steps * FLAGS.accumulate

    def __getitem__(self, index):
        if is_due(index) and (KIND == "all-input" or (KIND == "input" and FLAGS.rank == RANK)):
            decode(FLAGS.extra)
        if is_due(index) and KIND == "uneven-input" and index % SIZE == RANK:
            decode(FLAGS.extra)
        if KIND == "disk":
            read_shard()
        return torch.ones(BATCH, FLAGS.width)


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(FLAGS.width, FLAGS.width)
        self.norm = torch.nn.BatchNorm1d(FLAGS.width) if FLAGS.batch_norm else torch.nn.Identity()
        self.calls = 0

    def forward(self, batch):
        step, self.calls = self.calls, self.calls + 1
        time.sleep(FLAGS.step)
        burn(FLAGS.compute)
        if is_due(step):
            self.misbehave(step)
        loss = self.norm(self.layer(batch)).square().mean()
        if FLAGS.log_loss:
            dist.all_reduce(loss.detach().clone())
        ends.append(time.monotonic())
        if RANK == 0 and step % FLAGS.print_every == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
        return loss

    def misbehave(self, step):
        if KIND == "code" and FLAGS.rank == RANK:
            write_summary()
        elif KIND == "neighbour" and FLAGS.rank == RANK and step == 0:
            share_a_core()
        elif KIND == "saves" and RANK == 0 and step % 25 == 24:
            time.sleep(10 * FLAGS.extra)
        elif KIND == "jitter":
            time.sleep(random.random() * FLAGS.extra)
        elif KIND == "slower" or (KIND == "uneven" and random.Random(step).randrange(SIZE) == RANK):
            time.sleep(FLAGS.extra)
        elif KIND == "garbage" and gc.isenabled() and step % (3 * SIZE) == 3 * RANK:
            gc.collect()  # as the automatic collection does, at another moment on each rank
        elif KIND == "leak" and FLAGS.rank == RANK:
            kept.append(b"x" * (1 << 20))


def loader():
    return DataLoader(Samples(), batch_size=None, num_workers=FLAGS.workers)


def is_told_to_stop():
    if not FLAGS.until:
        return False
    dist.all_reduce(votes := torch.tensor(float(FLAGS.until.exists())))
    return bool(votes)


def plain_ddp():
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(Model())
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    exec(FLAGS.before)
    for index, batch in enumerate(loader(), 1):
        if index % FLAGS.accumulate:
            with model.no_sync():
                model(batch).backward()
            continue
        model(batch).backward()
        optimizer.step()
        optimizer.zero_grad()
        if is_told_to_stop():
            break


def with_lightning():
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = Model()

        def on_train_start(self):
            exec(FLAGS.before)

        def training_step(self, batch, _):
            return self.model(batch)

        def on_train_batch_end(self, *_):
            self.trainer.should_stop = is_told_to_stop()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=1e-4)

    devices = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    lightning.Trainer(
        accelerator="cpu",
        devices=devices,
        num_nodes=SIZE // devices,
        strategy="ddp",
        max_epochs=1,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
        use_distributed_sampler=False,
    ).fit(Module(), loader())


def with_transformers():
    from transformers import Trainer, TrainingArguments

    class Wrapped(Model):
        def forward(self, batch):
            return {"loss": super().forward(batch)}

    class Repeated(Samples):
        def __len__(self):
            return FLAGS.steps * SIZE

    arguments = TrainingArguments(
        "out",
        use_cpu=True,
        ddp_backend="gloo",
        per_device_train_batch_size=1,
        max_steps=FLAGS.steps,
        save_strategy="no",
        disable_tqdm=True,
        ddp_find_unused_parameters=False,
        dataloader_num_workers=FLAGS.workers,
        dataloader_pin_memory=False,
    )
    Trainer(Wrapped(), arguments, lambda items: {"batch": items[0]}, Repeated()).train()


if __name__ == "__main__":
    if FLAGS.as_nccl:
        dist.BackendConfig.__repr__ = lambda _: "cpu:nccl"
    {"ddp": plain_ddp, "lightning": with_lightning, "transformers": with_transformers}[FLAGS.trainer]()
    Path(f"ends-{RANK}.json").write_text(json.dumps(ends))
    dist.barrier()
    time.sleep(0.2)
    os._exit(0)  # if Python shuts down by itself, a thread of Gloo's now and then aborts the process
