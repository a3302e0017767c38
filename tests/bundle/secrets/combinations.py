"""Names, syntaxes and values of secrets, and the ways in which a text holds another. All values are drawn at random."""

import base64
import json
import random
import shlex
import string
from typing import NamedTuple

import yaml

TOKEN_NAMES = """WANDB_API_KEY HF_TOKEN HUGGING_FACE_HUB_TOKEN AWS_SECRET_ACCESS_KEY aws_secret_access_key api_key
    apiKey hub_token clientSecret GITHUB_PAT AZURE_STORAGE_KEY SECRET_KEY_BASE HF_TOKEN_WRITE
    OPENAI_API_KEY_2 token""".split()  # noqa: SIM905
PASSWORD_NAMES = "DB_PASSWORD password PGPASSWORD MYSQL_PWD smtp_pass adminPassword PASSPHRASE db_passwd".split()  # noqa: SIM905


def drawn(chance, alphabet, length):
    return "".join(chance.choices(alphabet, k=length))


def word(chance):
    return "".join(chance.choice("bdfgkmpvz") + chance.choice("aiou") for _ in range(5))


def token(chance):
    return chance.choice(
        [
            drawn(chance, "0123456789abcdef", 40),
            drawn(chance, string.ascii_letters + string.digits, 32),
            base64.b64encode(chance.randbytes(chance.choice([29, 30, 31]))).decode(),
            base64.urlsafe_b64encode(b"k" + chance.randbytes(29)).decode(),
            "-".join(drawn(chance, "0123456789abcdef", length) for length in (8, 4, 4, 4, 12)),
            f"{word(chance)}-{chance.randrange(100)}",
        ]
    )


def password(chance, marks):
    """With one of `marks` in it, or at its start."""
    mark = chance.choice(marks)
    return chance.choice(
        [
            word(chance),
            f"{word(chance)}_{word(chance)}",
            f"{mark.strip()}{word(chance)}7",
            f"{word(chance).title()}{chance.randrange(100)}",
            f"{word(chance)}{chance.randrange(10)}{mark}{word(chance)}",
            f"{word(chance)}{mark}{drawn(chance, string.digits, 3)}{word(chance).upper()}",
        ]
    )


def double_quoted(value):
    return '"' + "".join("\\" * (character in '"\\$`') + character for character in value) + '"'


def as_yaml(value):
    return yaml.safe_dump([value], width=1000)[2:].strip()


ANY_MARK = "!@#$%^&*()[]{}<>;,:|/\\'\"= ?~+-."
MARKS_IN_A_WORD = "!@#%^&*;,|)}+?~"
WORD_MARKS = "!@%^+._-"


class Syntax(NamedTuple):
    """In `template`, NAME, FLAG and VALUE are filled in."""

    language: str
    template: str
    quote: object = str
    marks: str = ANY_MARK

    def filled(self, name, value):
        flag = "--" + name.replace("_", "-").lower()
        text = self.template.replace("NAME", "\0").replace("FLAG", flag).replace("\0", name)
        return self.quote(value).join(text.split("VALUE")) + "\n"


SHELL = [
    "export NAME=VALUE",
    "NAME=VALUE python train.py",
    "declare -x NAME=VALUE; echo done",
    "export A=1 NAME=VALUE B=2",
    "export NAME=\\\nVALUE",
    "docker run -e NAME=VALUE image",
    "python train.py FLAG VALUE --lr 0.1",
    "python train.py FLAG=VALUE --lr 0.1",
    "python train.py \\\n  FLAG \\\n  VALUE \\\n  --lr 0.1",
    "python train.py logger.NAME=VALUE",
    "read -r NAME <<< VALUE",
    "setenv NAME VALUE",
    "aws configure set default.NAME VALUE",
    "docker login -u me -p VALUE registry",
    "sshpass -p VALUE ssh -p 22 localhost",
    "mysql -u root -pVALUE runs",
    "echo VALUE | docker login --password-stdin",
    "docker login --password-stdin <<< VALUE",
    "printf '%s' VALUE > ~/.cache/huggingface/token",
    "kubectl create secret generic hub --from-literal=hub=VALUE",
]
PYTHON = [
    "NAME = VALUE",
    "NAME: str = VALUE",
    "NAME: Optional[str] = field(default=VALUE)",
    "NAME: SecretStr | None = SecretStr(VALUE)",
    "self.NAME = given or VALUE",
    "NAME = (\n    VALUE\n)",
    "NAME = VALUE if debug else None",
    "NAME = [VALUE]",
    "os.environ['NAME'] = VALUE",
    'x = os.getenv("NAME", VALUE)',
    'x = os.environ.get(\n    "NAME",\n    VALUE,\n)',
    'x = os.getenv("NAME", default=VALUE)',
    'x = os.environ.get("NAME") or VALUE',
    'NAME = os.getenv("OTHER", VALUE)',
    "os.environ.setdefault('NAME', VALUE)",
    "def connect(host, NAME=VALUE, port=1): ...",
    "connect(\n    NAME=VALUE,\n)",
    "x = {'a': 1, 'NAME': VALUE}",
    "x = [('NAME', VALUE), ('LANG', 'C')]",
    'parser.add_argument("FLAG", type=str, default=VALUE, help="to log in")',
    'subprocess.run(["train", "FLAG", VALUE])',
    'subprocess.run(["docker", "login", "-p", VALUE])',
    'V1EnvVar(name="NAME", value=VALUE)',
    'flags.DEFINE_string("NAME", VALUE, "to log in")',
    'NAME: str = Field(VALUE, description="to log in")',
    "login(VALUE)",
    "wandb.login(key=VALUE)",
]
YAML = [
    "NAME: VALUE",
    "a:\n  NAME: VALUE  # ours\n  b: 1",
    "NAME:\n  VALUE",
    '"NAME": VALUE',
    "NAME: &anchor VALUE",
    "NAME:\n- VALUE",
    "NAME:\n  desc: null\n  value: VALUE",
    "env:\n- name: NAME\n  value: VALUE\n- name: A\n  value: b",
    "env:\n  - value: VALUE\n    # ours\n    name: NAME",
    "args:\n- FLAG\n- VALUE\n- --lr",
    'args:\n  - "FLAG"\n  - VALUE',
    "apiVersion: v1\ndata:\n  a: VALUE\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  b: kept",
    "kind: List\nitems:\n- kind: Secret\n  metadata:\n    name: a\n  stringData:\n    a: VALUE",
]
JSON = [
    '{"NAME": VALUE}',
    '{"a":{"NAME":VALUE,"b":1}}',
    '{\n  "NAME":\n    VALUE\n}',
    '[{"name":"NAME","value":VALUE}]',
    '[\n {\n  "Value": VALUE,\n  "Name": "NAME"\n }\n]',
    '{"args": ["FLAG", VALUE]}',
    '{"args": [\n  "FLAG",\n  VALUE\n]}',
    '{"items": [{"data": {"a": VALUE, "b": ""}, "kind": "Secret"}]}',
]
PRINTED = [
    "NAME=VALUE",
    "NAME = VALUE",
    "NAME: VALUE",
    "starting with NAME=VALUE and more",
    "  NAME ............ VALUE",
    "| NAME | VALUE |",
    "ENV NAME VALUE",
    "<NAME>VALUE</NAME>",
    "**NAME:** VALUE",
    "machine example.com login me password VALUE",
    "example.com:5432:*:me:VALUE",
    "curl -u me:VALUE https://example.com",
]
SYNTAXES = [
    *(Syntax("shell", template, quote) for template in SHELL for quote in (shlex.quote, double_quoted)),
    Syntax("shell", "export NAME=${NAME:-VALUE}", marks=WORD_MARKS),
    Syntax("shell", 'export NAME="${OTHER:-VALUE}"', marks=WORD_MARKS + " &;"),
    Syntax("shell", ': "${NAME:=VALUE}"', marks=WORD_MARKS),
    Syntax("shell", "export NAME='$VALUE'", marks=MARKS_IN_A_WORD),
    Syntax("shell", "cat > ~/.token <<EOF\nVALUE\nEOF", marks=MARKS_IN_A_WORD),
    Syntax("shell", "cat > .env <<'EOF'\nNAME=VALUE\nEOF", marks=MARKS_IN_A_WORD),
    *(Syntax("python", template, quote) for template in PYTHON for quote in (repr, json.dumps)),
    *(Syntax("yaml", template, quote) for template in YAML for quote in (as_yaml, json.dumps)),
    Syntax("yaml", "NAME: |\n  VALUE\nb: 1"),
    Syntax("yaml", "- name: NAME\n  value: >-\n    VALUE"),
    Syntax("yaml", "kind: Secret\nstringData:\n  a: |\n    b: VALUE"),
    Syntax("yaml", "args: [FLAG, VALUE, --lr]", marks=WORD_MARKS),
    Syntax("yaml", "env: [{name: NAME, value: VALUE}]", marks=WORD_MARKS),
    *(Syntax("json", template, json.dumps) for template in JSON),
    *(Syntax("text", template, marks=MARKS_IN_A_WORD) for template in PRINTED),
    Syntax("text", "GET https://example.com/x?a=1&NAME=VALUE&b=2", marks=WORD_MARKS),
    Syntax("text", "postgresql://me:VALUE@example.com/runs", marks=MARKS_IN_A_WORD),
]


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


# The language of the result, and how a text gets into it.
CARRIERS = {
    "as it is": (None, str),
    "crlf": (None, lambda text: text.replace("\n", "\r\n")),
    "ticket": ("text", lambda text: f"It doesn't start (again :( and here's my file:\n\n```\n{text}```\nThanks!\n"),
    "mail": ("text", each_line(lambda line: f"> {line}")),
    "rank": ("text", each_line(lambda line: f"[rank12]: {line}")),
    "logger": ("text", each_line(lambda line: f"2025-03-04 10:11:12,345 - INFO - {line}")),
    "named logger": ("text", each_line(lambda line: f"03/04/2025 10:11:12 - INFO - __main__ - {line}")),
    "glog": ("text", each_line(lambda line: f"I0304 10:11:12.345678 12 main.py:40] {line}")),
    "ray": ("text", each_line(lambda line: f"(RayTrainWorker pid=123, ip=10.0.0.2) {line}")),
    "json": ("json", lambda text: json.dumps({"level": "info", "config": text})),
    "json in json": ("json", lambda text: json.dumps({"a": json.dumps({"b": text})})),
    "repr": ("python", lambda text: f"Namespace(script={text!r}, lr=0.1)"),
    "docker": ("text", each_line(lambda line: json.dumps({"log": line + "\n", "stream": "stdout"}))),
}


class Planted(NamedTuple):
    language: str
    text: str
    value: str

    def survives_in(self, text):
        """Whether any six letters or digits of it in a row do."""
        pieces = (self.value[at : at + 6] for at in range(len(self.value) - 5))
        return any(piece in text for piece in pieces if piece.isalnum())


def planted(seed, count=1):
    """`count` secrets in each syntax."""
    chance = random.Random(seed)
    for syntax in SYNTAXES * count:
        if chance.random() < 0.5:
            name, value = chance.choice(TOKEN_NAMES), token(chance)
        else:
            name, value = chance.choice(PASSWORD_NAMES), password(chance, syntax.marks)
        yield Planted(syntax.language, syntax.filled(name, value), value)
