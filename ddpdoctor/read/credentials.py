"""Recognises files whose purpose is to hold credentials, by name or by content. A log that shows one is not such."""

from __future__ import annotations

import re

from ddpdoctor.read.encoding import decode
from ddpdoctor.read.folder.content import ONLY_A_JOB_PRINTS, is_structured_output

NAME = re.compile(
    r"""(?:^|/)(?:
        [._]netrc | \.?pgpass(?:\.conf)? | \.?git-credentials | \.?pypirc | \.npmrc | \.yarnrc | \.my\.cnf | \.?htpasswd
      | \.boto | \.s3cfg | \.passwd-s3fs | \.?rclone\.conf | \.dockercfg | \.dockerconfigjson | \.vault-token
      | \.databrickscfg | \.comet\.config | \.?clearml\.conf | \.?pip\.(?:conf|ini) | \.condarc | munge\.key | g?shadow
      | \.env(?:rc|[._-][\w.-]*)? | [\w.-]+\.env | id_(?:rsa|dsa|ecdsa|ed25519)[\w.-]* | ssh_host_\w+_key
      | [\w.-]*\.(?:pem|key|ppk|p12|pfx|jks|keystore|keytab|kdbx|tfvars|tfstate|ovpn) | krb5cc_\w+
      | (?:[\w.-]*[._-])?kube_?config(?:[._-][\w-]*)?(?:\.ya?ml)? | admin\.conf | kaggle\.json
      | \.?(?:(?:hf|huggingface|wandb|github|gh|openai|aws|api|access|auth|my|stored|client)[._-]){0,2}
        (?:secrets?|credentials?|creds|passwords?|api_?keys?|token|(?<=[._-])(?:keys?|tokens))
        (?:\.(?:txt|json|ya?ml|toml|ini|cfg|conf|csv|sh))?
      | (?:\.ssh|\.aws|\.kube|\.docker|\.gnupg|\.azure|\.oci|\.config/(?:gcloud|gh|rclone))/.+
    )(?:\.(?:bak|old|orig|backup)|~)?$""",
    re.VERBOSE | re.IGNORECASE,
)
SECRET_NAME = r"[\w./:-]{0,100}(?:password|passwd|secret|token(?!s|iz)|(?:api|access|private|wandb)_?key)[\w.-]{0,40}"
# Each describes a file from its first line on, once comments and blank lines are gone.
CONTENTS = (
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-|AGE-SECRET-KEY-",
    r"(?s:(?:Bag Attr|-----BEGIN ).*PRIVATE KEY-)",
    r"(?:machine\s+\S+|default)\s+(?:(?:login|account)\s+\S+\s+){0,2}password\s",  # netrc
    r"(?:[\w.*/-]+:(?:\d{4,5}|\*):[\w*-]+:[\w.@*-]+:\S+(?:\n|\Z))+\Z",  # pgpass
    r"(?:\w+://[^\s:/@]+:[^\s@]+@\S+(?:\n|\Z))+\Z",  # git-credentials
    rf"(?i:\[[\w .:/-]+\]\n(?:(?:\[[\w .:/-]+\]|[\w.-]+(?: ?[=:].*)?)\n)*?{SECRET_NAME} ?[=:] ?\S)",  # AWS, PyPI
    r"(?s:(?=(?:---\n)?(?:apiVersion|kind|clusters|users|current-context):)(?=.*^clusters:)(?=.*^(?:- )?cluster:))",
    r'(?s:\{(?:.*"(?:auths|private_key|client_secret|refresh_token|SecretAccessKey|client-key-data)"\s*:))',
    r'(?s:\{.*"kind"\s*:\s*"Config".*"clusters"\s*:)',
    r"(?i:(?:User name,)?(?:Password,)?Access key ID,Secret access key)",
    r"(?=[\w.+/=-]{32,}\Z)(?=.*[A-Za-z])(?=.*\d)[^/.]|hf_[A-Za-z]{30,}\Z",  # nothing but a token
)


def has_credentials_name(name: str) -> bool:
    return NAME.search(name.replace("\\", "/")[-300:]) is not None


def is_credentials(name: str, head: bytes) -> bool:
    if has_credentials_name(name):
        return True
    text = decode(head).replace("\0", "")
    return _holds_credentials(text) and not (ONLY_A_JOB_PRINTS.search(text) or is_structured_output(name, head))


def _holds_credentials(head: str) -> bool:
    lines = [text for line in head.splitlines() if (text := line.strip()) and not text.startswith(("#", ";"))]
    text = "\n".join(lines)
    return _is_dotenv(lines) or any(re.match(pattern, text, re.MULTILINE) for pattern in CONTENTS)


def _is_dotenv(lines: list[str]) -> bool:
    """Only assignments, and half of them secrets. The output of `env` has far more others."""
    if not lines or not all(re.match(r"[\w./:-]+=", line) for line in lines):
        return False
    return 2 * sum(bool(re.match(rf"(?i){SECRET_NAME}=.", line)) for line in lines) >= len(lines)
