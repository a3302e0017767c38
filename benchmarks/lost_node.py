"""Loses a node at many moments of a probe: `python -m benchmarks.lost_node`. It needs root and the test lab.

`--checkout FOLDER` measures another copy of ddpdoctor, such as an earlier release, with the same cases.
"""

import argparse
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tests.lab import Lab, losses

MOMENTS = (
    "login",
    "survey.collect",
    "echo.listen",
    "dial.dial",
    "echo.release",
    "after speed.measure",
    "after torch_import.load",
    "machine.clock",
    "store.serve",
    "store.visit",
    "ranks.start",
    "after ranks.start",
    "ranks.report",
    "ranks.stop",
)
ONLY_THE_MASTERS = ("echo.release", "store.serve")
# How the node is lost, and the finding that should name it.
LOSSES = {
    "cable": (losses.pull_cable, "probe.unreachable"),
    "frozen": (losses.freeze_agent, "probe.unreachable"),
    "killed": (losses.kill_agent, "probe.unreachable"),
    "sshd": (losses.kill_sshd, "probe.unreachable"),
    "data": (losses.cut_second_network, "net.link-failure"),
    "unplugged": (losses.unplug_second_network, "net.link-failure"),
}
TARGET_SECONDS = 20


class Outcome(NamedTuple):
    named: float | None  # seconds from the loss until the node was named, on standard error or in the report
    reported: float
    verdict: str
    findings: list
    is_right: bool  # the one finding names the node, and the other nodes passed a collective
    left: int  # processes on the login host afterwards


def lose(checkout, loss, victim, moment):
    inflict, cause = LOSSES[loss]
    with Lab(3) as lab:
        holds = losses.Holds(lab, **{victim: moment})
        flags = ["--all-nodes", "--hosts", lab.names, "--format", "json", *holds.flags]
        if cause == "net.link-failure":
            lab.add_network("eth1", "10.8.0")
            flags += ["--master-addr", "10.8.0.1", "--env", "GLOO_SOCKET_IFNAME=eth1"]
        probe = lab.start_ddpdoctor("probe", *flags, env={"PYTHONPATH": checkout} if checkout else None)
        holds.wait(victim, probe)
        inflict(lab, lab[victim])
        lost_at, told = time.monotonic(), None
        holds.release(victim)
        while probe.running:
            if told is None and re.search(f"^ddpdoctor: {victim} was lost", probe.output, re.MULTILINE):
                told = time.monotonic() - lost_at
            time.sleep(0.1)
        reported, result, left = time.monotonic() - lost_at, probe.wait(), len(lab.hub.processes())
    findings = result.findings()
    passed = {row["node"] for row in result.report["checks"] if (row["check"], row["status"]) == ("collective", "ok")}
    is_right = findings == [(cause, [victim])] and passed >= {"n1", "n2", "n3"} - {victim}
    named = (told or reported) if any(victim in nodes for _, nodes in findings) else None
    return Outcome(named, reported, result.report["verdict"], findings, is_right, left)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkout")
    parser.add_argument("--losses", nargs="+", choices=LOSSES, default=["cable"])
    parser.add_argument("--nodes", nargs="+", choices=["n1", "n2"], default=["n1", "n2"], help="n1 is the master")
    parser.add_argument("--moments", nargs="+", choices=MOMENTS, default=MOMENTS)
    parser.add_argument("--at-once", type=int, default=1, help="labs to run at one time; they share the CPUs")
    options = parser.parse_args()
    cases = [(loss, node, moment) for loss in options.losses for node in options.nodes for moment in options.moments]
    # Before the login there is no agent to stop.
    cases = [case for case in cases if case[2] != "login" or case[0] in ("cable", "sshd")]
    cases = [case for case in cases if case[2] not in ONLY_THE_MASTERS or case[1] == "n1"]
    outcomes = []
    with ThreadPoolExecutor(options.at_once) as pool:
        for case, one in zip(cases, pool.map(lambda case: lose(options.checkout, *case), cases), strict=True):
            outcomes.append(one)
            named = "never" if one.named is None else f"{one.named:.1f} s"
            print(f"{' '.join(case):<38} named {named:>7}, report {one.reported:5.1f} s, {one.verdict}, ", end="")
            print("right" if one.is_right else f"WRONG {one.findings}", flush=True)
    times = [one.named for one in outcomes if one.named is not None]
    print(f"{len(outcomes)} losses: {sum(one.is_right for one in outcomes)} right, ", end="")
    print(f"{sum(one.verdict == 'healthy' for one in outcomes)} healthy, ", end="")
    print(f"{sum(seconds <= TARGET_SECONDS for seconds in times)} named within {TARGET_SECONDS} s, ", end="")
    print(f"{sum(one.left for one in outcomes)} processes left")
    for name, seconds in (("named", times), ("reported", [one.reported for one in outcomes])):
        if seconds:
            print(f"{name} after a median of {statistics.median(seconds):.1f} s, and at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
