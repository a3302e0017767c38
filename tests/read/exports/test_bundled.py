"""A bundle holds an export as plain text, where redaction sees all of it."""

import zipfile

import pytest

from ddpdoctor.bundle.write import new_bundle
from tests.explaining import explain
from tests.read.exports.forms import DOCUMENTS, WITH_HOSTS, as_bytes, entries_of
from tests.read.exports.test_records import INCOMPLETE, TITLE, TRACEBACK, TRAINS

SECRET = "q7Zr2LmX9vKd4TnB8wYc"
LOG = f'{TRAINS}export DB_PASSWORD="{SECRET}"\n{TRACEBACK}'
EXPORTS = {
    **{form: DOCUMENTS[form](LOG) for form in ("ticket.docx", "base64.mbox", "notebook.ipynb", "slack.json")},
    **{form: WITH_HOSTS[form](entries_of({"kestrel07": LOG})) for form in ("datadog.csv", "filter-log-events.json")},
}


@pytest.fixture
def bundle(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))

    def save(name, content):
        (tmp_path / name).write_bytes(as_bytes(content))
        saved = cli("bundle", name, "-o", "bundle.zip", cwd=tmp_path)
        assert (saved.returncode, "Warning" in saved.stderr) == (0, False), saved.stderr
        return tmp_path / "bundle.zip"

    return save


@pytest.mark.parametrize("form", EXPORTS)
def test_the_log_is_redacted_and_keeps_its_places(form, bundle, rulebook, tmp_path):
    path = bundle(form, EXPORTS[form])
    with zipfile.ZipFile(path) as archive:
        text = "".join(name + archive.read(name).decode() for name in archive.namelist())
    assert "KeyError: '标签'" in text
    assert SECRET not in text and "kestrel" not in text
    before, after = (explain(rulebook, each).findings[0] for each in (tmp_path / form, path))
    places = [(each.evidence[0].line, getattr(each.evidence[0], "time", None)) for each in (before, after)]
    assert (after.title, len(after.nodes), places[1]) == (TITLE, len(before.nodes), places[0])
    assert after.evidence[0].source.startswith(form)


@pytest.mark.parametrize("stream", ["ecs/falcon-pretrain/0f1e2d", "i-0123456789abcdef0", "/data/falcon/node7.log"])
def test_the_name_of_a_stream_is_redacted(stream, bundle):
    entries = entries_of({stream: f"{TRAINS}n9:7:7 [0] NCCL INFO Using network Socket\n{TRACEBACK}"})
    with zipfile.ZipFile(bundle("a.json", WITH_HOSTS["filter-log-events.json"](entries))) as archive:
        text = "".join(name + archive.read(name).decode() for name in archive.namelist())
    assert "KeyError" in text
    assert not any(part in text for part in ("falcon", "0f1e2d", "0123456789abcdef", "node7"))


def test_a_bundle_remembers_that_an_export_was_cut(bundle, rulebook):
    assert explain(rulebook, bundle("cut.json", INCOMPLETE["cut.json"][0])).verdict == "inconclusive"


@pytest.mark.parametrize("form", [form for form in EXPORTS if form != "ticket.docx"])
def test_an_older_bundle_holds_the_export_itself(form, rulebook, tmp_path):
    with new_bundle(tmp_path / "old.zip", tmp_path) as writer:
        writer.add(form, [as_bytes(EXPORTS[form])])
        writer.manifest.stand_ins = "abcd"
    assert explain(rulebook, tmp_path / "old.zip").findings[0].title == TITLE


def test_the_converted_text_of_this_release_stays_readable(rulebook, tmp_path):
    saved = "# Converted by ddpdoctor from an export\n# host: n2\n# later: key\n\n" + TRACEBACK
    saved += "\n# Line above, line in the export, time\n# 1 9\n# 4 40+ 2026-03-01T10:00:00.007Z\n"
    (tmp_path / "a.csv").mkdir()
    (tmp_path / "a.csv" / "n2.log").write_text(saved)
    quote = explain(rulebook, tmp_path).findings[0].evidence[0]
    assert (quote.source, quote.line, quote.node, quote.time) == ("a.csv", 42, "n2", "2026-03-01T10:00:00.007Z")
