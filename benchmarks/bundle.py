"""Times `ddpdoctor bundle` against `gzip`, and shows that its memory does not grow with the log, nor its time faster.

python -m benchmarks.bundle [training] [tracebacks] [hostile]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.explain import EXPLAIN, MEGABYTE, run, tracebacks_log, training_log
from ddpdoctor.bundle.redact.redactor import new_redactor
from ddpdoctor.rulebook.load import load_rules

# Repeated, these start a secret again and again, or never end one.
STARTS = [
    *("password=", "pw:", "token,", "token ", "token=(", "token=[", "token=f(", "token=$", "token='", 'token="a '),
    *("token=a or ", "token=x;", 'token="""', "token=\\\n", "token: |\n ", " token:\n", "token: a\n  ", "token .... "),
    *('"token",', '\\"token\\":', '("TOKEN","a"),', "--token ", "'--token',", "<token>", "${TOKEN:-", "| token "),
    *("kind: Secret\n", "- name: TOKEN\n", '{"name":"TOKEN",', "curl -u ", "echo,", "cat >token <<A\n", "login("),
    *("://a:", "sk-", "eyJ", "BEGIN PRIVATE KEY", "key a1b2c3d4e5f6a7b8c9d0 ", "cookie: ", "password is ", ":5432:"),
]
LABELS = ["token=", "token: ", "token='", "<token>", "cookie: ", "--token ", "password = ", "curl ", "token:\n", "key "]
FILLERS = [" ", "a", "\\", "'", '"', "\n", "(", "$a", "/a", "a.", "-", "\\\n", "${", "1", "A_"]


def against_gzip(what, log, flags):
    yardstick = run(["gzip", "--keep", "--force", log]).processor_seconds
    for flag in flags:
        command = ["sh", "-c", 'exec "$@" 2>&1', "sh", EXPLAIN[0], "bundle", log, flag]
        _, seconds, peak, output = run([*command, "-o", log.with_name("b.zip")])
        assert output.startswith(b"Wrote") and b"Warning" not in output, output
        print(
            f"{what}, {log.stat().st_size / MEGABYTE:.0f} MB, {flag}: {seconds:.1f} s of processor time, "
            f"{seconds / yardstick:.1f} times gzip, {peak:.0f} MB at most"
        )


def training(folder):
    for size in (100, 400):
        against_gzip("training output", training_log(folder / "n2.log", size), ("--no-redact", "--redact"))


def tracebacks(folder):
    for ranks in (23_000, 93_000):
        against_gzip("tracebacks", tracebacks_log(folder / "n2.log", ranks), ["--redact"])


def hostile(_):
    """Redaction alone. The slowest texts are tried again at greater lengths."""
    rulebook = load_rules()

    def seconds(label, unit, kilobytes):
        redactor, text = new_redactor(rulebook), label + unit * (1000 * kilobytes // len(unit)) + "x!"
        started = time.process_time()
        redactor.learn(text)
        redactor.text(text)
        return time.process_time() - started

    texts = [("", start) for start in STARTS] + [(label, filler) for label in LABELS for filler in FILLERS]
    for label, unit in sorted(texts, key=lambda text: seconds(*text, 50))[-4:]:
        short, long = seconds(label, unit, 100), seconds(label, unit, 400)
        print(f"{label + unit * 2!r}..., 100 to 400 kB: {short:.1f} to {long:.1f} s, {long / short:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        for part in (training, tracebacks, hostile):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
