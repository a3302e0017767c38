from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ddpdoctor.model.errors import InputError
from ddpdoctor.read.mail import mail_parts, part_content
from tests.explaining import answer, explain

OOM = "[rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"


def contents(mail):
    return {name: part_content(part) for name, part in mail_parts(bytes(mail)).items()}


def plain_and_html():
    mail = EmailMessage()
    mail.set_content("plain")
    mail.add_alternative("<p>html</p>", subtype="html")
    return mail


@pytest.mark.parametrize("disposition", ["attachment", "inline"])
def test_the_text_comes_once_and_attachments_as_they_were_sent(disposition):
    mail = plain_and_html()
    logs = ["müller\n".encode("utf-16"), "müller\n".encode("latin-1")]
    for log in logs:
        mail.add_attachment(log, "text", "plain", filename="n1.log", disposition=disposition)
    assert contents(mail) == {"message": b"plain\n", "n1.log": logs[0], "3/n1.log": logs[1]}


def test_an_attachment_within_the_html_version():
    mail = plain_and_html()
    mail.get_body(("html",)).add_attachment(b"log", "text", "plain", filename="n1.log")
    assert contents(mail) == {"message": b"plain\n", "n1.log": b"log"}


def test_a_forwarded_mail():
    mail = plain_and_html()
    inner = plain_and_html()
    inner.add_attachment(b"log", "application", "octet-stream")
    mail.add_attachment(inner)
    assert contents(mail) == {"message": b"plain\n", "2/message": b"plain\n", "attachment": b"log"}


@pytest.mark.parametrize(
    "mail",
    [
        "Subject: no charset\n\nmüller <3".encode(),
        "Content-Type: text/plain; charset=iso-8859-1\n\nmüller <3".encode("latin-1"),
        "Content-Type: text/plain; charset=utf-8; format=flowed\n\nmüller \n<3".encode(),
        b"Content-Type: text/html\n\n<b>m&uuml;ller</b> &lt;3",
    ],
)
def test_the_message_becomes_plain_utf_8(mail):
    assert contents(mail) == {"message": "müller <3".encode()}


def test_an_unknown_charset_is_named_and_the_attachments_are_read(rulebook, tmp_path):
    mail = plain_and_html()
    mail.add_attachment(OOM.encode(), "text", "plain", filename="n1.log")
    (tmp_path / "a.eml").write_bytes(bytes(mail).replace(b"utf-8", b"x-odd"))
    report = explain(rulebook, tmp_path)
    assert answer(report)[0] == "gpu.oom"
    assert report.details.gaps[0].startswith("a.eml/message: could not be read: unknown encoding: x-odd")


@given(st.integers(0, 600), st.integers(0, 40), st.text("\n;=\"*'-:\0é", max_size=4))
def test_a_damaged_mail_gives_a_report_or_a_clear_error(rulebook, tmp_path_factory, at, lost, added):
    mail = plain_and_html()
    mail.set_boundary("inner")
    mail.add_attachment(b"hello", "text", "plain", filename="n1.log")
    mail.set_boundary("outer")
    path = tmp_path_factory.getbasetemp() / "damaged.eml"
    path.write_bytes(bytes(mail)[:at] + added.encode() + bytes(mail)[at + lost :])
    try:
        assert explain(rulebook, path).verdict == "inconclusive"
    except InputError as error:
        assert "damaged.eml" in str(error)
