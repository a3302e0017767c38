"""Runs scripts/slow_job.py under `watch`."""

import json
import statistics
from pathlib import Path

from tests.lab.watching import Watched

LAB = Path(__file__).parent
JOB = LAB / "scripts/slow_job.py"


class SlowJob(Watched):
    """One rank on each node."""

    def __init__(self, lab, trainer):
        super().__init__(lab)
        self.trainer = trainer

    def begin(self, *arguments, paths=None, env=None):
        """`paths` has a folder for the PYTHONPATH of some nodes."""
        self.parts = []
        for rank, node in enumerate(self.lab.nodes):
            folders = [str(LAB / "old_transformers")] * (self.trainer == "lightning")
            folders += [paths[node.name]] if node.name in (paths or {}) else []
            own = {"LOCAL_RANK": "0", "NODE_RANK": str(rank), "PYTHONPATH": ":".join(folders), "DDPDOCTOR_DEBUG": "1"}
            self.task(
                node, rank, len(self.lab.nodes), JOB, *arguments, f"--trainer={self.trainer}", env=own | (env or {})
            )
        return self

    def finish(self):
        """The warnings of `explain` on the records, with which the leader's log must end."""
        assert set(self.statuses()) == {0}, self.output
        assert "Traceback" not in self.output and "ddpdoctor's hook" not in self.output, self.output
        self.report = self.explain()
        assert self.report["verdict"] == "healthy", self.report
        return self.report["findings"]

    def finding(self, cause, nodes=(), ranks=()):
        """The one of that cause. Other tests load the machine, which may really slow the job in a second way."""
        findings = self.finish()
        found = next((each for each in findings if each["cause"] == cause), None)
        assert found and (found["nodes"], found["ranks"]) == (list(nodes), list(ranks)), (findings, self.output)
        assert all(set(each["nodes"]) <= set(nodes) for each in findings), findings
        assert found["severity"] == "warning"
        assert found["title"] in " ".join(self.output.partition("ended with status 0")[2].split()), self.output
        return found

    def until_told(self, label="SLOW: "):
        """Ends a job that was started with --until once every log has the notice."""
        self._wait(lambda: all(label in part.output or not part.running for part in self.parts))
        assert all(part.running for part in self.parts), self.output
        (self.lab.folder / "stop").touch()
        return self

    def step_seconds(self, first=10):
        ends = json.loads((self.lab.folder / "ends-0.json").read_text())[first:]
        return statistics.median((after - before) / 4 for before, after in zip(ends, ends[4:], strict=False))
