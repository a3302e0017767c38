"""The formats of tokens: ours, and those that a site or a user adds."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs
import yaml

from ddpdoctor.model.errors import InputError
from ddpdoctor.read.safe_yaml import LOADER

FILE_NAME = "token-formats.yaml"

Formats = dict[str, list[re.Pattern[str]]]  # by their prefix in lower case


class Format(msgspec.Struct, forbid_unknown_fields=True):
    starts: Annotated[list[Annotated[str, msgspec.Meta(pattern="^[!-~]{2,}$")]], msgspec.Meta(min_length=1)]
    rest: str


def load_formats() -> Formats:
    folders = platformdirs.site_config_path("ddpdoctor"), platformdirs.user_config_path("ddpdoctor")
    formats: Formats = defaultdict(list)
    for path in (Path(__file__).with_name(FILE_NAME), *(folder / FILE_NAME for folder in folders)):
        for start, pattern in _read(path):
            formats[start.lower()].append(pattern)
    return dict(formats)


def _read(path: Path) -> list[tuple[str, re.Pattern[str]]]:
    """A file that is there and cannot be used is an error: going on without it would leave its tokens in."""
    try:
        content = yaml.load(path.read_bytes(), LOADER) if os.path.exists(path) else {}
        return [
            (start, re.compile(f"{re.escape(start)}(?:{each.rest})", re.ASCII))
            for each in msgspec.convert(content or {}, dict[str, Format]).values()
            for start in each.starts
        ]
    except (OSError, yaml.YAMLError, msgspec.ValidationError, re.error) as error:
        raise InputError(f"cannot use the token formats in {path}: {' '.join(str(error).split())}") from None
