"""How much a name, such as that of a variable, a key or a flag, says that its value is a secret."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache


class Label(IntEnum):
    NONE = 0
    WEAK = 1  # `session`: a random string right after it is a secret
    TELLING = 2  # `key`, `token_file`: a random string near it is one
    SECRET = 3  # `HF_TOKEN`: its value is one, unless that reads as code or a small number
    PASSWORD = 4  # any word or number may be one


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SERVICES = "wandb openai anthropic hf huggingface comet neptune clearml mlflow ngc kaggle github gitlab"
_WEAK = _words(f"{_SERVICES} session sessionid signature sig salt dsn webhook license jwt sas ak sk")
_IN_OTHER_LANGUAGES = _words("passwort kennwort wachtwoord senha contrasena haslo motdepasse")
# Where names are looked for: in lower case, a literal, and a pattern for what must follow it.
STEMS = {
    **dict.fromkeys(("secret", "passw", "passphrase", "passcode", "pwd", "cred", "cookie", "apikey", "accesskey"), ""),
    **dict.fromkeys(("api_tokens", "hf_tokens", "auth_tokens", "access_tokens", "authorization", "bearer"), ""),
    **dict.fromkeys(("pw", "pat", "auth", "keys", "key"), "(?![a-z])"),
    "pass": r"""(?:(?<=[\w.-]pass)(?![a-z])|(?=["']? ?[=:]))""",  # alone, it is mostly the verb
    **dict.fromkeys(_WEAK, """(?=["']? ?[=:])"""),
    **dict.fromkeys(_IN_OTHER_LANGUAGES, ""),
    "tokens": r"(?==\()",
    "token": "(?!i[sz]|s(?!ecret))",
}
# Last words that make a name one *about* a secret: where it is kept, or how it is used.
ABOUT = _words(
    """file files filename path dir directory folder name names ref refs id ids idx index type kind url uri endpoint
    host port server region user username account email len length size count limit env var variable header field prefix
    method mode policy provider source store helper backend manager volume mount required enabled disabled stdin prompt
    expiry expires expiration ttl timeout format version namespace authentication error exception optional help desc
    description label labels arn scope scopes role project entity bucket profile database py sh json yaml yml txt
    log go cc cpp h items"""
)
_PASSWORD = re.compile(
    r".*(?:password|passwd|passphrase|passcode)s?|.*pwd|pw|(?:ssh|db|pg|my|user|admin|store|key|bind|root)(?:pass|pw)"
)
_NOT_A_PASSWORD = _words(
    "forward backward fwd bwd first second last single one two multi per each this next compiler graph grad test tests "
    "low high band num n warmup eval train training optimization custom pre post to will can not"
)
_KEY_KINDS = _words(
    f"{_SERVICES} api access secret private priv account auth license client signing encryption master app application "
    "subscription service shared storage admin deploy ssh aws azure gcp s3 consumer session hmac"
)
_NOT_A_KEY = _words(
    "cache sort primary foreign partition public pub host store dict state metric hash label text input output target "
    "column data group object idempotency lookup topology"
)
_MODEL_TOKENS = _words(
    "eos bos eod eot pad unk sep cls mask next last first per new start end stop image video audio special max min num "
    "n padding prefix suffix decoder think placeholder unexpected current prev instruction response blank class ms s"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@lru_cache(maxsize=4096)
def label_of(name: str) -> Label:
    words = [word.lower() for word in _WORD.findall(name.replace("s3", "aws").replace("S3", "AWS"))]
    if not words or name in ("PWD", "OLDPWD"):
        return Label.NONE
    labels = [_label_of_word(word, before, name) for before, word in zip(["", *words], words, strict=False)]
    best = max(labels[:-1], default=Label.NONE)
    if labels[-1] >= Label.SECRET:
        return labels[-1]
    if best < Label.SECRET:
        return max(labels[-1], best if best == Label.TELLING and "token" in words else Label.NONE)
    if words[-2:] in (["key", "id"], ["key", "data"]) or words[-1] in ("value", "b", "base"):
        return best
    # `token_dropout` is a model's, and `hf_token_write` is not.
    at = labels.index(best)
    is_certain = (at > 0 and words[at - 1] in _KEY_KINDS) or (name.isupper() and (at > 0 or len(words) == 2))
    is_models = words[at] in ("token", "pass", "auth", "pat", "pw") and not is_certain
    is_attribute = "." in name and label_of(name.rpartition(".")[2]) < Label.SECRET
    return Label.TELLING if words[-1] in ABOUT or is_models or is_attribute or words[0] == "secrets" else best


def may_name_a_constant(name: str) -> bool:
    """Whether it is like LABEL_KEY, which in a program more often holds the key of a dictionary than a secret."""
    return label_of(name) == Label.SECRET and label_of(name.lower()) < Label.SECRET


def _label_of_word(word: str, before: str, name: str) -> Label:
    if _PASSWORD.fullmatch(word) or word in _IN_OTHER_LANGUAGES:
        return Label.TELLING if before in ("no", "ask", "use", "has") else Label.PASSWORD
    if word == "pass":
        return Label.NONE if before in _NOT_A_PASSWORD else Label.PASSWORD if before else Label.SECRET
    if word.endswith("token"):
        return Label.WEAK if before in _MODEL_TOKENS or word[:-5] in _MODEL_TOKENS else Label.SECRET
    if word == "tokens":
        return Label.SECRET if before in _KEY_KINDS else Label.TELLING if name == "TOKENS" else Label.NONE
    if key := re.fullmatch(r"(.*)keys?", word):
        kind = key[1] or before
        if kind in _KEY_KINDS or kind.endswith(("api", "access", "secret")):
            return Label.SECRET
        if key[1] or kind in _NOT_A_KEY:
            return Label.NONE
        return Label.SECRET if name.isupper() and word == "key" and before else Label.TELLING
    if word == "secrets":
        return Label.TELLING if before == "pull" else Label.SECRET
    if word.endswith("secret") or word in ("credential", "credentials", "creds", "cookie", "cookies", "authorization"):
        return Label.SECRET
    if word in ("auth", "oauth", "bearer") or (word == "pat" and (name.isupper() or before in _WEAK)):
        return Label.TELLING if before == "no" else Label.SECRET
    return Label.WEAK if word in _WEAK or word in ("pat", "cred") else Label.NONE
