"""The callbacks through which a run shows its progress."""

from __future__ import annotations

from collections.abc import Collection


class Progress:
    """Shows nothing. The command line has a subclass that draws."""

    def waiting(self, step: str, nodes: Collection[str], total: int) -> None:
        """`step` still waits for `nodes`, out of `total`."""

    def finished(self, step: str) -> None:
        """`step` is over, whatever it found."""

    def tell(self, news: str) -> None:
        """Something that should not wait for the report, such as a lost node."""
