"""Listens to the hooks, and samples their processes."""

from __future__ import annotations

import contextlib
import os
import resource
import selectors
import socket
import struct
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ddpdoctor.agent.hook.link import MAX_BYTES, SOCKET
from ddpdoctor.agent.hook.profile import HURRY
from ddpdoctor.agent.hook.reporter import INSPECT, SAMPLE
from ddpdoctor.agent.system import ancestors
from ddpdoctor.read.record.layout import Process, StackFrame, StackId, stack_ids
from ddpdoctor.read.record.speed import RankSteps
from ddpdoctor.watch.processes import gil, kernel, messages
from ddpdoctor.watch.processes.calls import DUMP_PREFIXES
from ddpdoctor.watch.processes.private_folder import PrivateFolder
from ddpdoctor.watch.processes.stacks import Stack, Stacks
from ddpdoctor.watch.processes.table import Table
from ddpdoctor.watch.processes.tracked import Tracked

SAMPLE_SECONDS = 1.0
SILENT_SECONDS = 2.5  # without a beat, before a hook is taken to be kept from answering
ANSWER_SECONDS = 1.2
CODE_SECONDS = 0.7
STATUS_SECONDS = 5.0  # for which the status of a process that has ended is still looked for
MAX_CONNECTIONS = 2048
_SPARE_DESCRIPTORS = 256
_PACKETS_AT_ONCE = 64
_VIEWS = 32  # whose stacks are kept
_CREDENTIALS = struct.Struct("3i")
_CHANGES_ROLES = (messages.About, messages.Joining, messages.Joined, messages.Left, messages.Raised)


@dataclass(eq=False)
class Connection:
    socket: socket.socket
    pid: int  # in our namespace; 0 if it has none there
    process: Tracked | None = None


class Processes:
    """All methods are safe from any thread. `wake` is called when a process raises or fails, or a rank ends."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._private = PrivateFolder()
        self.folder = self._private.path
        self._changed = threading.Condition()  # guards all below
        self._table, self._stacks = Table(), Stacks()
        self._connections: dict[socket.socket, Connection] = {}
        self._viewed: deque[list[Stack]] = deque(maxlen=_VIEWS)
        self._has_news = self._closed = False
        self._inspecting = threading.Lock()
        self._selector = selectors.DefaultSelector()
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            self._listener.bind(str(self.folder / SOCKET))
            self._listener.listen(MAX_CONNECTIONS)
        except OSError:
            self.close()
            raise
        self._listener.setblocking(False)
        self._selector.register(self._listener, selectors.EVENT_READ)
        threading.Thread(target=self._serve, name="hooks", daemon=True).start()

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """For the command. The hook switches the flight recorder on, by the name that the job's torch reads."""
        return self._private.environment(base)

    def view(self) -> list[Process]:
        with self._changed:
            processes = self._table.view()
            self._viewed.append(self._stacks.get({each for process in processes for each in stack_ids(process)}))
            return processes

    def steps(self) -> list[RankSteps]:
        """Of the ranks of the last attempt that made any."""
        with self._changed:
            ranks = [each for each in self._table.shown() if each.role == "rank" and each.steps.points]
            latest = max((each.attempt or 0 for each in ranks), default=0)
            found = (each.steps.recorded(each.pid) for each in ranks if (each.attempt or 0) == latest)
            return [each for each in found if each]

    def progress(self) -> tuple[list[int], int]:
        """The ids of the live ranks that make steps, and how many the last of them has made."""
        with self._changed:
            ranks = [each for each in self._table if each.steps.points and not each.ended]
            return [each.pid for each in ranks], min((each.steps.points[-1].step for each in ranks), default=0)

    def stacks(self, ids: Iterable[StackId]) -> dict[StackId, tuple[StackFrame, ...]]:
        """Those of the last views."""
        with self._changed:
            return {stack.id: self._stacks.recorded(stack) for stack in self._stacks.get(ids)}

    def inspect(self, dumps: Path | None = None) -> None:
        """Asks every hook for all that it knows, within about two seconds. Leaves the ranks' dumps in `dumps`."""
        with self._inspecting:
            deadline = time.monotonic() + ANSWER_SECONDS
            with self._changed:
                asked = self._ask()
                silent = [each for each in asked if not each.is_loader and each.silent_for > SILENT_SECONDS]
                unexplained = [each for each in silent if each.has_stack_signal and not each.holding_gil]
            holders = gil.find_holders(unexplained)

            def have_answered() -> bool:
                return all(
                    not each.answers or each.dumps > dumps for each, dumps in asked.items() if each not in silent
                )

            with self._changed:
                self._changed.wait_for(have_answered, deadline - time.monotonic())
                for process, frames in holders.items():
                    if process.silent_for > SILENT_SECONDS:
                        process.holding_gil = self._stacks.add(frames)
                self._sample(asked)
            self.read_code()
            if dumps:
                self._copy_dumps(dumps)

    def refresh(self) -> None:
        """Has the ranks send their latest steps, so that those of all nodes overlap."""
        with self._changed:
            beats = {
                process: process.beats
                for connection in self._connections.values()
                if (process := connection.process) and process.steps.points and _request(connection, SAMPLE)
            }
            self._changed.wait_for(
                lambda: all(each.beats > beats[each] or not each.answers for each in beats), ANSWER_SECONDS
            )
        self.read_code()

    def settle(self) -> None:
        """Reads what the processes left, once the command has ended."""
        with self._changed:
            if self._closed:
                return
            self._accept()
            for connection in list(self._connections.values()):
                self._receive(connection, packets=100 * _PACKETS_AT_ONCE)
            self._tick()
        self.read_code()

    def read_code(self) -> None:
        """Learns the shape of the code at the lines of the stacks. The job does not notice."""
        with self._changed:
            stacks = {
                stack: process.pid for process in self._table.view() for stack in self._stacks.get(stack_ids(process))
            }
            stacks |= {stack: each.pid for each in self._table.shown() for stack in each.steps.commonest_stacks()}
        self._stacks.read_code(stacks, CODE_SECONDS)

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            for each in (self._listener, *self._connections):
                each.close()
            self._connections.clear()
            self._selector.close()
            for process in self._table:
                process.close_handle()
            self._private.remove()

    def _serve(self) -> None:
        with _containing_bugs():
            self._private.sweep()
        due = time.monotonic()
        while not self._closed:
            try:
                events = self._selector.select(max(due - time.monotonic(), 0))
            except (OSError, ValueError):  # closed meanwhile
                return
            with self._changed, _containing_bugs():
                for key, _ in events:
                    if key.data:
                        self._receive(key.data, _PACKETS_AT_ONCE)
                    elif not self._closed:
                        self._accept()
                if time.monotonic() >= due and not self._closed:
                    due = time.monotonic() + SAMPLE_SECONDS
                    self._tick()
                self._changed.notify_all()
            if self._has_news:
                self._has_news = False
                with _containing_bugs():
                    self._wake()

    def _accept(self) -> None:
        while True:
            try:
                accepted, _ = self._listener.accept()
            except BlockingIOError:
                return
            except OSError:  # out of descriptors; the listener stays readable
                self._changed.wait(0.1)
                return
            accepted.setblocking(False)
            pid = _CREDENTIALS.unpack(accepted.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size))[0]
            self._make_room()
            connection = self._connections[accepted] = Connection(accepted, pid)
            self._selector.register(accepted, selectors.EVENT_READ, connection)
            self._receive(connection, _PACKETS_AT_ONCE)

    def _greet_newcomers(self) -> None:
        self._accept()
        for connection in [each for each in self._connections.values() if each.process is None]:
            self._receive(connection, _PACKETS_AT_ONCE)

    def _make_room(self) -> None:
        """A process takes up to two descriptors. Beyond the limit, the oldest helper is let go."""
        limit = (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_DESCRIPTORS) // 2
        if len(self._connections) >= min(max(limit, 32), MAX_CONNECTIONS):
            self._table.update()
            order = {"other": 0, "loader": 1, "launcher": 2, "rank": 3}
            spare = min(self._connections.values(), key=lambda each: order[each.process.role] if each.process else 0)
            self._disconnect(spare)
            if spare.process:
                self._table.remove(spare.process)

    def _receive(self, connection: Connection, packets: int) -> None:
        for _ in range(packets):
            if connection.socket not in self._connections:
                return
            try:
                packet = connection.socket.recv(MAX_BYTES)
            except BlockingIOError:
                return
            except ConnectionResetError:  # it left a request unread; its own messages still follow
                continue
            except OSError:
                packet = b""
            if not packet:
                self._hang_up(connection)
            elif message := messages.decode(packet):
                with _containing_bugs():
                    self._take(connection, message)

    def _take(self, connection: Connection, message: messages.Message) -> None:
        process = connection.process
        if process is None:
            if isinstance(message, messages.Hello):
                connection.process = self._greet(connection.pid, message)
        elif isinstance(message, messages.Reaped):
            self._greet_newcomers()  # a child may start and end between two turns of this thread
            children = [each for each in self._table if each.ancestor is process and each.own_pid == message.pid]
            for child in children[-1:]:
                child.status = message.status
                self._note_end(child)
        else:
            was_launcher = process.spawns_ranks, process.in_rendezvous
            process.take(message)
            if isinstance(message, _CHANGES_ROLES) or was_launcher != (process.spawns_ranks, process.in_rendezvous):
                self._table.is_stale = True
            if isinstance(message, messages.About) and message.thread and process.handle is None:
                process.handle = kernel.open_handle(process.pid) if process.look() else None
            self._has_news |= isinstance(message, messages.Raised)

    def _greet(self, pid: int, hello: messages.Hello) -> Tracked:
        above = ancestors(pid) if pid else []
        if pid in (0, hello.pid):  # its parent may have gone by now
            above.insert(0, hello.parent)
        process = Tracked(hello, pid, next(iter(above), 0), self.folder, self._stacks)
        known = {each.pid: each for each in self._table if not each.ended or each.ended > hello.time}
        if pid and (replaced := known.get(pid)) and not replaced.ended:  # by `exec`
            self._table.remove(replaced)
        process.ancestor = next((known[each] for each in above if each and each != pid and each in known), None)
        if process.ancestor and not process.program:
            process.program = process.ancestor.program
        process.look()
        self._table.add(process)
        return process

    def _hang_up(self, connection: Connection) -> None:
        self._disconnect(connection)
        process = connection.process
        if process is None or process.ended:
            return
        if process.look() is None:
            process.end()
            self._note_end(process)
        else:  # it became another program, or closed all its files: nothing more can be said of it
            self._table.remove(process)

    def _disconnect(self, connection: Connection) -> None:
        del self._connections[connection.socket]
        self._selector.unregister(connection.socket)
        connection.socket.close()

    def _note_end(self, process: Tracked) -> None:
        self._table.is_stale = True
        self._has_news |= process.has_failed or not (process.is_loader or process.hook_thread is None)

    def _tick(self) -> None:
        self._table.update()
        now = time.time()
        for connection in list(self._connections.values()):
            process = connection.process
            # Its socket stays open in a child that native code forked.
            if process and process.is_visible and not process.is_loader and process.look() is None:
                self._receive(connection, 100 * _PACKETS_AT_ONCE)
                if connection.socket in self._connections:
                    self._hang_up(connection)
            elif process and process.is_loader and (rank := process.rank_above):
                if _awaits_batch(rank):
                    _request(connection, SAMPLE)
                elif rank.steps.is_newly_starved:
                    _request(connection, HURRY)
        for process in self._table:
            if process.ended and process.status is None and now - process.ended < STATUS_SECONDS:
                process.look()
                self._table.is_stale |= process.status is not None
                self._has_news |= bool(process.status)
            elif process.ended:
                process.close_handle()
        self._sample(each for each in self._table.shown() if not each.is_loader or each.silent_for < 2 * SAMPLE_SECONDS)
        self._table.prune(now - STATUS_SECONDS)

    def _sample(self, processes: Iterable[Tracked]) -> None:
        for process in processes:
            if process.hook_thread and not process.ended and (status := process.look()):
                process.sample(status)

    def _ask(self) -> dict[Tracked, int]:
        """Those that were asked, with how many dumps each had reported."""
        shown = set(self._table.shown())
        return {
            process: process.dumps
            for connection in self._connections.values()
            if (process := connection.process)
            and process in shown
            and process.answers
            and _request(connection, INSPECT)
        }

    def _copy_dumps(self, folder: Path) -> None:
        """One for each rank of the last attempt that has any: NCCL's, else Gloo's."""
        with self._changed:
            ranks = [each for each in self._table.shown() if each.role == "rank" and each.dumped]
            latest = max((each.attempt or 0 for each in ranks), default=0)
            sources = {
                f"{DUMP_PREFIXES[backend]}{each.rank}": each.dumped[backend]
                for each in ranks
                for backend in ["nccl" if "nccl" in each.dumped else "gloo"]
                if (each.attempt or 0) == latest and each.rank is not None
            }
        for name, source in sources.items():
            with contextlib.suppress(OSError):
                folder.mkdir(0o700, parents=True, exist_ok=True)
                content = source.read_bytes()
                with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
                    file.write(content)


def _awaits_batch(rank: Tracked) -> bool:
    is_still = time.time() - (rank.moved or rank.started) > 2 * SAMPLE_SECONDS
    return bool(is_still and not rank.ended and rank.stack and rank.stack.passes("/torch/utils/data/dataloader.py"))


def _request(connection: Connection, request: bytes) -> bool:
    try:
        connection.socket.send(request, socket.MSG_NOSIGNAL)
    except OSError:
        return False
    return True


@contextlib.contextmanager
def _containing_bugs() -> Iterator[None]:
    try:
        yield
    except Exception:
        if os.environ.get("DDPDOCTOR_DEBUG"):
            traceback.print_exc()
