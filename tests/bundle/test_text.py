"""What redaction finds in text, what it leaves, and what its stand-ins keep."""

import json
from ipaddress import ip_address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ddpdoctor.bundle.redact.addresses import AddressReplacer
from ddpdoctor.bundle.redact.key import Key, choose_key
from ddpdoctor.bundle.redact.redactor import Redactor
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.model.hostlist import expand_hosts
from ddpdoctor.read.names import document_from_name
from tests.bundle.helpers import found_in

FILLER = "Zq7" * 12  # joined to each prefix here, so that no scanner takes this file for a leak
PEM = "-----{} OPENSSH PRIVATE KEY-----"

SECRETS = [
    *(("using {} now", start + FILLER) for start in ("hf_", "ghp_", "glpat-", "sk-", "sk-ant-api03-", "xoxb-", "AIza")),
    ("id {}", "AKIA" + "Q7" * 8),
    ("got {}", f"eyJ{FILLER}.{FILLER}.{FILLER}"),
    ("export WANDB_API_KEY={}", "0a1b" * 10),
    ("export AWS_SECRET_ACCESS_KEY={}", f"/x9/{FILLER}+Q"),
    ("export DB_PASS={}; run", "hunter"),
    ("PGPASSWORD={} psql", "123456"),
    ("password: {}", "swordfish"),
    ("password = '{}'", "two words"),
    ('PASSWORD="{}"', "$up3r!"),
    ('os.environ["HF_TOKEN"] = "{}"', "plainletters"),
    ('{{"api_key": "{}", "n": 1}}', "k-123"),
    ('{{"log": "config {{\\"secret\\": \\"{}\\"}}\\n"}}', "k-123"),
    ("Namespace(lr=0.1, hub_token='{}')", "abc123"),
    ("  wandb_api_key ......... {}", "abc123"),
    ("train.py --hub-token {} --lr 1", "abc123"),
    ("train.py --password={}", "abc123"),
    ("['train.py', '--api_key', '{}']", "abc123"),
    ("Authorization: Bearer {}", "abc.123"),
    ("authorization: Basic {}", "YWxpY2U6aHVudGVy"),
    ("git clone https://oauth2:{}@git.example.com/x", "p4ss"),
    ("redis://:{}@cache:6379", "p4ss"),
    ("https://b.example.com/x?X-Amz-Signature={}&a=1", "deadbeef01"),
    ("wandb login {}", "0a1b" * 10),
    ("sshpass -p {} ssh x", "hunter2"),
    ("docker login -u me -p {} registry", "hunter2"),
    ("curl -u me:{} http://localhost", "hunter2"),
    ("machine api.wandb.ai login user password {}", "0a1b" * 10),
    ("env:\n- name: HF_TOKEN\n  value: {}\n", "abc123"),
    ('{{"name": "MY_SECRET",\n  "value": "{}"}}', "abc123"),
    (f"{PEM.format('BEGIN')}\n{{}}\nAb==\n{PEM.format('END')}", FILLER * 2),
    (f'"private_key": "{PEM.format("BEGIN")}\\n{{}}\\n{PEM.format("END")}\\n"', FILLER * 2),
    (f"{{}}\n{PEM.format('END')}", FILLER * 2),
]

NAMES = [
    ("  host      : kestrel.lab.acme.com", "kestrel acme"),
    ("kestrel7:1234:1250 [0] NCCL INFO Bootstrap : Using eth0:10.4.5.6<0>", "kestrel7 10.4.5.6"),
    ("torchrun --master_addr kestrel --nnodes 2", "kestrel"),
    ("torchrun --rdzv-endpoint=kestrel:29400", "kestrel"),
    ("export MASTER_ADDR=kestrel", "kestrel"),
    ("os.environ['MASTER_ADDR'] = 'kestrel'", "kestrel"),
    ("timed out while trying to connect to (kestrel, 29500).", "kestrel"),
    ("SocketImpl(fd=3, addr=[kestrel]:4100, remote=[osprey.acme.net]:29500)", "kestrel osprey acme"),
    ("The node 'kestrel_4121_0' has failed to shutdown", "kestrel"),
    ("srun: error: kestrel-[03,07]: tasks 1-2: Killed\nsee kestrel-12", "kestrel"),
    ("*** STEP 12.0 ON kestrel CANCELLED AT", "kestrel"),
    ("SLURM_JOB_NODELIST=rack[1-2]n[01-02]", "rack rack1n01"),
    ("#SBATCH --exclude=kestrel3,osprey4", "kestrel3 osprey4"),
    ("kestrel slots=8", "kestrel"),
    ("ssh: Could not resolve hostname kestrel: Name or service not known", "kestrel"),
    ("10.4.5.6   kestrel3 kestrel3-ib\n", "kestrel3 10.4.5.6"),
    ("(venv) mmoreau@kestrel:~/run$ torchrun", "mmoreau kestrel"),
    ("[mmoreau@kestrel run]$ ls", "mmoreau kestrel"),
    ("ssh mmoreau@kestrel", "mmoreau kestrel"),
    ("Write to m.moreau+ml@acme.co.uk.", "moreau acme"),
    ("m.moreau@acme-corp.com.txt and mail/osprey.com.eml", "moreau acme osprey"),
    ('File "/home/mmoreau/x.py", and /scratch/mmoreau/data, /tmp/cache_mmoreau', "mmoreau"),
    ('File "C:\\Users\\nina\\x.py"', "nina"),
    ("/Users/jo/x.py and /home/max/y", "jo max"),
    ("/scratch/mmoreau/run, /pscratch/sd/n/nberg/x, /gscratch/users/pkim4/x, /u/tvogel", "mmoreau nberg pkim4 tvogel"),
    ("/global/homes/m/mmoreau/x and /afs/site/user/n/nberg/x", "mmoreau nberg"),
    ("UserId=mmoreau(1001) GroupId=1", "mmoreau"),
    ("pulling registry.acme.com/ml/x and https://s3.osprey.io/b", "acme osprey"),
    ("ip-10-4-5-6.ec2.internal", "10-4-5-6"),
    ("\x1b[32mkestrel7\x1b[0m:12:13 [0] NCCL INFO, on KESTREL7", "kestrel7"),
    ('{"log":"x\\nkestrel7:12:13 [0] NCCL INFO \\/home\\/mmoreau\\/x\\n"}', "nkestrel7 kestrel7 mmoreau"),
    ("Dec 25 10:00:01 kestrel7 kernel: NVRM: Xid", "kestrel7"),
    ("IP 10.4.5.6.29500 > 52.7.8.9.41000: Flags [S]", "10.4.5.6 52.7.8.9"),
    ("[::ffff:10.4.5.6]:29500 [2a01:4f8:1:2::7]:80 fd12:1:2::9: down", "10.4.5.6 4f8 fd12:1:2::9"),
    ("link/ether 0c:42:a1:5e:11:22 inet6 fe80::e42:a1ff:fe5e:1122/64", "5e:11:22 fe5e"),
    ("localGid 0000:0000:0000:0000:0000:ffff:0a04:0506", "0a04:0506"),
    ("torch version 2.4 at 10.4.5.6, and 3.14.15.9", "10.4.5.6 3.14.15.9"),
]

LEFT_ALONE = [
    "127.0.0.1 127.0.1.1 0.0.0.0 ::1 localhost:29500 172.17.0.2 169.254.0.1 netmask 255.255.255.0 10.0.0.0/8",
    "nvidia-curand-cu12==10.3.2.106",
    "nvidia-curand-cu12       10.3.2.106",
    "[pip3] opencv-python==4.8.0.76",
    "pandas-stubs             2.1.4.23",
    "cuDNN version: 8.9.2.26, libcudnn.so.8.9.2.26, v1.2.3.4, MLNX_OFED_LINUX-5.8-1.0.1.1, NCCL 2.18.1.1+cuda12.1",
    "c10::Error c10d::add(x) at 2024:10:11:12 PCI 0000:3b:00.0 10:26:01.123456",
    "max_tokens=512 tokenizer=gpt2 eos_token='</s>' pad_token_id=0 tokens/s: 1234 ms/token: 12",
    'token=args.token, token = os.environ["X"], HF_TOKEN=$HF_TOKEN, hub_token=None, token=<HUB_TOKEN>',
    "secretName: hf-credentials",
    "Invalid token: expected a number. Permission denied (publickey,password).",
    "SSH_KEY=/etc/ssh/id_rsa PWD=/tmp wait timeout, keys: /default_pg/0 key: '0'",
    '{"per_token": 3, "token": 17}',
    "see https://pytorch.org/docs/stable/elastic/errors.html and nvidia.com/gpu: 8",
    "torch.distributed.elastic.agent.server.local_elastic_agent self.net scipy.io threading.local()",
    "eth0@if12 image@sha256:abc y = x@w.t() getty@tty1.service",
    "/scratch/datasets/x /scratch/hf_cache /scratch/checkpoint.pt /scratch/$USER/x /scratch/12345 GPU-bound",
    "root@localhost:~# ls /home/ubuntu",
    "--master_addr=$MASTER_ADDR --master_addr=master MASTER_ADDR=$(hostname) hostname = socket.gethostname()",
]


@pytest.mark.parametrize(("around", "secret"), SECRETS)
def test_replaces_a_secret(around, secret, redact):
    redacted = redact(around.format(secret))
    assert secret not in redacted
    assert "secret-" in redacted


def test_a_secret_is_followed_to_where_nothing_names_it(redact):
    assert redact("before: tr0ub4dor3\nPASSWORD=tr0ub4dor3") == "before: secret-1\nPASSWORD=secret-1"


@pytest.mark.parametrize(("text", "names"), NAMES)
def test_replaces_names_and_addresses(text, names, redact):
    assert found_in(redact(text), names.split()) == []


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_leaves_what_identifies_nobody(text, redact):
    assert redact(text) == text


def test_a_host_does_not_garble_flags_devices_or_addresses(redact, redactor):
    redact("MASTER_ADDR=n2\nMASTER_ADDR=gpu0\nMASTER_ADDR=b1\nMASTER_ADDR=timeout")
    for text in ("srun -n2 x", "GPU0 GPU1", "ff02::b1", "timeout"):
        assert redactor.text(text) == text
    assert redactor.names.kept == {"timeout"}


def test_a_gpus_uuid_changes_and_its_start_still_names_it(redact):
    uuid = "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6"
    whole, start = redact(f"{uuid} {uuid[:12]}").split()
    assert whole.startswith(start) and len(whole) == len(uuid)
    assert [part for part in uuid.split("-")[1:] if part in whole] == []


def test_a_kubeflow_users_namespace_is_still_known_as_one(redact):
    redacted = redact("remote=[job-node-0-0.job.kubeflow-user-mmoreau.svc.cluster.local]:29500")
    assert ".kubeflow-user-" in redacted and "mmoreau" not in redacted


def test_a_range_still_lists_the_same_hosts(redact, redactor):
    for ranges in ("gpu0[08-11,14]", "rack[1-2]n[1-3]", "dgx-[1-4].acme.com"):
        redacted = redact(f"--nodelist={ranges}").partition("=")[2]
        assert sorted(expand_hosts(redacted)) == sorted(map(redactor.text, expand_hosts(ranges)))
        assert found_in(redacted, expand_hosts(ranges)) == []


def test_a_full_name_still_begins_with_the_short_one_and_a_pod_with_its_job(redact):
    full, short, pod, job = redact("MASTER_ADDR=gpu3.acme.com gpu3 MASTER_ADDR=llama-worker-0 llama").split()
    assert full.startswith(f"MASTER_ADDR={short}.")
    assert full.endswith(".example")
    assert pod == f"MASTER_ADDR={job}-worker-0"


@pytest.mark.parametrize(
    "name", ["node1", "n7", "node-a", "ip-10-1-2-3", "kestrel07", "kestrel", "exp-1", "3f2a9c1b7d4e"]
)
def test_a_name_reads_as_a_nodes_exactly_if_it_did(name, redact):
    stand_in = redact(f"MASTER_ADDR={name}").partition("=")[2]
    assert stand_in != name
    assert document_from_name(f"{stand_in}.log").node == (stand_in if document_from_name(f"{name}.log").node else None)


def addresses_in(*networks):
    return st.one_of(*(st.ip_addresses(network=network) for network in networks))


NETWORKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "192.168.120.0/22", "100.64.0.0/10", "fd00::/8")
PUBLIC = ("34.7.0.0/16", "141.9.0.0/16", "2a01:4f8:1::/48")
STAND_IN = AddressReplacer(Key(b"for tests"), {}).stand_in


@given(addresses_in(*NETWORKS, *PUBLIC, "0.0.0.0/0", "fe80::/64"))
def test_an_address_keeps_its_kind_and_its_side_of_loopback(address):
    stand_in = STAND_IN(address)
    assert address_kind(str(stand_in)) == address_kind(str(address))
    if address.version == 4:
        assert (stand_in < ip_address("127.0.0.1")) == (address < ip_address("127.0.0.1"))


@given(addresses_in(*NETWORKS, *PUBLIC))
def test_an_address_that_tells_something_always_changes(address):
    assert (STAND_IN(address) == address) == (address_kind(str(address)) == "container")


@given(st.sampled_from(NETWORKS + PUBLIC).flatmap(lambda network: st.tuples(*[addresses_in(network)] * 2)))
def test_two_addresses_share_exactly_the_subnets_that_they_did(pair):
    one, other = pair
    assert (int(STAND_IN(one)) ^ int(STAND_IN(other))).bit_length() == (int(one) ^ int(other)).bit_length()


def test_a_network_stays_one_and_holds_its_hosts(redact):
    network, host = redact("10.4.0.0/16 10.4.5.6").split()
    assert ip_address(host) in ip_network(network)


PIECES = [around.format(secret) for around, secret in SECRETS] + [text for text, _ in NAMES]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=6).map(" ".join)


@given(TEXTS)
def test_any_text_keeps_its_lines_and_json_stays_json(rulebook, text):
    redactor = Redactor(Key(b"for tests"), rulebook)
    redactor.learn(text)
    assert redactor.text(text).count("\n") == text.count("\n")
    assert isinstance(json.loads(redactor.text(json.dumps({"log": text})))["log"], str)


def test_a_users_key_lasts_and_is_private_and_a_secret_overrides_it(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    own = choose_key()
    assert own == choose_key()
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "ddpdoctor").iterdir()] == [0o600]
    assert choose_key(same_on_all_nodes=True).is_public
    monkeypatch.setenv("DDPDOCTOR_SECRET", "shared")
    assert choose_key() == choose_key(same_on_all_nodes=True) != own
    assert not choose_key().is_public
