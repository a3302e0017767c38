"""Every node writes to a real TCPStore and reads from it."""

from __future__ import annotations

from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.checks.store.result import StoreResult
from ddpdoctor.checks.torch_import.measure import call, open_store, store_seconds


async def measure(run: ProbeRun) -> StoreResult:
    store = await run.once_since_a_loss(open_store)
    if store is None:
        return StoreResult(node=None, address=None, served=None, visits={})
    arguments = {
        "address": store.address,
        "port": store.served["port"],
        "token": run.token,
        "seconds": store_seconds(run),
    }
    clients = store.clients if store.served["port"] else []
    replies = await run.agents.each(lambda node: call(run, node, "store.visit", arguments | {"key": node}), clients)
    return StoreResult(node=store.node, address=store.address, served=store.served, visits=run.values("store", replies))
