"""What a file's name and place say of it, before it is opened."""

from __future__ import annotations

import re
from typing import Literal

from ddpdoctor.read.archives import COMPRESSED_SUFFIX
from ddpdoctor.read.credentials import has_credentials_name
from ddpdoctor.read.encoding import BINARY_SUFFIXES
from ddpdoctor.read.record.names import RECORD_FILES, REPORT_FILES

Kind = Literal[
    "credentials",
    "binary",
    "source",  # code that no job's launch is read from
    "python",
    "script",
    "config",
    "manual",  # a project's documentation
    "notes",
    "page",  # Markdown and the like, under a name that says nothing
    "ticket",
    "log",
    "table",  # JSON and CSV: data, unless they hold a log
    "unknown",
]
Place = Literal["folder", "tests", "docs", "data"]

_SUFFIXES: dict[Kind, str] = {
    "binary": " ".join(suffix[1:] for suffix in BINARY_SUFFIXES)
    + " jpg jpeg png gif bmp tif tiff webp ico svg wav flac mp3 ogg opus m4a mp4 avi mkv mov webm npy npz h5 hdf5 mat"
    " nc nii dcm tfrecord tfrecords idx mdb db sqlite onnx pb msgpack model wandb so o a dll dylib whl jar class pdf"
    " xlsx pptx ttf woff woff2 nsys-rep",
    "source": "c cc cpp cxx h hh hpp cu cuh pyi pyx pxd js mjs ts tsx jsx css java go rs rb lua proto cmake mk jinja j2"
    " patch diff lock typed",
    "python": "py",
    "script": "sh bash zsh sbatch slurm pbs lsf",
    "config": "yaml yml toml cfg ini",
    "page": "md markdown mdx rst adoc tex html htm rtf docx odt ipynb",
    "log": "log out err stdout stderr output",
    "table": "json jsonl ndjson csv tsv xml",
    "unknown": "txt",
}
KIND_OF_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

INSTALLED = frozenset(("__pycache__", "node_modules", "site-packages", "dist-packages", "conda-meta", "__MACOSX"))
TOOLS = frozenset((".git", ".hg", ".svn", ".venv", ".tox", ".ipynb_checkpoints", ".github"))
# Hidden folders that jobs write to, such as Hydra's `.submitit` and Snakemake's.
HIDDEN_OUTPUT = re.compile(r"\.(?:submitit|snakemake|torchelastic|slurm|(?:\w+[_-])?(?:logs?|out(?:puts?)?))")
VENDORED = frozenset(("third_party", "third-party", "thirdparty", "3rdparty", "vendor", "vendored", "submodules"))
TESTS = frozenset(("tests", "testdata", "test_data", "test-data", "fixtures", "unit_tests", "unittests"))
FIXTURES = re.compile(
    r"(?:^|/)(?:fixtures|test[_-]?data|tests?/(?:[^/]+/){0,5}(?:data|recorded|saved|golden|expected|resources)[^/]*)/"
)
DOCS = frozenset(("docs", "doc", "documentation", "wiki", "notes"))
DATA = re.compile(
    r"(?:\w+[_-])?(?:data(?:sets?)?|corpus|corpora|samples|captions|prompts|annotations|shards|assets|reports)"
)
NOT_IN_USE = re.compile(
    r"(?<![a-z])(?:tests?|examples?|docs?|old|bak|backups?|orig|unused|legacy|deprecated|archived?|templates?)(?![a-z])"
)
ENVIRONMENT_LINK = re.compile(r"(?:^|/)(?:bin/python[\d.]*|lib64)$")
PROJECT_FILE = re.compile(r"readme.*|pyproject\.toml|setup\.(?:py|cfg)|licen[cs]e.*|requirements\.txt")


def _word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")


MANUAL = _word(
    r"read_?me|change[_-]?log|release[_-]?notes|licen[cs]e|contributing|code_of_conduct|faq|troubleshoot\w*|how-?to"
    r"|(?:known|common)[_ -]?(?:issues|errors|problems)|runbook|model_?card|requirements|cmakelists|issue_template"
    r"|^(?:changes|copying|notice|authors|install|guide|tutorial|constraints)(?=\.\w+$|$)"
)
NOTES = _word(r"notes?|todos?|ideas|tips|gotchas|cheat_?sheet|diary|lessons|post-?mortems?|^scratch(?=\.\w+$|$)")
BUILD_FILE = re.compile(r"(?:[\w.-]*\.)?(?:dockerfile|containerfile|makefile|jenkinsfile)(?:\.[\w.-]+)?|manifest\.in")
TICKET = re.compile(
    r"(?:[\w-]*[_ -])?(?:ticket|story|issue|question|description|problem|bug|bug[_ -]?report|incident|message|e?mail"
    r"|body|comment)(?:[_ -]?\d+|[_ -].*)?(?:\.(?:txt|text|md|markdown|html?|docx|rtf))?"
    r"|(?:[\w-]*[_-])?(?:commands?|cmd|cmdline)(?:[_-]\w+)?(?:\.txt)?|.*\.(?:eml|mbox)"
)
LOG_SUFFIX = re.compile(r"\.(?:log|out|err|stdout|stderr|[oe]\d+)(?:[._-][\d._-]+|\.txt|\.old)?$")
LOG = re.compile(
    r"(?:.*[._-])?(?:logs?|stdout|stderr|dmesg|syslog|slurm)(?:[._-]?\d[\d._-]*|[._-][a-z]*\d+)?(?:\.txt)?"
    r"|(?:(?:node|worker|host|rank)[_-]?\d+|master)(?:\.txt)?"
)
INSTALL_LOG = re.compile(r"(?:(?:pip|conda|mamba|uv|apt)[_-]?)?install(?:ation)?\.log|(?:pip|conda|build|cmake)\.log")
DATA_WORD = _word(r"corpus|vocab|merges|captions?|prompts|predictions|generations|transcripts?")
# These are also parts of logs' names, as in `data_parallel.txt`, so they count only among their own kind.
DATA_STEM = re.compile(
    r"(?:(?:train|val|valid|test|dev|eval|raw|text)[_-])?(?:data(?:set)?|samples?|shard|chunk|labels?|prompt|doc|article"
    r"|wiki(?:text)?)[\d_-]*(?:train|val|valid|test|dev|eval)?(?:\..*)?"
)
# Words that make a file worth opening among thousands.
HINT = _word(
    r"logs?|out|output|err|errors?|std(?:out|err)|nohup|slurm|job|run|train(?:ing)?|node|rank|worker|master|host|gpu"
    r"|pods?|events|crash|fail\w*|trace\w*|dump|nccl|torchrun|console|dmesg|debug|export|record|peers|report|bundle"
    r"|measurements|ticket|story|issue|commands?|hostfile|eml|mbox"
)


def base_name(name: str) -> str:
    """In lower case, without its folders and its suffix of compression."""
    return COMPRESSED_SUFFIX.sub("", name.replace("\\", "/").rpartition("/")[2][-255:]).lower()


def kind_of(name: str) -> Kind:
    file = base_name(name)
    if has_credentials_name(name):
        return "credentials"
    kind = KIND_OF_SUFFIX.get(file.rpartition(".")[2] if "." in file else "", "unknown")
    if file in RECORD_FILES + REPORT_FILES:
        return "table"
    if kind not in ("page", "unknown"):
        return kind
    if kind == "unknown" and BUILD_FILE.fullmatch(file):
        return "source"
    if LOG_SUFFIX.search(file):
        return "log"
    if MANUAL.search(file):
        return "manual"
    if NOTES.search(file):
        return "notes"
    return "log" if LOG.fullmatch(file) else "ticket" if TICKET.fullmatch(file) else kind


def folders_of(name: str) -> list[str]:
    return [part for part in name.replace("\\", "/").split("/")[:-1] if part not in ("", ".", "..")]


def is_hidden(folder: str) -> bool:
    return folder.startswith(".") and not HIDDEN_OUTPUT.fullmatch(folder)


def place_of(folder: str) -> Place | None:
    """The kind of a folder, by its own name, if jobs seldom write there."""
    if folder.isdigit():
        return None
    folder = folder.lower()
    if is_hidden(folder) or folder in VENDORED:
        return "folder"
    if folder in TESTS:
        return "tests"
    return "docs" if folder in DOCS else "data" if DATA.fullmatch(folder) else None


def place_of_file(name: str) -> Place | None:
    places = [place for folder in folders_of(name) if (place := place_of(folder))]
    return next((place for place in places if place != "data"), places[0] if places else None)


def is_data(name: str) -> bool:
    file = base_name(name)
    return bool(DATA_WORD.search(file) or DATA_STEM.fullmatch(file))


def installed_folder(name: str) -> str | None:
    """The folder of a tool or of installed packages that the file is in."""
    parts = name.split("/")
    at = next((index for index, part in enumerate(parts[:-1]) if part in INSTALLED or part in TOOLS), None)
    return None if at is None else "/".join(parts[: at + 1]) + "/"
