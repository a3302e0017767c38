"""No labelled secret survives, whatever its name, syntax and value, and what held it reads as before."""

import ast
import json
import shlex
import shutil

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ddpdoctor.bundle.redact.key import Key
from ddpdoctor.bundle.redact.redactor import Redactor
from ddpdoctor.bundle.redact.reports import redact_report
from ddpdoctor.bundle.redact.secrets.finder import SecretFinder
from ddpdoctor.bundle.redact.secrets.formats import load_formats
from ddpdoctor.pipeline import diagnose_files
from ddpdoctor.report import render
from tests.bundle.helpers import everything_in, places, save
from tests.bundle.secrets.combinations import CARRIERS, SYNTAXES, planted
from tests.explaining import RECORDED, explain

PARSERS = {
    "python": ast.parse,
    "json": json.loads,
    "yaml": lambda text: list(yaml.safe_load_all(text)),
    "shell": shlex.split,
    "text": str,
}
FINDER = SecretFinder(load_formats())


def without_secrets(text):
    """Each text on its own, so that nothing is known from another."""
    for start, end, _ in reversed(FINDER.find(text)):
        text = f"{text[:start]}secret-1{text[end:]}"
    return text


@pytest.mark.parametrize("carrier", CARRIERS)
def test_none_survives_and_the_text_still_parses(carrier):
    language, carry = CARRIERS[carrier]
    for secret in planted(seed=carrier, count=4):
        text = carry(secret.text)
        redacted = without_secrets(text)
        assert not secret.survives_in(redacted), text
        assert redacted.count("\n") == text.count("\n")
        PARSERS[language or secret.language](redacted)


def shape(data):
    if isinstance(data, dict):
        return {key: shape(value) for key, value in data.items()}
    return [shape(item) for item in data] if isinstance(data, list) else None


def test_yaml_and_json_keep_their_keys_and_python_its_code(redactor):
    def code(source):
        return [type(node) for node in ast.walk(ast.parse(source))]

    for secret in planted(seed="shapes"):
        redacted = redactor.text(secret.text, is_python=secret.language == "python")
        assert not secret.survives_in(redacted), secret.text
        if secret.language == "python":
            assert code(redacted) == code(secret.text)
        elif secret.language in ("yaml", "json"):
            assert shape(PARSERS[secret.language](redacted)) == shape(PARSERS[secret.language](secret.text))


def test_none_is_anywhere_in_a_bundle_or_a_report_and_the_diagnosis_is_the_same(rulebook, redactor, tmp_path):
    job = shutil.copytree(RECORDED / "exception", tmp_path / "job")
    secrets = list(planted(seed="bundle"))
    quoted = next(secret for secret in secrets if len(secret.value) == 40 and secret.value.isalnum())

    def joined(*languages, carrier="as it is"):
        return "".join(CARRIERS[carrier][1](secret.text) for secret in secrets if secret.language in languages)

    log = (job / "n2.log").read_text().replace("KeyError: ", f"KeyError: {quoted.value} ")
    (job / "n2.log").write_text(joined("text", "json", "yaml", carrier="logger") + log)
    (job / "train.py").write_text(joined("python"))
    (job / "job.sh").write_text(joined("shell"))
    (job / f"{quoted.value}.pt").write_bytes(b"PK\x03\x04")
    files = sorted(job.iterdir())
    original = diagnose_files(files, rulebook)
    assert quoted.survives_in(render(original.report, "json"))

    assert save(rulebook, files, tmp_path / "b.zip", redactor).same_diagnosis
    assert places(explain(rulebook, tmp_path / "b.zip")) == places(original.report, redactor.text)
    report = redact_report(original.report, original.evidence, Redactor(Key(b"other"), rulebook))
    sent = everything_in(tmp_path / "b.zip") + (tmp_path / "b.zip.mapping.json").read_text() + render(report, "json")
    assert [secret.text for secret in secrets if secret.value in sent] == []
    assert "torchrun" in sent and "add_argument" in sent and "sshpass" in sent


FRAGMENTS = sorted({part for syntax in SYNTAXES for part in syntax.filled("api_key", "ab12cd").split(" ")})
TEXTS = st.lists(st.sampled_from([*FRAGMENTS, *"\n\r \\\"'([{,:="]) | st.text(max_size=4), max_size=25).map("".join)


@given(TEXTS)
def test_broken_syntax_gives_ordered_spans_within_lines_and_json_stays_json(text):
    end = 0
    for secret in FINDER.find(text):
        assert end <= secret.start < secret.end <= len(text)
        assert "\n" not in text[secret.start : secret.end]
        end = secret.end
    assert list(json.loads(without_secrets(json.dumps({"log": text, "n": 1})))) == ["log", "n"]
