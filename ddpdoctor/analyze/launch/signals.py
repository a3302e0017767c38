"""What launch commands, configs, manifests and scripts can show."""

from typing import Annotated, Literal, TypedDict

from ddpdoctor.model.computed import Declarer
from ddpdoctor.read.launch.items import Starter


class Values(TypedDict, total=False):
    certain: Annotated[bool, "the launches surely ran together as shown, and this breaks them"]
    flag: Annotated[str, "the flag, key or variable at fault, in the user's spelling"]
    rendezvous: Annotated[str | None, "the rendezvous backend of the first launch quoted"]
    corrected: Annotated[str, "the user's commands or lines as they should be"]
    corrected_nodes: Annotated[tuple[str, ...], "the nodes whose commands those are"]

    size: Annotated[int | str | None, "the number of nodes or processes that the job waits for, or should"]
    sizes: Annotated[tuple[str, ...], "the sizes that the launches give"]
    shown: Annotated[int, "how many launches the input shows"]
    unit: Annotated[Literal["nodes", "processes"], "what the size counts"]
    place: Annotated[int | str | None, "the node rank or rank concerned"]
    places: Annotated[tuple[int, ...], "the ranks that the launches claim"]
    absent: Annotated[tuple[int, ...] | None, "the ranks that no launch claims"]
    master_absent: Annotated[bool, "rank 0 is one of them"]
    named: Annotated[bool, "the input says on which nodes the commands ran"]
    counts_processes: Annotated[bool, "the number of nodes given is really the number of processes"]
    told_apart: Annotated[bool, "the commands are of different nodes, and not one command shown twice"]
    endpoint_only: Annotated[bool, "the launches give --rdzv-endpoint and no --node-rank"]

    allocated: Annotated[int | None, "how many nodes or tasks the scheduler gives"]
    tasks: Annotated[int, "Slurm's tasks per node"]
    starter: Annotated[Starter | None, "what starts the command on the nodes"]
    copies: Annotated[int | None, "how many times it does"]
    variable: Annotated[Literal["SLURM_PROCID", "SLURM_NODEID"], "Slurm's variable that holds this launch's rank"]
    host: Annotated[str, "the host on the line at fault"]
    repeated: Annotated[bool, "that host is listed twice"]
    hosts: Annotated[int, "how many hosts the hostfile lists"]

    address: Annotated[str | None, "the master address as given"]
    addresses: Annotated[tuple[str, ...], "the master addresses that the launches give"]
    ports: Annotated[tuple[int, ...], "the master ports that they give"]
    backends: Annotated[tuple[str, ...], "the rendezvous backends that they give"]
    ids: Annotated[tuple[str, ...], "the rendezvous ids that they give"]
    right: Annotated[str | int | None, "the one that all should give"]
    alike: Annotated[bool, "the addresses are all names or all numbers"]
    ignored: Annotated[str | None, "a master address that is given where the launcher does not read it"]
    meant_remote: Annotated[bool, "--master-addr is given, and is not a loopback address"]
    by_default: Annotated[bool, "no address is given, so the launcher's default applies"]
    clients: Annotated[bool, "nodes other than the store's host use that address"]
    first_node: Annotated[str, "the node that will open the store"]
    near_miss: Annotated[bool, "the address is nearly that node's name"]
    master_is_node: Annotated[bool, "the master address is the name of one of the nodes"]

    lost: Annotated[tuple[str, ...], "the keys of the --rdzv-conf that was replaced"]
    key: Annotated[Literal["timeout", "join_timeout"], "the key that is ignored"]
    written: Annotated[str, "the flag as written"]
    meant: Annotated[str, "torchrun's flag that is nearest to it"]
    missed: Annotated[tuple[str, ...], "the flags that go to the script and not to torchrun"]
    script: Annotated[str | None, "the training script"]
    argument: Annotated[str, "the argument of the script, or of Lightning's Trainer"]
    processes: Annotated[int, "accelerate's num_processes"]
    machines: Annotated[int, "its num_machines"]
    each: Annotated[int, "how many processes each machine then gets"]
    gpus: Annotated[int | None, "how many GPUs a node can use"]
    hidden: Annotated[bool, "the node has enough, but CUDA_VISIBLE_DEVICES hides some"]
    procs: Annotated[int | None, "how many workers it runs"]

    names: Annotated[tuple[str, ...], "what the script sets, such as MASTER_ADDR"]
    by_argument: Annotated[bool, "it does so by arguments of init_process_group"]
    launched: Annotated[bool, "the input shows a launch too"]
    spawns: Annotated[bool, "the script also spawns workers"]
    several: Annotated[bool, "the launcher already starts several workers on each node"]
    script_addr: Annotated[str | None, "the master address that the script sets"]
    script_port: Annotated[str | None, "the master port that it sets"]
    loopback: Annotated[bool, "that address is a loopback address"]

    name: Annotated[str, "the variable or limit"]
    value: Annotated[str, "its value"]
    number: Annotated[int | None, "its value, if that is a whole number"]
    differs: Annotated[bool, "it is not the same on every node"]
    library: Annotated[Literal["gloo", "nccl"], "the library that reads it"]
    engine: Annotated[Literal["docker", "kubernetes"], "what runs the container"]
    container: Annotated[str, "the container's name"]
    megabytes: Annotated[int | None, "the size of its /dev/shm"]


declare = Declarer(Values)
fault = Declarer(Values, "flag rendezvous")
fixable = Declarer(Values, "flag rendezvous corrected corrected_nodes")
in_script = Declarer(Values, "names by_argument launched")
in_container = Declarer(Values, "engine container megabytes")

DUPLICATE_RANK = fixable(
    "launch.duplicate-rank", "two launches claim one rank", "place certain told_apart endpoint_only"
)
NO_RANK_ZERO = fixable("launch.no-rank-zero", "no launch has rank 0", "places size")
RANK_OUT_OF_RANGE = fixable("launch.rank-out-of-range", "a rank is not below the job's size", "place size certain")
SIZES_DISAGREE = fixable("launch.sizes-disagree", "the launches disagree on the job's size", "sizes size certain")
TOO_MANY = fixable("launch.too-many", "more nodes were launched than the job has room for", "shown size")
TOO_FEW = fixable(
    "launch.too-few",
    "fewer launches are shown than the job waits for",
    "shown size unit absent master_absent named counts_processes",
)

ONE_RANK_FOR_ALL = fault(
    "launch.one-rank-for-all",
    "one command with a fixed rank is started on every node",
    "copies starter place variable certain",
)
SEVERAL_LAUNCHERS = fault(
    "launch.several-launchers-per-node", "srun starts the launcher more than once on each node", "tasks certain"
)
ALLOCATION_TOO_LARGE = fixable(
    "launch.allocation-too-large", "more nodes are started than the job has room for", "allocated size certain"
)
ALLOCATION_TOO_SMALL = fixable(
    "launch.allocation-too-small",
    "the scheduler starts fewer launches than the job waits for",
    "allocated size certain",
)
NO_SRUN = fault("launch.no-srun", "a batch script runs the launcher without srun", "allocated size certain")
NO_LAUNCHER = fault("launch.no-launcher", "a pod that is set up for torchrun runs plain python", "script")
TRAINER_DIFFERS = declare(
    "launch.trainer-differs", "Lightning's sizes are not those of the Slurm job", "argument size flag allocated"
)
BAD_HOSTFILE = declare("launch.bad-hostfile", "a hostfile has a line that DeepSpeed refuses", "host repeated")
HOSTFILE_TOO_SHORT = fixable(
    "launch.hostfile-too-short", "DeepSpeed is asked for more nodes than its hostfile lists", "hosts size"
)

MASTER_LOOPBACK = fixable(
    "launch.master-loopback", "the master address is a loopback address", "address by_default ignored certain clients"
)
LOOPBACK_ON_FIRST_NODE = fixable(
    "launch.loopback-on-first-node",
    "the first node alone calls the master localhost",
    "address by_default certain clients",
)
EACH_ITS_OWN_MASTER = fixable("launch.each-its-own-master", "every node names itself as the master", "right")
MASTERS_DISAGREE = fixable(
    "launch.masters-disagree", "the launches name different masters", "addresses right certain alike"
)
PORTS_DISAGREE = fixable("launch.ports-disagree", "the launches name different ports", "ports right certain")
MASTER_IS_NOT_FIRST = fixable(
    "launch.master-is-not-first", "the master address is not that of rank 0's node", "address first_node certain"
)
MASTER_IS_NO_NODE = fixable(
    "launch.master-is-no-node", "the master's name is not one of the nodes' names", "address first_node near_miss"
)
MASTER_PUBLIC = fixable("launch.master-public", "the master address is a public one", "address")
BACKENDS_DISAGREE = fault(
    "launch.backends-disagree", "the launches use different rendezvous backends", "backends right certain"
)
IDS_DISAGREE = fixable("launch.ids-disagree", "the launches have different rendezvous ids", "ids certain")
NO_ENDPOINT = fixable("launch.no-endpoint", "a c10d rendezvous has no endpoint", "ignored certain meant_remote")
STANDALONE = fixable("launch.standalone-on-several", "--standalone is given to a job of several nodes", "size")
HOST_REFUSES = fault("launch.host-refuses", "the node at the endpoint is told not to host the store")

ELASTIC_NO_RESTARTS = fixable("launch.elastic-no-restarts", "an elastic job allows no restarts")
ELASTIC_BUT_STATIC = fixable("launch.elastic-but-static", "a range of nodes is given to a static rendezvous", "size")
BACKEND_IGNORED = fault("launch.backend-ignored", "an accelerate config names a rendezvous backend that is not used")
CONF_REPEATED = fixable("launch.conf-repeated", "a second --rdzv-conf replaces the first", "lost")
TIMEOUT_IGNORED = fixable("launch.timeout-ignored", "the rendezvous timeout has a key that its backend ignores", "key")
ENDPOINT_WITHOUT_PORT = fixable("launch.endpoint-without-port", "a static rendezvous has an endpoint without a port")
MISSPELT_FLAG = fault("launch.misspelt-flag", "a flag is nearly one of torchrun's", "written meant")
FLAGS_AFTER_SCRIPT = fault("launch.flags-after-script", "torchrun's flags come after the script", "missed script")
RANDOM_PORT = fixable("launch.random-port", "no master port is given, so each node picks one of its own", "size")
OLD_RANK_VARIABLE = fault("launch.old-rank-variable", "LLaMA-Factory is given RANK and not NODE_RANK", "place")
FIXED_RANK = fault("launch.fixed-rank-argument", "every worker gets the same rank as an argument", "argument place")
PROCESSES_DO_NOT_DIVIDE = fixable(
    "launch.processes-do-not-divide", "accelerate's processes do not divide by its machines", "processes machines each"
)
IMPOSSIBLE_WORKERS = fixable("launch.impossible-workers", "a node is to run no workers, or more than any can", "value")
TOO_FEW_GPUS = fixable("launch.too-few-gpus", "a node runs more workers than it has GPUs", "gpus procs certain hidden")
GPUS_BOUND = declare("launch.gpus-bound", "Slurm shows each task of a node only its own GPUs", "flag gpus")
NO_GPUS_ASKED = declare("launch.no-gpus-asked", "the batch script asks Slurm for no GPU")

SCRIPT_SETS_MASTER = in_script(
    "launch.script-sets-master",
    "the script sets the master's address or port",
    "script_addr script_port loopback certain spawns",
)
SCRIPT_SETS_RANK = in_script("launch.script-sets-rank", "the script sets its own rank or world size", "spawns")
SCRIPT_SPAWNS = in_script("launch.script-spawns", "the script spawns workers of its own", "several")

VARIABLE = declare("launch.variable", "a command sets this variable or limit", "name value number differs")
LOCAL_INTERFACE = declare(
    "launch.local-interface",
    "NCCL or Gloo is told to use loopback or a container bridge",
    "name value differs library certain",
)
BRIDGED = in_container("launch.bridged-container", "a container of a job with several nodes is on Docker's bridge")
SMALL_SHM = in_container("launch.small-shm", "a container has little room in /dev/shm")
MEMLOCK_LIMITED = in_container("launch.memlock-limited", "a container has an RDMA device, but may lock little memory")
CONSISTENT = declare(
    "launch.consistent", "every node's command and log are shown, and the commands fit each other", "master_is_node"
)
