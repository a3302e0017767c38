import json
import shlex

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--only", "port"], "no check named 'port'"),
        (["--only", "mtu", "--skip", "mtu"], "no check to run"),
        (["--ports", "1-2000"], "at most 128"),
        (["--all-nodes", "--hosts", "n[2-"], "bracket"),
        (["--master-port", "70000"], "from 1 to 65535"),
        (["--master-addr", "a b"], "not a host name"),
        (["--env", "A-B=1"], "NAME=VALUE"),
        (["-o", "/nowhere/report.html"], "no folder"),
    ],
)
def test_wrong_use_gets_one_message(cli, flags, complaint):
    result = cli("probe", *flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert "Traceback" not in result.stderr


def test_a_python_that_is_not_there_leaves_the_verdict_open(cli):
    result = cli("probe", "--python", "/nowhere/python", "--format", "json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["cause"], finding["severity"]) == (3, "probe.unreachable", "warning")
    assert "--python" in finding["fixes"][0]["text"]


def test_the_report_knows_the_flags_unless_it_is_redacted_or_a_bundles(cli, tmp_path):
    flags = ["--exec-prefix", "env A=1", "--env", "NCCL_DEBUG=WARN"]
    live = cli("probe", "--only", "env", *flags, "--save", tmp_path / "probe.zip", "--format", "json")
    again = "ddpdoctor probe --exec-prefix 'env A=1' --env NCCL_DEBUG=WARN --only env"
    assert json.loads(live.stdout)["job"]["probe_again"] == again
    saved = cli("explain", tmp_path / "probe.zip", "--format", "json")
    redacted = cli("probe", "--only", "env", *flags, "--redact", "--format", "json")
    assert [json.loads(result.stdout)["job"]["probe_again"] for result in (saved, redacted)] == [None, None]


def test_the_probe_that_is_advised_keeps_what_to_check_and_to_judge(cli, tmp_path):
    (tmp_path / "job.log").write_text("starting\n")
    (tmp_path / "rules/causes/host.disk").mkdir(parents=True)
    (tmp_path / "rules/causes/host.disk/site.yaml").write_text("extends: host.disk\nfixes: [{text: Ask for space.}]\n")
    flags = ["--timeout", "90", "--ports", "80,6000-6002", "--only", "env,mtu", "--skip", "mtu"]
    flags += ["--log", str(tmp_path / "job.log"), "--rules", str(tmp_path / "rules")]
    result = cli("probe", *flags, "--format", "json")
    assert shlex.split(json.loads(result.stdout)["job"]["probe_again"]) == ["ddpdoctor", "probe", *flags]
