"""What the records show of how a job ended."""

from typing import Annotated, Literal, TypedDict

from ddpdoctor.model import JOB_FAILURE
from ddpdoctor.model.computed import Declarer

Why = Literal["elsewhere", "isolated", "unhooked", "no-watcher", "no-record"]


class Values(TypedDict, total=False):
    live: Annotated[bool, "the job was still running"]
    has_output: Annotated[bool, "its output was read too"]
    who: Annotated[str, "the processes that the signal is about, in words"]
    what: Annotated[str, "what happened first, as a clause"]
    signal: Annotated[str | None, "the name of the Unix signal, such as SIGKILL"]
    status: Annotated[int | None, "the exit status"]
    place: Annotated[str | None, "the innermost file and line of the job's own code"]
    inside: Annotated[str | None, "the installed package or Python module that this line had called"]
    joined: Annotated[bool, "it had joined its process group"]
    by_call: Annotated[bool, "it called sys.exit"]
    usage: Annotated[bool, "the parser of its arguments ended it"]
    is_launcher: Annotated[bool, "it is a launcher or the watched command, and no rank"]
    waiting: Annotated[bool, "its backend may have aborted it because of another rank"]
    stood_still: Annotated[bool, "it had made no collective call for a while"]
    after_training: Annotated[bool, "it had closed its process group, or had begun to shut down"]
    everyone: Annotated[bool, "it happened to every rank or node at once"]
    reason: Annotated[Literal["TIME LIMIT"] | None, "why the scheduler sent it, where the time shows that"]
    from_terminal: Annotated[bool, "it came from the terminal"]
    ran_for: Annotated[str, "how long the job had run, in words"]
    title: Annotated[str, "the title of that answer"]
    node: Annotated[str, "the node that has the records"]
    folder: Annotated[str, "their folder"]
    restarts: Annotated[int, "how often the ranks were started again"]
    held_by: Annotated[Literal["wait", "handler", "thread"], "what kept the exception from ending its rank"]
    caught: Annotated[bool, "the script caught the exception"]
    why: Annotated[Why, "the likeliest reason why they were not seen"]
    program: Annotated[str | None, "the program in the command that starts them out of the hook's reach"]


declare = Declarer(Values, incident=JOB_FAILURE)
of_death = Declarer(Values, "who is_launcher everyone joined place inside", JOB_FAILURE)
apart = Declarer(Values)

RAN = apart("watch.ran", "the job ran under `ddpdoctor watch`", "live has_output")
FAILED = declare("watch.failed", "the job failed", "what status", "fallout")
CRASHED = of_death("watch.crashed", "native code crashed first", "signal waiting stood_still after_training", "failure")
KILLED = of_death("watch.killed", "a process was ended by a signal, or vanished, before any error", "signal", "failure")
EXITED = of_death("watch.exited", "a process exited with a bad status and no error", "status by_call usage", "failure")
SIGNALLED = declare(
    "watch.signalled",
    "the job was told to end before any error",
    "signal reason from_terminal ran_for everyone who",
    "failure",
)
STOPPED_BY_US = declare("watch.stopped-by-flag", "--stop-after ended the job", "", "fallout")
ALL_BROKE_OFF = declare("watch.all-broke-off", "the records of several nodes stop at one moment", "ran_for", "failure")
HELD_UP = apart("watch.held-up", "an exception stopped the job without ending its rank", "what held_by")
RESTARTED = apart("watch.restarted", "the job failed, and went on after a restart", "what restarts")
MASKED = apart("watch.failure-masked", "a rank failed, and the command ended with status 0 all the same", "what caught")

SAID = declare("watch.said", "`ddpdoctor watch` printed its answer into the log", "title", "failure")
WARNED = apart(
    "watch.warned", "`ddpdoctor watch` printed a warning on speed or memory into the log", "title node folder"
)
HAS_RECORDS = apart("watch.has-records", "the log names the folder of its records", "node folder")

NOT_SEEN = apart("watch.not-seen", "the hook did not reach some ranks", "why program")
NO_RANKS = apart("watch.no-ranks", "the hook reached no rank", "why program live")
BROKE_OFF = apart("watch.broke-off", "a record stops without an end")
