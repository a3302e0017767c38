"""Ranks that are not told who they are by their first variables: `spawned.py STARTER FAULT RANK [options]`.

Each rank writes its node and process id to `pids/RANK`, which is the truth that a test compares with.
"""

import argparse
import multiprocessing
import os
import socket
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader


def record(rank):
    Path("pids").mkdir(exist_ok=True)
    Path(f"pids/{rank}").write_text(f"{socket.gethostname()} {os.getpid()}")


def misbehave(fault):
    if fault == "exit" and os.fork() == 0:
        time.sleep(3600)  # a forgotten helper keeps the connections open, so that Gloo waits as NCCL would
    print("settled", flush=True)
    if fault in ("exit", "return", "never"):
        os._exit(0)
    if fault != "none":
        time.sleep(3600)


def train(options):
    rank = dist.get_rank()
    record(rank)
    dist.new_group([dist.get_world_size() - 1])  # in which that rank has another number
    loader = iter(DataLoader(range(9), num_workers=1, multiprocessing_context="fork")) if options.helpers else None
    dist.barrier()
    if rank == options.rank:
        misbehave(options.fault)
    while options.fault == "return":  # no collective follows, so nobody notices
        torch.ones(8).sum()
        time.sleep(0.001)
    while not Path("finish").exists():
        dist.all_reduce(torch.ones(1))
        time.sleep(0.05)
    del loader
    os._exit(0)


def join_and_train(index, options):
    rank = options.node_rank * options.procs + index
    if options.interleave:
        rank = index * options.nodes + options.node_rank
    if rank == options.rank and options.fault in ("never", "late"):
        record(rank)
        misbehave(options.fault)
    address = f"tcp://{options.master}:29700"
    dist.init_process_group("gloo", init_method=address, rank=rank, world_size=options.nodes * options.procs)
    train(options)


def join_by_variables(options):
    dist.init_process_group("gloo")
    train(options)


def start_fabric(options):
    from lightning_fabric import Fabric

    strategy = options.starter.removeprefix("fabric-")
    fabric = Fabric(accelerator="cpu", strategy=strategy, devices=options.procs, num_nodes=options.nodes)
    fabric.launch(train_in_fabric, options)


def train_in_fabric(fabric, options):
    train(options)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("starter")
    parser.add_argument("fault", choices=["sleep", "exit", "return", "never", "late", "none"])
    parser.add_argument("rank", type=int)
    parser.add_argument("--procs", type=int, default=2)
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--node-rank", type=int, default=0)
    parser.add_argument("--master", default="127.0.0.1")
    parser.add_argument("--interleave", action="store_true")
    parser.add_argument("--helpers", action="store_true", help="a manager, and data loader workers")
    options = parser.parse_args()

    if options.starter in ("spawn", "fork", "forkserver"):
        manager = multiprocessing.Manager() if options.helpers else None
        torch.multiprocessing.start_processes(join_and_train, (options,), options.procs, start_method=options.starter)
        del manager
    elif options.starter == "variables":
        join_by_variables(options)
    elif options.starter == "notebook":
        from accelerate import notebook_launcher

        nodes = {"master_addr": options.master, "node_rank": options.node_rank, "num_nodes": options.nodes}
        notebook_launcher(join_by_variables, (options,), options.procs, **nodes)
    elif options.starter.startswith("fabric-"):
        start_fabric(options)
    else:
        from lightning_model import fit

        fit(options)


if __name__ == "__main__":
    main()
