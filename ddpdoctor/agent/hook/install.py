"""Ties the reporter to the events of a process: its start, torch's import, joining a group, forking and ending."""

from __future__ import annotations

import atexit
import os
import sys
from _thread import get_ident

from . import endings, identity, stacks
from .care import ArgumentTap, Tap, attempt
from .crashes import CrashFile
from .groups import C10D
from .reporter import Reporter
from .step_taps import tap_steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install(folder: str) -> None:
    attempt(lambda: Hook(folder).start())


class Hook:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._crash_file = CrashFile()
        self._reporter = Reporter(folder, self._crash_file)
        self._follows = False
        self._has_join_begun = False

    def start(self) -> None:
        self._reporter.connect()
        atexit.register(attempt, self._at_exit)  # the first, so it runs last
        os.register_at_fork(
            after_in_child=lambda: attempt(self._after_fork), after_in_parent=lambda: attempt(self._after_forking)
        )
        sys.meta_path.insert(0, self)
        attempt(self._crash_file.arm)
        if identity.is_started_as_rank():
            self._follow()
        if "torch" in sys.modules:  # the site's own sitecustomize imported it
            self._at_import("torch")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """As the first finder of modules it finds none, but sees torch being imported."""
        if name.startswith("torch"):
            attempt(self._at_import, name)

    def _at_import(self, name: str) -> None:
        if name.partition(".")[0] == "torch":
            self._follow()
        c10d: Any = sys.modules.get(C10D)
        if c10d and not getattr(c10d.__spec__, "_initializing", False) and self in sys.meta_path:
            # A new list, since the import is walking the present one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            self._tap_torch(vars(c10d))

    def _follow(self) -> None:
        """From now on the process concerns us: it has a thread, and we see how it and its children end."""
        if not self._follows:
            self._follows = True
            vars(sys)["exit"] = ArgumentTap(sys.exit, self._at_sys_exit)
            vars(os)["_exit"] = ArgumentTap(os._exit, self._at_os_exit)
            endings.ReturnCode.report = self._at_end_of_child
            self._reporter.listen()

    def _tap_torch(self, c10d: dict[str, Any]) -> None:
        # `init_process_group` calls one of these before it waits for anything. It is not itself replaced, since other
        # modules already hold it.
        for name in ("_process_group_name", "rendezvous"):
            if name in c10d:
                c10d[name] = Tap(c10d[name], self._at_joining)
        if "_unregister_process_group" in c10d:
            c10d["_unregister_process_group"] = Tap(c10d["_unregister_process_group"], self._at_end_of_subgroup)
        if update := c10d.get("_update_default_pg"):
            c10d["_update_default_pg"] = lambda *arguments, **options: self._reporter.change_default_group(
                update, *arguments, **options
            )
        if traceback := sys.modules.get("traceback"):
            vars(traceback)["print_exc"] = Tap(traceback.print_exc, self._at_printing)
        endings.watch_children()

    def _at_joining(self) -> None:
        frame = stacks.caller()
        if frame is None or not stacks.is_at(frame, stacks.JOINS):
            return
        self._reporter.begin_joining(frame.f_locals)
        if not self._has_join_begun:
            self._has_join_begun = True
            self._reporter.steps = attempt(tap_steps)
            # Either tells of an exception before the job's earlier exit handlers run, which may take long.
            sys.excepthook = Tap(sys.excepthook, self._at_uncaught)
            atexit.register(attempt, self._at_uncaught)
            for module, name in (("threading", "excepthook"), ("traceback", "print_exception")):
                if function := getattr(sys.modules.get(module), name, None):
                    setattr(sys.modules[module], name, Tap(function, self._at_outliving))

    def _at_end_of_subgroup(self) -> None:
        self._reporter.exclusively(lambda: None)  # waits until our thread has let go of it

    def _at_uncaught(self) -> None:
        reporter = self._reporter
        reporter.report_exception(reporter.ending.uncaught())

    def _at_outliving(self) -> None:
        """A thread dies, or a handler prints or logs its exception. The process goes on, but its training may not."""
        reporter, error = self._reporter, sys.exc_info()[1]
        if isinstance(error, Exception) and reporter.link and os.getpid() == reporter.pid and not reporter.is_loader:
            reporter.link.send("outlived", exception=endings.describe(error), in_thread=get_ident() != reporter.main)

    def _at_printing(self) -> None:
        """A child of `multiprocessing` prints its exception itself."""
        error = sys.exc_info()[1]
        if error and stacks.is_at(stacks.caller(), stacks.RUNS_CHILD):
            self._reporter.report_exception(endings.describe(error))

    def _at_sys_exit(self, code: object = None) -> None:
        reporter = self._reporter
        if get_ident() == reporter.main:
            reporter.ending.note_exit(code)
            if stacks.is_at(stacks.caller(), stacks.SPAWNED_RANK):
                reporter.report_exception(reporter.ending.exit_call()[2])

    def _at_os_exit(self, code: int) -> None:
        frame = stacks.caller()
        if frame and "/multiprocessing/" in frame.f_code.co_filename:  # so ends every child that it forked
            self._at_exit(code & 0xFF)
        elif os.getpid() == self._reporter.pid:
            self._reporter.ending.note_exit(code)
            self._at_exit(code & 0xFF, orderly=False)

    def _at_exit(self, known_status: int | None = None, orderly: bool = True) -> None:
        reporter = self._reporter
        if reporter.link is None or os.getpid() != reporter.pid:
            return
        status, stack, cause = reporter.ending.exit_call()
        reporter.report_exception(attempt(reporter.ending.uncaught) or cause)
        reporter.finish(status if known_status is None else known_status, orderly, stack)

    def _at_end_of_child(self, pid: int, status: int) -> None:
        if self._reporter.link and os.getpid() == self._reporter.pid:
            self._reporter.link.send("reaped", pid=pid, status=status)

    def _after_forking(self) -> None:
        if self._follows:
            endings.watch_children()

    def _after_fork(self) -> None:
        """Loaders and the ranks of `mp.spawn` report from the start; other children once they join a group or raise."""
        parent = self._reporter
        self._reporter = Reporter(self._folder, self._crash_file, parent)
        if parent.steps:
            parent.steps.is_on = False  # CUDA does not work in a forked child
        if parent.link:
            parent.link.close_inherited()
        self._crash_file.write_to(os.devnull)
        stack = stacks.of_frame(stacks.caller())
        starter = next((file for _, file, _ in stack if "/multiprocessing/" not in file or "/torch/" in file), "")
        self._reporter.is_loader = starter.endswith(stacks.STARTS_LOADERS)
        may_be_either = self._follows and stacks.passes(stack, stacks.FORK_SERVER)
        if self._reporter.is_loader or starter.endswith(stacks.SPAWNS_RANKS) or may_be_either:
            self._reporter.listen()
