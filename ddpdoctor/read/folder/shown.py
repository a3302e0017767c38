"""What a job's output shows of how it was started."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from ddpdoctor.model.stacks import Frame, is_library
from ddpdoctor.read.evidence import Evidence
from ddpdoctor.read.folder.mentions import base_name, code_lines, files_named, module_files
from ddpdoctor.read.launch.items import Launch

MAX_LOGS = 200  # whose folders are compared with the scripts'
# As frameworks start them, these say nothing of the user's command.
NOT_THE_USERS = ("launcher.py", "__main__.py")


class Shown:
    def __init__(self, evidence: Evidence, folders_of: Callable[[str], list[str]], *, has_output: bool) -> None:
        self._evidence = evidence
        self.has_output = has_output
        self.launches = [item for item in evidence.launches if isinstance(item, Launch)]
        self.logs = list(dict.fromkeys(log.document.name for log in evidence.logs))
        self.log_folders = list(map(list, {tuple(folders_of(name)) for name in self.logs[:MAX_LOGS]})) or [[]]

    @cached_property
    def files(self) -> list[str]:
        """The paths in its stacks and commands."""
        evidence = self._evidence
        lines = dict.fromkeys(line.message for log in evidence.logs for line in log.document.lines)
        lines |= dict.fromkeys(" ".join(record.header.command) for record in evidence.records)
        for script in evidence.scripts:
            if not script.name.endswith(".py"):
                lines |= dict.fromkeys(code_lines("\n".join(line.text for line in script.lines)))
        return [*files_named(lines), *sorted({file for file, _ in self._frames()}), *self._started()]

    @cached_property
    def entries(self) -> set[str]:
        """The names of the programs that the launcher started."""
        paths = {file for file, function in self._frames() if function == "<module>"} | set(self._started())
        for log in self._evidence.logs:
            headings = (line.message for line in log.document.lines if line.message.endswith(".py FAILED"))
            paths.update(files_named(headings))
        own = (path for path in paths if path.endswith(".py") and not is_library(Frame("", path, 0)))
        return set(map(base_name, own)).difference(NOT_THE_USERS)

    @cached_property
    def masters(self) -> list[tuple[str | None, int]]:
        """The addresses and ports at which the logs look for the store."""
        found = (match for log in self._evidence.logs for _, match in log.matches)
        values = (match.values for match in found if match.rule.name.startswith("store.") and "port" in match.values)
        return list({(str(each["host"]) if "host" in each else None, int(str(each["port"]))) for each in values})

    @property
    def has_launch_file(self) -> bool:
        scripts = {script.name for script in self._evidence.scripts}
        return any(launch.source in scripts and launch.form == "command" for launch in self.launches)

    def _started(self) -> Iterator[str]:
        for launch in self.launches:
            yield from started_by(launch)
        for record in self._evidence.records:
            yield from files_named([" ".join(record.header.command)])

    def _frames(self) -> Iterator[tuple[str, str]]:
        """Each file and function."""
        evidence = self._evidence
        yield from ((frame.file, frame.function) for log in evidence.logs for frame in log.frames)
        for dump in evidence.dumps:
            yield from ((frame.file, frame.function) for each in dump.operations for frame in each.frames)
        for record in evidence.records:
            yield from ((frame.file, frame.function) for stack in record.stacks.values() for frame in stack)


def started_by(launch: Launch) -> tuple[str, ...]:
    if not launch.script:
        return ()
    return module_files(launch.script) if "module" in launch.flags else (launch.script,)
