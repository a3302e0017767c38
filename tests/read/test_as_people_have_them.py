"""However a log was saved, pasted or packed, it gives the clean log's answer."""

import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import textwrap
import zipfile
from email.message import EmailMessage

import pytest
import zstandard

from tests.explaining import RECORDED, answer, explain

JOBS = ["exception", "slow-checkpoint", "killed", "loopback-names", "healthy"]
STAMP = "2026-01-05T10:00:00.123456789Z"


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.split("\n")[:-1])


def pieces(line, width):
    return [line[at : at + width] for at in range(0, len(line), width)] or [""]


def cri(line):
    *partial, last = pieces(line, 70)
    return "\n".join([*(f"{STAMP} stderr P {piece}" for piece in partial), f"{STAMP} stderr F {last}"])


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-no-mark": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "latin-1": lambda text: ("Démarrage de l'entraînement\n" + text).encode("latin-1", errors="replace"),
    "starts-inside-a-character": lambda text: "─\n".encode()[2:] + text.encode(),
    "nul-holes": lambda text: "\0" * 9000 + text.replace("Error", "Er\0\0ror"),
    "colours": each_line(lambda line: "\x1b[0m" + re.sub(r"(\w+Error|exitcode|Timed)", "\x1b[1;31m\\1\x1b[0m", line)),
    "progress-bars": each_line(lambda line: f"\rLoading:  40%|####  | 4/10 [00:01<00:02]\r{line}"),
    "smart-quotes": lambda text: re.sub(r'"([^"\n]*)"', "\u201c\\1\u201d", text),
    "no-indentation": each_line(lambda line: " ".join(line.split())),
    "quoted-mail": each_line(lambda line: f"> > {line}"),
    "wrapped-by-terminal": each_line(lambda line: "\n".join(pieces(line, 80))),
    "wrapped-by-mail": each_line(lambda line: textwrap.fill(line, 76, break_long_words=False, break_on_hyphens=False)),
    "joined": lambda text: text.replace("\n[rank", "[rank"),
    "cut": each_line(lambda line: line[:230]),
    "no-last-newline": str.rstrip,
    "srun": each_line(lambda line: f" 3: {line}"),
    "mpirun": each_line(lambda line: f"[1,0]<stderr>:{line}"),
    "kubectl-timestamps": each_line(lambda line: f"{STAMP} {line}"),
    "cri": each_line(cri),
    "ray": each_line(lambda line: f"\x1b[36m(RayTrainWorker pid=77)\x1b[0m {line}"),
    "docker-json": each_line(lambda line: json.dumps({"log": line + "\n", "stream": "stderr"})),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


def files_of(job):
    return {path.name: path.read_text() for path in sorted((RECORDED / job).iterdir())}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("form", SAVED)
def test_saved(job, form, rulebook, tmp_path):
    for name, text in files_of(job).items():
        content = SAVED[form](text) if name.endswith(".log") else text
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert answer(explain(rulebook, tmp_path)) == answer(explain(rulebook, RECORDED / job))


KEY_ERROR = 'Traceback (most recent call last):\n  File "train.py", line 9, in main\nKeyError: müller\n'


@pytest.mark.parametrize("padding", [0, 70_000], ids=["small", "large"])
def test_a_cut_character_leaves_the_rest_of_its_line(padding, rulebook, tmp_path):
    (tmp_path / "a.log").write_bytes(b"loading a shard\n" * padding + (KEY_ERROR.rstrip() + " ü").encode()[:-1])
    assert "KeyError: müller \ufffd" in [quote.text for quote in explain(rulebook, tmp_path).findings[0].evidence]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("greeting", ["", "Grüße, ça a échoué\n"])
def test_the_report_names_a_file_that_does_not_decode_well(encoding, greeting, rulebook, tmp_path):
    (tmp_path / "a.log").write_bytes((greeting + KEY_ERROR).encode(encoding))
    report = explain(rulebook, tmp_path)
    assert answer(report)[0] == "job.user-exception"
    noted = any(said.startswith("a.log:") and "iconv" in said for said in report.details.notes + report.details.gaps)
    assert noted == (encoding not in ("utf-8", "utf-16"))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("prefix", ["{node}: ", "[pod/{node}/pytorch] ", "{index}: "])
def test_interleaved_in_one_file(job, prefix, rulebook, tmp_path):
    files = files_of(job)
    (tmp_path / "commands.txt").write_text(files.pop("commands.txt"))
    lines = [
        (number, prefix.format(node=name.removesuffix(".log"), index=index) + line)
        for index, (name, text) in enumerate(files.items())
        for number, line in enumerate(text.splitlines(keepends=True))
    ]
    (tmp_path / "all.out").write_text("".join(line for _, line in sorted(lines)))
    assert answer(explain(rulebook, tmp_path)) == answer(explain(rulebook, RECORDED / job))


@pytest.mark.parametrize("job", ["exception", "slow-checkpoint", "killed", "healthy"])
@pytest.mark.parametrize("order", [["n1", "n2"], ["n2", "n1"]])
@pytest.mark.parametrize("heading", ["", "==> {node}.log <==\n"])
def test_pasted_one_after_the_other(job, order, heading, rulebook, explain_text):
    text = "".join(heading.format(node=node) + files_of(job)[f"{node}.log"] for node in order)
    assert answer(explain_text(text)) == answer(explain(rulebook, RECORDED / job))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(f"./logs/{name}")
            info.size = len(data.encode())
            archive.addfile(info, io.BytesIO(data.encode()))
    return content.getvalue()


def mailed(files):
    mail = EmailMessage()
    mail.set_content("Hello, the logs are attached.")
    mail.add_attachment(zipped(files), "application", "zip", filename="logs.zip")
    return mail.as_bytes()


PACKED = {
    "logs.zip": zipped,
    "logs.tar": tarred,
    "logs.tgz": lambda files: gzip.compress(tarred(files)),
    "logs.tar.zst": lambda files: zstandard.compress(tarred(files)),
    "nested.zip": lambda files: zipped({"inner.zip": zipped(files)}),
    "ticket.eml": mailed,
}


@pytest.mark.parametrize("name", PACKED)
def test_packed(name, rulebook, tmp_path):
    (tmp_path / name).write_bytes(PACKED[name](files_of("slow-checkpoint")))
    assert answer(explain(rulebook, tmp_path / name)) == ("job.slow-rank", ["n1"], [0])
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_traceback_boxed_by_rich(explain_text):
    from rich.console import Console

    console = Console(file=io.StringIO(), width=100, force_terminal=True)
    try:
        labels = {"cat": 0}
        labels["ferret"]  # near it: raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
    except KeyError:
        console.print_exception()
    best = explain_text(console.file.getvalue()).findings[0]
    assert (best.cause, best.confidence) == ("job.user-exception", "likely")
    assert "test_as_people_have_them.py" in best.title


def test_torchruns_log_folder_keeps_attempts_apart(rulebook, tmp_path):
    def write(attempt, local_rank, name, text):
        folder = tmp_path / "n1" / "7_k3j2" / f"attempt_{attempt}" / str(local_rank)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)

    stack = 'Traceback (most recent call last):\n  File "train.py", line 9, in main\nKeyError: 3\n'
    error = {"message": {"message": "KeyError: 3", "extraInfo": {"py_callstack": stack, "timestamp": "1"}}}
    (tmp_path / "commands.txt").write_text("n1$ torchrun --standalone --nproc-per-node=2 --max-restarts=1 train.py\n")
    write(0, 0, "stderr.log", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n")
    write(1, 0, "stdout.log", "step 1 loss 0.5\n")
    write(1, 1, "error.json", json.dumps(error, indent=2))
    assert answer(explain(rulebook, tmp_path)) == ("job.user-exception", ["n1"], [1])
