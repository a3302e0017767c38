"""Finds, among a folder's scripts and configs, those that started this run. A log seldom names them."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ddpdoctor.model.addresses import address_kind
from ddpdoctor.read.folder.held import Held
from ddpdoctor.read.folder.mentions import Index, base_name, code_lines, files_named, shared_length
from ddpdoctor.read.folder.names import NOT_IN_USE
from ddpdoctor.read.folder.shown import Shown, started_by
from ddpdoctor.read.launch import COMMAND_WORDS, NODE_FILE, VARIABLE_WORDS, read_launches
from ddpdoctor.read.launch.items import Allocation, ContainerSettings, Hostfile, Launch, LaunchItem, Unread
from ddpdoctor.read.logs import LogReader
from ddpdoctor.read.names import document_from_name
from ddpdoctor.read.stream import Source

MAX_OPENED = 500  # the nearest to the logs
MAX_PARSED = 40
MAX_NODES = 5000  # whose own scripts are all parsed, as a missing one would look like a missing node
FEW = 10  # of more, those that name only other programs are not parsed
WORDS = (*(word for word in COMMAND_WORDS if word not in VARIABLE_WORDS), "slots")
LAUNCH_CONFIG = re.compile(r"\n(?:apiVersion|num_machines|distributed_type|services|run|command|entrypoint):")
OF_A_NODE = re.compile(r"(?<![a-z])(?:master|head|worker|(?:node|rank|machine|host)[_-]?\d+)(?![a-z])", re.IGNORECASE)
OUTPUT_FLAG = re.compile(r"^#SBATCH\s+(?:-o|-e|--output|--error)[= ]\s*[\"']?([^\s\"']{1,200})", re.MULTILINE)
JOB_NAME = re.compile(r"^#SBATCH\s+(?:-J|--job-name)[= ]\s*[\"']?([^\s\"']{1,200})", re.MULTILINE)


@dataclass(eq=False)
class Start:
    """One way to start a job: a file, with the scripts and configs that it names."""

    files: list[Held]
    items: list[LaunchItem]

    @property
    def file(self) -> Held:
        return self.files[0]

    @property
    def launches(self) -> list[Launch]:
        return [item for item in self.items if isinstance(item, Launch)]

    @property
    def is_config(self) -> bool:
        """Of accelerate or DeepSpeed, which may serve a command that does not name it."""
        commands = [launch for launch in self.launches if launch.form != "config"]
        return not commands and not any(isinstance(item, Allocation | ContainerSettings) for item in self.items)


class LaunchFiles:
    def __init__(self, files: list[Held], shown: Shown, reader: LogReader) -> None:
        self._files, self._shown, self._reader = files, shown, reader
        self._index = Index(files)
        self._items: dict[Held, list[LaunchItem]] = {}

    def used(self) -> list[Held]:
        named = self._with_named(self._index.find(self._shown.files))
        starts = self._starts()
        if not self._shown.has_output and not self._shown.has_launch_file:  # a check before the launch
            top = [start for start in starts if self._distance(start.file) == self._distance(starts[0].file)]
            return self._with_named([*named, *(start.file for start in top)]) or self._sole()
        commands = [] if self._shown.has_launch_file else [start for start in starts if not start.is_config]
        files = self._with_named([*named, *(start.file for start in self._best(self._beside(named, commands)))])
        configs = [start for start in starts if start.is_config]
        return self._with_named(files + self._configs(configs, files, self._shown.launches + self.launches_in(files)))

    def launches_in(self, files: list[Held]) -> list[Launch]:
        return [item for file in files for item in self._parse(file) if isinstance(item, Launch)]

    def _beside(self, named: list[Held], starts: list[Start]) -> list[Start]:
        """Those that can be of one job with the files that the output names: their callers, or other nodes' scripts."""
        if callers := [start for start in starts if not set(named).isdisjoint(start.files[1:])]:
            return callers
        if not any(isinstance(item, Launch | Allocation) for file in named for item in self._parse(file)):
            return starts
        return [start for start in starts if _is_of_a_node(start.file)] if any(map(_is_of_a_node, named)) else []

    def _sole(self) -> list[Held]:
        return self._files if len(self._files) == 1 and not self._is_out_of_use(self._files[0]) else []

    def _configs(self, configs: list[Start], chosen: list[Held], launches: list[Launch]) -> list[Held]:
        """Those that a launcher reads without being told, or whose command is not shown."""
        commands = [launch for launch in launches if launch.form == "command"]
        found = []
        for launcher, kind, flag in (("accelerate", Launch, "config_file"), ("deepspeed", Hostfile, "hostfile")):
            own = [start for start in configs if any(isinstance(item, kind) for item in start.items)]
            if commands:
                flags = (launch.flags.get(flag, "") for launch in commands if launch.launcher == launcher)
                is_wanted = any(not self._index.find([name]) for name in flags)
                own = [start for start in own if is_wanted or _is_of_a_node(start.file)]
            elif not any(launcher in path for path in self._shown.files):
                own = [start for start in own if self._distance(start.file)[0] == 0]
            if not any(start.file in chosen for start in own):
                found += [start.file for start in self._best(own)]
        return found

    def _best(self, starts: list[Start]) -> list[Start]:
        """Those that fit the output best. None if different ones fit equally well, unless they are the nodes' own."""
        fits = {start: fit for start in starts if (fit := self._fit(start)) is not None}
        if not fits:
            return []
        ranks = {start: (-fit, self._distance(start.file)) for start, fit in fits.items()}
        first = min(ranks.values())
        best = [start for start in fits if ranks[start] == first]
        if of_nodes := [start for start in best if _is_of_a_node(start.file)]:
            return [start for start in starts if _is_of_a_node(start.file) and _are_alike(start, of_nodes[0])]
        if len({tuple(file.text for file in start.files) for start in best}) == 1:
            return best[:1]
        places = {launch.place for start in best for launch in start.launches}
        are_nodes = len(places - {None}) == len(best) and all(_are_alike(start, best[0]) for start in best)
        return best if are_nodes else []

    def _fit(self, start: Start) -> int | None:
        """How many facts of the output it agrees with; None if one rules it out."""
        launches = [launch for launch in start.launches if launch.form == "command"]
        facts = [self._starts_the_program(start, launches), self._writes_the_logs(start)]
        if not _is_of_a_node(start.file):  # that one node's settings differ may be the very fault
            facts += [self._has_the_master(start.launches), self._has_the_launcher(launches)]
        return None if False in facts else facts.count(True)

    def _starts_the_program(self, start: Start, launches: list[Launch]) -> bool | None:
        if not self._shown.entries:
            return None
        named = {base_name(path) for file in start.files for path in files_named(code_lines(file.text))}
        started = {base_name(path) for launch in launches for path in started_by(launch)}
        if self._shown.entries & (named | started):
            return True
        return False if any(re.fullmatch(r"[\w.-]+\.py", name) for name in started) else None

    def _writes_the_logs(self, start: Start) -> bool | None:
        """By sbatch's pattern for their names. People rename logs, so another name rules nothing out."""
        text = start.file.text
        job = JOB_NAME.search(text)
        for pattern in OUTPUT_FLAG.findall(text)[:2]:
            name = base_name(pattern).replace("%x", job[1] if job else start.file.base_name)
            parts = re.split(r"%\d*[A-Za-z]", name)
            for log in map(base_name, self._shown.logs):
                if log.startswith(parts[0]) and log.endswith(parts[-1]) and all(part in log for part in parts):
                    return True
        return None

    def _has_the_master(self, launches: list[Launch]) -> bool | None:
        masters = self._shown.masters
        known = [launch for launch in launches if launch.master_addr and launch.master_addr.isprintable()]
        if not (masters and known):
            return None
        if any(host == launch.master_addr for host, _ in masters for launch in known):
            return True
        is_remote = all(host and address_kind(host) != "loopback" for host, _ in masters)
        is_local = all(address_kind(each.master_addr or "") == "loopback" for each in known)
        return False if is_remote and is_local else None

    def _has_the_launcher(self, launches: list[Launch]) -> bool | None:
        """Against the commands and settings that the output shows."""
        pairs = [(own, shown) for own in launches for shown in self._shown.launches[:50] if own.size and shown.size]
        pairs = [(own, shown) for own, shown in pairs if own.launcher == shown.launcher]
        return any(own.size == shown.size for own, shown in pairs) if pairs else None

    def _starts(self) -> list[Start]:
        """The nearest first, and none that another one calls."""
        usable = sorted((file for file in self._files if not self._is_out_of_use(file)), key=self._distance)
        of_nodes = dict.fromkeys(file for file in usable[:MAX_NODES] if _is_of_a_node(file) and _may_launch(file))
        likely = [file for file in usable[:MAX_OPENED] if file not in of_nodes and _may_launch(file)]
        if len(likely) > FEW and (entries := self._shown.entries):
            likely = [file for file in likely if ".py" not in file.text or any(map(file.text.__contains__, entries))]
            likely.sort(key=lambda file: ".py" not in file.text)
        inner = {file.base_name for file in likely[:MAX_PARSED]}
        others = (file for file in usable[:MAX_OPENED] if file.kind == "script" and file not in likely)
        likely += [file for file in others if file not in of_nodes and any(name in file.text for name in inner)]
        starts = []
        for file in sorted([*of_nodes, *likely[:MAX_PARSED]], key=self._distance):
            files = self._with_named([file])
            if items := [item for each in files for item in self._parse(each) if _is_of_a_launch(item)]:
                starts.append(Start(files, items))
        called = {file for start in starts for file in start.files[1:]}
        return [start for start in starts if start.file not in called] or starts

    def _with_named(self, files: list[Held]) -> list[Held]:
        found = list(dict.fromkeys(files))
        for file in found:
            if len(found) < len(files) + MAX_PARSED:
                found += [each for each in self._index.find(self._names_in(file), file) if each not in found]
        return found

    def _names_in(self, file: Held) -> Iterator[str]:
        yield from files_named(code_lines(file.text))
        yield from re.findall(r"(?:--hostfile|--config_file|-H)[= ]+[\"']?([\w./-]{1,400})", file.text)

    def _parse(self, file: Held) -> list[LaunchItem]:
        if file not in self._items:
            self._items[file] = read_launches(self._reader.document(Source(file.name, io.BytesIO(file.start)), []))
        return self._items[file]

    def _below_logs(self, file: Held) -> list[str]:
        """The file's folders, from where its path and the nearest log's part."""
        return file.folders[max(shared_length(file.folders, each) for each in self._shown.log_folders) :]

    def _distance(self, file: Held) -> tuple[int, int]:
        """Least for a file beside a log, then for one above it."""
        return len(self._below_logs(file)), -len(file.folders) * (not self._below_logs(file))

    def _is_out_of_use(self, file: Held) -> bool:
        """A batch script named `test.sh` is as often as not the one that ran."""
        below = self._below_logs(file)
        name = re.sub(r"tests?|examples?", "", file.base_name.lower())
        return any(part[0] == "." for part in below) or bool(NOT_IN_USE.search("/".join([*below, name]).lower()))


def _is_of_a_node(file: Held) -> bool:
    return bool(OF_A_NODE.search(file.base_name) or NODE_FILE.search(file.name) or document_from_name(file.name).node)


def _is_of_a_launch(item: LaunchItem) -> bool:
    """Any script may run Python, set a variable or start a container."""
    if isinstance(item, Launch):
        return item.launcher != "python" or bool(item.flags or item.starter or item.allocation)
    return item.trains if isinstance(item, ContainerSettings) else isinstance(item, Allocation | Hostfile | Unread)


def _may_launch(file: Held) -> bool:
    """Other YAML may quote commands, as that of a CI does."""
    if file.kind == "config":
        return bool(LAUNCH_CONFIG.search(f"\n{file.text}"))
    return any(word in file.text for word in WORDS)


def _are_alike(first: Start, second: Start) -> bool:
    """Whether they could be two nodes' parts of one job."""
    scripts = [{base_name(launch.script) for launch in each.launches if launch.script} for each in (first, second)]
    depths = {len(each.file.folders) for each in (first, second)}
    return len(depths) == 1 and (not all(scripts) or not scripts[0].isdisjoint(scripts[1]))
