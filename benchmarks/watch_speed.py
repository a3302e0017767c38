"""How well `watch` and `hang` tell why a job is slow: `python -m benchmarks.watch_speed [healthy] [stragglers] [hang]`.

Every job is real DDP on Gloo, on nodes of the lab, which needs root. SEED chooses other jobs.
"""

import contextlib
import itertools
import os
import random
import re
import subprocess
import sys
from collections.abc import Iterator

from tests.lab.cluster import Lab
from tests.lab.slow_jobs import JOB, SlowJob
from tests.lab.watching import line_of

HEALTHY_RUNS, STRAGGLER_RUNS, HANG_RUNS = 30, 12, 2
SEED = int(os.environ.get("SEED", "0"))
# One spins all the time, and the others in bursts of up to three seconds.
NEIGHBOUR = """
import random, sys, time
while True:
    end = time.monotonic() + 3 * random.random()
    while time.monotonic() < end:
        pass
    time.sleep(float(sys.argv[1]) * random.random())
"""


@contextlib.contextmanager
def busy_machine() -> Iterator[None]:
    pauses = [0, *[2] * (os.cpu_count() or 1)]
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR, str(pause)]) for pause in pauses]
    try:
        yield
    finally:
        for each in neighbours:
            each.kill()
            each.wait()


def healthy() -> None:
    draw, alarms, judged = random.Random(SEED), 0, 0
    with busy_machine():
        for _ in range(HEALTHY_RUNS):
            step, nodes = draw.choice([0.01, 0.02, 0.05, 0.1]), draw.choice([2, 2, 3, 4])
            flags = [draw.choice(["healthy", "jitter", "saves"]), f"--step={step}", f"--steps={round(8 / step)}"]
            flags += [f"--extra={step / 10:g}", f"--compute={draw.choice([0, 0.05, 0.1]) * step:g}"]
            flags += [f"--workers={draw.choice([0, 0, 2])}", f"--width={draw.choice([8, 128, 256])}"]
            flags += draw.sample(["--log-loss", "--batch-norm"], draw.randrange(3))
            with Lab(nodes, sshd=False) as lab:
                job = SlowJob(lab, draw.choice(["ddp", "ddp", "ddp", "lightning"])).begin(*flags)
                titles = [each["title"] for each in job.finish()]
                titles += re.findall(r"(?s)goes on\n(.*?)\n  Where", job.parts[0].output)
            alarms, judged = alarms + bool(titles), judged + bool(job.report["step_times"])
            print(f"{nodes} nodes, {job.trainer}, {' '.join(flags)}: {titles or 'no finding'}", flush=True)
    print(f"healthy: {alarms} of {HEALTHY_RUNS} runs raised a finding (target 0); the speed of {judged} was judged")


def stragglers() -> None:
    """One rank is 20% slow. The true loss is the added time, against what is left of the job's own median step."""
    draw, rows = random.Random(SEED), []
    for _ in range(STRAGGLER_RUNS):
        step, nodes = draw.choice([0.05, 0.1, 0.2]), draw.choice([2, 3, 4])
        (kind, marker), rank = draw.choice([("input", "decode"), ("code", "summary")]), draw.randrange(nodes)
        flags = [kind, f"--rank={rank}", f"--step={step}", f"--extra={step / 5:g}", "--steps=120", "--print-every=1"]
        with Lab(nodes, sshd=False) as lab:
            job = SlowJob(lab, draw.choice(["ddp", "lightning"])).begin(*flags)
            job.wait_for("Evidence")
            told_at = len(re.findall(r"(?m)^step \d+:", job.output))
            notice = " ".join(job.output.partition("SLOW: ")[2].partition("Evidence")[0].split())
            job.finish()
            true = 100 * (step / 5) / (job.step_seconds() - step / 5)
        is_right = notice.startswith(f"Rank {rank} on n{rank + 1} makes") and line_of(marker, JOB) in notice
        error = abs(int(re.findall(r"(\d+)%", notice)[0]) - true)
        rows.append((told_at, is_right, error))
        print(
            f"{nodes} nodes, {job.trainer}, {' '.join(flags)}: at step {told_at}, {true:.1f}% true: {notice}",
            flush=True,
        )
    told, right, errors = zip(*rows, strict=True)
    print(
        f"stragglers: rank and line right in {sum(right)} of {len(rows)} notices, printed at step {min(told)} to"
        f" {max(told)} (target 100); the loss is off by {max(errors):.1f} points at most (target 5)"
    )


def hang() -> None:
    """The smallest loss that `hang` finds in a job without `watch`, by how long it looks."""
    for share, seconds in itertools.product([0, 0.2, 0.3, 0.5], [5, 20]):
        named = wrong = 0
        for kind in ("input", "code"):
            with Lab(2) as lab:
                flags = [kind, "--rank=1", "--step=0.1", f"--extra={0.1 * share:g}", "--steps=5000"]
                lab.start_job(JOB, *flags)[0].wait_for("step 10:")
                command = ["hang", "--all-nodes", "--hosts", lab.names, f"--watch={seconds}", "--format=json"]
                for _ in range(HANG_RUNS):
                    found = [(each["cause"], each["ranks"]) for each in lab.ddpdoctor(*command).report["findings"]]
                    is_right = bool(share) and found == [("job.straggler", [1])]
                    named, wrong = named + is_right, wrong + (bool(found) and not is_right)
        print(
            f"hang --watch {seconds}, {share:.0%} slow: named in {named} of {2 * HANG_RUNS}, {wrong} wrong", flush=True
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stragglers, healthy, hang)}
    for name in sys.argv[1:] or parts:
        parts[name]()
