"""Checks each request of a leader. Whoever holds the master address can lead, so nothing unchecked is run.

An operation must be one of those that this node's own command needs, and its arguments must fit the annotations of the
agent's function. Only the types in BOUNDED_TYPES count, with lists, literals and TypedDicts of them: a function with
any other parameter, such as a plain `str`, is refused.
"""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable, Collection, Iterable
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, Literal, is_typeddict

import msgspec
from msgspec import Meta

from ddpdoctor.agent.protocol import Request
from ddpdoctor.cluster.agents import agent_function, declared_child
from ddpdoctor.model.addresses import METADATA_SERVICES, parse_address

MAX_LIST_LENGTH = 4096


class Host:
    """The name or address of a node of this run."""


class Address:
    """The address of a node of this run."""


Port = Annotated[int, Meta(ge=0, le=65535)]
# By their names in agent/operations.py.
BOUNDED_TYPES: dict[str, Any] = {
    "Host": Host,
    "Address": Address,
    "Token": Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")],
    "Word": Annotated[str, Meta(pattern=r"\A[\w.:%@-]{1,300}\Z")],
    "Port": Port,
    "Ports": Annotated[list[Port], Meta(max_length=1024)],
    "Endpoints": Annotated[list[tuple[Address, Port]], Meta(max_length=64)],
    "Count": Annotated[int, Meta(ge=0, le=1 << 20)],
    "RankCount": Annotated[int, Meta(ge=1, le=64)],
    "Pid": Annotated[int, Meta(ge=1, le=1 << 22)],
    "Bytes": Annotated[int, Meta(ge=0, le=256 << 20)],
    "Seconds": Annotated[float, Meta(ge=0, le=8 * 24 * 3600)],
    "FewSeconds": Annotated[float, Meta(ge=0, le=10)],
    "bool": bool,
}


class Refused(Exception):
    def __init__(self, request: int, why: str) -> None:
        super().__init__(why)
        self.request = request


class AllowList:
    """Each of `limits` raises ValueError for a request that has the right types, but asks for too much."""

    def __init__(
        self, operations: Collection[str], hosts: Iterable[str], limits: Iterable[Callable[[Request], None]] = ()
    ) -> None:
        self._limits = limits
        self.operations = operations
        self.hosts = set(hosts)

    def check(self, body: bytes) -> Request:
        """The request in `body`, or Refused."""
        try:
            request = msgspec.json.decode(body, type=Request)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise Refused(-1, "the request is malformed") from None
        try:
            self._check(request)
            for limit in self._limits:
                limit(request)
        except (msgspec.ValidationError, ValueError) as error:
            raise Refused(request["id"], f"{request['operation']}: {error}") from None
        return request

    def _check(self, request: Request) -> None:
        if request["operation"] not in self.operations:
            raise ValueError("no such operation is permitted; do all nodes have the same ddpdoctor?")
        child, env = declared_child(request["operation"])
        if request["child"] != child or not request["env"].items() <= env.items():
            raise ValueError("that process or variable is not permitted")
        msgspec.convert(request["timeout"], BOUNDED_TYPES["Seconds"])
        types = parameter_types(agent_function(request["operation"]))
        for name, value in request["arguments"].items():
            if name not in types:
                raise ValueError(f"the argument {name} is not permitted")
            msgspec.convert(value, types[name], dec_hook=self._own_host)

    def _own_host(self, kind: type, value: object) -> object:
        if not isinstance(value, str) or not self.hosts & {value, value.partition("%")[0]}:
            raise ValueError(f"{value!r} is no node of this run")
        address = parse_address(value)
        if kind is Address and (address is None or any(address in network for network in METADATA_SERVICES)):
            raise ValueError(f"{value!r} is not an address to connect to")
        return kind()


@cache
def parameter_types(function: Any) -> dict[str, Any]:
    """The bounded type of each parameter. Raises ValueError if one has none."""
    parameters = inspect.signature(function).parameters.values()
    return {each.name: _bounded_type(each.annotation, function.__module__) for each in parameters}


def _bounded_type(annotation: object, module: str) -> Any:
    """Goes by the annotation's text, since the agent's aliases evaluate to a plain `str` or `int`."""
    text = getattr(annotation, "__forward_arg__", annotation)
    match ast.parse(text, mode="eval").body if isinstance(text, str) else None:
        case ast.Name(name) if name in BOUNDED_TYPES:
            return BOUNDED_TYPES[name]
        case ast.Name(name) if is_typeddict(record := getattr(sys.modules[module], name, None)):
            return _closed_struct(record)
        case ast.Subscript(ast.Name("list"), item):
            items = GenericAlias(list, _bounded_type(ast.unparse(item), module))
            return Annotated[items, Meta(max_length=MAX_LIST_LENGTH)]
        case ast.Subscript(ast.Name("Literal"), choices):
            return Literal[ast.literal_eval(choices)]
    raise ValueError(f"a parameter has no bounded type: {text}")


def _closed_struct(record: Any) -> Any:
    """A TypedDict as a struct, because msgspec would let unknown keys of a TypedDict pass."""
    fields = [
        (key, _bounded_type(kind, record.__module__), msgspec.NODEFAULT if key in record.__required_keys__ else None)
        for key, kind in record.__annotations__.items()
    ]
    return msgspec.defstruct(record.__name__, fields, kw_only=True, forbid_unknown_fields=True)
