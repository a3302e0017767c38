"""Takes the text of a Word document: a line for each paragraph and line break, in tables and text boxes too.

python-docx would hold the whole tree in memory, and knows no limit on how far a file expands.
"""

from __future__ import annotations

import io
import lzma
import zipfile
from xml.parsers import expat

from ddpdoctor.read.stream import READ_ERRORS, ExpansionLimit, Unreadable

MAX_XML_BYTES = 64 << 20
MIN_XML_BYTES = 4 << 20  # is allowed however well it is compressed
MAX_RATIO = 200
MAX_DEPTH = 200
BODIES = ("word/document.xml", "word/document2.xml")  # the second from Word on the web
CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
UNSEEN = ("Fallback", "del", "moveFrom", "pPr")  # a second copy, tracked deletions, and a paragraph's tab stops


def docx_text(data: bytes, gaps: list[str], limit: ExpansionLimit) -> str:
    body = _Body()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            info = archive.getinfo(next((name for name in BODIES if name in names), BODIES[0]))
            allowed = min(MAX_XML_BYTES, max(MIN_XML_BYTES, len(data) * MAX_RATIO))
            if info.file_size > allowed:
                raise Unreadable(f"its XML expands to over {allowed >> 20} MB")
            limit.expand(info.file_size)
            with archive.open(info) as member:
                body.parser.Parse(member.read(allowed), True)  # at once: older expats rescan a long tag
    except expat.ExpatError as error:
        gaps.append(f"its XML is damaged ({error}), so text may be missing")
    except (*READ_ERRORS, zipfile.BadZipFile, lzma.LZMAError, RuntimeError, ValueError, LookupError) as error:
        raise Unreadable(f"{error}. Save it as plain text") from None
    if embedded := sum(name.startswith(("word/media/", "word/embeddings/")) and name[-1] != "/" for name in names):
        gaps.append(f"its pictures and attachments ({embedded}) were not read. Paste the log as text")
    return body.text.getvalue()


class _Body:
    def __init__(self) -> None:
        self.text = io.StringIO()
        self._open: list[str] = []
        self._unseen = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype

    def _start(self, name: str, attributes: object) -> None:
        tag = name.rpartition(":")[2]
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise Unreadable(f"its XML nests over {MAX_DEPTH} deep")
        self._unseen += tag in UNSEEN
        if tag in CHARACTERS and not self._unseen:
            self.text.write(CHARACTERS[tag])

    def _end(self, name: str) -> None:
        tag = self._open.pop()
        self._unseen -= tag in UNSEEN
        if tag == "p" and not self._unseen:
            self.text.write("\n")

    def _characters(self, text: str) -> None:
        if self._open[-1:] == ["t"] and not self._unseen:
            self.text.write(text)

    def _refuse_doctype(self, *_: object) -> None:
        raise Unreadable("its XML has a DOCTYPE, whose entities could expand without bound")
