"""Finds the names of hosts and users in logs, commands and configs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from ddpdoctor.bundle.redact.prefilter import Search, SearchSet

# A `possible host` counts only if it looks like one. A `domain` is hidden, but its first label may be any word.
Kind = Literal["hosts", "possible host", "domain", "user", "login"]

FILE_SUFFIXES = r"(?:\.(?:txt|log|out|err|eml|zip|tar|t?gz|json|html?|md|csv))+"  # a file may be named after its sender

_NAME = r"[A-Za-z0-9](?:[\w.-]{0,251}[A-Za-z0-9])?"
_START = r"(?<![\w.-])"
_HOST = rf"(?P<found>{_NAME})"
_LIST = r"(?P<found>[A-Za-z0-9](?:[\w.,:@-]|\[[\d,-]{1,2000}\]){0,4000})"
_IS = r"""\\?["']?\]?(?: {0,30}[=:] {0,30}| )\\?["']?"""  # as in a shell, a flag, YAML, JSON or Python
_IS_SET = r"""\\?["']?\]? {0,30}[=:] {0,30}\\?["']?"""
_NOT_CODE = r"(?![\w(\[]|\.\w)"
_LETTER = r"\w\ufffd"  # in a Latin-1 file, an accented letter is read as U+FFFD
_USER = rf"(?P<found>[A-Za-z_\xc0-\xff\ufffd][{_LETTER}.-]{{0,62}}[{_LETTER}]|[A-Za-z])"
_USER_AT = rf"(?<![{_LETTER}.+-])[{_LETTER}.+-]{{1,64}}@"
# Clusters give each user a folder there, at times below its first letter or a volume, beside some that all share.
_FOLDER_OF_USERS = (
    r"(?:/[a-z]{0,8}scratch\d{0,3}|(?<![\w.])/u|/(?:user|homes|people)(?=/[a-z]/))/(?:sd/|gpfs/|users?/)?(?:[a-z]/)?"
)
_SHARED_FOLDER = (
    r"(?:data(?:set)?|checkpoint|ckpt|model|log|output|run|job|result|cache|te?mp|shared?|project|proj|group|work(?:space|dir)?"
    r"|local|user|env|v?env|conda|miniconda|container|image|software|app|wandb|hf|huggingface|slurm|code|src|exp(?:eriment)?"
    r"|train|torch|triton|public|common|sd|gpfs)s?(?![a-z])"
)
_ACCOUNT = r"(?P<found>[a-z][a-z0-9_-]{1,30}[a-z0-9](?:\.[a-z]{2,30}(?=/))?)(?![\w.-]*\w)"
_SURE_ENDINGS = ("com", "org", "edu", "gov", "internal", "intranet", "lan", "corp", "localdomain", "cluster.local")
_OTHER_ENDINGS = ("net", "io", "ai", "local", "cloud", "cluster", "de", "fr", "uk", "ch", "cn", "jp", "ca", "eu", "fi")

_PATTERNS: dict[Kind, list[Search]] = {
    "hosts": [
        Search(["host  "], rf"\bhost {{2,}}: {_HOST}"),  # torchrun's table
        Search([" nccl "], rf"{_START}{_HOST}:\d+:\d+ (?:\[\d+\] |NCCL )"),
        Search(
            ["] caught", "] *** process"], rf"\[{_HOST} {{0,20}}:\d+ {{0,6}}(?::\d+:\d+\] Caught|\] \*\*\* Process)"
        ),
        Search(["prterun-", "mpirun-"], rf"\[(?:prterun|mpirun)-{_HOST}-\d+@\d"),  # the name of an Open MPI 5 job
        Search(
            ["addr", "endpoint", "_ip"], rf"(?i)--(?:master|local|rdzv|main_process)[_-](?:addr|endpoint|ip)[= ]{_HOST}"
        ),
        Search(
            ["addr", "endpoint", "_ip", "hostname", "nodename", "fqdn"],
            rf"(?i)(?:master_addr|rdzv_endpoint|main_process_ip|hostname|nodename|fqdn){_IS_SET}{_HOST}{_NOT_CODE}",
        ),
        Search(["list", "hosts", "host=", "--exclude"], rf"(?i)(?:node_?list|--hosts?|--exclude|_host)=[\"']?{_LIST}"),
        Search(["tcp://", "etcd://"], rf"(?:tcp|etcd)://{_HOST}"),
        Search(["connect to (", " of ("], rf"(?:connect to|address(?:es)? of) \({_HOST}, \d+\)"),
        Search(["=[", "to [", "on [", "from ["], rf"(?:=|to |on |from )\[{_HOST}\]:\d{{2,5}}\b"),
        Search(["node '"], rf"node '{_HOST}_\d+_\d+'"),  # torchrun's rendezvous
        Search(["srun: "], rf"srun: (?:error: )?{_LIST}: tasks? \d"),
        Search(["cancelled"], rf"\d ON {_HOST} CANCELLED"),
        Search(["slots"], rf"{_START}{_HOST}\s+(?:max[_-])?slots="),
        Search(["ssh: ", "permanently"], rf"(?:connect to host |resolve hostname |Permanently added '\[?){_HOST}"),
        Search(["[pod/", "[host/"], rf"\[(?:pod|host)/{_HOST}"),
        Search(["assigned "], rf"Successfully assigned \S+ to {_HOST}"),
        Search(  # a watcher's folder
            ["watch/", "/record.jsonl", "/peers.jsonl", "/report.", "/dumps/", " run,", " run:", " runs:", " logs:"],
            rf"{_START}{_HOST}-2\d{{7}}-\d{{6}}-[0-9a-f]{{4,32}}(?![\w-])",
        ),
        Search(["tfevents."], r"tfevents\.\d+\.(?P<found>[A-Za-z0-9][\w-]{0,62})"),
        Search(["ip-", "ec2-"], r"(?<![A-Za-z0-9])(?P<found>(?:ip|ec2)(?:-\d{1,3}){4})(?!\d)"),
    ],
    "possible host": [
        Search(["host", "node", "server"], rf"(?i)(?<![a-z])(?:host(?:name)?|node|server){_IS}{_HOST}{_NOT_CODE}"),
        Search(["list", "hosts", "nodes", " -w ", " -h "], rf"(?:(?i:list|hosts|nodes){_IS}| -[wH] ){_LIST}"),
        Search([" rank "], rf"\[{_HOST} rank \d"),
        Search(["] ***", "] signal", "] pmix", "] [["], rf"\[{_HOST}:\d{{3,8}}\] "),  # Open MPI
        Search(["ssh ", "ping ", "nc "], rf"\b(?:ssh|ping|nc)(?: -\w+(?: \d+| \w+=\S+)?){{0,8}} {_HOST}(?![\w@])"),
        Search(["connect"], rf"(?i)connect(?:ion|ed|ing)? (?:to|from) {_HOST}(?::\d|<\d| port)"),
        Search(["$ ", "# "], rf"^\s*(?:\(\S+\) )?{_HOST}(?::[~/]\S*)?[$#] "),
        Search(["kernel: ", "systemd[", "sshd[", "slurmd["], rf"^\w{{3}} [\d ]\d \d\d:\d\d:\d\d {_HOST} "),  # syslog
        Search(["linux "], rf"\bLinux {_HOST} \d+\.\d+"),
    ],
    "domain": [
        Search(["://"], rf"://(?:[^\s/@]{{1,600}}@)?{_HOST}(?![\w@])(?!:[^\s/@]{{1,500}}@)"),
        Search(
            [f".{ending}" for ending in _SURE_ENDINGS],
            rf"{_START}(?P<found>(?:[a-z0-9-]{{1,63}}\.){{1,8}}(?:{'|'.join(_SURE_ENDINGS)})(?:\.[a-z]{{2}})??)(?:{FILE_SUFFIXES})?{_NOT_CODE}",
        ),
        Search(
            [f".{ending}" for ending in _OTHER_ENDINGS],
            rf"{_START}(?P<found>[a-z-]{{1,40}}\d[a-z0-9-]{{0,40}}\.(?:[a-z0-9-]{{1,63}}\.){{1,6}}"
            rf"(?:{'|'.join(_OTHER_ENDINGS)})){_NOT_CODE}",
        ),
    ],
    "user": [
        Search(
            ["/home", "users/", "users\\"],
            rf"(?:/home[s\d]?/(?:[a-z]/(?=[a-z]{2}))?|[/\\][Uu]sers(?:/|\\{{1,2}})){_USER}",
        ),
        Search(
            ["scratch", "/u/", "/user/", "/homes/", "/people/"], rf"{_FOLDER_OF_USERS}(?!{_SHARED_FOLDER}){_ACCOUNT}"
        ),
        Search(["user", "logname"], rf"(?:(?<![A-Za-z])(?:USER(?:NAME)?|LOGNAME)|UserId){_IS_SET}{_USER}"),
        Search(["user"], rf"(?i)(?:(?<![a-z])user(?:_?name)?{_IS_SET}|--user(?:name)?[= ]){_USER}{_NOT_CODE}"),
        Search(["logged in as", "for user "], rf"(?:logged in as:?|for user) '?{_USER}"),
        Search(["torchinductor_", "pytest-of-"], rf"(?:/torchinductor_|pytest-of-){_USER}"),
        Search(["uid="], rf"uid=\d+\({_USER}\)"),
        Search(["://"], rf"://{_USER}:[^\s/]{{1,500}}@"),
    ],
    "login": [
        Search(
            ["@"],
            rf"(?P<found>{_USER_AT}{_NAME})(?=:[~/ ]|:$|'s password| ?[$#%] | \S{{1,200}}[\]%$])",
        ),
        Search(["@"], rf"(?P<found>{_USER_AT}(?:(?:[\w-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,20}}|[\d.]{{7,15}}))(?![\w(])"),
        Search(["@"], rf"\b(?:ssh|scp|rsync)\b.{{0,200}}? (?P<found>[{_LETTER}.-]{{1,64}}@{_NAME})"),
    ],
}
_KINDS = {search: kind for kind, searches in _PATTERNS.items() for search in searches}
_SEARCHES = SearchSet(_KINDS)
USER_PATTERNS = SearchSet(_PATTERNS["user"] + _PATTERNS["login"])
_HOSTS_FILE = re.compile(r"\n(?:\d{1,3}\.){3}\d{1,3}[ \t]+([A-Za-z][\w. \t-]{0,600})(?=[\r\n#]|$)")


def find_names(text: str) -> Iterator[tuple[Kind, str]]:
    for search, found in _SEARCHES.find(text.split("\n")):
        yield _KINDS[search], found["found"]
    for names in _HOSTS_FILE.findall("\n" + text):
        yield from (("possible host", name) for name in names.split())
