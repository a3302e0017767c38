"""What a bundle never holds."""

import json
import re
import zipfile

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ddpdoctor.bundle.kubernetes_secrets import remove_secrets, without_secrets
from ddpdoctor.bundle.redact.redactor import new_redactor
from ddpdoctor.model import PassedOver
from ddpdoctor.read.bundle_layout import MANIFEST
from ddpdoctor.read.credentials import is_credentials
from tests.bundle.helpers import everything_in, save
from tests.explaining import RECORDED, answer, explain
from tests.read.folder.folders import OOM, TRACEBACK, TRAINS, packed, recorded, write

KEY = "k3yK3yk3yK3yk3yK3yk3yK3yk3yK3yk3yK3y"
NAMES = [
    *(".netrc", "_netrc", ".pgpass", ".env", ".env.local", "prod.env", ".envrc", ".git-credentials", ".pypirc"),
    *("id_rsa", "id_ed25519_cluster", ".ssh/lab", "server.pem", ".aws/credentials", ".kube/config", "kubeconfig"),
    *("prod.kubeconfig", ".docker/config.json", "huggingface/token", "hf_token.txt", "wandb_api_key", "secrets.sh"),
    *(".env.bak", "kaggle.json", ".env.gz"),
]
CONTENTS = {
    "netrc": f"# wandb\nmachine api.wandb.ai\n  login user\n  password {KEY}\n",
    "pgpass": f"db.example.org:5432:*:ada:{KEY}\n",
    "dotenv": f"WANDB_PROJECT=cats\nWANDB_API_KEY={KEY}\n",
    "ssh": f"-----BEGIN OPENSSH PRIVATE KEY-----\n{KEY}\n-----END OPENSSH PRIVATE KEY-----\n",
    "pem": f"-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n{KEY}\n",
    "aws": f"[default]\naws_access_key_id = ABC\naws_secret_access_key = {KEY}\n",
    "aws-csv": f"Access key ID,Secret access key\nABC,{KEY}\n",
    "kubeconfig": f"apiVersion: v1\nclusters:\n- cluster: x\nkind: Config\nusers:\n- user:\n    token: {KEY}\n",
    "docker": json.dumps({"auths": {"registry.example.org": {"auth": KEY}}}, indent=1),
    "google": json.dumps({"type": "service_account", "private_key": KEY}, indent=1),
    "token": f"hf_{KEY}\n",
    "git": f"https://ada:{KEY}@git.example.org\n",
    "pypirc": f"[distutils]\nindex-servers =\n    pypi\n\n[pypi]\nusername = __token__\npassword = {KEY}\n",
    "npmrc": f"//registry.example.org/:_authToken={KEY}\n",
    "utf-16": f"HF_TOKEN={KEY}\r\n".encode("utf-16"),
}
CREDENTIALS = dict.fromkeys(NAMES, f"{KEY}\n{OOM}") | {f"{kind}.log": text for kind, text in CONTENTS.items()}


@pytest.mark.parametrize("way", ["folder", "gztar", "named"])
def test_credential_files_are_left_out_and_listed(way, rulebook, tmp_path):
    job = write(tmp_path / "job", CREDENTIALS | {"train.log": TRAINS})
    paths = [job / name for name in (*CREDENTIALS, "train.log")] if way == "named" else [packed(job, way)]
    saved = save(rulebook, paths, tmp_path / "b.zip")
    assert KEY not in everything_in(saved.path)
    assert (saved.files, sum(group.count for group in saved.left_out)) == (1, len(CREDENTIALS))
    listed = json.loads(zipfile.ZipFile(saved.path).read(MANIFEST))["passed_over"]
    assert listed[-1]["reason"] == "credentials"


@pytest.mark.parametrize("way", ["folder", "gztar", "named"])
def test_their_secrets_are_replaced_where_a_log_shows_them_bare(way, rulebook, tmp_path):
    secrets = ["ottersaffron", "4f1c9e07a2b8", "tundra-falcon", "ember7willow"]
    files = {
        ".env": f"DB_PASSWORD={secrets[0]}\nOTHER_PASSWORD=nowhere-else\nRUN=baseline\n",
        "wandb_api_key": f"{secrets[1]}\n",
        "secrets.yaml": f"password: {secrets[2]}\n",
        "login.txt": f"machine db.example.org login ada password {secrets[3]}\n",
        "train.log": f"{TRAINS}baseline: cannot use {', '.join(secrets)}\n",
    }
    job, redactor = write(tmp_path / "job", files), new_redactor(rulebook)
    paths = [job / name for name in files] if way == "named" else [packed(job, way)]
    text = everything_in(save(rulebook, paths, tmp_path / "b.zip", redactor).path)
    assert re.search(r"baseline: cannot use (secret-\d(, |\n)){4}", text)
    assert redactor.secrets == 4


@pytest.mark.parametrize("kind", CONTENTS)
def test_a_log_that_shows_credentials_is_still_a_log(kind):
    text = CONTENTS[kind] if isinstance(CONTENTS[kind], str) else CONTENTS[kind].decode("utf-16")
    assert not is_credentials("a.log", f"{text}\n{TRACEBACK}".encode())
    assert not is_credentials("a.log", f"Starting the job\n{text}".encode())


@pytest.mark.parametrize("name", ["env.txt", "tokens.log", "tokenizer.json", "secret-run/n1.log", "keyerror.txt"])
def test_the_output_of_env_and_like_names_are_no_credentials(name):
    assert not is_credentials(name, f"HOME=/root\nNCCL_DEBUG=INFO\nHF_TOKEN={KEY}\nMAX_TOKENS=5\n".encode())


def test_a_credential_file_in_an_older_bundle_is_left_out_of_a_new_one(rulebook, tmp_path):
    first = save(rulebook, [RECORDED / "exception"], tmp_path / "a.zip").path
    with zipfile.ZipFile(first, "a") as archive:
        archive.writestr("ddpdoctor-bundle/inputs/.netrc", CONTENTS["netrc"])
    assert KEY not in everything_in(save(rulebook, [first], tmp_path / "b.zip").path)


def test_a_log_in_an_unknown_encoding_keeps_the_bundle_from_being_healthy(rulebook, redactor, tmp_path):
    job = write(tmp_path / "job", {"n0.log": TRAINS, "n1.log": b"\x01\x02" * 50 + KEY.encode()})
    saved = save(rulebook, [job], tmp_path / "b.zip", redactor)
    assert KEY not in everything_in(saved.path)
    assert explain(rulebook, saved.path).verdict == explain(rulebook, job).verdict == "inconclusive"


SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "hub"}}
SECRETS = st.builds(
    lambda key, value, note: {**SECRET, key: {"a": value}, "metadata": {"annotations": {"applied": note}}},
    st.sampled_from(["data", "stringData"]),
    st.sampled_from([KEY, f"one\n\nkind: Pod\n{KEY}\n", f"}} {KEY} {{", f'"{KEY}']),
    st.sampled_from(["", json.dumps({**SECRET, "data": {"a": KEY}})]),
)
OTHERS = st.sampled_from(
    [
        {"apiVersion": "v1", "kind": "ConfigMap", "data": {"kind": "Secretive", "b": "{"}},
        {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"envFrom": [{"secretRef": {"name": "hub"}}]}]}},
        {"apiVersion": "v1", "kind": "Event", "involvedObject": {"kind": "Secret", "name": "hub"}},
    ]
)


@given(st.lists(SECRETS | OTHERS, min_size=1, max_size=4), st.sampled_from(range(5)), st.booleans(), st.booleans())
def test_secrets_go_and_every_other_object_stays_on_its_line(objects, form, sort_keys, crlf):
    listed = {"apiVersion": "v1", "kind": "List", "items": json.loads(json.dumps(objects))}
    text = [
        yaml.safe_dump_all(objects, sort_keys=sort_keys),
        yaml.safe_dump(listed, sort_keys=sort_keys),
        json.dumps(listed, sort_keys=sort_keys),
        json.dumps(listed, sort_keys=sort_keys, indent=4),
        yaml.safe_dump(listed, sort_keys=sort_keys, default_flow_style=True, default_style='"', width=10_000),
    ][form].replace("\n", "\r\n" if crlf else "\n")
    result = remove_secrets(text)
    assert KEY not in result
    assert result.count("\n") == text.count("\n")
    documents = list(yaml.safe_load_all(result))
    kept = documents if form == 0 else documents[0]["items"] or []
    assert [each for each in kept if each] == [each for each in objects if each["kind"] != "Secret"]


BLOCK = f"apiVersion: v1\ndata:\n  a: {KEY}\nkind: Secret\ntype: Opaque\n"


@pytest.mark.parametrize(
    "text",
    [
        f"kubectl apply -f - <<EOF\n{BLOCK}EOF\nafter",
        "".join(f"> {line}\n" for line in BLOCK.splitlines()) + "after",
        f"kind: Secret\n{{{{- if .Values.a }}}}\nstringData:\n  b: {{{{ .Values.b }}}}\n  a: {KEY}\n---\nafter",
        f"apiVersion: v1\nitems:\n- data:\n    a: {KEY}\n- data:\n    b: {KEY}\nkind: SecretList\n---\nafter",
        f"- {{apiVersion: v1, kind: Secret, data: {{a: {KEY}}}}}\nafter",
        f'after\n{{"kind": "Secret", "data": {{"a": "{KEY}',
        f"{BLOCK}{BLOCK}after",
        f"kind: Secret\nsops:\n  version: 3\ndata:\n  a: {KEY}\nsrun: after\n  x",
    ],
)
def test_a_secret_goes_also_where_no_parser_would_find_it(text):
    assert KEY not in remove_secrets(text)
    assert "after" in remove_secrets(text)


@given(st.integers(0, 40), st.integers(10, 40), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]))
def test_a_secret_goes_wherever_the_blocks_end_and_other_bytes_stay(lines, half_block, encoding):
    def without(text):
        data, size = text.encode(encoding), 2 * half_block
        return b"".join(without_secrets((data[at : at + size] for at in range(0, len(data), size)), lambda: None))

    around, secret = "é line\n" * lines, "data:\n  a: b\nkind: Secret\n"
    assert without(around + secret + around) == f"{around}\n\n\n{around}".encode(encoding)
    assert without(around) == around.encode(encoding)


@given(st.text(alphabet='{}",:\n- \\', max_size=30), st.text(alphabet='{}",:\n- \\', max_size=30))
def test_any_text_around_a_secret_keeps_its_lines(before, after):
    text = f'{before}"kind": "Secret", data: {after}'
    assert remove_secrets(text).count("\n") == text.count("\n")


def test_a_manifest_is_judged_as_before_without_its_secret(rulebook, tmp_path):
    pod = {"containers": [{"name": "a", "command": ["torchrun", "--nnodes=2", "--node-rank=2", "train.py"]}]}
    manifest = f"{BLOCK}---\n" + yaml.safe_dump({"apiVersion": "v1", "kind": "Pod", "spec": pod})
    job = write(tmp_path / "job", {"job.yaml": manifest})
    saved = save(rulebook, [job], tmp_path / "b.zip")
    assert KEY not in everything_in(saved.path)
    assert saved.left_out == [PassedOver("secret", 1, ("job.yaml",))]
    assert explain(rulebook, saved.path).findings == explain(rulebook, job).findings != []


@pytest.mark.slow
def test_the_command_lists_what_it_leaves_out(cli, rulebook, tmp_path):
    job = write(tmp_path / "job", recorded("exception") | {".env": KEY, "README.md": OOM, "hub.yaml": BLOCK})
    result = cli("bundle", job, "job/hub.yaml", "-o", "b.zip", cwd=tmp_path)
    assert [line for line in result.stderr.splitlines() if line.startswith("Left out")] == [
        "Left out, documentation and notes: job/README.md",
        "Left out, credentials: job/.env",
        "Left out, the Kubernetes Secrets in: job/hub.yaml",
    ]
    assert answer(explain(rulebook, tmp_path / "b.zip"))[0] == "job.user-exception"
