import gzip
import shutil

from tests.explaining import RECORDED

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
TRACEBACK = f'Traceback (most recent call last):\n  File "/app/fit.py", line 7, in <module>\n    step()\n{OOM}\n'
TRAINS = "step 1 loss 0.5\nstep 2 loss 0.4\nstep 3 loss 0.3\n"
PROSE = "It was the best of all the days, and we went to the sea with a dog.\n"
SETS_MASTER = 'import os\nos.environ["MASTER_ADDR"] = "localhost"\nos.environ["MASTER_PORT"] = "12355"\n'
TIMED_OUT = (
    "[E1225 08:51:13.155970218 socket.cpp:1011] [c10d] The client socket has timed out after 60000ms while trying "
    "to connect to (10.0.0.5, 29500).\n"
)


def failing_in(script):
    return TIMED_OUT + TRACEBACK.replace("/app/fit.py", script).replace(OOM, "TimeoutError: no store")


def batch_script(program="train.py", master="10.0.0.5", header=""):
    return (
        f"#!/bin/bash\n#SBATCH --nodes=2\n{header}\n"
        f"srun torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint={master}:29500 {program}\n"
    )


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


def recorded(job):
    return {path.name: path.read_bytes() for path in (RECORDED / job).iterdir()}


def packed(folder, form):
    """The folder itself, or an archive with it inside."""
    return folder if form == "folder" else shutil.make_archive(folder, form, folder.parent, folder.name)


def whole_answer(report):
    findings = [(each.cause, each.confidence, each.nodes, each.ranks, each.title) for each in report.findings]
    return report.verdict, findings, report.job


def names_read(evidence):
    return {log.document.name for log in evidence.logs} | {script.name for script in evidence.scripts}
