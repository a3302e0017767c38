"""Runs faulty jobs and clusters in the lab, and writes ddpdoctor's reports on them into a folder."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab import Lab, faults
from tests.lab.cluster import DDPDOCTOR
from tests.lab.recorded_jobs import JOBS, record, without_local_paths
from tests.lab.watching import Watched

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERY_FORMAT = ("txt", "html", "md", "json")


def explain_a_slow_checkpoint(folder):
    with tempfile.TemporaryDirectory() as logs:
        record(JOBS["slow-checkpoint"], Path(logs))
        for extension in EVERY_FORMAT:
            subprocess.run([*DDPDOCTOR, "explain", logs, "-o", folder / f"explain-slow-rank.{extension}"], check=True)


def write_reports(lab, target, *command):
    """One real run, saved as a bundle, gives every format."""
    lab.ddpdoctor(*command, "--all-nodes", "--hosts", lab.names, "--save", "run.zip", "--no-redact")
    for extension, format in (("txt", "terminal"), ("html", "html")):
        report = lab.ddpdoctor("explain", "run.zip", "--format", format)
        assert report.status == 0, report.output
        target.with_suffix(f".{extension}").write_text(without_local_paths(report.stdout, lab))


def probe_a_healthy_cluster(folder):
    with Lab(4) as lab:
        write_reports(lab, folder / "probe-healthy", "probe")


def probe_a_firewall(folder):
    with Lab(4) as lab:
        faults.only_ports_open(lab["n1"], 29500)
        write_reports(lab, folder / "probe-firewall", "probe")


def diagnose_a_hang(folder):
    with Lab(2) as lab:
        script = lab.folder / "train.py"
        source = Path(__file__).with_name("train.py").read_text()
        script.write_text(source.replace("timedelta(seconds=8)", "timedelta(minutes=10)"))
        job = lab.start_job(script, "slow-checkpoint", "2", procs=2)
        job[1].wait_for("saving checkpoint")
        write_reports(lab, folder / "hang-slow-rank", "hang")


def watch(target, script, *flags):
    with Lab(2, sshd=False) as lab:
        shutil.copy(EXAMPLES / script, lab.folder)
        job = Watched(lab, *flags).torchrun(script, procs=2)
        job.statuses()
        (report,) = job.out(lab.nodes[0]).glob("*/report.html")
        target.with_suffix(".txt").write_text(without_local_paths(job.parts[0].output, lab))
        target.with_suffix(".html").write_text(without_local_paths(report.read_text(), lab))


def watch_jobs(folder):
    watch(folder / "watch-hang", "hanging_job.py", "--stop-after", "15")
    watch(folder / "watch-straggler", "slow_job.py")


if __name__ == "__main__":
    examples = (explain_a_slow_checkpoint, probe_a_healthy_cluster, probe_a_firewall, diagnose_a_hang, watch_jobs)
    for example in examples:
        example(Path(sys.argv[1]).resolve())
