"""The release of torch that is installed beside ddpdoctor, found without importing it."""

import re
from functools import cache


@cache
def has_torch_before(major: int, minor: int) -> bool:
    """False if there is none."""
    from importlib import metadata

    try:
        return [int(number) for number in re.findall(r"\d+", metadata.version("torch"))[:2]] < [major, minor]
    except metadata.PackageNotFoundError:
        return False
