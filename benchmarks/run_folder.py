"""Times `ddpdoctor explain` on a run's folder with 50,000 data files and a source tree, as whole commands.

    python -m benchmarks.run_folder [LAYOUT...]

The source tree is this project's, with its tests' recorded logs. The ratio is to `find` on that folder plus `explain`
on the logs alone, in processor time, with the folder in the page cache. The answers must be the same.
"""

import hashlib
import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FILES = 50_000
ROUNDS = 5
PROJECT = Path(__file__).parents[1]
JOB = PROJECT / "tests/recorded/exception"
CONTENT = {
    "json": b'{"id": 1, "text": "a cat on a mat"}\n',
    "txt": b"A cat sits on a mat, and it is not in a hurry to leave.\n" * 20,
    "jpg": b"\xff\xd8\xff\xe0" + bytes(range(200)),
}
SUFFIXES = list(CONTENT)
WORDS = ("a", "cat", "sits", "on", "the", "mat", "with", "two", "dogs", "under", "sun", "train", "run", "out")
LAYOUTS = {
    "flat-json": lambda n: f"sample{n}.json",
    "flat-txt": lambda n: f"{n:06}.txt",
    "flat-jpg": lambda n: f"img_{n}.jpg",
    "hashes": lambda n: f"cache/{hashlib.sha1(str(n).encode()).hexdigest()}.txt",
    "words": lambda n: "_".join(random.Random(n).choices(WORDS, k=8)) + ".txt",
    "data-folder": lambda n: f"data/train/sample{n}.{SUFFIXES[n % 3]}",
    "nested": lambda n: f"imagenet/n{n // 50:08}/{n}.{SUFFIXES[n % 3]}",
    "outputs": lambda n: f"outputs/step{n // 500}/output_{n}.txt",
    "folder-each": lambda n: f"episodes/{n // 3}/frame.{SUFFIXES[n % 3]}",
}


def fill(folder, layout):
    for number in range(FILES):
        path = folder / layout(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(CONTENT[path.suffix[1:]])


def run(*command):
    """The processor time, and the output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, check=True, capture_output=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def answer(output):
    return [
        (each["cause"], each["confidence"], each["nodes"], each["ranks"]) for each in json.loads(output)["findings"]
    ]


def main():
    explain = (sys.executable, "-m", "ddpdoctor", "explain", "--format", "json")
    for name in sys.argv[1:] or LAYOUTS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "run")
            shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".*"))
            logs = [shutil.copy(log, folder) for log in sorted(JOB.glob("*.log"))]
            fill(folder, LAYOUTS[name])
            commands = (("find", folder, "-type", "f"), (*explain, *logs), (*explain, folder))
            rounds = [[run(*command) for command in commands] for _ in range(ROUNDS)]
            (listing, _), (alone, expected), (whole, output) = map(min, zip(*rounds, strict=True))
            assert answer(output) == answer(expected) != []
            print(
                f"{name}: listing {listing:.2f} s, the logs alone {alone:.2f} s, the folder {whole:.2f} s, "
                f"ratio {whole / (listing + alone):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
