"""No file that the job neither wrote nor ran changes its answer."""

import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bundle.helpers import everything_in, save
from tests.explaining import RECORDED, explain
from tests.read.folder.folders import (
    OOM,
    PROSE,
    SETS_MASTER,
    TRACEBACK,
    batch_script,
    packed,
    recorded,
    whole_answer,
    write,
)

JOBS = ("healthy", "exception", "late-node", "firewall", "override", "killed", "accelerate-wrong-address")
MARK = "bystander"
ERRORS = st.sampled_from([OOM, TRACEBACK, *(recorded(job)["n2.log"].decode() for job in ("segfault", "port-taken"))])
LAUNCHES = st.sampled_from(
    [
        batch_script("other.py", master="localhost"),
        "torchrun --nnodes=2 --node-rank=5 --nproc-per-nod=8 other.py\n",
        "export NCCL_SOCKET_IFNAME=lo\nexport CUDA_VISIBLE_DEVICES=0\n",
    ]
)
QUOTES = ERRORS | LAUNCHES
FOLDERS = st.sampled_from(["", "src/", "tools/a/", "data/", "docs/", "tests/", "examples/b/"])


def files(folders, names, contents):
    """`{}` in a name stands for the numbers of several such files."""
    return st.builds(
        lambda folder, name, content, copies: {folder + name.format(n): f"{content}" for n in range(copies)},
        folders,
        st.sampled_from(names.split()),
        contents,
        st.sampled_from([1, 3, 12, 130]),
    )


def marked(texts, comment="# {}\n"):
    return texts.map(lambda text: text + "\n" + comment.format(MARK))


def one_quotes_an_error(folder, error, count):
    return {f"{folder}{n}.txt": f"{PROSE * 3}{error if n == 0 else ''}{MARK}" for n in range(count)}


BYSTANDERS = st.one_of(
    files(
        FOLDERS, "README.md README README.txt NOTES.txt notes{}.md TODO FAQ.rst CHANGELOG index.html", marked(QUOTES)
    ),
    files(FOLDERS, "hints.txt setup.md gpus.rst", marked(QUOTES.map("If you see this, stop:\n\n{}".format))),
    files(FOLDERS, "design.md api.rst", marked(QUOTES.map("# Design\n\n```\n{}\n```".format))),
    files(
        FOLDERS,
        "sample{}.json train.jsonl node{}.json eval_results.json part-{}.jsonl.gz metrics.json",
        QUOTES.map(lambda text: json.dumps({"id": MARK, "text": text}) + "\n"),
    ),
    files(FOLDERS, "train.csv worker{}.csv", QUOTES.map(lambda text: f"id,text\n{MARK},{json.dumps(text)}\n")),
    files(FOLDERS, "corpus.txt sample_{}.txt doc{}", marked(QUOTES)),
    files(FOLDERS, "input.txt caption{}.txt kestrel{}.txt vocab", marked(st.sampled_from([PROSE * 9, "cat\ndog\n"]))),
    st.builds(one_quotes_an_error, st.sampled_from(["texts/", "data/a/"]), ERRORS, st.sampled_from([6, 150])),
    files(FOLDERS, "test_a.py conftest.py debug{}.py utils.py api.py", marked(st.just(SETS_MASTER))),
    files(FOLDERS, "eval.sbatch other{}.sh Dockerfile Makefile", marked(LAUNCHES)),
    files(FOLDERS, "model.pt ckpt-{}/model.safetensors {}.jpg kernel.cu", marked(ERRORS)),
    files(
        st.sampled_from([".git/", "venv/lib/python3.11/site-packages/a/", "tests/fixtures/", "docs/"]),
        "a.log node{}.log out.txt",
        marked(ERRORS),
    ),
    files(FOLDERS, ".env .netrc id_rsa secrets.yaml", marked(QUOTES)),
)


@pytest.fixture(scope="module")
def clean_answer(rulebook):
    return cache(lambda job: whole_answer(explain(rulebook, RECORDED / job)))


def crowded(job, bystanders, tmp_path_factory):
    others = {name: content for each in bystanders for name, content in each.items()}
    return write(tmp_path_factory.mktemp("run") / "job", others | recorded(job))


@settings(max_examples=120)
@given(st.sampled_from(JOBS), st.lists(BYSTANDERS, min_size=1, max_size=5), st.sampled_from(["folder", "tar", "zip"]))
def test_bystanders_never_change_the_answer(rulebook, clean_answer, tmp_path_factory, job, bystanders, form):
    folder = crowded(job, bystanders, tmp_path_factory)
    assert whole_answer(explain(rulebook, packed(folder, form))) == clean_answer(job)


@settings(max_examples=30)
@given(st.sampled_from(JOBS), st.lists(BYSTANDERS, min_size=1, max_size=5))
def test_a_bundle_holds_no_bystander_and_gives_the_folders_report(rulebook, tmp_path_factory, job, bystanders):
    folder = crowded(job, bystanders, tmp_path_factory)
    bundle = save(rulebook, [folder], folder.with_name("b.zip")).path
    assert MARK not in everything_in(bundle)
    assert explain(rulebook, bundle) == explain(rulebook, folder)
