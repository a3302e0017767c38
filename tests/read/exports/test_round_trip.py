"""Any log reads back from any export as it was, and no damage to an export crashes its reader."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddpdoctor.read.archives import unpack
from ddpdoctor.read.exports import CONVERTED, converted, is_export
from ddpdoctor.read.stream import ExpansionLimit, Source
from tests.read.exports.forms import DOCUMENTS, START, WITH_HOSTS, WITHOUT_HOSTS, Entry, as_bytes

AWKWARD = [
    '"',
    "'",
    ",",
    ";",
    "\t",
    "\\",
    "\\n",
    "{",
    "}",
    "[",
    "]",
    ": ",
    "<b>",
    "&lt;",
    "标签",
    "😀",
    "\u2028",
    "From ",
    "#",
]
LINE = st.lists(st.sampled_from([*AWKWARD, " ", "word", "12"]), max_size=6).map("".join).filter(lambda s: '{"' not in s)
MESSAGE = st.lists(LINE.filter(bool), min_size=1, max_size=3).map("\n".join) | st.just("")


@st.composite
def entries(draw, hosts):
    """Oldest first, with equal times. Each host's first two differ, which tells the direction."""
    found = [Entry(START + step, host, "started") for step in (0, 1) for host in hosts]
    for host, step, text in draw(st.lists(st.tuples(st.sampled_from(hosts), st.integers(0, 1), MESSAGE), max_size=25)):
        found.append(Entry(found[-1].time + step * 999, host, text))
    return found


def unpacked(name, content):
    """Each file's origin, if it has one, and text."""
    files = []

    def visit(source):
        data = source.read()
        origin, log = converted.read(source.name, data) if data.startswith(CONVERTED.encode()) else (None, data)
        files.append((origin, log.decode(errors="replace")))

    unpack(Source(name, io.BytesIO(content)), visit, [], ExpansionLimit(len(content)))
    return files


def read_back(name, content):
    assert is_export(name, content[:4096])
    files = unpacked(name, content)
    assert [origin.gaps for origin, _ in files] == [[]] * len(files)
    return [
        (origin.node or "", origin.of_line(number)[1], line)
        for origin, text in files
        for number, line in enumerate(text.split("\n")[:-1], 1)
    ]


def lines_of(written):
    return [(e.host, e.iso, line) for e in sorted(written, key=lambda e: e.host) for line in e.text.split("\n")]


@pytest.mark.parametrize("form", WITH_HOSTS)
@settings(max_examples=20)
@given(entries(["n1", "n2", "worker-0"]))
def test_lines_hosts_and_times(form, written):
    assert read_back(form, as_bytes(WITH_HOSTS[form](written))) == lines_of(written)


@pytest.mark.parametrize("form", WITHOUT_HOSTS)
@settings(max_examples=20)
@given(entries([""]))
def test_lines_and_times(form, written):
    assert read_back(form, as_bytes(WITHOUT_HOSTS[form](written))) == lines_of(written)


@pytest.mark.parametrize("form", DOCUMENTS)
@settings(max_examples=30)
@given(st.lists(LINE, max_size=12))
def test_the_text_of_a_document(form, lines):
    text = "".join(f"{line}\n" for line in ["first", *lines, "last"])
    assert unpacked(form, as_bytes(DOCUMENTS[form](text)))[0][1].replace("```\n", "") == text


SAMPLE = [Entry(START + number // 2, f"n{number % 2}", f'  File "a.py", line {number}\nü') for number in range(6)]
EXPORTS = {
    **{form: as_bytes(write(SAMPLE)) for form, write in (WITH_HOSTS | WITHOUT_HOSTS).items()},
    **{form: as_bytes(write("".join(entry.text for entry in SAMPLE))) for form, write in DOCUMENTS.items()},
}
JUNK = [b'"', b"{", b"}", b"[", b"]", b",", b":", b"\n", b"\r", b"\0", b"\xff", b"\\", b"\\ud800", b"null", b"9" * 5000]
DAMAGE = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 9, 60, 10**6]), st.sampled_from([b"", *JUNK]))


@pytest.mark.parametrize("form", EXPORTS)
@settings(max_examples=30)
@given(st.lists(DAMAGE, min_size=1, max_size=3))
def test_damage_gives_text_or_says_why_not(form, damages):
    content = EXPORTS[form]
    for place, lost, added in damages:
        at = int(place * len(content))
        content = content[:at] + added + content[at + lost :]
    files = unpacked(form, content)
    assert all(text or origin is None or origin.gaps or form in DOCUMENTS for origin, text in files)


@pytest.mark.parametrize("form", [form for form in EXPORTS if form.endswith((".json", ".ipynb"))])
def test_json_that_is_cut_says_so(form):
    content = EXPORTS[form].rstrip()
    for end in range(len(content) - 150, len(content), 7):
        if not content[:end].endswith((b"\n}", b"\n}\n", b'"}', b'"}\n')):  # a page or a line is whole
            assert any("cut or damaged" in gap for origin, _ in unpacked(form, content[:end]) for gap in origin.gaps)
