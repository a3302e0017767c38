"""Nodes that lose the network under test during a probe, while the launcher still reaches them."""
