"""How often an exported log gives the plain log's cause, culprit and title, and what a large export costs.

python -m benchmarks.exports agreement FOLDER... [--every N]    each folder holds a folder of logs for each job
python -m benchmarks.exports size [--megabytes N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ddpdoctor import pipeline
from ddpdoctor.model.errors import InputError
from ddpdoctor.rulebook.load import load_rules
from tests.explaining import RECORDED
from tests.read.exports import forms

LARGE_FORMS = ("filter-log-events.json", "loki.json", "datadog.csv", "logcli.jsonl")


def answer(paths, rulebook):
    try:
        report = pipeline.judge(pipeline.collect(paths, rulebook), rulebook)
    except InputError:
        return ("refused",)
    best = [finding for finding in report.findings if finding.severity == "error"][:1]
    return report.verdict, *((each.cause, each.nodes, each.ranks, each.title) for each in best)


def agreement(folders, every):
    rulebook = load_rules()
    jobs = [job for folder in folders for job in sorted(folder.iterdir()) if any(job.glob("*.log"))][::every]
    same, healthy = Counter(), Counter()
    for job in jobs:
        with tempfile.TemporaryDirectory() as folder:
            for path in [*job.glob("*.log"), *job.glob("*.txt")]:
                Path(folder, path.name).write_bytes(path.read_bytes())
            plain = answer([folder], rulebook)
        for form in forms.FORMS:
            with tempfile.TemporaryDirectory() as folder:
                forms.export_job(job, form, Path(folder))
                exported = answer([folder], rulebook)
            same[form] += exported == plain
            healthy[form] += exported[0] == "healthy" != plain[0]
            if exported != plain:
                print(f"{job.name} as {form}: {exported}, not {plain}", file=sys.stderr)
    for form in forms.FORMS:
        print(f"{form:30} {same[form]:4} of {len(jobs)} the same, {healthy[form]} falsely healthy")
    print(f"{'all':30} {same.total():4} of {len(jobs) * len(forms.FORMS)} the same, {healthy.total()} falsely healthy")


def cost(path):
    """CPU seconds and peak megabytes of `explain`, started by a small process so that ours are not counted."""
    command = [sys.executable, "-m", "ddpdoctor", "explain", str(path), "-o", os.devnull]
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL); "
        "use = resource.getrusage(resource.RUSAGE_CHILDREN); print(use.ru_utime + use.ru_stime, use.ru_maxrss >> 10)"
    )
    return map(float, subprocess.check_output([sys.executable, "-c", script, *command]).split())


def size(megabytes):
    endings = {path.stem: path.read_text() for path in (RECORDED / "exception").glob("*.log")}

    def export(form, steps):
        start = "".join(f"epoch 0 step {step} loss {1 / (step + 1):.5f} lr 0.0003\n" for step in range(steps))
        return forms.WITH_HOSTS[form](forms.entries_of({host: start + end for host, end in endings.items()}))

    with tempfile.TemporaryDirectory() as folder:
        for form in LARGE_FORMS:
            steps = megabytes * 1000 * (1 << 20) // (len(export(form, 2000)) - len(export(form, 1000)))
            for part in (steps // 5, steps):
                path = Path(folder, form)
                path.write_text(export(form, part))
                seconds, peak = cost(path)
                print(
                    f"{form:24} {path.stat().st_size >> 20:4} MB {2 * part:8} records {seconds:5.1f} s {peak:5.0f} MB"
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["agreement", "size"])
    parser.add_argument("folders", nargs="*", type=Path, default=[RECORDED])
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--megabytes", type=int, default=50)
    given = parser.parse_args()
    agreement(given.folders, given.every) if given.what == "agreement" else size(given.megabytes)
