"""Writing a bundle, and opening it as it arrives."""

import errno
import itertools
import json
import os
import shutil
import tarfile
import zipfile
from email.message import EmailMessage

import pytest

from ddpdoctor.bundle.redact.key import Key
from ddpdoctor.bundle.redact.redactor import Redactor
from ddpdoctor.model import PassedOver
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.bundle_layout import INPUTS, MANIFEST
from ddpdoctor.triage.inbox import diagnose
from tests.bundle.helpers import everything_in, found_in, places, save
from tests.explaining import RECORDED, answer, explain

JOB = RECORDED / "exception"
ANSWER = ("job.user-exception", ["n2"], [3])


@pytest.fixture
def bundle(rulebook, tmp_path):
    return save(rulebook, [JOB], tmp_path / "b.zip").path


@pytest.fixture
def job(tmp_path):
    return shutil.copytree(JOB, tmp_path / "job")


def rewritten(bundle, change):
    with zipfile.ZipFile(bundle) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    change(entries)
    with zipfile.ZipFile(bundle, "w") as new:
        for name, content in entries.items():
            new.writestr(name, content)
    return bundle


def with_manifest(bundle, **changes):
    return rewritten(bundle, lambda files: files.update({MANIFEST: json.dumps(json.loads(files[MANIFEST]) | changes)}))


def in_mail(bundle, path):
    message = EmailMessage()
    message.set_content("It failed again.")
    message.add_attachment(bundle.read_bytes(), "application", "zip", filename="b.zip")
    path.write_bytes(bytes(message))


def in_tar(bundle, path):
    with tarfile.open(path, "w:gz") as archive:
        archive.add(bundle, "b.zip")


def in_zip(bundle, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(bundle, "b.zip")


def in_folder(bundle, path):
    path.mkdir()
    shutil.copy(bundle, path)


ARRIVALS = {
    "a.eml": in_mail,
    "a.tgz": in_tar,
    "a.zip": in_zip,
    "a": in_folder,
    "a.bin": shutil.copy,
    "a.txt": shutil.copy,
}


@pytest.mark.parametrize("name", ARRIVALS)
def test_opens_anywhere_with_the_original_names_and_lines(name, bundle, rulebook, tmp_path):
    ARRIVALS[name](bundle, tmp_path / name)
    assert places(explain(rulebook, tmp_path / name)) == places(explain(rulebook, JOB))
    assert diagnose(tmp_path / name, rulebook).category == ANSWER[0]


def test_opens_after_somebody_unzipped_it(bundle, rulebook, tmp_path):
    shutil.unpack_archive(bundle, tmp_path / "unzipped")
    assert answer(explain(rulebook, tmp_path / "unzipped")) == ANSWER


def test_reads_a_file_that_was_added_by_hand(bundle, rulebook):
    rewritten(bundle, lambda files: files.update({"note.txt": b"hello"}))
    assert "Read 4 text files." in explain(rulebook, bundle).details.covered


def test_a_newer_format_is_refused_and_unknown_keys_are_not(bundle, rulebook, cli):
    assert answer(explain(rulebook, with_manifest(bundle, added_later=1))) == ANSWER
    result = cli("explain", with_manifest(bundle, format=2, inputs="of another shape"))
    assert (result.returncode, result.stdout) == (2, "")
    assert "format 2, from a newer ddpdoctor" in result.stderr
    assert "newer ddpdoctor" in diagnose(bundle, rulebook).error


@pytest.mark.parametrize("manifest", [b"{", b"[]", b'{"format": 1}', b"[" * 100_000])
def test_a_damaged_manifest_says_so(manifest, bundle, rulebook):
    with pytest.raises(InputError, match="the bundle is damaged"):
        explain(rulebook, rewritten(bundle, lambda files: files.update({MANIFEST: manifest})))


def test_a_bundle_that_was_cut_short_says_so(bundle, rulebook):
    bundle.write_bytes(bundle.read_bytes()[:2000])
    with pytest.raises(InputError, match=r"the bundle is damaged \(it is cut short\)"):
        explain(rulebook, bundle)


@pytest.mark.parametrize("damage", ["missing", "altered"])
def test_a_damaged_file_is_named_and_the_rest_are_read(damage, bundle, rulebook):
    if damage == "missing":
        rewritten(bundle, lambda files: files.pop(f"{INPUTS}commands.txt"))
    else:
        bundle.write_bytes(rewritten(bundle, len).read_bytes().replace(b"--nnodes", b"--mnodes", 1))
    report = explain(rulebook, bundle)
    assert answer(report) == ANSWER
    assert [note for note in report.details.notes if note.startswith("commands.txt: ") and "is damaged" in note]


def test_binaries_are_left_out_and_named(job, rulebook, tmp_path):
    (job / "model.pt").write_bytes(b"PK\x03\x04weights")
    assert save(rulebook, [job], tmp_path / "b.zip").left_out == [PassedOver("binary", 1, ("model.pt",))]
    assert "weights" not in everything_in(tmp_path / "b.zip")
    assert explain(rulebook, tmp_path / "b.zip") == explain(rulebook, job)


def test_odd_names_are_kept_for_the_report_and_safe_to_unzip(rulebook, tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        for name in ("../../up.log", "/abs.log", "a:b.log", "A?b.log"):
            archive.writestr(name, (JOB / "n2.log").read_text())
    save(rulebook, [tmp_path / "odd.zip"], tmp_path / "b.zip")
    assert explain(rulebook, tmp_path / "b.zip") == explain(rulebook, tmp_path / "odd.zip")
    paths = zipfile.ZipFile(tmp_path / "b.zip").namelist()
    assert len({path.lower() for path in paths}) == 6
    assert not [path for path in paths if ".." in path or ":" in path or "//" in path]


def test_a_full_disk_leaves_the_older_bundle_and_nothing_else(bundle, rulebook, redactor, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = bundle.read_bytes()
    monkeypatch.setattr(zipfile._ZipWriteFile, "write", full)
    with pytest.raises(InputError, match=r"cannot write .*b\.zip: No space left"):
        save(rulebook, [JOB], bundle, redactor)
    assert bundle.read_bytes() == before
    assert list(bundle.parent.iterdir()) == [bundle]


@pytest.mark.parametrize("among_peers", [False, True])
@pytest.mark.parametrize("flushes", [0, 1])
def test_a_disk_that_is_full_at_the_end_leaves_the_older_mapping_too(
    flushes, among_peers, rulebook, redactor, tmp_path, monkeypatch
):
    def fsync(_):
        if next(calls) == flushes:
            raise OSError(errno.EDQUOT, "Disk quota exceeded")

    save(rulebook, [JOB], tmp_path / "b.zip", Redactor(Key(b"older"), rulebook))
    before, calls = {path: path.read_bytes() for path in tmp_path.iterdir()}, itertools.count()
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match=r"cannot write .*b\.zip: Disk quota"):
        save(rulebook, [JOB], tmp_path / "b.zip", redactor, others_save_too=among_peers)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_neither_a_mapping_nor_a_redacted_bundle_enters_a_bundle(job, rulebook, redactor):
    mapping = save(rulebook, [job], job / "first.zip", redactor).mapping
    mapping.rename(job / "notes.txt")
    saved = save(rulebook, [job], job / "second.zip")
    assert saved.files == 3
    assert saved.notes == [
        "first.zip: left out, since it is a redacted bundle",
        "notes.txt: skipped, it would undo a redaction",
    ]


def test_a_job_does_not_count_twice_under_two_sets_of_names(job, rulebook, redactor):
    save(rulebook, [job], job / "b.zip", redactor)
    assert places(explain(rulebook, job)) == places(explain(rulebook, JOB))

    (job / "n1.log").unlink()  # as in a mail that quotes a part of what its bundle holds
    report = explain(rulebook, job)
    assert places(report) == places(explain(rulebook, JOB), redactor.text)
    assert report.details.notes[-1].startswith("Judged the redacted bundle")


def test_bundles_merge_only_if_their_stand_ins_agree(rulebook, tmp_path, monkeypatch):
    monkeypatch.chdir(JOB)
    for name, file, key in (("a", "n1.log", b"one"), ("b", "n2.log", b"one"), ("c", "n2.log", b"other")):
        save(rulebook, [file], tmp_path / name, redactor := Redactor(Key(key), rulebook))
        if name == "b":
            assert answer(explain(rulebook, tmp_path / "a", tmp_path / "b")) == (ANSWER[0], [redactor.text("n2")], [3])
    assert "cannot be matched" in explain(rulebook, tmp_path / "a", tmp_path / "c").details.notes[-1]


@pytest.mark.slow
def test_the_command_redacts_and_tells_what_it_replaced(job, cli, tmp_path):
    pasted = "export HF_TOKEN=tr0ub4dor3\n"
    result = cli("bundle", job, "-", "-o", tmp_path / "b.zip", input=pasted)
    assert (result.returncode, result.stdout) == (0, "")
    assert "1 secret" in result.stderr
    mapping = tmp_path / "b.zip.mapping.json"
    stand_ins = {each["original"]: each["stand_in"] for each in json.loads(mapping.read_text())["replaced"]}
    assert f"n2 -> {stand_ins['n2']}" in result.stderr
    assert mapping.stat().st_mode & 0o777 == 0o600
    assert "tr0ub4dor3" not in mapping.read_text() + result.stderr
    assert found_in(everything_in(tmp_path / "b.zip"), [*stand_ins, "tr0ub4dor3", tmp_path.name]) == []

    # A report that is redacted later, on its own, has the same stand-ins, and its log gives none of them away.
    report = cli("explain", job, "--redact", "--format", "json")
    assert json.loads(report.stdout)["findings"][0]["nodes"] == [stand_ins["n2"]]
    assert found_in(report.stdout + report.stderr, stand_ins) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("bundle job/n1.log -o job/n1.log", "one of the inputs"),
        ("bundle job -o job/n1.log", "one of the inputs"),
        ("explain job/n1.log -o job/../job/n1.log", "one of the inputs"),
        ("probe --log job --save job/n1.log", "one of the inputs"),
        ("probe --save b.zip -o b.zip", "both name"),
        ("bundle absent -o b.zip", "absent: No such file"),
        ("bundle empty -o b.zip", "empty is empty"),
    ],
)
def test_wrong_use_changes_nothing(arguments, complaint, job, cli, tmp_path):
    (tmp_path / "empty").touch()
    result = cli(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
    assert (job / "n1.log").read_bytes() == (JOB / "n1.log").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "job"]
