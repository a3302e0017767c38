"""Text in an encoding that is not understood is said to be so, and is never healthy."""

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


@pytest.mark.parametrize("encoding", GREETINGS)
@pytest.mark.parametrize("place", ["first", "last"])
def test_a_log(encoding, place, explain_text):
    text = f"{GREETINGS[encoding]}\n{STEPS}" if place == "first" else f"{STEPS}{GREETINGS[encoding]}\n"
    report = explain_text(n1=STEPS, n2=text.encode(encoding))
    assert report.verdict == "inconclusive"
    assert any(gap.startswith("n2.log: ") and "iconv -f" in gap for gap in report.details.gaps)


@pytest.mark.parametrize(("encoding", "verdict"), [("gbk", "inconclusive"), ("utf-16", "healthy")])
def test_an_export(encoding, verdict, rulebook, tmp_path):
    content = WITH_HOSTS["datadog.csv"](entries_of({"n1": f"{GREETINGS['gbk']}\n{STEPS}"}))
    (tmp_path / "a.csv").write_bytes(content.encode(encoding))
    assert explain(rulebook, tmp_path).verdict == verdict


def test_progress_bars_that_cut_each_other_are_only_noted(explain_text):
    report = explain_text(("████████▌".encode()[:-1] + b"\n") * 20 + STEPS.encode())
    assert not any("encoding" in gap for gap in report.details.gaps)
    assert any(note.startswith("job.log:1: \ufffd stands for") for note in report.details.notes)
