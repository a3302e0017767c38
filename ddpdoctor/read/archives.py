"""Opens compressed files, archives, bundles, exports and e-mails in memory, recognised by their content."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from ddpdoctor.read import bundle_layout
from ddpdoctor.read.bundle_manifest import BundledSource, RedactedSource, damaged, manifest_notes, read_manifest
from ddpdoctor.read.encoding import decode
from ddpdoctor.read.exports import Form, form_of
from ddpdoctor.read.record.names import is_record, is_temporary
from ddpdoctor.read.stream import MAX_IN_MEMORY_BYTES, READ_ERRORS, ExpansionLimit, Source, Unreadable

if TYPE_CHECKING:
    import zipfile

MAX_NESTING = 5

# Zip files that hold no logs: checkpoints, arrays, packages and office documents.
BINARY_ZIP = re.compile(r"\.(pt|pth|ckpt|bin|npz|keras|distcp|whl|jar|xlsx|pptx|odt)$", re.IGNORECASE)
COMPRESSED_SUFFIX = re.compile(r"\.(gz|zst|zstd|bz2|xz)$", re.IGNORECASE)

Member = Callable[[str], Source]  # opens a member under a name; called late, so that a bad one does not stop the rest
Opener = Callable[[Source, ExpansionLimit], Iterator[tuple[str, Member]]]


def unpack(
    source: Source,
    visit: Callable[[Source], None],
    notes: list[str],
    limit: ExpansionLimit,
    depth: int = 0,
    *,
    converts: bool = True,
    wanted: Callable[[str], bool] = lambda _: True,
) -> None:
    """Calls `visit` on `source`, or on each file in it.

    Unless it `converts`, exports and e-mails stay as they are. A member of an archive is opened if it is `wanted`.
    """
    opener = _opener(source, notes)
    form = None if opener or not converts else form_of(source.name, source.head)
    if form in ("mail", "mbox"):
        opener = _mail_parts if form == "mail" else _mbox_parts
    if opener is None:
        _visit_file(source, form, visit, notes, limit)
        return
    if depth == MAX_NESTING:
        raise Unreadable(f"archives may nest {MAX_NESTING} deep")
    for name, member in opener(source, limit):
        limit.add_member()
        if is_temporary(name) or (name.startswith(f"{source.name}/") and not wanted(name)):
            continue
        try:
            unpack(member(name), visit, notes, limit, depth + 1, converts=converts, wanted=wanted)
        except READ_ERRORS as error:
            notes.append(f"{name}: could not be read: {error}")
        if limit.exceeded:
            return


def _visit_file(
    source: Source, form: Form | None, visit: Callable[[Source], None], notes: list[str], limit: ExpansionLimit
) -> None:
    kind = bundle_layout.own_file_kind(source.head)
    if kind == "bundle":  # the manifest of one that somebody unzipped
        notes += manifest_notes(source.name, read_manifest(source, source.name), notes)
    elif kind in ("mapping", "key"):
        notes.append(f"{source.name}: skipped, it would undo a redaction")
    elif form in (None, "converted") or kind or is_record(source.name, decode(source.head)):
        visit(source)
    else:
        from ddpdoctor.read.exports.convert import convert

        for converted in convert(source, form, limit):
            visit(converted)


def _opener(source: Source, notes: list[str]) -> Opener | None:
    head = source.head
    if head.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ\0")) or re.match(rb"BZh\d1AY", head):
        return _decompressed
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        is_one_file = BINARY_ZIP.search(source.name) or b"/data.pkl" in head[:300] or form_of(source.name, head)
        return partial(_zip_members, notes=notes) if bundle_layout.is_bundle_start(head) or not is_one_file else None
    return _tar_members if head[257:262] == b"ustar" else None


def _decompressed(source: Source, limit: ExpansionLimit) -> Iterator[tuple[str, Member]]:
    import bz2
    import gzip
    import lzma

    def member(name: str) -> Source:
        name = COMPRESSED_SUFFIX.sub("", name)
        if source.head.startswith(b"\x28"):
            import zstandard

            reader = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
            return Source(name, reader, on_read=limit.expand, errors=(zstandard.ZstdError,))
        stream = {b"\x1f": gzip.open, b"B": bz2.open}.get(source.head[:1], lzma.open)(source)  # type: ignore[operator]
        return Source(name, stream, on_read=limit.expand, errors=(lzma.LZMAError,))

    yield source.name, member


def _zip_members(source: Source, limit: ExpansionLimit, notes: list[str]) -> Iterator[tuple[str, Member]]:
    import lzma
    import zipfile

    errors = (zipfile.BadZipFile, lzma.LZMAError, RuntimeError, ValueError)  # RuntimeError: encrypted, or an odd method
    on_disk = isinstance(source.stream, io.BufferedReader) and type(source.stream.raw) is io.FileIO
    stream = source.stream if on_disk and source.stream.seekable() else io.BytesIO(_whole(source))
    try:
        archive = zipfile.ZipFile(stream)
    except errors as error:
        is_bundle = bundle_layout.is_bundle_start(source.head)
        raise (damaged("it is cut short") if is_bundle else Unreadable(str(error))) from None

    def member(name: str, info: zipfile.ZipInfo, kind: type[Source] = Source) -> Source:
        if info.flag_bits & 1:
            raise Unreadable("it is encrypted")
        with _as_unreadable((*errors, OSError), kind.damage_message):
            return kind(name, archive.open(info), on_read=limit.expand, errors=errors)

    def bundled(name: str, path: str, kind: type[Source] = BundledSource) -> Source:
        if path not in unread:
            raise damaged("a file that it lists is missing")
        return member(name, unread.pop(path), kind)

    with archive:
        files = [info for info in archive.infolist() if not info.is_dir() and not info.filename.startswith("__MACOSX/")]
        unread, own_kind = {info.filename: info for info in files}, Source
        if bundle_layout.MANIFEST in unread:
            manifest = read_manifest(bundled(source.name, bundle_layout.MANIFEST), source.name)
            notes += manifest_notes(source.name, manifest, notes)
            kind = RedactedSource if manifest.stand_ins else BundledSource
            for entry in manifest.inputs:  # under their original names, so that the report is the same
                yield entry.name, partial(bundled, path=entry.path, kind=kind)
            files, own_kind = list(unread.values()), BundledSource  # added by hand
        for info in files:
            yield f"{source.name}/{info.filename}", partial(member, info=info, kind=own_kind)


def _tar_members(source: Source, limit: ExpansionLimit) -> Iterator[tuple[str, Member]]:
    import tarfile

    errors = (tarfile.TarError, ValueError)

    def member(name: str, info: tarfile.TarInfo) -> Source:
        content = archive.extractfile(info) if info.isfile() else None
        if content is None:
            raise Unreadable("it is a link or a device")
        # A sparse member expands without any compression.
        return Source(name, content, on_read=limit.expand if info.issparse() else lambda _: None, errors=errors)

    with _as_unreadable(errors), tarfile.open(fileobj=source, mode="r|", bufsize=1 << 16) as archive:
        for info in archive:
            if not info.isdir():
                yield f"{source.name}/{info.name.removeprefix('./')}", partial(member, info=info)


def _mail_parts(source: Source, limit: ExpansionLimit) -> Iterator[tuple[str, Member]]:
    from ddpdoctor.read.mail import mail_files

    for name, content in mail_files(_whole(source)):
        yield f"{source.name}/{name}", partial(type(source), stream=io.BytesIO(content))


def _mbox_parts(source: Source, limit: ExpansionLimit) -> Iterator[tuple[str, Member]]:
    from ddpdoctor.read.mail import mail_files, mbox_messages

    for number, message in enumerate(mbox_messages(_whole(source)), 1):
        for name, content in mail_files(message):
            yield f"{source.name}/{number}/{name}", partial(type(source), stream=io.BytesIO(content))


def _whole(source: Source) -> bytes:
    content = source.read(MAX_IN_MEMORY_BYTES + 1)
    if len(content) > MAX_IN_MEMORY_BYTES:
        raise Unreadable(f"it is over {MAX_IN_MEMORY_BYTES >> 20} MB; unpack it yourself to have it read")
    return content


@contextmanager
def _as_unreadable(errors: tuple[type[Exception], ...], message: str = "{}") -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise Unreadable(message.format(error)) from None
