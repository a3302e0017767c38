"""Text in an encoding that is not understood is said to be so, and is not healthy if it could hide a failure."""

import pytest

from tests.explaining import explain
from tests.read.exports.forms import WITH_HOSTS, entries_of

STEPS = "".join(f"epoch 0 step {step} loss 0.5\n" for step in range(300))
GREETINGS = {
    "gbk": "训练失败，请检查数据集",  # noqa: RUF001
    "shift_jis": "学習に失敗しました",
    "euc_kr": "학습에 실패했습니다",
    "iso2022_jp": "学習に失敗しました",
    "cp1251": "обучение прервано",
    "cp1252": "échec de l'entraînement, données abîmées",
    "cp037": "",
    "utf-32": "",
    "utf-16-be": "",
    "utf-16-le": "模型文本" * 90,
}


KEEP_ASCII = ["gbk", "shift_jis", "euc_kr", "cp1251", "cp1252"]


@pytest.mark.parametrize("encoding", KEEP_ASCII)
def test_a_log_with_a_few_words_in_another_encoding(encoding, explain_text):
    report = explain_text(f"{GREETINGS[encoding]}\n{STEPS}".encode(encoding))
    assert report.verdict == "healthy"
    assert any(note.startswith("job.log:1: ") and "iconv -f" in note for note in report.details.notes)


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "cp1251"])
def test_a_text_that_is_mostly_in_another_encoding(encoding, explain_text):
    report = explain_text(n1=STEPS, n2=f"{GREETINGS[encoding]}\n".encode(encoding) * 9)
    assert any(gap.startswith("n2.log: its encoding is not understood") for gap in report.details.gaps)


@pytest.mark.parametrize("encoding", [encoding for encoding in GREETINGS if encoding not in KEEP_ASCII])
@pytest.mark.parametrize("place", ["first", "last"])
def test_a_log(encoding, place, explain_text):
    text = f"{GREETINGS[encoding]}\n{STEPS}" if place == "first" else f"{STEPS}{GREETINGS[encoding]}\n"
    report = explain_text(n1=STEPS, n2=text.encode(encoding))
    assert report.verdict == "inconclusive"
    assert any(gap.startswith("n2.log: ") and "iconv -f" in gap for gap in report.details.gaps)


@pytest.mark.parametrize(("encoding", "is_noted"), [("gbk", True), ("utf-16", False)])
def test_an_export(encoding, is_noted, rulebook, tmp_path):
    content = WITH_HOSTS["datadog.csv"](entries_of({"n1": f"{GREETINGS['gbk']}\n{STEPS}"}))
    (tmp_path / "a.csv").write_bytes(content.encode(encoding))
    report = explain(rulebook, tmp_path)
    assert (report.verdict, any("iconv -f" in note for note in report.details.notes)) == ("healthy", is_noted)


def test_progress_bars_that_cut_each_other_are_only_noted(explain_text):
    report = explain_text(("████████▌".encode()[:-1] + b"\n") * 20 + STEPS.encode())
    assert not any("encoding" in gap for gap in report.details.gaps)
    assert any(note.startswith("job.log:1: \ufffd stands for") for note in report.details.notes)
