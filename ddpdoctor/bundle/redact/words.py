"""Names that are never replaced: they identify nobody, or logs also use them as words."""

from __future__ import annotations

import re

from ddpdoctor.model.rule_schema import Rulebook

# The same on every machine: accounts that images come with, and hosts named for their role.
GENERIC = frozenset(
    """root user users admin ubuntu debian centos rocky ec2-user azureuser opc jovyan runner docker nobody git ray
    sagemaker-user vscode app guest shared public oauth2 username linuxbrew conda www-data slurm mpiuser pdsh
    localhost ip6-localhost ip6-loopback localhost4 localhost6 ip6-allnodes ip6-allrouters broadcasthost
    master worker head node nodes host hosts hostname server client machine login main launcher trainer chief
    db database postgres mysql redis cache registry proxy __token__ x-access-token gitlab-ci-token
    none null true false unknown default""".split()  # noqa: SIM905
)
# Words that the readers and measurements depend on. `vocabulary` adds those of the rules.
ORDINARY = frozenset(
    """a an the and or not no is in on of to at as by for from with all any will may max min mark name value state
    file line call last most recent traceback error warning info debug exception failed exit exitcode code time
    rank local global world size port addr address endpoint backend store group process pid signal job step epoch
    loss train test run log logs out err txt json yaml data model config secret stdin message attempt
    torch pytorch torchrun python bash sh export srun sbatch mpirun accelerate deepspeed lightning nccl gloo cuda gpu
    cpu nvidia home tmp opt usr lib bin dev etc var site packages distributed elastic static env ssh peer probe hang
    pod pods kind spec status image container running pending lo up connect timeout refused request led alone
    followed version entries frames filename linux ddpdoctor measurements""".split()  # noqa: SIM905
)
TECHNICAL = re.compile(
    r"(?:rank|local_rank|eth|en[ops]|ib[ps]?|bond|docker|virbr|mlx\d_?|cuda|cu|nccl|python|py|torch|fp|bf|int|float"
    r"|utf-?|sha|ipv|default|trainer|attempt_|step|epoch|sm_?|v|s|ec|x86_|c10d?|etcd-v|enp\d+s|tty|pts)[\d.]*"
)
# Sites that messages point to, and the names of Kubernetes' own labels.
PUBLIC_SITES = re.compile(
    r"(?:.+\.)?(?:(?:pytorch|python|pypi|pythonhosted|kubeflow|open-mpi|kernel|gnu|apache|tensorflow|arxiv|anaconda)\.org"
    r"|(?:github|githubusercontent|nvidia|amd|intel|mellanox|schedmd|stackoverflow|ubuntu|docker|microsoft|google"
    r"|googleapis|gmail|outlook|slack|example)\.com|(?:kubernetes|k8s|x-k8s|readthedocs|nvcr|docker|ghcr|gcr|quay|ray)\.io"
    r"|(?:huggingface|hf)\.co|(?:lightning|deepspeed|vllm)\.ai|(?:api\.)?wandb\.ai|vpc\.amazonaws\.com|volcano\.sh)"
)
# Labels that say what kind of network a domain is, and not whose.
GENERIC_LABELS = frozenset(
    "local localdomain internal lan svc pod cluster default ec2 compute cloudapp amazonaws c www example".split()  # noqa: SIM905
)


def vocabulary(rulebook: Rulebook) -> frozenset[str]:
    texts = (text for rule in rulebook.signals.values() for text in (*rule.contains, rule.pattern or ""))
    return GENERIC | ORDINARY | frozenset(re.findall(r"(?<![\\a-z])[a-z]{3,}", " ".join(texts).lower()))
