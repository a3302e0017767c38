"""Tells why a job that runs is slow. It compares durations alone, so the nodes' clocks need not agree."""
