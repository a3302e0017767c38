"""The signal about nodes that were cut off."""

from ddpdoctor.checks.signals import NetworkValues
from ddpdoctor.model.computed import Declarer

CUT_OFF = Declarer(NetworkValues)("probe.cut-off", "a node lost its network during the probe", "at interface")
