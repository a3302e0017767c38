"""Ways to lose a node, at a chosen moment of a probe."""

import sys
from pathlib import Path

from tests.lab.host import wait_until

HOLD_AGENT = Path(__file__).parent / "scripts" / "hold_agent.py"


class Holds:
    """Holds the agents of a probe that is given `flags`. `moments` has one for each node; see hold_agent.py."""

    def __init__(self, lab, **moments):
        self._folder = lab.folder
        self.flags = [
            "--exec-prefix",
            f"exec {sys.executable} -IS {HOLD_AGENT} {lab.folder}",
            "--python",
            sys.executable,
        ]
        for node, moment in moments.items():
            (lab.folder / f"{node}.hold").write_text(moment)

    def wait(self, node, probe):
        wait_until(lambda: (self._folder / f"{node}.held").exists() or not probe.running, 120)
        assert probe.running, probe.output

    def release(self, node):
        (self._folder / f"{node}.hold").unlink()


def pull_cable(lab, node):
    """Its packets vanish, and its link stays up, as when a switch's uplink fails."""
    lab.hub.ip(f"link set v-{node.name} nomaster arp off")  # or the hub itself would answer the node there


def cut_second_network(lab, node):
    lab.hub.ip(f"link set eth1-{node.name} nomaster arp off")


def unplug_second_network(lab, node):
    lab.hub.ip(f"link set eth1-{node.name} down")


def freeze_agent(lab, node):
    _signal(node, "STOP", " -IBc ")


def kill_agent(lab, node):
    _signal(node, "KILL", " -IBc ")


def kill_sshd(lab, node):
    _signal(node, "KILL", "sshd: root")


def _signal(node, name, part_of_command):
    def chosen():
        lines = node.processes().items()
        return [pid for pid, line in lines if part_of_command in line and HOLD_AGENT.name not in line]

    wait_until(chosen)
    node.run(["bash", "-c", f'kill -{name} "$@"', "kill", *chosen()], check=False)
