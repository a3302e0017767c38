"""Writes logs as the platforms export them, with the platforms' own field names and order."""

import csv
import io
import json
import mailbox
import re
import zipfile
from datetime import datetime, timezone
from email.message import EmailMessage
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import escape

import yaml

START = 1_772_359_200_000  # 2026-03-01T10:00:00Z


class Entry(NamedTuple):
    time: int  # in milliseconds
    host: str
    text: str

    @property
    def iso(self):
        return f"{datetime.fromtimestamp(self.time // 1000, timezone.utc):%Y-%m-%dT%H:%M:%S}.{self.time % 1000:03}Z"

    @property
    def nanoseconds(self):
        return f"{self.time}000000"

    @property
    def spaced(self):
        return self.iso.replace("T", " ").removesuffix("Z")


def entries_of(logs, lines_per_time=3):
    """The logs of several hosts, interleaved. Lines that follow each other share a time, as a traceback's do."""
    entries = [
        Entry(START + number // lines_per_time, host, line)
        for host, text in logs.items()
        for number, line in enumerate(text.removesuffix("\n").split("\n") if text else [])
    ]
    return sorted(entries, key=lambda entry: entry.time)


def pretty(data):
    return json.dumps(data, indent=2) + "\n"


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def events(entries):
    return [
        {
            "logStreamName": e.host,
            "timestamp": e.time,
            "message": e.text,
            "ingestionTime": e.time + 9,
            "eventId": str(n),
        }
        for n, e in enumerate(entries)
    ]


def overlapping_pages(entries):
    all_events = events(entries)
    pages = [{"events": all_events[at : at + 12], "nextToken": "abc"} for at in range(0, len(entries), 10)]
    return "".join(map(pretty, [*pages, {"events": [], "searchedLogStreams": []}]))


def pages_from_the_end(entries):
    own = [{"timestamp": e.time, "message": e.text, "ingestionTime": e.time + 9} for e in entries]
    pages = [{"events": own[at : at + 10], "nextBackwardToken": "b/1"} for at in range(0, len(own), 10)]
    return "".join(map(pretty, reversed(pages)))


def insights(e):
    return {"@timestamp": e.spaced, "@message": e.text, "@logStream": e.host, "@log": "123456789012:/train"}


def google(e, payload):
    labels = {"cluster_name": "gpus", "container_name": "pytorch", "namespace_name": "default", "pod_name": e.host}
    return {
        "insertId": f"x{id(e)}",
        "labels": {"compute.googleapis.com/resource_name": "gke-gpus-pool-1-abcd"},
        "logName": "projects/p/logs/stderr",
        "receiveTimestamp": "2026-03-01T11:00:00.000000001Z",
        "resource": {"labels": labels, "type": "k8s_container"},
        "severity": "ERROR",
        **(payload if e.text else {}),
        "timestamp": e.iso,
    }


def datadog(e):
    attributes = {"status": "info", "service": "train", "tags": ["env:prod", "source:python"], "timestamp": e.iso}
    return {"id": f"AQ{id(e)}", "type": "log", "attributes": {**attributes, "host": e.host, "message": e.text}}


def by_host(entries):
    return groupby(sorted(entries, key=lambda e: e.host), key=lambda e: e.host)


def loki(entries):
    streams = [
        {"stream": {"job": "train", "pod": host}, "values": [[e.nanoseconds, e.text] for e in own]}
        for host, own in by_host(entries[::-1])
    ]
    return json.dumps({"status": "success", "data": {"resultType": "streams", "result": streams, "stats": {}}})


def open_telemetry(entries):
    def resource(host, own):
        records = [{"timeUnixNano": e.nanoseconds, "body": {"stringValue": e.text}, "attributes": []} for e in own]
        attributes = [{"key": "host.name", "value": {"stringValue": host}}]
        return {"resource": {"attributes": attributes}, "scopeLogs": [{"scope": {}, "logRecords": records}]}

    return json.dumps({"resourceLogs": [resource(host, own) for host, own in by_host(entries)]})


def azure(entries):
    columns = [{"name": name, "type": "string"} for name in ("TimeGenerated", "Computer", "PodName", "LogMessage")]
    rows = [[e.iso, "aks-pool-1", e.host, e.text] for e in entries[::-1]]
    return json.dumps({"tables": [{"name": "PrimaryResult", "columns": columns, "rows": rows}]})


def journal(e):
    message = list(e.text.encode()) if "\x1b" in e.text else e.text
    return {"__CURSOR": f"s={id(e)}", "__REALTIME_TIMESTAMP": f"{e.time}000", "_HOSTNAME": e.host, "MESSAGE": message}


def hit(e):
    source = {"@timestamp": e.iso, "message": e.text, "host": {"name": e.host}, "log": {"offset": 7}}
    return {"_index": "filebeat", "_id": str(id(e)), "_score": None, "_source": source, "sort": [e.time]}


# Each takes entries, oldest first. These keep the host.
WITH_HOSTS = {
    "filter-log-events.json": lambda es: pretty({"events": events(es), "searchedLogStreams": []}),
    "overlapping-pages.json": overlapping_pages,
    "insights-api.json": lambda es: pretty(
        {
            "results": [[{"field": k, "value": v} for k, v in insights(e).items()] for e in es[::-1]],
            "status": "Complete",
        }
    ),
    "insights-console.json": lambda es: pretty([insights(e) for e in es[::-1]]),
    "insights.csv": lambda es: table(list(insights(es[0])), [insights(e).values() for e in es[::-1]]),
    "log-events-viewer-result.csv": lambda es: table(
        ["timestamp", "message", "logStreamName"], [(e.time, e.text, e.host) for e in es]
    ),
    "aws-tail.txt": lambda es: "".join(f"{e.iso[:-1]}000+00:00 {e.host} {e.text}\n" for e in es),
    "google-text.json": lambda es: pretty([google(e, {"textPayload": e.text}) for e in es[::-1]]),
    "google-payload.jsonl": lambda es: json_lines(google(e, {"jsonPayload": {"message": e.text}}) for e in es),
    "google.csv": lambda es: table(
        ["insertId", "jsonPayload.message", "resource.labels.pod_name", "severity", "textPayload", "timestamp"],
        [(id(e), "", e.host, "ERROR", e.text, e.iso) for e in es[::-1]],
    ),
    "gcloud.yaml": lambda es: yaml.dump_all(
        [google(e, {"textPayload": e.text}) for e in es[::-1]],
        Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),
        explicit_start=True,
    ),
    "datadog.csv": lambda es: table(
        ["Date", "Host", "Service", "Content"],
        [(e.iso, f'"{e.host}"', '"train"', e.text) for e in es[::-1]],
        quoting=csv.QUOTE_ALL,
    ),
    "datadog.json": lambda es: json.dumps({"data": [datadog(e) for e in es[::-1]], "meta": {"status": "done"}}),
    "loki.json": loki,
    "logcli.jsonl": lambda es: json_lines(
        {"labels": {"pod": e.host}, "line": e.text, "timestamp": e.iso} for e in es[::-1]
    ),
    "logcli.txt": lambda es: "".join(f'{e.iso} {{job="train", pod="{e.host}"}} {e.text}\n' for e in es[::-1]),
    "grafana.json": lambda es: json.dumps(
        [{"line": e.text, "timestamp": e.nanoseconds, "date": e.iso, "fields": {"pod": e.host}} for e in es[::-1]]
    ),
    "grafana.csv": lambda es: table(
        ["Date", "labels", "Time", "Line", "tsNs", "id"],
        [(e.iso, json.dumps({"pod": e.host}), e.spaced, e.text, e.nanoseconds, id(e)) for e in es[::-1]],
    ),
    "aws-events.txt": lambda es: "".join(f"EVENTS\t{id(e)}\t{e.time + 9}\t{e.host}\t{e.text}\t{e.time}\n" for e in es),
    "open-telemetry.json": open_telemetry,
    "azure.json": azure,
    "journal.json": lambda es: json_lines(map(journal, es)),
    "elasticsearch.json": lambda es: pretty(
        {"took": 3, "hits": {"total": {"value": len(es)}, "hits": [hit(e) for e in es[::-1]]}}
    ),
}
# These hold one host's log, and only the file's name says whose.
WITHOUT_HOSTS = {
    "get-log-events.json": pages_from_the_end,
    "viewer.csv": lambda es: table(["timestamp", "message"], [(e.time, e.text) for e in es]),
    "grafana.txt": lambda es: (
        'Common labels: {"job":"train"}\nLine limit: 5000\n\n\n'
        + "".join(f"{e.time}\t{e.iso}\t{e.text}\n" for e in es[::-1])
    ),
}


def notebook(*cells):
    return json.dumps({"cells": list(cells), "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def cell(source, *outputs, run=1):
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": run, "metadata": {}, "outputs": list(outputs), "source": lines}


def printed(text):
    return {"name": "stdout", "output_type": "stream", "text": re.findall(r"[^\n]*\n|[^\n]+", text)}


def slack_message(text, time=START, **fields):
    linked = re.sub(r"https?://[\w./-]+", r"<\g<0>>", escape(text))
    linked = re.sub(r"(?<= )\w+\.py(?=\s)", r"<http://\g<0>|\g<0>>", linked)
    return {"type": "message", "user": "U1", "ts": f"{time / 1000:.6f}", "text": linked, **fields}


def mail(text, encoding="base64", attachments=()):
    message = EmailMessage()
    message["From"], message["Subject"] = "user@example.com", "job fails"
    message.set_content(text, cte=encoding)
    for name, content in dict(attachments).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def mbox(*messages):
    escaped = (re.sub(rb"(?m)^(?=>*From )", b">", bytes(mailbox.mboxMessage(message))) for message in messages)
    return b"".join(b"From user@example.com Mon Mar  2 10:00:00 2026\n" + each + b"\n" for each in escaped)


def docx_of(body, prologue="", others=()):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", f"{prologue}<w:document {namespace}><w:body>{body}</w:body></w:document>")
        for name in others:
            archive.writestr(name, b"\x89PNG")
    return content.getvalue()


def docx(text):
    """Word cuts a line into runs wherever it has checked the spelling, and XML holds no control characters."""
    text = re.sub(r"\x1b\[[\d;]*[A-Za-z]|[\0-\x08\x0b\x0c\x0e-\x1f]", "", text).removesuffix("\n")

    def paragraph(line):
        runs = (
            f'<w:r><w:t xml:space="preserve">{escape(line[at : at + 25])}</w:t></w:r>' for at in range(0, len(line), 25)
        )
        return f"<w:p>{''.join(runs)}</w:p>"

    return docx_of("".join(map(paragraph, text.split("\n"))))


# Each takes a log's text.
DOCUMENTS = {
    "notebook.ipynb": lambda text: notebook(cell("!bash go.sh", printed(text))),
    "slack.json": lambda text: pretty([slack_message(f"```{text}```")]),
    "base64.mbox": lambda text: mbox(mail(text)),
    "quoted-printable.mbox": lambda text: mbox(mail(text, "quoted-printable")),
    "ticket.docx": docx,
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def export_job(job, form, folder):
    """Copies a job's folder, with its logs in `form`."""
    logs = {path.stem: path.read_bytes().decode(errors="replace") for path in sorted(job.glob("*.log"))}
    for path in job.glob("*.txt"):
        (folder / path.name).write_bytes(path.read_bytes())
    for host in [host for host, text in logs.items() if not text]:  # a platform has no record of an empty log
        (folder / f"{host}.log").write_text(logs.pop(host))
    if form in WITH_HOSTS and logs:
        (folder / form).write_bytes(as_bytes(WITH_HOSTS[form](entries_of(logs))))
        return
    for host, text in logs.items():
        content = DOCUMENTS[form](text) if form in DOCUMENTS else WITHOUT_HOSTS[form](entries_of({host: text}))
        (folder / f"{host}.{form.rpartition('.')[2]}").write_bytes(as_bytes(content))


FORMS = [*WITH_HOSTS, *WITHOUT_HOSTS, *DOCUMENTS]
