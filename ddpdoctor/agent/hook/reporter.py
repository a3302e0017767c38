"""What one process tells the watcher. A forked child gets a reporter of its own."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import time
from _thread import allocate_lock, get_ident, get_native_id, start_new_thread

from . import crashes, endings, identity, recorders, stacks
from .care import attempt
from .groups import Groups, default_group
from .link import Link
from .profile import HURRY, Profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from .stacks import Stack
    from .steps import Steps

BEAT_SECONDS = 1.0
STACK_SLOTS = 128  # the watcher keeps as many, so a stack that comes again is sent as its slot's number
SAMPLE, INSPECT = b"sample", b"inspect"
_FIRST_BEAT_SECONDS = 0.1  # by when the main thread has left the code that started ours
_BEAT_BUDGET, _THOROUGH_BUDGET = 0.03, 0.5  # seconds for counting
_PATIENCE = 2.0  # the longest that a thread of the job waits for one of ours


class Reporter:
    def __init__(self, folder: str, crash_file: crashes.CrashFile, forked_from: Reporter | None = None) -> None:
        self.pid, self.main = os.getpid(), get_ident()
        self.link: Link | None = None
        self.is_loader = False
        self.ending = endings.Ending()
        self.steps: Steps | None = None
        self._profile = Profile(self.main)
        self._folder, self._crash_file = folder, crash_file
        self._name = f"{self.pid}-{time.time_ns():x}"
        self._program: str = forked_from._program if forked_from else identity.program()
        # A rank's groups are in the memory of its forked children, but not their threads.
        self._has_foreign_group: bool = bool(forked_from and (forked_from._joined or forked_from._has_foreign_group))
        self._joined: bool = False
        self._joining = self._listens = self._finished = False
        self._groups = Groups()
        self._recorders: set[str] = set()
        self._slots: dict[Stack, int] = {}
        self._about: dict[str, object] = {}
        self._beating, self._dumping, self._listening = allocate_lock(), allocate_lock(), allocate_lock()

    def connect(self) -> Link:
        if self.link is None:
            self.link = Link(self._folder)
            attempt(self._crash_file.write_to, os.path.join(self._folder, self._name + crashes.SUFFIX))
            ids = {"pid": self.pid, "parent": os.getppid(), "main": self.main}
            self.link.send("hello", time=time.time(), name=self._name, program=self._program, **ids)
            self._describe()
        return self.link

    def listen(self) -> None:
        """Starts the thread. `threading` does not know it, so the job can neither list it nor wait for it."""
        if self._listens or self._finished:
            return
        self._listens = True
        link = self.connect()
        # It inherits this mask, and so leaves every signal of the job to the job's threads.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        try:
            start_new_thread(attempt, (self._serve, link))
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def begin_joining(self, arguments: dict[str, Any]) -> None:
        """With those of `init_process_group`."""
        self._has_foreign_group = False
        recorders.switch_on()
        self.listen()
        self._joining = False
        self.exclusively(self._describe)
        self._joining = True
        self.connect().send("joining", time=time.time(), **identity.joining(arguments))

    def change_default_group(self, change: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Makes the change while our thread holds no group. So the job, and not we, lets go of each one last."""
        if self._joined:
            self.exclusively(self._beat, True)
        locked = self._beating.acquire(timeout=_PATIENCE)
        try:
            result = change(*arguments, **options)
            attempt(self._follow_default_group)
        finally:
            if locked:
                self._beating.release()
        return result

    def exclusively(self, function: Callable[..., object], *arguments: object) -> None:
        if self._beating.acquire(timeout=_PATIENCE):
            try:
                attempt(function, *arguments)
            finally:
                self._beating.release()

    def report_exception(self, report: dict[str, object] | None) -> None:
        if report and not self.ending.reported and not self._finished:
            self.ending.reported = True
            link = self.connect()
            self.exclusively(self._beat, True)
            link.send("raised", **report)

    def finish(self, status: int | None, orderly: bool, stack: Stack = ()) -> None:
        """Sends the last of everything, and ends the thread: one that is inside torch when Python ends can abort it."""
        link = self.link
        if link is None or self._finished or os.getpid() != self.pid:
            return
        began = time.time()
        if not link.lost:
            self.exclusively(self._beat, True)
            self._dump(link)
            link.send("exiting", time=began, status=status, orderly=orderly, frames=stack)
        self._finished = True
        attempt(link.stop_receiving)
        self._listening.acquire(timeout=_PATIENCE)
        self._dumping.acquire(timeout=_PATIENCE)
        link.keep_until_death()

    def _serve(self, link: Link) -> None:
        if not self._listening.acquire(blocking=False):
            return
        try:
            _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [crashes.STACK_SIGNAL])
            link.send("about", thread=get_native_id())
            due = time.monotonic() + _FIRST_BEAT_SECONDS
            while True:
                is_sampled = self.is_loader or self._joined
                request = link.receive((min(due, self._profile.due) if is_sampled else due) - time.monotonic())
                if request == b"" or self._finished:
                    return
                if request == HURRY:
                    self._profile.hurry()
                    continue
                if request is None and is_sampled and time.monotonic() >= self._profile.due:
                    self._sample()
                if request is None and time.monotonic() < due:
                    continue
                if request is None and self.is_loader:  # its whole stack is sent only on request
                    attempt(self._profile.send, link)
                    due = time.monotonic() + BEAT_SECONDS
                    continue
                self.exclusively(self._beat, request == INSPECT)
                due = time.monotonic() + BEAT_SECONDS
                attempt(endings.watch_children)
                attempt(self.report_exception, attempt(self.ending.uncaught))
                if request == INSPECT and self._recorders:
                    attempt(start_new_thread, attempt, (self._dump, link))
                elif request == INSPECT:
                    link.send("dumped", backends=())
        finally:
            self._listening.release()

    def _sample(self) -> None:
        if self.is_loader:
            attempt(self._profile.sample_worker)
        else:
            attempt(self._profile.sample_rank, self.steps)

    def _beat(self, thorough: bool) -> None:
        link = self.connect()
        if link.lost:
            return
        self._follow_default_group()
        frame = stacks.frame_of(self.main)
        stack = stacks.of_frame(frame)
        if not self._joined and "spawned_as" not in self._about:
            self._tell(spawned_as=identity.spawned_as(frame))
        del frame
        self.is_loader = self.is_loader or stacks.passes(stack, stacks.LOADER)
        self._describe()
        if self._joined:
            # A recorder's status is read without its lock, so not while a new group is entered into it.
            settled = not stacks.passes(stack, stacks.MAKES_GROUP)
            attempt(self._groups.count, link, _THOROUGH_BUDGET if thorough else _BEAT_BUDGET, thorough, settled)
            self._recorders |= self._groups.backends()
        if thorough and not self.ending.reported:
            link.send("handling", exception=attempt(self.ending.handled_by, self.main))
        if self.steps:
            attempt(self.steps.send, link)
        attempt(self._profile.send, link)
        self._send_stack(link, stack)

    def _send_stack(self, link: Link, stack: Stack) -> None:
        if stack in self._slots:
            link.send("beat", time=time.time(), slot=self._slots[stack])
            return
        if len(self._slots) == STACK_SLOTS:
            self._slots.clear()
        if link.send("beat", time=time.time(), slot=len(self._slots), frames=stack):
            self._slots[stack] = len(self._slots)

    def _follow_default_group(self) -> None:
        group = None if self._has_foreign_group else default_group()
        if group is not None and not self._joined:
            self._describe()
            self._joined = self._joining = True
            self.connect().send("joined", time=time.time(), rank=group.rank(), world_size=group.size())
        elif group is None and self._joined:
            self._joined = False
            self._groups.forget()
            self.connect().send("left", time=time.time())

    def _describe(self) -> None:
        if self.is_loader:
            self._tell(is_loader=True)
            return
        if not self._joining:
            self._tell(variables=identity.variables())
        self._tell(
            versions=attempt(identity.versions),
            threads=attempt(identity.threads),
            has_stack_signal=self._crash_file.has_stack_signal(),
        )

    def _tell(self, **facts: object) -> None:
        news = {name: value for name, value in facts.items() if value is not None and value != self._about.get(name)}
        if news and self.connect().send("about", **news):
            self._about.update(news)

    def _dump(self, link: Link) -> None:
        """Leaves each recorder's dump in the folder. On request it has a thread of its own, in case it hangs."""
        if not self._dumping.acquire(timeout=_PATIENCE):
            return
        try:
            if not self._finished and not link.lost:
                written = [backend for backend in sorted(self._recorders) if attempt(self._write_dump, backend)]
                link.send("dumped", backends=written)
        finally:
            self._dumping.release()

    def _write_dump(self, backend: str) -> bool:
        content = recorders.dump(backend)
        if content is None:
            return False
        path = os.path.join(self._folder, f"{self._name}.{backend}")
        with open(os.open(path + ".part", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
        os.replace(path + ".part", path)
        return True
