"""Validates measurements against their types before they are judged."""

from __future__ import annotations

from typing import Any, TypeVar

import msgspec

from ddpdoctor.agent.protocol import MEASUREMENTS_FORMAT, Measurements
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.text import listing

T = TypeVar("T")


def load_measurements(data: Any, source: str) -> Measurements:
    """Validates parsed JSON as measurements. `source` names it in errors."""
    if not isinstance(data, dict) or data.get("ddpdoctor") != "measurements":
        raise InputError(f"{source} holds no measurements of ddpdoctor")
    if isinstance(data.get("format"), int) and data["format"] > MEASUREMENTS_FORMAT:
        raise InputError(f"{source} was saved by a newer ddpdoctor (format {data['format']}): upgrade to read it")
    measurements = validate(data, Measurements, source)
    if measurements["kind"] == "probe":
        _check_parts(measurements, source)
    return measurements


def _check_parts(measurements: Measurements, source: str) -> None:
    """A probe says of each node and check what it found or why it found nothing. Silence must not pass as healthy."""
    nodes, results, crashed = measurements["nodes"], measurements["results"], measurements["crashed"]
    surveyed = validate(results.get("survey", {}), dict[str, Any], source).keys()
    if unlisted := sorted(surveyed - set(nodes)):
        raise InputError(f"the measurements in {source} are damaged: their list of nodes lacks {listing(unlisted, 3)}")
    checks = validate(measurements["settings"].get("checks", []), list[str], source)
    known = {*surveyed, *measurements["unreachable"], *crashed.get("survey", {})}
    missing = [node for node in nodes if node not in known] if checks else []
    if surveyed:
        missing += [check for check in checks if check not in {*results, *crashed, *measurements["skipped"]}]
    if missing:
        measurements["gaps"].append(f"The measurements in {source} are damaged: nothing on {listing(missing, 5)}.")


def validate(data: Any, shape: type[T], source: str) -> T:
    """Validates `data` against a type, such as `dict[str, SomeTypedDict]`, and returns it without unknown keys."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"the measurements in {source} are damaged: {error}") from None
