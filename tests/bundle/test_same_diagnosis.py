"""A bundle is diagnosed as its inputs are, redacted or not, and a redacted one holds none of their names."""

import gzip
import json
import pickle
import re
import textwrap
import zipfile

import pytest

from ddpdoctor.bundle.redact.reports import redact_report
from ddpdoctor.pipeline import diagnose_files
from ddpdoctor.report import render
from tests.analyze.pods.examples import as_json, as_yaml, pod, running, waiting
from tests.bundle.helpers import everything_in, found_in, places, save
from tests.explaining import RECORDED, SHARED, answer, explain

JOBS = sorted(path for folder in (RECORDED, SHARED / "recorded") for path in folder.glob("*") if path.is_dir())
LAB_NAMES = re.compile(r"(?<![\w-])(?:n\d|node\d+|10(?:\.\d+){3})\b")


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_on_every_recorded_job(job, rulebook, redactor, tmp_path, monkeypatch):
    monkeypatch.chdir(job)
    files = sorted(path.name for path in job.iterdir() if path.name != "case.json")
    original = diagnose_files(files, rulebook)
    names = set(LAB_NAMES.findall(" ".join(name + " " + (job / name).read_text(errors="replace") for name in files)))
    assert names

    save(rulebook, files, tmp_path / "plain.zip")
    assert explain(rulebook, tmp_path / "plain.zip") == original.report

    assert save(rulebook, files, tmp_path / "redacted.zip", redactor).same_diagnosis
    assert places(explain(rulebook, tmp_path / "redacted.zip")) == places(original.report, redactor.text)
    assert found_in(everything_in(tmp_path / "redacted.zip"), names) == []

    report = redact_report(original.report, original.evidence, redactor)
    assert places(report) == places(original.report, redactor.text)
    assert found_in(render(report, "json"), names) == []


TOKEN = "hf_" + "Zq7" * 12
PRIVATE = ["kestrel-node-17", "mmoreau", "10.44.55.66", TOKEN]
LOG = f"""\
Starting the run of this week with all of the usual settings, as HF_TOKEN={TOKEN} and more
kestrel-node-17:4121:4121 [0] NCCL INFO Bootstrap : Using the device eth0:10.44.55.66<0> for all of the ranks here
[rank3]: Traceback (most recent call last):
[rank3]:   File "/home/mmoreau/projects/a-rather-long-name-for-a-folder/and-another-one/train.py", line 29, in <module>
[rank3]:     main()
[rank3]: KeyError: 'this sample is in no shard that is on the host kestrel-node-17 or anywhere in /home/mmoreau/data'
"""


def each_line(wrap):
    return "".join(wrap(line) + "\n" for line in LOG.splitlines()).encode()


def cut_at(width):
    return each_line(lambda line: "\n".join(line[at : at + width] for at in range(0, len(line), width)))


def as_cri(line):
    time = "2025-01-01T00:00:00.000000000Z stderr"
    return f"{time} P {line[:25]}\n{time} P {line[25:83]}\n{time} F {line[83:]}"


WRAPPINGS = {
    "utf-16": LOG.encode("utf-16"),
    "utf-16-be": LOG.encode("utf-16-be"),
    "utf-32": LOG.encode("utf-32"),
    "cut-at-start": "─\n".encode()[2:] + LOG.encode(),
    "cp1252": ("café\n" + LOG).encode("cp1252"),
    "crlf": LOG.replace("\n", "\r\n").encode(),
    "gzip": gzip.compress(LOG.encode()),
    "nuls": LOG.replace("mmor", "mm\0\0or").encode(),
    "colours": LOG.replace("kestrel", "\x1b[1mkestrel\x1b[0m").encode(),
    "quoted": each_line(lambda line: f"> {line}"),
    "entities": LOG.replace('"', "&quot;").replace("<", "&lt;").encode(),
    "docker": each_line(lambda line: json.dumps({"log": line + "\n"}).replace("/", "\\/")),
    "cri": each_line(as_cri),
    "terminal-80": cut_at(80),
    "terminal-84": cut_at(84),
    "mail": each_line(lambda line: textwrap.fill(line, 84, break_long_words=False)),
    "large": b"step 1 loss 0.5\n" * 70_000 + LOG.encode(),
}


@pytest.mark.parametrize("wrapping", [pytest.param(w, marks=[pytest.mark.slow] * (w == "large")) for w in WRAPPINGS])
def test_in_every_encoding_and_wrapping(wrapping, rulebook, redactor, tmp_path):
    (job := tmp_path / "job").mkdir()
    (job / "kestrel-node-17.log").write_bytes(WRAPPINGS[wrapping])
    original = explain(rulebook, job)
    assert answer(original) == ("job.user-exception", ["kestrel-node-17"], [3])
    save(rulebook, [job], tmp_path / "b.zip", redactor)
    assert places(explain(rulebook, tmp_path / "b.zip")) == places(original, redactor.text)
    joined = re.sub(r"\n(?:\S+ stderr [PF] )?|\0", "", everything_in(tmp_path / "b.zip"))
    assert [name for name in [*PRIVATE, "kestrel", TOKEN[-12:]] if name in joined] == []


@pytest.mark.parametrize("labelled", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize("in_prose", ["utf-8", "utf-16", "latin-1"])
def test_accented_names_and_secrets_in_any_two_encodings(labelled, in_prose, rulebook, redactor, tmp_path):
    (job := tmp_path / "job").mkdir()
    text = LOG.replace("mmoreau", "müller") + "cd /home/émilie\nssh françois@kestrel9\nPASSWORD=sésame-4711\n"
    files = {"a.log": text.encode(labelled), "b.log": "müller, émilie and françois use sésame-4711\n".encode(in_prose)}
    for name, content in files.items():
        (job / name).write_bytes(content)
    assert save(rulebook, [job], tmp_path / "b.zip", redactor).same_diagnosis
    assert re.findall("ller|milie|fran|ois|same-|4711", everything_in(tmp_path / "b.zip")) == []

    with zipfile.ZipFile(save(rulebook, [job], tmp_path / "plain.zip").path) as plain:
        assert {name: plain.read(f"ddpdoctor-bundle/inputs/{name}") for name in files} == files


POD_TABLE = """\
NAME                       READY  STATUS             RESTARTS  AGE  IP         NODE
osprey-6d4cf56db6-x2x4z    0/1    CrashLoopBackOff   41        3d   10.66.1.2  kestrel
ferret-ft-master-0         1/1    Running            0         12m  10.66.1.3  kestrel
ferret-ft-worker-0         0/1    ContainerCreating  0         12m  <none>     kestrel
"""
PODS = pod("ferret-ft-master-0", running(), job="ferret-ft"), pod("ferret-ft-worker-0", waiting(), job="ferret-ft")
STATIC = "torchrun --nnodes 2 --node-rank 0 --master-addr {} train.py\n"
LAUNCHES = {
    "table": {"pods.txt": POD_TABLE},
    "yaml": {"pods.yaml": as_yaml(*PODS)},
    "json": {"pods.json": as_json(*PODS)},
    "scripts": {"node0.sh": STATIC.format("node0"), "node1.sh": STATIC.format("node0")},
    "prose": {"ticket.txt": f"On node0:\n{STATIC.format('node0')}\nOn node1:\n{STATIC.format('node0')}"},
    "public": {"commands.txt": "kestrel0$ " + STATIC.format("52.7.8.9")},
}


@pytest.mark.parametrize("kind", LAUNCHES)
def test_pods_and_launch_files(kind, rulebook, redactor, tmp_path):
    (job := tmp_path / "job").mkdir()
    for name, text in LAUNCHES[kind].items():
        (job / name).write_text(text)
    original = explain(rulebook, job)
    assert original.findings
    save(rulebook, [job], tmp_path / "b.zip", redactor)
    assert places(explain(rulebook, tmp_path / "b.zip")) == places(original, redactor.text)
    names = ["ferret", "kestrel", "kestrel0", "osprey", "node0", "node1", "10.66.1.3", "52.7.8.9"]
    assert found_in(everything_in(tmp_path / "b.zip"), names) == []


def dump(last):
    frames = [{"name": "step", "filename": "/home/mmoreau/train.py", "line": 7}]
    entries = [
        {
            "frames": frames,
            "record_id": number,
            "pg_id": 0,
            "process_group": ("0", "default_pg"),
            "collective_seq_id": number,
            "profiling_name": "nccl:all_reduce",
            "input_sizes": [[4]],
            "output_sizes": [[4]],
            "state": "completed" if number < 3 else "scheduled",
            "retired": number < 3,
        }
        for number in range(1, last + 1)
    ]
    return {"version": "2.4", "pg_config": {"0": {"desc": "default_pg", "ranks": "[0, 1, 2]"}}, "entries": entries}


DUMP_FORMS = {
    "protocol 2": lambda content: pickle.dumps(content, 2),
    "protocol 4": lambda content: pickle.dumps(content, 4),
    "json": lambda content: json.dumps(content).encode(),
    "json, UTF-16": lambda content: json.dumps(content).encode("utf-16"),
}


@pytest.mark.parametrize("form", DUMP_FORMS)
def test_flight_recorder_dumps(form, rulebook, redactor, tmp_path):
    (job := tmp_path / "job").mkdir()
    for rank in range(3):
        (job / f"trace_rank_{rank}").write_bytes(DUMP_FORMS[form](dump(2 if rank == 1 else 3)))
    original = explain(rulebook, job)
    assert answer(original)[2] == [1]
    save(rulebook, [job], tmp_path / "b.zip", redactor)
    assert places(explain(rulebook, tmp_path / "b.zip")) == places(original)
    assert "mmoreau" not in everything_in(tmp_path / "b.zip")
    if "json" not in form:  # what torch's own tools would load
        content = zipfile.ZipFile(tmp_path / "b.zip").read("ddpdoctor-bundle/inputs/trace_rank_0")
        assert repr(pickle.loads(content)) == repr(dump(3)).replace("mmoreau", redactor.text("mmoreau"))


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_dump_that_cannot_be_read_is_neither_run_nor_passed_on(rulebook, redactor, tmp_path):
    (job := tmp_path / "job").mkdir()
    (job / "trace_rank_0").write_bytes(pickle.dumps(dump(3), 2))
    (job / "trace_rank_1").write_bytes(pickle.dumps(dump(3), 2)[:-40])
    (job / "trace_rank_2").write_bytes(pickle.dumps({"entries": Touches(tmp_path / "mmoreau")}, 2))
    saved = save(rulebook, [job], tmp_path / "b.zip", redactor)
    assert saved.same_diagnosis
    assert sum("cannot be redacted" in note for note in saved.notes) == 2
    assert "mmoreau" not in everything_in(tmp_path / "b.zip")
    assert not (tmp_path / "mmoreau").exists()


def test_says_so_if_redaction_does_change_the_diagnosis(rulebook, redactor, tmp_path):
    (tmp_path / "job.log").write_text(f"password='Traceback (most recent'\n{LOG.replace('KeyError', 'Odd')}")
    assert not save(rulebook, [tmp_path / "job.log"], tmp_path / "b.zip", redactor).same_diagnosis
