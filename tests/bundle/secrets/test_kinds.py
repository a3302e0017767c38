"""Secrets that no plain label marks, what only looks like a secret, and where a secret is followed to."""

import base64
import json
import random
import string
import zipfile
from email.message import EmailMessage
from urllib.parse import quote

import pytest

from ddpdoctor.bundle.redact.key import Key
from ddpdoctor.bundle.redact.redactor import Redactor
from ddpdoctor.bundle.redact.secrets import known
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.stream import BLOCK_BYTES
from tests.bundle.helpers import everything_in, save
from tests.bundle.secrets.combinations import drawn
from tests.explaining import RECORDED

CHANCE = random.Random(0)
HEX = drawn(CHANCE, "0123456789abcdef", 40)
MIXED = drawn(CHANCE, string.ascii_letters + string.digits, 40)
WEAK = "zebra-quilt7"
LOG = (RECORDED / "exception" / "n2.log").read_text()


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("Using the key {} for uploads", HEX),
        ("Here is the token in case you need it:\n\n{}\n\nThanks", HEX),
        ("X={}  # our api key", HEX),
        ("wandb:\n  key: {}", HEX),
        ("S3_SK={}", HEX),
        ('Minio("example.com", "me", "{}")', MIXED),
        ("it is gsk_{}", MIXED),
        ('K={}\nwandb login "$K"', HEX),
        ('k = "{}"\nlogin(k)', WEAK),
        ("x: &shared {}\ndb:\n  password: *shared", WEAK),
        ("    Args:\n      --hub-token\n      {}\n      --lr", WEAK),
        ("env: [{{Name:HF_TOKEN Value:{} ValueFrom:nil}}]", WEAK),
        ("$ echo $DB_PASSWORD\n{}\n$ ls", WEAK),
        ("Use {} as the password.", WEAK),
        ("My password for the cluster is {} if you need it", "swordfish"),
        ("Invalid user token {}", WEAK),
        ("The password is incorrect: {}", WEAK),
        ("Username/password: {}", WEAK),
        ("logging in as admin:{}@example.com", WEAK),
        ("[token: {}] started", WEAK),
        ("passwords:\n  admin: {}", "swordfish"),
        ("declare -A TOKENS=([wandb]={})", HEX),
        ("Passwort: {}", WEAK),
        ("密码\uff1a{}", WEAK),
        ("PASSWORD = \u201c{}\u201d", WEAK),
        ("<p>{{&quot;password&quot;: &quot;{}&quot;}}</p>", WEAK),
        ("to=https%3A%2F%2Fexample.com%2F%3Ftoken%3D{}%26a%3D1", WEAK),
        ('expect "password:"\nsend "{}\\r"', WEAK),
        ("DB_PASSWORD=two {}\nLANG=C", "further words"),
        ("password: 'two\n  {}'\nnext: 1", "further words"),
        ("Cookie: a=1; sid={}", WEAK),
        ("echo 'root:{}' | chpasswd", WEAK),
        ("$password = '{}'", WEAK),
        ('api_key: Annotated[str, Field(alias="k")] = "{}"', WEAK),
        ("LDAP_BINDPW={}", WEAK),
        ("unzip -P {} data.zip", WEAK),
        ("mc alias set store https://example.com me {}", WEAK),
    ],
)
def test_replaces_it_and_nothing_on_other_lines(around, secret, redact):
    lines = around.format(secret).split("\n")
    for line, redacted in zip(lines, redact("\n".join(lines)).split("\n"), strict=True):
        assert secret not in redacted
        assert ("secret-" in redacted) if secret in line or "'two" in line else (redacted == line)


@pytest.mark.parametrize(
    "text",
    [
        "tokenizer=meta-llama/Llama-3.1-8B-Instruct tokenizer_name: gpt2 --max-tokens 4096 --max_new_tokens=20",
        "eos_token: <|endoftext|>\npad_token='[PAD]' bos_token=hello token_dropout=0.1 mean_token_accuracy: 0.93",
        f"token ok, commit {HEX}, revision={HEX}\nHEAD is now at {HEX}",
        f"no token for /root/.cache/huggingface/hub/models--a--b/snapshots/{HEX}/config.json",
        f'{{"request_id": "{MIXED}", "cache_key": "{HEX}"}}',
        'export HF_TOKEN=$HF_TOKEN WANDB_API_KEY="${WANDB_API_KEY}" A_TOKEN=$(cat ~/.token) B_TOKEN=${B_TOKEN:-}',
        "HF_TOKEN= torchrun --nnodes 2 train.py --use-auth-token --lr 1 --token $HF_TOKEN",
        ': "${HF_TOKEN:?set it first}"; docker run -e HF_TOKEN image',
        "usage: train.py [--hub-token HUB_TOKEN] [--password PASSWORD]",
        "token: ${{ secrets.HF_TOKEN }}\napi_key: ${oc.env:KEY}\npassword: '{{ vault_password }}'",
        "HF_TOKEN_PATH=/run/secrets/hf password_file: pw.txt GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key.json",
        "- name: HF_TOKEN\n  valueFrom:\n    secretKeyRef:\n      name: hf\n      key: token\n- name: A\n  value: b",
        "imagePullSecrets:\n- name: nvcr-1\nvolumes:\n- secret:\n    secretName: ssh-key1\n    defaultMode: 256",
        "kind: ConfigMap\ndata:\n  NCCL_DEBUG: INFO\n---\nkind: Secret\nmetadata:\n  name: a",
        "tolerations:\n- key: nvidia.com/gpu\n  value: present\nautomountServiceAccountToken: false",
        "HF_TOKEN:  <set to the key 'token' in secret 'hf'>",
        'Error: secret "hf-token" not found',
        'LABEL_KEY = "input_ids"',
        "def load(token: Optional[str] = None, api_key: str | None = None):",
        'login(token=os.environ["HF_TOKEN"]); token = tokenizer.decode(ids); password = getpass("Password: ")',
        'for name in ("HF_TOKEN", "HF_HOME"): columns = ["token", "label"]',
        "either pass `dispatch_batches=False`, or in the forward pass: skip it",
        "Token is required (`token=True`), but no token found. The password is incorrect.",
        "bash: syntax error near unexpected token `('\n/run/secrets/token: Permission denied",
        "me's password:\nPermission denied, please try again.",
        "store->get('0') got error: key '/default_pg/0//cuda//0' timed out",
        "ssh -p 2222 localhost; docker run -p 29500:29500 image; srun -p gpu python -u train.py",
    ],
)
def test_leaves_what_is_no_secret(text, redact):
    assert redact(text) == text


def test_a_program_keeps_its_code(redactor):
    code = "def f(token: Credentials, v):\n    password = v\n    return {'token': v, SHAPE_KEY: v.shape}\n"
    assert redactor.text(code, is_python=True) == code
    far = 'é, password = len("é"), "{0}"\ndef api_key():\n    return "{0}"\n'
    assert redactor.text(far.format("swordfish"), is_python=True) == far.format("secret-1")


def test_a_number_in_json_stays_a_number(redact):
    assert json.loads(redact('{"password": 4711, "n": 4711}')) == {"password": 0, "n": 4711}


def test_a_secret_is_followed_in_its_other_spellings(redact):
    secret = 'p@ss/"w0rd&\\x'
    spellings = [json.dumps(secret)[1:-1], quote(secret, safe=""), base64.b64encode(secret.encode()).decode()]
    assert redact(f"PASSWORD='{secret}'\n{' '.join(spellings)}").endswith("\nsecret-1 secret-1 secret-1")
    encoded = base64.b64encode(WEAK.encode()).decode()
    assert WEAK not in redact(f"kind: Secret\ndata:\n  a: {encoded}\n\nrefused {WEAK}")


def test_a_short_or_ordinary_secret_does_not_garble_the_log(redact):
    text = redact("PASSWORD=abc123\nTOKEN=distributed\nabc123 0xabc1234 torch.distributed")
    assert text.endswith("\nsecret-1 0xabc1234 torch.distributed")


def test_secrets_beyond_the_limit_are_still_replaced(redact, monkeypatch):
    monkeypatch.setattr(known, "MAX_TOLD_APART", 1)
    assert redact("token=abc1 token=abc2") == "token=secret-1 token=secret-0"


def test_a_label_and_its_value_in_two_pieces_of_a_large_file(rulebook, redactor, tmp_path):
    label = "- name: HF_TOKEN\n"
    filler = ("step 1 " * 18 + "x\n") * (2 * BLOCK_BYTES // 128)
    (tmp_path / "n2.log").write_text(f"{filler[: -len(label) - 1]}\n{label}  value: {WEAK}\n{LOG}")
    save(rulebook, [tmp_path / "n2.log"], tmp_path / "b.zip", redactor)
    assert "  value: secret-1\n" in everything_in(tmp_path / "b.zip")


def as_docx(path, text):
    paragraphs = "".join(
        f"<w:p><w:r><w:t>{line[:20]}</w:t></w:r><w:r><w:t>{line[20:]}</w:t></w:r></w:p>" for line in text.split("\n")
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as document:
        document.writestr("[Content_Types].xml", "<Types/>")
        document.writestr(
            "word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{paragraphs}</w:body></w:document>'
        )


def as_mail(path, text):
    message = EmailMessage()
    message["From"], message["Subject"] = "me@example.com", "It fails"
    message.set_content(text, cte="base64")
    path.write_bytes(b"From me Thu Jan  1 00:00:00 2026\n" * (path.suffix == ".mbox") + bytes(message))


def as_notebook(path, text):
    lines = text.splitlines(keepends=True)
    cell = {
        "cell_type": "code",
        "source": lines[:1],
        "outputs": [{"output_type": "stream", "name": "stderr", "text": lines}],
    }
    path.write_text(json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1))


@pytest.mark.parametrize(
    ("name", "write"), [("a.docx", as_docx), ("a.eml", as_mail), ("a.mbox", as_mail), ("a.ipynb", as_notebook)]
)
def test_in_a_document_a_mail_or_a_notebook(name, write, rulebook, redactor, tmp_path):
    write(tmp_path / name, f"export DB_PASSWORD={WEAK}\nRuntimeError: CUDA error: out of memory\n")
    assert save(rulebook, [tmp_path / name], tmp_path / "b.zip", redactor).same_diagnosis
    sent = everything_in(tmp_path / "b.zip")
    assert "export DB_PASSWORD=secret-1" in sent
    assert "quilt" not in sent and base64.b64encode(b"export DB").decode() not in sent


@pytest.fixture
def own_formats(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "ddpdoctor").mkdir()
    return tmp_path / "ddpdoctor" / "token-formats.yaml"


def test_a_user_adds_a_format(own_formats, rulebook):
    own_formats.write_text("Our storage: {starts: [stor_], rest: '[0-9]{6}'}\n")
    assert Redactor(Key(b"k"), rulebook).text(f"stor_123456 stor_12 hf_{MIXED}") == "secret-1 stor_12 secret-2"


@pytest.mark.parametrize("content", ["[", "- a", "a: {starts: [], rest: a}", "a: {starts: [ab], rest: '('}", "a: {}"])
def test_formats_that_cannot_be_used_stop_the_redaction(content, own_formats, rulebook):
    own_formats.write_text(content)
    with pytest.raises(InputError, match=r"cannot use the token formats in .*token-formats\.yaml: \S"):
        Redactor(Key(b"k"), rulebook)
