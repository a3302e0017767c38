"""Dresses lab hosts as GPU nodes, on which the whole NCCL path runs over Gloo (see fake_cuda.py).

with Lab(2) as lab:
    for node in lab.nodes:
        dress(node)
    inject(lab["n2"], '''
        @on("start")
        def _():
            if not is_set("NCCL_P2P_DISABLE", "1"):
                hang()
    ''')

Their adapters move no data: fake_perftest.py stands in for ib_write_bw, and `set_adapter` gives them faults.
"""

import json
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from tests.checks.hardware import card, nvidia_smi_report

CAPTURES = Path(__file__).parents[3] / "shared" / "hardware"
NO_CAPTURES = "needs the captures of real GPU nodes in ../shared/hardware"

SETTINGS = {
    "model": "NVIDIA H100 80GB HBM3",
    "nccl": "2.28.9",  # what torch was built with
    "loaded_nccl": None,  # what the ranks load, if that differs
    "rocm": False,
    "cuda_error": None,  # what starting CUDA raises
    # The bus bandwidth that the probe measures over each transport. None: what Gloo really takes.
    "bytes_per_second": {"P2P": 360e9, "SHM": 18e9, "GDRDMA": 90e9, "IB": 24e9, "Socket": 3e9},
}


def capture(name):
    """The path of a capture of real hardware. Skips the test without it."""
    if not CAPTURES.is_dir():
        pytest.skip(NO_CAPTURES)
    return CAPTURES / name


def dress(host, gpus=2, *, adapters=2, roce=False, report=None, **settings):
    """`adapters` is a number of composed InfiniBand or RoCE adapters, or a captured folder; `report` is XML."""
    for number in range(gpus):
        host.path(f"/dev/nvidia{number}").touch()
    host.write("/run/gpu/lib/fake_cuda.py", Path(__file__).with_name("fake_cuda.py").read_text())
    host.write("/run/gpu/settings.json", json.dumps({**SETTINGS, "gpus": gpus, **settings}))
    set_nvidia_smi(host, report or nvidia_smi_report(map(card, range(gpus))))
    host.export(PATH=f"/run/gpu/bin:{host.env['PATH']}")
    if adapters:
        add_adapters(host, adapters, roce)


def dress_as_captured_h100(host, gpus=8, **settings):
    report = capture("nvidia-smi/healthy/qx-h100.xml").read_text()
    dress(host, gpus, adapters=capture("h100-node/sys/class/infiniband"), report=report, **settings)


def configure(host, **settings):
    """Changes the `SETTINGS` of a dressed host."""
    host.write("/run/gpu/settings.json", json.dumps(_settings(host) | settings))


def set_nvidia_smi(host, output, status=0):
    host.write("/run/gpu/nvidia-smi.out", output)
    add_program(host, "nvidia-smi", f"#!/bin/sh\ncat /run/gpu/nvidia-smi.out\nexit {status}\n")


def add_program(host, name, script):
    host.write(f"/run/gpu/bin/{name}", script)
    host.path(f"/run/gpu/bin/{name}").chmod(0o755)


def set_adapter(host, device, **state):
    """Changes the `ADAPTER` of fake_perftest.py, as in `set_adapter(lab["n2"], "mlx5_1", dead=True)`."""
    host.write(f"/run/gpu/adapters/{device}.json", json.dumps(state))


def inject(host, code):
    """Has each later process of the host run `code` in the namespace of fake_cuda.py, once it has imported torch."""
    number = len(list(host.path("/run/gpu").glob("faults/*.py")))
    host.write(f"/run/gpu/faults/{number:02}.py", textwrap.dedent(code))


def remove_faults(host):
    shutil.rmtree(host.path("/run/gpu/faults"), ignore_errors=True)


def _settings(host):
    return json.loads(host.path("/run/gpu/settings.json").read_text())


def add_adapters(host, adapters, roce):
    host.run(
        "mkdir /run/gpu/net && mount --bind /sys/class/net /run/gpu/net && mount -t tmpfs -o size=8m tmpfs /sys/class"
        " && mkdir /sys/class/net && mount --move /run/gpu/net /sys/class/net"
    )
    if isinstance(adapters, Path):
        shutil.copytree(adapters, host.path("/sys/class/infiniband"))
    else:
        port = {
            "state": "4: ACTIVE",
            "phys_state": "5: LinkUp",
            "link_layer": "Ethernet" if roce else "InfiniBand",
            "rate": "400 Gb/sec (4X NDR)",
        }
        for number in range(adapters):
            for name, text in port.items():
                host.write(f"/sys/class/infiniband/mlx5_{number}/ports/1/{name}", f"{text}\n")
    host.path("/dev/infiniband").mkdir()
    for number, adapter in enumerate(sorted(host.path("/sys/class/infiniband").iterdir())):
        host.write(f"/sys/class/infiniband_verbs/uverbs{number}/ibdev", f"{adapter.name}\n")
        host.path(f"/dev/infiniband/uverbs{number}").touch()
        if (adapter / "ports/1/link_layer").read_text() == "Ethernet\n":
            _add_gids(host, adapter.name, f"0a{number + 20:02x}:{int(host.address.rpartition('.')[2]):04x}")
    stand_in = Path(__file__).with_name("fake_perftest.py").read_text()
    add_program(host, "ib_write_bw", f"#!{sys.executable} -IS\n{stand_in}")


def _add_gids(host, device, address):
    """As on a ConnectX: the link-local address and then the IPv4 one, each for RoCE v1 and v2."""
    folder = f"/sys/class/infiniband/{device}/ports/1"
    for number in range(4):
        prefix = "fe80:0000:0000:0000:0000:0000" if number < 2 else "0000:0000:0000:0000:0000:ffff"
        host.write(f"{folder}/gids/{number}", f"{prefix}:{address}\n")
        host.write(f"{folder}/gid_attrs/types/{number}", "RoCE v2\n" if number % 2 else "IB/RoCE v1\n")
