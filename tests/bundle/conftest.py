import pytest

from ddpdoctor.bundle.redact.key import Key
from ddpdoctor.bundle.redact.redactor import Redactor


@pytest.fixture(autouse=True)
def own_key(monkeypatch, tmp_path_factory):
    """No test reads or makes the key or the token formats of the user who runs it."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.delenv("DDPDOCTOR_SECRET", raising=False)


@pytest.fixture
def redactor(rulebook):
    return Redactor(Key(b"for tests"), rulebook)


@pytest.fixture
def redact(redactor):
    def run(text):
        redactor.learn(text)
        return redactor.text(text)

    return run
