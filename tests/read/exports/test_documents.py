"""Notebooks, Slack exports, mailboxes and Word documents."""

import pytest

from ddpdoctor.model.errors import InputError
from tests.explaining import answer, explain
from tests.read.exports.forms import (
    START,
    as_bytes,
    cell,
    docx_of,
    mail,
    mbox,
    notebook,
    pretty,
    printed,
    slack_message,
)
from tests.read.exports.test_records import TITLE, TRACEBACK, TRAINS
from tests.read.exports.test_round_trip import unpacked

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


@pytest.fixture
def explain_file(rulebook, tmp_path):
    def run(name, content):
        (tmp_path / name).write_bytes(as_bytes(content))
        return explain(rulebook, tmp_path)

    return run


def texts(name, content):
    return [text for _, text in unpacked(name, as_bytes(content))]


def test_a_cells_source_markdown_and_value_are_no_output(explain_file):
    value = {"data": {"text/plain": [OOM]}, "execution_count": 1, "metadata": {}, "output_type": "execute_result"}
    prose = {"cell_type": "markdown", "metadata": {}, "source": [OOM]}
    content = notebook(prose, cell(f'if big:\n    print("""\n{OOM}\n""")', printed(TRAINS), value))
    assert explain_file("a.ipynb", content).verdict == "healthy"


def test_an_error_output_with_colours(explain_file):
    traceback = [
        "\x1b[0;31m" + "-" * 75 + "\x1b[0m",
        "\x1b[0;31mKeyError\x1b[0m                                  Traceback (most recent call last)",
        "Cell \x1b[0;32mIn[3], line 1\x1b[0m\n\x1b[0;32m----> 1\x1b[0m main()\n",
        "File \x1b[0;32m~/train.py:9\x1b[0m, in \x1b[0;36mmain\x1b[0;34m()\x1b[0m\n----> 9 label = classes[name]\n",
        "\x1b[0;31mKeyError\x1b[0m: '标签'",
    ]
    error = {"ename": "KeyError", "evalue": "'标签'", "output_type": "error", "traceback": traceback}
    content = notebook(cell("main()", printed(TRAINS + "50%"), error))
    finding = explain_file("a.ipynb", content).findings[0]
    assert (finding.title, finding.evidence[0].source) == (TITLE, "a.ipynb")
    assert "KeyError" in content.split("\n")[finding.evidence[0].line - 1]


def test_outputs_in_the_order_in_which_they_ran():
    error = {"ename": "KeyError", "evalue": "3", "output_type": "error", "traceback": []}
    shown = {"data": {"image/png": "AAAA", "text/plain": "shown"}, "output_type": "display_data"}
    content = notebook(cell("", shown, error, run=2), cell("", printed("one "), printed("line\nopen")))
    assert texts("a.ipynb", content) == ["one line\nopen\nshown\nKeyError: 3\n"]


def test_the_code_that_ran():
    content = notebook(
        cell("%%writefile train.py\nimport torch"),
        cell("%env NCCL_DEBUG=INFO\nx = 1\n!torchrun \\\n  train.py", printed("out\n"), run=2),
        cell("never()", run=None),
    )
    assert texts("a.ipynb", content) == [
        "out\n",
        "import torch\n",
        "export NCCL_DEBUG=INFO\ntorchrun \\\ntrain.py\n",
        "x = 1\n",
    ]


def test_a_notebook_without_output(explain_file):
    with pytest.raises(InputError, match="saved without its cells' output"):
        explain_file("a.ipynb", notebook(cell("main()", run=None)))


def test_a_notebook_of_too_many_lines(explain_file):
    output = {"output_type": "stream", "text": "\n" * 3_000_000}
    with pytest.raises(InputError, match="over 3,000,000 lines and values"):
        explain_file("a.ipynb", notebook(cell("", output)))


def test_slacks_markup():
    typed = "<@U1> see <#C1|gpus>```<http://10.0.0.1:29500|10.0.0.1:29500> &lt;a&gt; &amp;amp; <https://a.example>```"
    assert texts("a.json", pretty([slack_message("") | {"text": typed}])) == [
        "@someone see gpus\n```\n10.0.0.1:29500 <a> &amp; https://a.example\n```\n"
    ]


def test_slacks_api_gives_the_newest_message_first(explain_file):
    lines = TRACEBACK.splitlines(keepends=True)
    later = slack_message("", START + 1000, attachments=[{"fallback": "log", "text": "".join(lines[3:])}])
    content = pretty({"ok": True, "messages": [later, slack_message("".join(lines[:3]))], "has_more": False})
    finding = explain_file("a.json", content).findings[0]
    assert (finding.title, finding.evidence[0].time) == (TITLE, "2026-03-01T10:00:01.000Z")


def test_a_long_slack_message_before_its_other_keys(explain_file):
    message = dict(sorted(slack_message(f"```{TRAINS * 9}{TRACEBACK}```").items()))
    assert explain_file("2026-03-01.json", pretty([message])).findings[0].title == TITLE


def test_a_file_of_which_slack_exports_only_the_start(explain_file):
    file = {"name": "train.log", "preview": TRAINS, "lines": 900, "lines_more": 870}
    report = explain_file("a.json", pretty([slack_message("see this", files=[file])]))
    assert report.verdict == "inconclusive"
    assert "Download train.log" in report.details.gaps[0]


def test_the_messages_and_attachments_of_a_mailbox(explain_file):
    first = mail("From now on it fails.\n", "quoted-printable", {"n1.log": TRAINS.encode()})
    content = mbox(first, mail("And the other node.", attachments={"n2.log": TRACEBACK.encode("utf-16")}))
    assert texts("inbox", content)[:3] == ["From now on it fails.\n", TRAINS, "And the other node.\n"]
    finding = explain_file("inbox", content).findings[0]
    assert (finding.title, finding.nodes, finding.evidence[0].source) == (TITLE, ("n2",), "inbox/2/n2.log")


def test_a_reply_that_quotes_the_log(explain_file):
    quoted = "".join(f"> {line}\n" for line in TRACEBACK.splitlines())
    report = explain_file("a.mbox", mbox(mail(TRACEBACK), mail("Any news?\n" + quoted)))
    assert [finding.title for finding in report.findings] == [TITLE]


def test_a_mail_under_any_name(explain_file):
    assert explain_file("original.txt", bytes(mail(TRACEBACK))).findings[0].title == TITLE


def test_a_mail_that_is_cut(explain_file):
    report = explain_file("a.mbox", mbox(mail(TRAINS * 2 + TRACEBACK))[:-503])
    assert (report.verdict, "base64 is cut" in report.details.gaps[0]) == ("inconclusive", True)


def test_what_word_shows():
    body = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r>"
        "<w:del><w:r><w:delText>deleted</w:delText><w:br/></w:r></w:del><w:r><w:instrText>LINK</w:instrText></w:r></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>cell</w:t><w:noBreakHyphen/></w:r></w:p></w:tc></w:tr></w:tbl>"
        "<mc:Choice><w:p><w:t>box</w:t></w:p></mc:Choice><mc:Fallback><w:p><w:t>box</w:t></w:p></mc:Fallback>"
    )
    assert texts("a.docx", docx_of(body)) == ["a\tb\nc\ncell-\nbox\n"]


def test_a_screenshot_may_hold_the_error(explain_file):
    body = "".join(f"<w:p><w:t>{line}</w:t></w:p>" for line in TRAINS.splitlines())
    report = explain_file("a.docx", docx_of(body, others=["word/media/image1.png"]))
    assert (report.verdict, answer(report)) == ("inconclusive", None)
    assert "Paste the log as text" in report.details.gaps[0]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (docx_of("&a;", '<!DOCTYPE d [<!ENTITY a "aaaa">]>'), "has a DOCTYPE"),
        (docx_of("<w:p>" * 500), "nests over 200 deep"),
        (docx_of(" " * (5 << 20)), "expands to over 4 MB"),
        (docx_of("<w:p/>")[:-30], "not a zip file"),
    ],
    ids=["entities", "nesting", "size", "cut"],
)
def test_a_document_that_is_refused(content, said, explain_file):
    with pytest.raises(InputError, match=f"a.docx: could not be read: .*{said}"):
        explain_file("a.docx", content)
