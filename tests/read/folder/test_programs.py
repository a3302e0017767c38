"""Which code, scripts and configs of a folder count as used."""

import pytest

from ddpdoctor import pipeline
from tests.explaining import answer, explain
from tests.read.folder.folders import SETS_MASTER, TIMED_OUT, batch_script, failing_in, packed, write

LOG = {"logs/fit-7.out": failing_in("/home/a/project/train.py")}
SILENT_LOG = {"n1.log": TIMED_OUT}
CONFIG = "distributed_type: MULTI_GPU\nnum_machines: 2\nnum_processes: 2\nmain_process_ip: 10.0.0.5\n"
SETUP = "import os\ndef setup():\n    os.environ['MASTER_ADDR'] = 'localhost'\n"


def node_script(rank):
    return f"torchrun --nnodes=2 --node-rank={rank} --master-addr=10.0.0.5 train.py\n"


# The output, the files that must be read, and those that must not.
CASES = {
    "a traceback names the code": (LOG, {"train.py": ""}, {"eval.py": "", "old/train.py": "", "tests/train.py": ""}),
    "the longest common path wins": (
        {"a.log": failing_in("/x/src/train.py")},
        {"src/train.py": ""},
        {"train.py": "", "tools/train.py": ""},
    ),
    "a test that ran": ({"a.log": failing_in("/x/tests/test_a.py")}, {"tests/test_a.py": ""}, {"tests/test_b.py": ""}),
    "a library's file of the same name": (
        {"a.log": failing_in("/env/lib/python3.11/site-packages/torch/distributed/launch.py") + "[utils.py:12] ready"},
        {},
        {"launch.py": "", "utils.py": ""},
    ),
    "a ticket's only script": (SILENT_LOG, {"train.py": ""}, {}),
    "a source tree of which nothing is named": (SILENT_LOG, {}, {"train.py": "", "debug.py": "", "tools/main.py": ""}),
    "a module": (
        {"commands.txt": "torchrun --nnodes=2 -m app.fit\n", **SILENT_LOG},
        {"app/fit.py": ""},
        {"train.py": ""},
    ),
    "an imported function that is called": (
        LOG,
        {"train.py": "from lib.dist import setup\nimport other\nsetup()\n", "lib/dist.py": SETUP},
        {"other.py": SETUP.replace("setup", "unused")},
    ),
    "the script that starts the program": (
        LOG,
        {"scripts/fit.sbatch": batch_script()},
        {"eval.sbatch": batch_script("eval.py"), "install.sh": "export NCCL_SOCKET_IFNAME=lo\n"},
    ),
    "the script that names the log": (
        LOG,
        {"b.sbatch": batch_script(header="#SBATCH -J fit\n#SBATCH -o logs/%x-%j.out")},
        {"a.sbatch": batch_script(header="#SBATCH -o logs/other-%j.out")},
    ),
    "the script with the master that was dialled": (
        SILENT_LOG,
        {"b.sh": batch_script()},
        {"a.sh": batch_script(master="10.9.9.9")},
    ),
    "a sole script that the log contradicts": (SILENT_LOG, {}, {"local.sh": batch_script(master="localhost")}),
    "scripts that fit equally well": (LOG, {}, {"a.sh": batch_script(master="a"), "b.sh": batch_script(master="b")}),
    "the script that a shell's error names": (
        {"a.log": failing_in("train.py") + "./b.sh: line 4: 12 Aborted\n"},
        {"b.sh": batch_script(master="b")},
        {"a.sh": batch_script(master="a")},
    ),
    "each node's script": (LOG, {"node0.sh": node_script(0), "node1.sh": node_script(0)}, {}),
    "the scripts of many nodes": (LOG, {f"node{n}.sh": node_script(n) for n in range(64)}, {}),
    "scripts with different ranks": (LOG, {"a.sh": node_script(0), "b.sh": node_script(1)}, {}),
    "what a script calls and sources": (
        SILENT_LOG,
        {
            "job.sbatch": "#SBATCH --nodes=2\nsource env/nccl.sh\n# bash other.sh\nsrun bash bin/go.sh\n",
            "env/nccl.sh": "export NCCL_DEBUG=INFO\n",
            "bin/go.sh": "accelerate launch --config_file conf/two.yaml fit.py\n",
            "conf/two.yaml": CONFIG,
            "fit.py": "",
        },
        {"conf/one.yaml": CONFIG, "other.sh": "export NCCL_DEBUG=WARN\n", "train.py": ""},
    ),
    "a script that only calls the launch script": (
        LOG,
        {"go.sh": "export NCCL_DEBUG=INFO\nsbatch bin/job.sbatch\n", "bin/job.sbatch": batch_script()},
        {},
    ),
    "a script that launches nothing": (SILENT_LOG, {}, {"setup.sh": "# then torchrun it\npython3 -m venv env\n"}),
    "a config of another launcher": (LOG, {"job.sbatch": batch_script()}, {"accelerate.yaml": CONFIG}),
    "a config beside a log without a command": (SILENT_LOG, {"accelerate.yaml": CONFIG}, {"conf/b.yaml": CONFIG}),
    "old scripts and examples": (SILENT_LOG, {}, {"examples/a.sh": batch_script(), "run_old.sh": batch_script()}),
    "no output yet": (
        {},
        {"a.sh": batch_script("a.py"), "b.sh": batch_script("b.py"), "a.py": ""},
        {"examples/c.sh": batch_script("c.py"), "c.py": "", "tests/test_a.py": ""},
    ),
    "only a script": ({}, {"anything.py": SETS_MASTER}, {}),
}


@pytest.mark.parametrize("form", ["folder", "gztar"])
@pytest.mark.parametrize("case", CASES)
def test_only_what_was_used_is_read(case, form, rulebook, tmp_path):
    output, used, unused = CASES[case]
    evidence = pipeline.collect([packed(write(tmp_path / "job", output | used | unused), form)], rulebook)
    assert {script.name.split(".tar/job/")[-1] for script in evidence.scripts} == used.keys()
    assert sum(group.count for group in evidence.passed_over) == len(unused)


def test_a_named_launch_script_rules_out_the_folders_others(rulebook, tmp_path):
    job = write(tmp_path / "job", LOG | {"a.sh": batch_script(), "train.py": ""})
    named = write(tmp_path, {"mine.sh": batch_script(master="b")}) / "mine.sh"
    assert [script.name for script in pipeline.collect([job, named], rulebook).scripts] == [str(named), "job/train.py"]


def test_the_script_that_ran_is_still_blamed(rulebook, tmp_path):
    write(tmp_path, {"job.sbatch": batch_script("src/fit.py"), "src/fit.py": SETS_MASTER})
    assert answer(explain(rulebook, tmp_path))[0] == "launch.master-override"
