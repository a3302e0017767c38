"""What watching a running job can show."""

from typing import Annotated, Literal, TypedDict

from ddpdoctor.model.computed import Declarer
from ddpdoctor.model.rule_schema import Activity

Divergence = Literal["last-loop", "loop", "unclear", "none"]


class Values(TypedDict, total=False):
    seconds: Annotated[int, "how long the job was watched"]
    waiting: Annotated[str, "what the waiting ranks do, as a clause"]
    who: Annotated[str, "the culprits, in words"]
    exited: Annotated[str, "that the culprits have exited, as a clause"]
    odd: Annotated[str, "what the culprits do, as a clause"]
    pid: Annotated[int, "the first culprit's process id"]
    pid_node: Annotated[str, "the first culprit's node"]
    place: Annotated[str | None, "the first culprit's file and line"]
    framework_call: Annotated[str, "the call that the first culprit is in, as the user writes it"]
    activity: Annotated[Activity, "what kind of call that is"]
    doing: Annotated[str, "the same in words, such as `saving a checkpoint`"]
    traced: Annotated[bool, "a debugger stopped it"]
    sure: Annotated[bool, "the stacks or NCCL's counts allow no other reading"]
    on_disk: Annotated[bool, "the culprits are in uninterruptible sleep"]
    starting: Annotated[bool, "the others wait in init_process_group"]
    left_training: Annotated[bool, "the culprit is past the last loop, which the others are in"]
    worker_where: Annotated[str | None, "where a data loader worker is fetching"]
    sides: Annotated[str, "what the two largest sets of ranks do"]
    parting: Annotated[Divergence, "whether one side has left a loop that the other is in; unclear: or took a branch"]
    on_gpu: Annotated[bool, "the job uses NCCL"]
    in_collective: Annotated[bool, "a rank is in a call of torch.distributed, and not just waiting for its GPU"]
    counts_differ: Annotated[bool, "NCCL counts fewer collectives on some ranks, whether or not it names them"]
    launcher_lives: Annotated[bool, "the culprits' launcher still runs"]
    new_connections_work: Annotated[bool, "new connections between the same nodes succeed"]
    out_of_reach: Annotated[bool, "the culprit could not be logged in to either"]
    present: Annotated[str, "how many nodes are there, in words"]
    wanted: Annotated[int, "how many nodes the rendezvous waits for"]
    named: Annotated[bool, "one of the nodes that the user named runs no launcher"]
    port: Annotated[int | None, "the port that does not answer"]
    obstacle: Annotated[Literal["no-py-spy", "no-ptrace", "failed"], "why there are no stacks"]
    all_seen: Annotated[bool, "every rank of the job was watched"]
    makes: Annotated[str, "`makes` or `make`, to go with the culprits"]
    spends: Annotated[str, "`It spends` or `They spend`"]
    percent: Annotated[int, "by how much steps are longer; for data, the share of the time"]
    reason: Annotated[Literal["input", "code", "unknown"], "where the time goes"]
    where: Annotated[str | None, "the function and line that take it, beginning with `in` or `at`"]
    in_loader: Annotated[bool, "it is spent waiting for a data loader"]


of_launchers = Declarer(Values, "seconds", "hang")
of_job = Declarer(Values, "seconds waiting", "hang")
of_ranks = Declarer(Values, "seconds waiting who odd pid pid_node place framework_call activity doing", "hang")
note = Declarer(Values)

STOPPED = of_ranks("hang.stopped", "a rank's process is stopped", "traced")
RANK_ELSEWHERE = of_ranks(
    "hang.rank-elsewhere",
    "ranks wait in a collective while another is in other code",
    "sure on_disk starting left_training",
)
LOADER_STUCK = of_ranks("hang.loader-stuck", "ranks wait for one whose data loader gives no batch", "worker_where")
DIFFERENT_WAITS = of_ranks("hang.different-waits", "all ranks wait, but at different lines", "sides sure parting")
RAS_SILENT = of_ranks("hang.ras-silent", "NCCL gets no answer from a process")
RAS_BEHIND = of_ranks("hang.ras-behind", "NCCL counts fewer collectives on some ranks")
SAME_WAIT = of_job("hang.same-wait", "all ranks wait at the same line", "on_gpu in_collective counts_differ")
RANK_GONE = of_job("hang.rank-gone", "ranks wait for one that has no process", "who exited launcher_lives starting")
RANK_EXITED = of_job("hang.rank-exited", "a rank has exited, and the others were not seen to wait for it", "who exited")
LINK_CUT = of_job(
    "hang.link-cut",
    "data between two nodes is sent again and again without an answer",
    "new_connections_work out_of_reach",
)
NO_ANSWER = of_job("hang.no-answer", "a waiting job's attempts to connect get no answer", "port")
NO_MEETING = of_job("hang.no-meeting", "all nodes are there, and the rendezvous still waits")
NODE_MISSING = of_launchers(
    "hang.node-missing", "the rendezvous waits for more nodes than are there", "present wanted named"
)
SAME_NODE_RANK = of_launchers("hang.same-node-rank", "two waiting launchers have one node rank")

of_speed = Declarer(Values, "seconds percent reason where place in_loader")
STRAGGLER = of_speed("hang.straggler", "the job runs, and the same ranks keep the others waiting", "who makes spends")
INPUT_BOUND = of_speed("hang.input-bound", "the job runs, and all ranks wait for their data loaders")

LOADING = note("hang.loading", "ranks spend time in their data loaders, at a cost that is not known", "on_gpu")
SPEED_OPEN = note("hang.speed-open", "the job runs, and may still be slow")
NO_JOB = note("hang.no-job", "no training job runs on a node")
OTHER_USER = note("hang.other-user", "a job belongs to another user")
NO_WORKERS = note("hang.no-workers", "the job is starting or ending")
ALL_EXITED = note("hang.all-exited", "all ranks that were looked at have exited")
LOST_RANK = note("hang.lost-rank", "the job runs on without some of its ranks")
RESTARTED = note("hang.restarted", "a launcher replaced its workers while they were watched")
NO_NUMBERS = note("hang.no-numbers", "the global ranks of some processes are unknown")
UNDECIDED = note("hang.undecided", "the job showed neither progress nor a rank to blame", "all_seen")
NOT_SEEN = note("hang.not-seen", "some ranks are on none of the watched nodes")
NO_STACKS = note("hang.no-stacks", "Python stacks could not be read", "obstacle")
