"""The watcher's loop: records its own processes, keeps in touch with the other watchers, and concludes."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ddpdoctor.model.text import name_ranks, printable
from ddpdoctor.read.record.layout import Pause, Record
from ddpdoctor.read.record.lines import FILE_NAME
from ddpdoctor.watch import wording
from ddpdoctor.watch.command import Command
from ddpdoctor.watch.console import Console
from ddpdoctor.watch.folder import Folder
from ddpdoctor.watch.options import WatchOptions
from ddpdoctor.watch.peers import Exchange, Notice, Status
from ddpdoctor.watch.recorder import Recorder
from ddpdoctor.watch.reporter import Reporter
from ddpdoctor.watch.speed import Slowness
from ddpdoctor.watch.stalls import Stalls

if TYPE_CHECKING:
    from ddpdoctor.model import Report

TICK_SECONDS = 1
SUSPENDED_SECONDS = 4  # a tick that takes this long means that the watcher itself did not run
GATHER_SECONDS = 6
AFTERMATH_SECONDS = 5  # for the other nodes to fail too, so that the verdict has their side
MEETING_SECONDS = 3
STRAGGLER_SECONDS = 5  # for the other nodes to end after a good run
VERDICT_SECONDS = 25  # for the leader's verdict, after which a follower gives its own
UNSEEN_SECONDS = 60
INTERRUPT_SECONDS = 60  # a command that runs on for longer has outlived a Ctrl-C
HANDLER_SECONDS = 60
SAVE_SECONDS = 3
INTERRUPTIONS = ("KeyboardInterrupt", "SignalException")  # the second is torchrun's


class Watcher:
    def __init__(
        self, options: WatchOptions, recorder: Recorder, folder: Folder, console: Console, wake: threading.Event
    ) -> None:
        self._options, self._recorder, self._folder, self._console = options, recorder, folder, console
        self._wake = wake
        self._exchange = Exchange(recorder.header, recorder.current_record, wake.set)
        recorder.peers = self._exchange.peers
        self._reporter = Reporter(options, recorder.header.node, folder, console)
        self._stalls = Stalls(self._reporter, self._diagnose, self._tell, options.stop_after)
        self._slowness = Slowness(self._reporter, self._judge_speed, self._tell)
        self._status = Status()
        self._command: Command | None = None
        self._end: tuple[float, int] | None = None
        self._verdict: Notice | None = None
        self._verdict_time = 0.0
        self._verdict_is_ours = False
        self._answered: set[str] = set()  # watchers whose failure has had a verdict
        self._unseen_since: float | None = None

    def run(self, command: Command) -> None:
        """Returns when the command has ended and all is said."""
        self._command = command
        self._console.in_background(self._recorder.keep_saving)
        while self._end is None:
            with self._console.containing_bugs():
                self._update()
                if self._exchange.leads and not self._recorder.header.stopped:
                    self._lead()
            self._sleep(TICK_SECONDS)
        self._recorder.end(*self._end)
        try:
            self._conclude(self._end[1])
        finally:
            self._exchange.leave(self._recorder.record())
            self._save()
            self._reporter.wait_for_handlers(HANDLER_SECONDS)

    def command_ended(self, status: int) -> None:
        self._end = time.time(), status
        self._wake.set()

    def records(self, *, inspect: bool = True) -> list[Record]:
        """This watcher's record, and in the leader the others' too."""
        own: list[Record] = []
        taking = self._console.in_background(lambda: own.append(self._recorder.current_record(inspect)))
        others = self._exchange.gather(GATHER_SECONDS, inspect=inspect) if self._exchange.leads else []
        taking.join()
        return [own[0] if own and not inspect else self._recorder.inspected_record(), *others]

    def _sleep(self, seconds: float) -> None:
        before = time.time()
        self._wake.wait(seconds)
        self._wake.clear()
        if time.time() - before > SUSPENDED_SECONDS:
            self._recorder.rhythm.resume(time.time())

    def _update(self) -> None:
        self._status = self._recorder.update()
        self._exchange.meet(os.environ, self._recorder.view)
        self._exchange.publish(self._status)
        if self._verdict and self._recorder.has_moved_since(self._verdict_time + AFTERMATH_SECONDS):
            self._verdict = None  # an elastic job goes on without a node
        for notice in self._exchange.notices():
            self._hear(notice)

    def _statuses(self, *, present_only: bool = False) -> list[Status]:
        gone = {peer.id for peer in self._exchange.peers() if peer.state != "present"} if present_only else set()
        return [self._status, *(status for peer, status in self._exchange.others().items() if peer not in gone)]

    def _lead(self) -> None:
        failed = {peer for peer, status in self._exchange.others().items() if status.status}
        if self._has_others_verdict():
            self._answered |= failed
        if failed - self._answered:
            self._wait_until(self._all_ended, AFTERMATH_SECONDS)
            if self._end is None:
                self._answered |= failed
                self._give_verdict(self._diagnose(), "the job has failed on another node")
            return
        present = self._statuses(present_only=True)
        if pause := self._stalls.follow(present, lost=len(self._statuses()) - len(present)):
            self._recorder.pauses.append(pause)
        if not any(each.still_ranks or each.ended for each in present) and not self._has_failure():
            self._slowness.follow(present)
        self._mention_unseen()

    def _judge_speed(self) -> Report:
        return self._reporter.judge(self.records(inspect=False))

    def _diagnose(self) -> Report:
        records = self.records()
        report = self._reporter.judge(records)
        if report.verdict == "problem" or self._end:
            self._reporter.save_peers(records[1:])
        return report

    def _tell(self, notice: Notice) -> None:
        self._exchange.announce(notice)
        if notice.kind in ("stall", "slow"):
            self._save()  # who reads the notice may turn to the record at once, or kill the job
        self._show(notice)
        if notice.kind == "overdue":
            self._stop()

    def _hear(self, notice: Notice) -> None:
        if notice.kind == "verdict":
            self._verdict, self._verdict_time, self._verdict_is_ours = notice, time.time(), False
            return
        if notice.kind == "overdue":
            # Another watcher's word is never enough to end this node's part.
            limit = self._options.stop_after
            if limit is None or self._recorder.header.ended or self._recorder.is_moving(limit / 2):
                return
            self._stop()
        elif notice.kind == "stall":
            self._stalls.adopt(notice, [self._status])
            self._save()
        elif notice.kind == "slow":
            self._slowness.adopt(notice)
            self._save()
        elif stall := self._stalls.announced:
            self._recorder.pauses.append(Pause(start=stall.since, end=time.time(), waited_for=stall.headline))
            self._stalls.announced = None
        if not _shares_log():
            self._show(notice)

    def _show(self, notice: Notice) -> None:
        (self._console.print if notice.kind in ("stall", "verdict", "slow") else self._console.say)(notice.text)

    def _save(self) -> None:
        self._recorder.save()
        self._folder.saved(FILE_NAME, SAVE_SECONDS)

    def _stop(self) -> None:
        self._recorder.mark(stopped=time.time())
        self._save()
        command, pids = self._command, [each.pid for each in self._recorder.view if not each.exit]
        if command:
            self._console.in_background(lambda: command.stop(pids))

    def _mention_unseen(self) -> None:
        """Once, and early: the user believes that the job is covered."""
        if not self._speaks_for_job() or not self._recorder.has_moved_since(0):
            return
        self._unseen_since = self._unseen_since or time.monotonic()
        if time.monotonic() > self._unseen_since + UNSEEN_SECONDS:
            self._unseen_since = float("inf")
            if unseen := wording.unseen_ranks(self._statuses()):
                self._console.say(f"nothing is heard of {name_ranks(unseen)}, so only the other ranks are watched")

    def _conclude(self, status: int) -> None:
        self._update()
        if self._was_interrupted():
            self._say_once("the job was interrupted from the terminal")
            return
        report = None
        if not self._has_failure():
            self._wait_until(lambda: self._present_ended() or self._has_failure(), STRAGGLER_SECONDS)
        if self._has_failure():
            patience = VERDICT_SECONDS if status else AFTERMATH_SECONDS
            self._wait_until(lambda: self._has_others_verdict() or self._exchange.leads, patience)
            if not self._has_others_verdict():
                self._wait_until(lambda: self._has_others_verdict() or self._all_ended(), AFTERMATH_SECONDS)
            if self._verdict and self._has_others_verdict():
                # In a log that all share, the last watcher to end repeats it, so that the log ends with it.
                if not _shares_log() or (self._exchange.leads and self._was_long_ago() and self._present_ended()):
                    self._show(self._verdict)
                return
            report = self._diagnose()
            if report.verdict == "problem" or any(each.status for each in self._statuses()):
                stopped = self._recorder.header.stopped
                where = "" if status else " on this node"
                self._give_verdict(report, f"the job {'was stopped' if stopped else wording.ending(status) + where}")
                return
        elif self._exchange.leads and (self._recorder.may_hide_failure or self._slowness.had_doubts(self._statuses())):
            report = self._diagnose()
        self._conclude_good_run(report)

    def _conclude_good_run(self, report: Report | None) -> None:
        masked = report and wording.masked_failure(report)
        seconds = (self._recorder.header.ended or 0) - self._recorder.header.started
        waits = len(self._recorder.pauses) + bool(self._stalls.announced)
        sentence = wording.good_run(self._statuses(), seconds, waits, knows_all=self._speaks_for_job())
        if report and not masked and (warnings := wording.speed_warnings(report)):
            self._console.print(self._reporter.publish_warnings(report, warnings, wording.but_slow(sentence, warnings)))
            return
        self._reporter.withdraw()
        if masked:
            self._console.say(masked)
        else:
            self._say_once(sentence)

    def _give_verdict(self, report: Report, opening: str) -> None:
        text = self._reporter.publish(report, opening, report.verdict.upper())
        notice = Notice(kind="verdict", text=text, node=printable(self._recorder.header.node))
        self._verdict, self._verdict_time, self._verdict_is_ours = notice, time.time(), True
        self._reporter.hand_over(report)
        self._reporter.wait_for_handlers(1)  # so that what it prints comes before the verdict, if it is quick
        self._show(notice)
        self._exchange.announce(notice)  # last: the others then exit, and srun may kill this task for that

    def _say_once(self, sentence: str) -> None:
        """Once in each log."""
        if _is_first_task() or not _shares_log():
            self._console.say(sentence)

    def _wait_until(self, condition: Callable[[], object], seconds: float) -> None:
        deadline, was_running = time.monotonic() + seconds, self._end is None
        while not condition() and time.monotonic() < deadline and not (was_running and self._end):
            self._sleep(0.2)
            self._update()

    def _speaks_for_job(self) -> bool:
        """Only a leader hears of all ranks. Watchers that could not meet all lead, and the one with rank 0 speaks."""
        return self._exchange.leads and any(0 in status.ranks for status in self._statuses())

    def _has_failure(self) -> bool:
        return self._recorder.has_failure or any(status.status for status in self._statuses())

    def _has_others_verdict(self) -> bool:
        return bool(self._verdict) and not self._verdict_is_ours

    def _was_long_ago(self) -> bool:
        return (self._recorder.header.ended or 0) > self._verdict_time

    def _present_ended(self) -> bool:
        return all(status.ended for status in self._statuses(present_only=True))

    def _all_ended(self) -> bool:
        """Not while some rank's watcher may yet connect, as after the loss of the leader."""
        known = [*self._statuses(), *(Status(ranks=peer.ranks) for peer in self._exchange.peers())]
        if known[1:]:
            return self._present_ended() and not wording.unseen_ranks(known)
        if self._exchange.expected or not self._end:
            return False
        # Where only the ranks know the master, a job that fails at once is over before its watchers have met.
        return not wording.unseen_ranks(known) or time.time() > self._end[0] + MEETING_SECONDS

    def _was_interrupted(self) -> bool:
        """Ctrl-C on a job that was well needs no diagnosis, and the user wants the prompt back."""
        since = (self._recorder.header.ended or 0) - INTERRUPT_SECONDS
        recent = (each for each in tuple(self._recorder.received) if each.time > since)
        by_hand = any(each.from_terminal and each.number == signal.SIGINT for each in recent)
        raised = "".join(each.raised.text for each in self._recorder.view if each.raised)
        has_failed_otherwise = raised and not any(name in raised for name in INTERRUPTIONS)
        return by_hand and not (has_failed_otherwise or self._recorder.has_stall or self._verdict)


def _shares_log() -> bool:
    """srun and mpirun join the output of all their tasks."""
    return any(os.environ.get(name, "1") != "1" for name in ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"))


def _is_first_task() -> bool:
    return os.environ.get("OMPI_COMM_WORLD_RANK", os.environ.get("SLURM_PROCID", "0")) == "0"
